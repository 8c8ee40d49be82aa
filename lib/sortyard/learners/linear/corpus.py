"""Training texts as the solver walks them: each distinct word's features are held once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from sortyard.text.folding import folding_table, split_words, text_buffers, word_space
from sortyard.text.subwords import (
    LONGEST_WORD,
    MOST_EXTRA_FEATURES,
    UNSCALED,
    importance,
    place_weight,
    text_features,
    word_feature_value,
    word_features,
)

MOST_FEATURES = 1 << 20


class Lists(NamedTuple):
    """List `i` is `items[ends[i]:ends[i + 1]]`, each item with its value."""

    ends: np.ndarray
    items: np.ndarray
    values: np.ndarray


class Corpus(NamedTuple):
    """Each text's words, each word's features, each text's own features, and how many features there are."""

    words: Lists
    grams: Lists
    own: Lists
    size: int


class Vocabulary(NamedTuple):
    """Each feature's key; and the rarity of those that are words, with that of an unseen word last."""

    keys: np.ndarray
    rarities: np.ndarray


def build_corpus(texts: pa.Array) -> tuple[Corpus, Vocabulary]:
    """Every text must have a word. The commonest features are kept, up to `MOST_FEATURES`."""
    words, grams, own, rarities = _hashed(texts)
    keys, grams, own = _numbered(grams, own, np.bincount(words.items))
    by_feature, itself = np.full(len(keys) + 1, rarities[-1], np.float32), grams.ends[:-1]
    kept = grams.values[itself] > 0
    by_feature[grams.items[itself[kept]]] = rarities[:-1][kept]
    return Corpus(words, grams, own, len(keys)), Vocabulary(keys, by_feature)


def _hashed(texts: pa.Array) -> tuple[Lists, Lists, Lists, np.ndarray]:
    """A corpus's lists with keys for features, and the rarities of the words."""
    characters, starts, hashes, word_ends = split_all(*text_buffers(texts), folding_table())
    words, distinct = pd.factorize(hashes)
    places = np.empty(len(distinct), np.int64)
    places[words] = np.arange(len(words))
    counts = np.append(np.minimum(np.bincount(words), len(texts)), 0)
    rarities = 1 + np.log((1 + len(texts)) / (1 + counts))
    lengths, firsts = starts[places + 1] - starts[places], characters[starts[places]]
    values = _place_weights(word_ends)
    rarities /= np.mean((_importances(rarities, lengths, firsts)[words] * values) ** 2)
    weights = _importances(rarities, lengths, firsts)
    scales = 1 / np.sqrt(np.add.reduceat((weights[words] * values) ** 2, word_ends[:-1]))
    values *= np.repeat(scales, np.diff(word_ends))
    return (
        Lists(word_ends, words.astype(np.uint32), values),
        Lists(*_word_features(characters, starts, hashes, places, weights)),
        Lists(*_own_features(characters, starts, hashes, word_ends, scales)),
        rarities,
    )


def _numbered(grams: Lists, own: Lists, word_counts: np.ndarray) -> tuple[np.ndarray, Lists, Lists]:
    """The keys that are kept, commonest first, and the lists with places in them. Others get the value 0."""
    parts = pa.chunked_array([grams.items, own.items]).dictionary_encode()
    in_grams, in_own = (part.indices.to_numpy() for part in parts.chunks)
    keys = parts.chunk(0).dictionary.to_numpy()
    uses = np.bincount(in_grams, np.repeat(word_counts, np.diff(grams.ends)), len(keys))
    np.add.at(uses, in_own, 1.0)
    kept = np.argsort(-uses, kind="stable")[:MOST_FEATURES]
    numbers, is_kept = np.zeros(len(keys), np.uint32), np.zeros(len(keys), bool)
    numbers[kept], is_kept[kept] = np.arange(len(kept)), True
    grams, own = (
        Lists(lists.ends, numbers[found], lists.values * is_kept[found])
        for lists, found in ((grams, in_grams), (own, in_own))
    )
    return keys[kept], grams, own


@njit(cache=True, nogil=True)
def split_all(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, ...]:
    """Fold all texts into one run of words: a first pass counts, a second fills."""
    characters, starts, hashes = word_space(offsets)
    ends, length = np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        words = split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        ends[row + 1] = ends[row] + words
        length += starts[words]
    characters, hashes = np.empty(length + 1, np.uint32), np.empty(ends[-1] + 1, np.uint64)
    all_starts = np.zeros(ends[-1] + 1, np.int64)
    for row in range(len(offsets) - 1):
        split_words(data, offsets[row], offsets[row + 1], table, characters, all_starts, hashes, ends[row])
    return characters, all_starts, hashes[:-1], ends


@njit(cache=True, nogil=True)
def _place_weights(word_ends: np.ndarray) -> np.ndarray:
    return np.array([place_weight(place) for words in np.diff(word_ends) for place in range(words)])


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
) -> tuple[np.ndarray, ...]:
    room = len(hashes) + MOST_EXTRA_FEATURES * len(scales)
    ends, keys, values = (
        np.zeros(len(word_ends), np.int64),
        np.empty(room, np.uint64),
        np.empty(room, np.float32),
    )
    for row, scale in enumerate(scales):
        first, end, at = word_ends[row], word_ends[row + 1], ends[row]
        ends[row + 1] = at + text_features(
            characters, starts[first:], hashes[first:end], keys[at:], values[at:]
        )
        values[at + len(UNSCALED) : ends[row + 1]] *= scale
    return ends, keys[: ends[-1]], values[: ends[-1]]
