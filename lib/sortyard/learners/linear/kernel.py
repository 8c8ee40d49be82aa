"""Score texts in one pass over their bytes: fold, split, hash, add up and rank."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit

from sortyard.learners.calibration import Calibration
from sortyard.learners.candidates import EMPTY, NO_SCORE, TOO_LONG, Candidates
from sortyard.learners.linear.weights import (
    Weights,
    add_feature,
    find,
    first_slot,
    keep,
    lay_out,
    prefetch,
    rarity_of,
)
from sortyard.runtime.stages import Arrays
from sortyard.text.folding import folding_table, split_words, text_buffers, word_space
from sortyard.text.limits import LONGEST_TEXT
from sortyard.text.subwords import (
    EXTRA_FEATURES,
    MOST_WORD_FEATURES,
    importance,
    is_name,
    text_feature_value,
    text_features,
    word_feature_value,
    word_features,
)

LONGEST_KEPT_NUMBER = 4  # longer ones are article codes, which do not come again
# These kernels allocate nothing, so Numba's counting of references (`_nrt`) is off.
_HOT: Any = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}


class Scorer:
    """Scores batches of texts, remembering the class scores of the words that it has met."""

    def __init__(self, arrays: Arrays, classes: int, cache_bytes: int = 64 << 20) -> None:
        # A word's line: its class scores, squared importance, familiar importance and name importance.
        self.classes, self.lanes = classes, -(-(classes + 3) // 16) * 16
        self.weights = lay_out(arrays, self.lanes)
        lines = 1 << min(16, (cache_bytes // (4 * self.lanes)).bit_length() - 1)
        self.cache = (
            np.zeros(2 * lines, np.uint64),
            np.zeros((lines, self.lanes), np.float32),
            np.zeros(1, np.uint64),
        )

    def __call__(self, texts: pa.Array) -> Candidates:
        return self._run(texts, np.zeros((0, self.classes), np.float32))

    def every_class(self, texts: pa.Array) -> np.ndarray:
        """All the scores of each text; zeros for one that cannot be scored."""
        every = np.zeros((len(texts), self.classes), np.float32)
        self._run(texts, every)
        return every

    def _run(self, texts: pa.Array, every: np.ndarray) -> Candidates:
        found = Candidates.blank(len(texts))
        offsets, data = text_buffers(texts, LONGEST_TEXT)
        space = word_space(offsets, LONGEST_TEXT)
        own, keys = (
            np.empty(size, np.uint64) for size in (len(space[0]) + EXTRA_FEATURES, MOST_WORD_FEATURES)
        )
        room = (*space, own, keys, np.empty(self.lanes, np.float32))
        _score(offsets, data, folding_table(), self.weights, self.cache, self.classes, room, *found, every)
        return found


def calibrated_scorer(arrays: Arrays, classes: int, **_: Any) -> Callable[[pa.Array], Candidates]:
    """What a worker makes of a stored model."""
    score, calibrate = Scorer(arrays, classes), Calibration.among(arrays)
    return (lambda texts: calibrate(score(texts))) if calibrate else score


@njit(**_HOT)
def _word_line(word: np.ndarray, key: np.uint64, model: Weights, keys: np.ndarray, line: np.ndarray) -> None:
    """Work out what a word adds to a text. An unseen word is familiar as far as its n-grams are."""
    count, known = word_features(word, key, keys), 0
    slots, records, dense = model
    for index in range(count):  # look all up first, so that their cache misses overlap
        keys[index] = find(slots, keys[index])
        prefetch(records, keys[index])
    weight = importance(rarity_of(records, keys[0]), len(word), word[0])
    line[:] = 0
    for index in range(count):
        if keys[index]:
            known += 1
            add_feature(
                records, dense, keys[index], np.float32(weight * word_feature_value(index, count)), line
            )
    line[-3] = weight * weight
    if is_name(word[0]):
        line[-2], line[-1] = weight * (known / count) ** 2, weight


@njit(cache=True, nogil=True, forceinline=True)
def _new_line(cached: np.ndarray, used: np.ndarray, lines: int, key: np.uint64) -> np.uint64:
    """Give a word the next line; a full cache starts again. Line 0 is for words that are not kept."""
    if used[0] == lines - 1:
        cached[:], used[0] = 0, 0
    used[0] += 1
    keep(cached, key, used[0])
    return used[0]


@njit(cache=True, nogil=True, forceinline=True)
def _rank(scores: np.ndarray, classes: int, labels: np.ndarray, best: np.ndarray, row: int) -> None:
    first, second, third = -1, -1, -1
    high = middle = low = np.float32(NO_SCORE)
    for label in range(classes):
        score = scores[label]
        if score > low:
            if score > high:
                first, second, third, high, middle, low = label, first, second, score, high, middle
            elif score > middle:
                second, third, middle, low = label, second, score, middle
            else:
                third, low = label, score
    labels[0, row], labels[1, row], labels[2, row] = max(first, 0), second, third
    best[0, row], best[1, row], best[2, row] = high, middle, low


@njit(**_HOT)
def _score(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    model: Weights,
    cache: tuple[np.ndarray, ...],
    classes: int,
    room: tuple[np.ndarray, ...],
    labels: np.ndarray,
    best: np.ndarray,
    familiarity: np.ndarray,
    every: np.ndarray,
) -> None:
    characters, starts, hashes, own, keys, total = room
    cached, lines, used = cache
    slots, records, dense = model
    for row in range(len(offsets) - 1):
        if offsets[row + 1] - offsets[row] > LONGEST_TEXT:
            labels[0, row] = TOO_LONG
            continue
        words = split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        if words == 0:
            labels[0, row] = EMPTY
            continue
        # Most time would go in waiting for memory, so all that the text needs is asked for early.
        count = text_features(characters, starts, hashes, words, own)
        for index in range(count):
            prefetch(slots, first_slot(slots, own[index]))
        for word in range(words):
            start = np.int64(find(cached, hashes[word])) * len(total)
            for lane in range(0, min(len(total), 64), 16):
                prefetch(lines, start + lane)
        for index in range(count):
            own[index] = find(slots, own[index])
            prefetch(records, own[index])
        total[:] = 0
        for word in range(words):
            line = find(cached, hashes[word])
            if line == 0:
                letters = characters[starts[word] : starts[word + 1]]
                if is_name(letters[0]) or len(letters) <= LONGEST_KEPT_NUMBER:
                    line = _new_line(cached, used, len(lines), hashes[word])
                _word_line(letters, hashes[word], model, keys, lines[line])
            for lane in range(len(total)):
                total[lane] += lines[line, lane]
        scale = np.float32(1) / np.sqrt(total[-3])
        familiarity[row] = total[-2] / total[-1] if total[-1] else _known_share(slots, hashes, words)
        for lane in range(len(total)):
            total[lane] *= scale
        for index in range(count):
            add_feature(records, dense, own[index], np.float32(text_feature_value(index, scale)), total)
        _rank(total, classes, labels, best, row)
        for label in range(classes if len(every) else 0):
            every[row, label] = total[label]


@njit(cache=True, nogil=True)
def _known_share(slots: np.ndarray, hashes: np.ndarray, words: int) -> float:
    """The familiarity of a text that has only numbers and symbols."""
    known = 0
    for word in range(words):
        known += 1 if find(slots, hashes[word]) else 0
    return known / words
