"""The hashed features of a text, stated once for training and for scoring.

A word is itself and its character 3- to 5-grams, scaled to unit length within the word. A text is the
sum of its words, each by its importance, and its word pairs, over the root of the summed squared
importances; to that come its first and last word, its length and a constant. Because words add up, a word's
class scores are worked out once and reused.
"""

import numpy as np
from numba import njit

from sortyard.text.folding import DIGIT, FNV_PRIME, FNV_START, IDEOGRAPH, LETTER, SYMBOL, mix

WORD, PAIR, FIRST, LAST, LENGTH, CONSTANT = 0.3, 0.8, 0.135, 0.225, 0.2, 0.5
EXTRA_FEATURES = 3  # a text has so many more features of its own than words
LONGEST_WORD = 512  # n-grams past this many characters are left out
MOST_WORD_FEATURES = 3 * LONGEST_WORD + 2
_EDGE = np.uint64(32)
_FIRST, _LAST, _CONSTANT, _DIGITS, _GRAM, _LENGTH = map(np.uint64, range(1, 7))


@njit(cache=True, nogil=True, forceinline=True)
def is_name(first_character: int) -> bool:
    """Whether a word is made of letters or is an ideograph, as against a number or a symbol."""
    return first_character >> 24 == LETTER or first_character >> 24 == IDEOGRAPH


@njit(cache=True, nogil=True)
def word_features(word: np.ndarray, word_hash: np.uint64, keys: np.ndarray) -> int:
    """Write the word's own key, then those of its n-grams; give their number."""
    keys[0], count = word_hash, 1
    length = min(len(word), LONGEST_WORD)
    for start in range(-1, length - 1):
        running = FNV_START
        for at in range(start, min(start + 5, length + 1)):
            running = (running ^ (np.uint64(word[at]) if 0 <= at < length else _EDGE)) * FNV_PRIME
            if at >= start + 2:
                keys[count] = mix(_GRAM, running)
                count += 1
    if word[0] >> 24 == DIGIT:
        keys[count] = mix(_DIGITS, np.uint64(length))
        count += 1
    return count


@njit(cache=True, nogil=True, forceinline=True)
def word_feature_value(index: int, count: int) -> float:
    return WORD if index == 0 else 1 / np.sqrt(count - 1)


@njit(cache=True, nogil=True, forceinline=True)
def importance(rarity: float, length: int, first_character: int) -> float:
    """Rare and long words count for more, symbols for less. `rarity` is a scaled inverse frequency."""
    return np.sqrt(rarity) * (min(length, 8) / 5) ** 0.3 * (0.5 if first_character >> 24 == SYMBOL else 1)


@njit(cache=True, nogil=True, forceinline=True)
def _half_octave(number: int) -> int:
    """Twice the binary logarithm, rounded."""
    steps, power = 0, 2
    while power < min(number, 4096) ** 4:
        steps, power = steps + 1, power * 4
    return steps


@njit(cache=True, nogil=True, forceinline=True)
def text_features(
    characters: np.ndarray, starts: np.ndarray, hashes: np.ndarray, words: int, keys: np.ndarray
) -> int:
    """Write the keys of the features that belong to no single word; give their number."""
    first, last = 0, words - 1
    while first < last and not is_name(characters[starts[first]]):
        first += 1
    while first < last and not is_name(characters[starts[last]]):
        last -= 1
    keys[0], keys[1] = mix(_FIRST, hashes[first]), mix(_LAST, hashes[last])
    keys[2], keys[3] = mix(_LENGTH, np.uint64(_half_octave(words))), mix(_CONSTANT, _CONSTANT)
    for at in range(words - 1):
        keys[4 + at] = mix(hashes[at], hashes[at + 1])
    return words + EXTRA_FEATURES


@njit(cache=True, nogil=True, forceinline=True)
def text_feature_value(index: int, scale: float) -> float:
    """`scale` is one over the text's norm."""
    return (FIRST, LAST, LENGTH, CONSTANT)[index] if index < 4 else PAIR * scale
