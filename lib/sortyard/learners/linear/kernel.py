"""Score texts: fold, split and hash them, look their features up, add up the weights and rank the classes.

Each step is done for about a hundred titles at a time, so that it can ask early for the memory it will read.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from sortyard.learners.calibration import Calibration
from sortyard.learners.candidates import EMPTY, NO_SCORE, TOO_LONG, Candidates
from sortyard.learners.linear.hash_table import find, find_all
from sortyard.learners.linear.processor import BLOCK, HOT, add_row, aligned, best_three, padded, prefetch
from sortyard.learners.linear.weights import Weights, add_feature, lay_out
from sortyard.learners.linear.word_cache import (
    AS_FAMILIAR_NAME,
    AS_NAME,
    IMPORTANCE,
    MEASURES,
    WordCache,
    empty_if_full,
    line_of,
    word_cache,
)
from sortyard.runtime.stages import Arrays
from sortyard.text.folding import MOST_GROWTH, folding_table, split_words, text_buffers
from sortyard.text.limits import LONGEST_TEXT
from sortyard.text.subwords import MOST_EXTRA_FEATURES, UNSCALED, place_weight, text_features

CHUNK_BYTES, CHUNK_SCORES = 1 << 13, 1 << 13
_AHEAD = 16  # a word's line is asked for so many words early


class Chunk(NamedTuple):
    """Room for the texts in hand.

    Their words are `split_words`' three arrays and each word's line in the cache. Their own features are
    `text_features`' two, each one's record in the weights and its text. A class's score is `scores * scales`.
    """

    word_ends: np.ndarray
    characters: np.ndarray
    starts: np.ndarray
    hashes: np.ndarray
    lines: np.ndarray
    own_ends: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    records: np.ndarray
    owners: np.ndarray
    scores: np.ndarray
    scales: np.ndarray


def _chunk(lanes: int) -> Chunk:
    rows = CHUNK_SCORES // lanes
    words = MOST_GROWTH * (CHUNK_BYTES + LONGEST_TEXT) + _AHEAD
    own = words + MOST_EXTRA_FEATURES * rows
    return Chunk(
        word_ends=np.zeros(rows + 1, np.int64),
        characters=np.zeros(words, np.uint32),
        starts=np.zeros(words, np.uint32),
        hashes=np.zeros(words, np.uint64),
        lines=np.zeros(words, np.uint32),
        own_ends=np.zeros(rows + 1, np.int64),
        keys=np.zeros(own, np.uint64),
        values=np.zeros(own, np.float32),
        records=np.zeros(own, np.uint32),
        owners=np.zeros(own, np.uint32),
        scores=aligned(rows, lanes),
        scales=np.zeros(rows, np.float32),
    )


class Scorer:
    """Scores batches of texts, remembering the class scores of the words that it has met."""

    def __init__(self, arrays: Arrays, classes: int, cache_bytes: int = 64 << 20) -> None:
        self.classes, lanes = classes, padded(classes + len(MEASURES))
        self.weights, self.cache, self.chunk = (
            lay_out(arrays, lanes),
            word_cache(lanes, cache_bytes),
            _chunk(lanes),
        )

    def __call__(self, texts: pa.Array) -> Candidates:
        return self._run(texts, np.zeros((0, self.classes), np.float32))

    def every_class(self, texts: pa.Array) -> np.ndarray:
        """All the scores of each text; zeros for one that cannot be scored."""
        every = np.zeros((len(texts), self.classes), np.float32)
        self._run(texts, every)
        return every

    def _run(self, texts: pa.Array, every: np.ndarray) -> Candidates:
        found, (offsets, data) = Candidates.blank(len(texts)), text_buffers(texts, LONGEST_TEXT)
        _score(offsets, data, folding_table(), self.weights, self.cache, self.chunk, found, every)
        return found


def calibrated_scorer(arrays: Arrays, classes: int, **_: Any) -> Callable[[pa.Array], Candidates]:
    """What a worker makes of a stored model."""
    score, calibrate = Scorer(arrays, classes), Calibration.among(arrays)
    return (lambda texts: calibrate(score(texts))) if calibrate else score


@njit(**HOT)
def _score(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    weights: Weights,
    cache: WordCache,
    chunk: Chunk,
    found: Candidates,
    every: np.ndarray,
) -> None:
    done, classes = 0, every.shape[1]
    while done < len(offsets) - 1:
        rows = _split(offsets[done:], data, table, chunk)
        empty_if_full(cache)
        find_all(cache.table, chunk.hashes[: chunk.word_ends[rows]], chunk.lines)
        find_all(weights.table, chunk.keys[: chunk.own_ends[rows]], chunk.records)
        _add_words(chunk, rows, weights, cache, found.familiarity[done:])
        _add_own_features(chunk, rows, weights)
        for row in range(rows):
            at = done + row
            if chunk.word_ends[row] == chunk.word_ends[row + 1]:
                found.labels[0, at] = TOO_LONG if offsets[at + 1] - offsets[at] > LONGEST_TEXT else EMPTY
                continue
            _rank(chunk, row, classes, found, at)
            for label in range(classes if len(every) else 0):
                every[at, label] = chunk.scores[row, label] * chunk.scales[row]
        done += rows


@njit(**HOT)
def _split(offsets: np.ndarray, data: np.ndarray, table: np.ndarray, chunk: Chunk) -> int:
    """Fill the chunk with the first texts' words and own features; give the number of texts."""
    word_ends, characters, starts, hashes, _, own_ends, keys, values = chunk[:8]
    row = words = own = 0
    while row < min(len(offsets) - 1, len(chunk.scores)) and offsets[row] - offsets[0] < CHUNK_BYTES:
        first, start, end = words, offsets[row], offsets[row + 1]
        if end - start <= LONGEST_TEXT:
            words = split_words(data, start, end, table, characters, starts, hashes, first)
        if words > first:
            own += text_features(characters, starts[first:], hashes[first:words], keys[own:], values[own:])
        row += 1
        word_ends[row], own_ends[row] = words, own
    return row


