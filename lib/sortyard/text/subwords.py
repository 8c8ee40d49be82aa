"""The hashed features of a text, stated once for training and for scoring.

A word is itself and its character 3- to 5-grams, scaled to unit length within the word. A text is the
sum of its words, each weighed by its importance and its place, and of its pairs, over the root of the summed
squared weights; to that come its first and last name, its length and a constant. The pairs are neighbours,
and each earlier name with the last. Because words add up, a word's class scores are worked out once.
"""

import numpy as np
from numba import njit

from sortyard.text.folding import DIGIT, FNV_PRIME, FNV_START, IDEOGRAPH, LETTER, SYMBOL, mix

WORD, PAIR, WITH_LAST, EARLY = 0.2, 0.8, 0.45, 0.4
UNSCALED = (0.135, 0.225, 0.1, 0.5)  # the first name, the last name, the length and the constant
REACH = 12  # the last name is paired with so many words before it
MOST_EXTRA_FEATURES = len(UNSCALED) + REACH  # a text has at most so many more features of its own than words
LONGEST_WORD = 512  # n-grams past this many characters are left out
MOST_WORD_FEATURES = 3 * LONGEST_WORD + 2
_EDGE = np.uint64(32)
_FIRST, _LAST, _CONSTANT, _DIGITS, _GRAM, _LENGTH, _WITH_LAST = map(np.uint64, range(1, 8))
_HALF_OCTAVES = np.round(2 * np.log2(np.arange(1, 4097))).astype(np.uint64)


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


@njit(cache=True, nogil=True, forceinline=True, error_model="numpy")
def place_weight(place: int) -> np.float32:
    """A text's first words count for more."""
    return np.float32(1) + np.float32(EARLY) / np.float32(1 + place)


@njit(cache=True, nogil=True, forceinline=True)
def text_features(
    characters: np.ndarray, starts: np.ndarray, hashes: np.ndarray, keys: np.ndarray, values: np.ndarray
) -> int:
    """Write the features that belong to no single word of `hashes`, `UNSCALED` first; give their number."""
    first, last = 0, len(hashes) - 1
    while first < last and not is_name(characters[starts[first]]):
        first += 1
    while first < last and not is_name(characters[starts[last]]):
        last -= 1
    keys[0], keys[1] = mix(_FIRST, hashes[first]), mix(_LAST, hashes[last])
    keys[2] = mix(_LENGTH, _HALF_OCTAVES[min(len(hashes), len(_HALF_OCTAVES)) - 1])
    keys[3] = mix(_CONSTANT, _CONSTANT)
    values[0], values[1], values[2], values[3] = UNSCALED
    count, with_last = len(UNSCALED), mix(_WITH_LAST, hashes[last])
    for at in range(len(hashes) - 1):
        keys[count], values[count] = mix(hashes[at], hashes[at + 1]), PAIR
        count += 1
    for at in range(max(first, last - REACH), last - 1):
        keys[count], values[count] = mix(with_last, hashes[at]), WITH_LAST
        count += is_name(characters[starts[at]])
    return count
