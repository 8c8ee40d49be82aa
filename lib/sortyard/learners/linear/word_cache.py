"""What a word adds to a text's class scores, worked out when the word is first met and then kept."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from sortyard.learners.linear.hash_table import find, find_all, hash_table, keep
from sortyard.learners.linear.processor import HOT, aligned, prefetch
from sortyard.learners.linear.weights import Weights, add_feature, rarity_of
from sortyard.text.subwords import MOST_WORD_FEATURES, importance, is_name, word_feature_value, word_features

LONGEST_KEPT_NUMBER = 4  # longer ones are article codes, which do not come again
MEASURES = IMPORTANCE, AS_NAME, AS_FAMILIAR_NAME = -3, -2, -1  # a line's last lanes, after its class scores


class WordCache(NamedTuple):
    """`table` leads from a word's hash to its row of `lines`. Line 0 is for the words that are not kept."""

    table: np.ndarray
    lines: np.ndarray
    used: np.ndarray
    keys: np.ndarray
    records: np.ndarray


def word_cache(lanes: int, most_bytes: int) -> WordCache:
    lines = min(1 << 16, most_bytes // (4 * lanes))
    room = np.empty(MOST_WORD_FEATURES, np.uint64), np.empty(MOST_WORD_FEATURES, np.uint32)
    return WordCache(hash_table(lines), aligned(lines, lanes), np.zeros(1, np.int64), *room)


@njit(**HOT)
def empty_if_full(cache: WordCache) -> None:
    if cache.used[0] == len(cache.lines) - 1:
        cache.table[:], cache.used[0] = 0, 0


@njit(**HOT)
def line_of(cache: WordCache, weights: Weights, word: np.ndarray, key: np.uint64) -> Any:
    """The number of a word's line. An unseen word is familiar as far as its n-grams are."""
    table, lines, used, keys, records = cache
    line = find(table, key)
    if line:
        return line
    if used[0] < len(lines) - 1 and (is_name(word[0]) or len(word) <= LONGEST_KEPT_NUMBER):
        used[0] += 1
        line = np.uint32(used[0])
        keep(table, key, line)
    count, known = word_features(word, key, keys), 0
    find_all(weights.table, keys[:count], records)
    for index in range(count):
        prefetch(weights.records, records[index])
    weight = importance(rarity_of(weights, records[0]), len(word), word[0])
    lines[line] = 0
    for index in range(count):
        if records[index]:
            known += 1
            add_feature(
                lines, line, weights, records[index], np.float32(weight * word_feature_value(index, count))
            )
    lines[line, IMPORTANCE] = weight
    if is_name(word[0]):
        lines[line, AS_NAME], lines[line, AS_FAMILIAR_NAME] = weight, weight * (known / count) ** 2
    return line