@njit(**HOT)
def _add_words(chunk: Chunk, rows: int, weights: Weights, cache: WordCache, familiarity: np.ndarray) -> None:
    """Start each text's scores from its words, and work out its scale and its familiarity."""
    word_ends, characters, starts, hashes, numbers = chunk[:5]
    lines, lanes = cache.lines, cache.lines.shape[1]
    chunk.scores[:rows] = 0
    for row in range(rows):
        first, end = word_ends[row], word_ends[row + 1]
        squares = names = familiar = np.float32(0)
        for word in range(np.uint64(first), np.uint64(end)):
            for lane in range(0, min(lanes, 4 * BLOCK), BLOCK):
                prefetch(lines, numbers[word + np.uint64(_AHEAD)] * lanes + lane)
            line, place = numbers[word], place_weight(np.int64(word) - first)
            if not line:
                letters = characters[starts[word] : starts[word + np.uint64(1)]]
                line = line_of(cache, weights, letters, hashes[word])
            add_row(chunk.scores, row, lines, line, place)
            squares += (place * lines[line, IMPORTANCE]) ** 2
            names, familiar = names + lines[line, AS_NAME], familiar + lines[line, AS_FAMILIAR_NAME]
        if end > first:
            chunk.scales[row] = 1 / np.sqrt(squares)
            familiarity[row] = familiar / names if names else _known_share(weights, hashes[first:end])


@njit(**HOT)
def _known_share(weights: Weights, hashes: np.ndarray) -> float:
    """The familiarity of a text that has only numbers and symbols."""
    known = 0
    for key in hashes:
        known += find(weights.table, key) != 0
    return known / len(hashes)


@njit(**HOT)
def _add_own_features(chunk: Chunk, rows: int, weights: Weights) -> None:
    """The scores are scaled last, so the features that must not be are divided by the scale here."""
    ends, records, values, owners = chunk.own_ends, chunk.records, chunk.values, chunk.owners
    known = np.uint64(0)
    for row in range(rows):  # drop the unknown ones with no branch, as they cannot be predicted
        for at in range(ends[row], min(ends[row] + len(UNSCALED), ends[row + 1])):
            values[at] /= chunk.scales[row]
        for at in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            record = records[at]
            prefetch(weights.records, record)
            records[known], values[known], owners[known] = record, values[at], row
            known += np.uint64(record != 0)
    for at in range(known):
        add_feature(chunk.scores, owners[at], weights, records[at], values[at])


@njit(**HOT, forceinline=True)
def _rank(chunk: Chunk, row: int, classes: int, found: Candidates, at: int) -> None:
    for rank, label in enumerate(best_three(chunk.scores, row * chunk.scores.shape[1], classes)):
        found.labels[rank, at] = label if rank < classes else -1
        found.scores[rank, at] = chunk.scores[row, label] * chunk.scales[row] if rank < classes else NO_SCORE
