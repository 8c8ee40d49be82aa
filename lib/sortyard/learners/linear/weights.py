"""A model's weights, laid out so that finding and adding a feature touches as little memory as can be."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from sortyard.learners.linear.hash_table import hash_table, keep
from sortyard.learners.linear.processor import HOT, add_row, aligned
from sortyard.runtime.stages import Arrays

DENSE_BYTES = 16 << 20
_DENSE = 1 << 31
_CLASS_BITS = 0x1FFF  # a half-precision weight leaves these bits of a float32 free


class Weights(NamedTuple):
    """A hash table from a feature's key to its record in `records`; record 0 is that of an unseen feature.

    A record is a count, a rarity, and so many weights, each with its class in the low bits. A common
    feature with weights for many classes has instead the number of its row in `dense`.
    """

    table: np.ndarray
    records: np.ndarray
    dense: np.ndarray


def lay_out(arrays: Arrays, lanes: int) -> Weights:
    """From the stored sparse matrix, whose commonest features come first."""
    keys, values = arrays["keys"], arrays["values"].astype(np.float32).view(np.uint32) | arrays["classes"]
    records = np.zeros(2 * len(keys) + len(values) + 2, np.uint32)
    weights = Weights(hash_table(len(keys)), records, aligned(DENSE_BYTES // (4 * lanes), lanes))
    _fill(weights, keys, arrays["rarities"].view(np.uint32), arrays["ends"], values)
    return weights


@njit(**HOT, forceinline=True)
def rarity_of(weights: Weights, record: np.uint32) -> Any:
    return np.uint32(weights.records[record + 1]).view(np.float32)


@njit(**HOT, forceinline=True)
def add_feature(scores: np.ndarray, row: int, weights: Weights, record: np.uint32, value: np.float32) -> None:
    """Add a feature's weights to a row of `scores`."""
    records, count = weights.records, weights.records[record]
    if count >= _DENSE:
        add_row(scores, row, weights.dense, count - _DENSE, value)
    else:
        for at in range(np.uint64(record + 2), np.uint64(record + 2 + count)):
            weight = np.uint32(records[at] & ~_CLASS_BITS).view(np.float32)
            scores[np.uint64(row), np.uint64(records[at] & _CLASS_BITS)] += value * weight


@njit(**HOT)
def _fill(
    weights: Weights, keys: np.ndarray, rarities: np.ndarray, ends: np.ndarray, values: np.ndarray
) -> None:
    table, records, dense = weights
    records[1], end, rows = rarities[-1], 2, 0
    for feature, key in enumerate(keys):
        keep(table, key, end)
        count: Any = np.int64(ends[feature + 1] - ends[feature])
        records[end], records[end + 1] = count, rarities[feature]
        for at in range(count):
            records[end + 2 + at] = values[ends[feature] + at]
        if 4 * count >= dense.shape[1] and rows < len(dense):
            add_feature(dense, rows, weights, np.uint32(end), np.float32(1))
            records[end], rows, count = _DENSE + rows, rows + 1, 0
        end += 2 + count
