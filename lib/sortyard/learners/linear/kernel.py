"""Score texts in one pass over their bytes: fold, split, hash, add up and rank."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from sortyard.learners.candidates import EMPTY, LONGEST_TEXT, NO_SCORE, TOO_LONG, Candidates
from sortyard.runtime.stages import Arrays
from sortyard.text.folding import folding_table, split_words, text_buffers, word_space
from sortyard.text.subwords import (
    MOST_WORD_FEATURES,
    importance,
    is_name,
    text_features,
    word_feature_value,
    word_features,
)

CACHE_BYTES = 16 << 20
_SPREAD, _HIGH = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Weights(NamedTuple):
    """A sparse matrix of features by classes, and a hash table from a feature's key to its row."""

    slots: np.ndarray
    rarities: np.ndarray
    ends: np.ndarray
    classes: np.ndarray
    values: np.ndarray


class Scorer:
    """Scores batches of texts, remembering the class scores of the words that it has met."""

    def __init__(self, arrays: Arrays, classes: int) -> None:
        parts = (arrays[name] for name in Weights._fields[1:])
        self.weights, self.classes = Weights(_index(arrays["keys"]), *parts), classes
        # A word's line: its class scores, squared importance, familiar importance and name importance.
        lanes = -(-(classes + 3) // 16) * 16
        lines = 1 << min(16, (CACHE_BYTES // (4 * lanes)).bit_length() - 1)
        self.words, self.lines = np.zeros(lines, np.uint64), np.zeros((lines, lanes), np.float32)

    def __call__(self, texts: pa.Array) -> Candidates:
        found = Candidates.blank(len(texts))
        buffers = text_buffers(texts, LONGEST_TEXT)
        _score(*buffers, folding_table(), self.weights, self.words, self.lines, self.classes, *found)
        return found


@njit(cache=True, nogil=True, forceinline=True)
def _slot(key: np.uint64, size: int) -> np.uint64:
    return (key * _SPREAD >> _HIGH) & np.uint64(size - 1)


@njit(cache=True, nogil=True)
def _index(keys: np.ndarray) -> np.ndarray:
    """Open addressing; a slot has 40 bits of the key above its row plus one."""
    slots = np.zeros(1 << int(np.log2(len(keys) + 1) + 2), np.uint64)
    for row, key in enumerate(keys):
        at = _slot(key, len(slots))
        while slots[at]:
            at = (at + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[at] = key << np.uint64(24) | np.uint64(row + 1)
    return slots


@njit(cache=True, nogil=True, forceinline=True)
def _find(slots: np.ndarray, key: np.uint64) -> int:
    """A feature's row, or -1."""
    at = _slot(key, len(slots))
    while slots[at] and (slots[at] ^ key << np.uint64(24)) >> np.uint64(24):
        at = (at + np.uint64(1)) & np.uint64(len(slots) - 1)
    return np.int64(slots[at] & np.uint64(0xFFFFFF)) - 1


@njit(cache=True, nogil=True, fastmath=True)
def _word_line(word: np.ndarray, key: np.uint64, model: Weights, keys: np.ndarray, line: np.ndarray) -> None:
    """Work out what a word adds to a text. An unseen word is familiar as far as its n-grams are."""
    count, known = word_features(word, key, keys), 0
    own = _find(model.slots, key)
    weight = importance(model.rarities[own], len(word), word[0])
    line[:] = 0
    for index in range(count):
        row = _find(model.slots, keys[index])
        if row >= 0:
            known += 1
            value = np.float32(weight * word_feature_value(index, count))
            for at in range(model.ends[row], model.ends[row + 1]):
                line[model.classes[at]] += value * model.values[at]
    line[-3] = weight * weight
    if is_name(word[0]):
        line[-2], line[-1] = weight * (known / count) ** 2, weight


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


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _score(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    model: Weights,
    cached: np.ndarray,
    lines: np.ndarray,
    classes: int,
    labels: np.ndarray,
    best: np.ndarray,
    familiarity: np.ndarray,
) -> None:
    characters, starts, hashes = word_space(offsets, LONGEST_TEXT)
    keys = np.empty(len(hashes) + MOST_WORD_FEATURES, np.uint64)
    values = np.empty(len(keys), np.float32)
    rows, total = np.empty(len(keys), np.int64), np.empty(lines.shape[1], np.float32)
    slots, _, ends, weight_classes, weight_values = model
    for row in range(len(offsets) - 1):
        if offsets[row + 1] - offsets[row] > LONGEST_TEXT:
            labels[0, row] = TOO_LONG
            continue
        words = split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        if words == 0:
            labels[0, row] = EMPTY
            continue
        total[:] = 0
        for word in range(words):
            key = hashes[word]
            line = _slot(key, len(cached))
            if cached[line] != key:
                _word_line(characters[starts[word] : starts[word + 1]], key, model, keys, lines[line])
                cached[line] = key
            for lane in range(len(total)):
                total[lane] += lines[line, lane]
        scale = np.float32(1) / np.sqrt(total[-3])
        familiarity[row] = total[-2] / total[-1] if total[-1] else _known_share(slots, hashes, words)
        for lane in range(len(total)):
            total[lane] *= scale
        count = text_features(characters, starts, hashes, words, scale, keys, values)
        for index in range(count):  # look all up first, so that their cache misses overlap
            rows[index] = _find(slots, keys[index])
        for index in range(count):
            feature = rows[index]
            if feature >= 0:
                value = values[index]
                for at in range(ends[feature], ends[feature + 1]):
                    total[weight_classes[at]] += value * weight_values[at]
        _rank(total, classes, labels, best, row)


@njit(cache=True, nogil=True)
def _known_share(slots: np.ndarray, hashes: np.ndarray, words: int) -> float:
    """The familiarity of a text that has only numbers and symbols."""
    return sum([_find(slots, key) >= 0 for key in hashes[:words]]) / words
