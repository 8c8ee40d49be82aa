"""A collection's stock terms: the seeds that many of its documents have, counted on a bounded sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.reuse.seeds import seeds_of
from sortyard.reuse.words import words_of

_SAMPLE, _EXCERPT = 3000, 2000  # documents, and characters from the middle of each
_BORROWED = 0.08  # the share of an excerpt's seeds that one other must have had first
_DRAWS = 1 << 32


class Stock(NamedTuple):
    """Seeds in order of hash, and how many documents have each."""

    hashes: np.ndarray = np.empty(0, np.uint64)
    holders: np.ndarray = np.empty(0, np.int64)

    def rarity(self, seeds: np.ndarray) -> np.ndarray:
        """One over the number of documents from which a holder of each seed might have it."""
        low, high = (np.searchsorted(self.hashes, seeds, side) for side in ("left", "right"))
        rarity = np.ones(len(seeds))
        rarity[low < high] = 1 / (self.holders[low[low < high]] - 1)
        return rarity


def sampled_stock(sources: DataFrame, count: int) -> Stock:
    """The sample depends on ids and texts alone, so an index and its batch draw that of a whole run."""
    drawn = sources.where(F.pmod("key", F.lit(_DRAWS)) < _DRAWS * _SAMPLE // max(count, 1))
    middle = F.expr(f"substr(text, greatest(length - {_EXCERPT}, 0) div 2 + 1, {_EXCERPT})")
    rows = drawn.where("status = 'ok'").select("key", middle).collect()
    return stock_of([text for _, text in sorted(rows)])


def stock_of(texts: Sequence[str]) -> Stock:
    """Copying makes no stock term: seeds that a text shares in bulk with an earlier one do not count."""
    if not texts:
        return Stock()
    seeds = [seeds_of(words.hashes, words.sizes).hashes for words in map(words_of, texts)]
    seeds = [each[each != np.append(np.uint64(0), each[:-1])] for each in seeds]  # each once
    sizes = np.array([len(each) for each in seeds])
    owners = np.repeat(np.arange(len(texts)), sizes)
    hashes, numbers = np.unique(np.concatenate(seeds), return_inverse=True)
    firsts = np.full(len(hashes), len(texts))
    np.minimum.at(firsts, numbers, owners)
    again = np.flatnonzero(firsts[numbers] < owners)
    numbers, owners = numbers[again], owners[again]
    _, pairs, shared = np.unique(owners * len(texts) + firsts[numbers], False, True, True)
    holders = 1 + np.bincount(numbers[shared[pairs] < _BORROWED * sizes[owners]], minlength=len(hashes))
    return Stock(hashes[holders > 2], holders[holders > 2])
