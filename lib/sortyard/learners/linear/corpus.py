"""Training texts as the solver walks them: each distinct word's features are held once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from sortyard.text.folding import folding_table, split_words, text_buffers, word_space
from sortyard.text.subwords import (
    EXTRA_FEATURES,
    LONGEST_WORD,
    importance,
    text_feature_value,
    text_features,
    word_feature_value,
    word_features,
)

MOST_FEATURES = 1 << 20


class Corpus(NamedTuple):
    """Text `i` has the words `word_ends[i]:word_ends[i + 1]`, and `EXTRA_FEATURES` more of its own."""

    word_ends: np.ndarray
    words: np.ndarray
    scales: np.ndarray
    own_features: np.ndarray
    own_values: np.ndarray
    gram_ends: np.ndarray
    gram_features: np.ndarray
    gram_values: np.ndarray
    size: int


class Vocabulary(NamedTuple):
    """Each feature's key; and the rarity of those that are words, with that of an unseen word last."""

    keys: np.ndarray
    rarities: np.ndarray


def build_corpus(texts: pa.Array) -> tuple[Corpus, Vocabulary]:
    """Every text must have a word. The commonest features are kept, up to `MOST_FEATURES`."""
    characters, starts, hashes, word_ends = split_all(*text_buffers(texts), folding_table())
    words, word_hashes = pd.factorize(hashes)
    places = np.empty(len(word_hashes), np.int64)
    places[words] = np.arange(len(words))
    counts = np.bincount(words)
    rarities = 1 + np.log((1 + len(texts)) / (1 + np.append(np.minimum(counts, len(texts)), 0)))
    lengths, firsts = starts[places + 1] - starts[places], characters[starts[places]]
    rarities /= np.average(_importances(rarities, lengths, firsts) ** 2, weights=counts)
    weights = _importances(rarities, lengths, firsts)

    gram_ends, gram_keys, gram_values = _word_features(characters, starts, hashes, places, weights)
    scales = 1 / np.sqrt(np.add.reduceat(weights[words] ** 2, word_ends[:-1]))
    own_keys, own_values = _own_features(characters, starts, hashes, word_ends, scales)
    del characters, starts, hashes

    features, keys = pd.factorize(np.concatenate([gram_keys, own_keys]))
    grams = len(gram_keys)
    uses = np.bincount(features[grams:], minlength=len(keys))
    uses = uses + np.bincount(features[:grams], np.repeat(counts, np.diff(gram_ends)), len(keys))
    kept = np.argsort(-uses, kind="stable")[:MOST_FEATURES]
    numbers = np.full(len(keys), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    features = numbers[features]
    values = np.concatenate([gram_values, own_values]) * (features >= 0)

    word_rarities = np.full(len(kept) + 1, rarities[-1], np.float32)
    own_numbers = features[gram_ends[:-1]]
    word_rarities[own_numbers[own_numbers >= 0]] = rarities[:-1][own_numbers >= 0]
    features = np.maximum(features, 0).astype(np.uint32)
    corpus = Corpus(
        word_ends,
        words.astype(np.uint32),
        scales.astype(np.float32),
        features[grams:],
        values[grams:],
        gram_ends,
        features[:grams],
        values[:grams],
        len(kept),
    )
    return corpus, Vocabulary(keys[kept], word_rarities)


@njit(cache=True, nogil=True)
def split_all(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, ...]:
    """Fold all texts into one run of words: a first pass counts, a second fills."""
    characters, starts, hashes = word_space(offsets)
    word_ends, length = np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        words = split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        word_ends[row + 1] = word_ends[row] + words
        length += starts[words]
    all_characters = np.empty(length + 1, np.uint32)
    all_starts, all_hashes = np.zeros(word_ends[-1] + 1, np.int64), np.empty(word_ends[-1] + 1, np.uint64)
    for row in range(len(offsets) - 1):
        first = word_ends[row]
        base = all_starts[first]
        start, end = offsets[row], offsets[row + 1]
        words = split_words(data, start, end, table, all_characters[base:], starts, all_hashes[first:])
        all_starts[first : first + words + 1] = base + starts[: words + 1]
    return all_characters, all_starts, all_hashes[:-1], word_ends


@njit(cache=True, nogil=True)
def _importances(rarities: np.ndarray, lengths: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    return np.array([importance(rarities[word], lengths[word], firsts[word]) for word in range(len(lengths))])


@njit(cache=True, nogil=True)
def _word_features(
    characters: np.ndarray, starts: np.ndarray, hashes: np.ndarray, places: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    room = (3 * np.minimum(starts[places + 1] - starts[places], LONGEST_WORD) + 2).sum()
    ends = np.zeros(len(places) + 1, np.int64)
    keys, values = np.empty(room, np.uint64), np.empty(room, np.float32)
    for word, at in enumerate(places):
        count = word_features(characters[starts[at] : starts[at + 1]], hashes[at], keys[ends[word] :])
        for index in range(count):
            values[ends[word] + index] = weights[word] * word_feature_value(index, count)
        ends[word + 1] = ends[word] + count
    return ends, keys[: ends[-1]], values[: ends[-1]]


@njit(cache=True, nogil=True)
def _own_features(
    characters: np.ndarray, starts: np.ndarray, hashes: np.ndarray, word_ends: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    room = len(hashes) + EXTRA_FEATURES * len(scales)
    keys, values = np.empty(room, np.uint64), np.empty(room, np.float32)
    for row, scale in enumerate(scales):
        first, at = word_ends[row], word_ends[row] + EXTRA_FEATURES * row
        words = word_ends[row + 1] - first
        for index in range(text_features(characters, starts[first:], hashes[first:], words, keys[at:])):
            values[at + index] = text_feature_value(index, scale)
    return keys, values
