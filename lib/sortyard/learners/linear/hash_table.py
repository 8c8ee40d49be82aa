"""A table from 64-bit hashes to numbers above 0, in which a search reads one cache line and seldom branches.

A row is a bucket: the low halves of seven hashes and a count, then their numbers and a 0, which is what a
vain search finds. A full bucket spills into the next.
"""

from typing import Any

import numpy as np
from numba import njit

from sortyard.learners.linear.processor import BLOCK, HALF_BLOCK, HOT, aligned, place_of, prefetch

_AHEAD, _SLOTS = 16, HALF_BLOCK - 1
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def hash_table(keys: int) -> np.ndarray:
    """Room for so many keys, which leave two slots in three free."""
    return aligned(1 + 3 * keys // _SLOTS, BLOCK, np.uint32)


@njit(**HOT, forceinline=True)
def _bucket(table: np.ndarray, key: np.uint64) -> Any:
    return (key * _SPREAD >> _HALF) * np.uint64(len(table)) >> _HALF


@njit(**HOT, forceinline=True)
def _next(table: np.ndarray, bucket: np.uint64) -> Any:
    return (bucket + np.uint64(1)) % np.uint64(len(table))


@njit(**HOT, forceinline=True)
def find(table: np.ndarray, key: np.uint64) -> Any:
    """The number kept under a key, or 0."""
    bucket = _bucket(table, key)
    while True:
        slot = place_of(table, np.int64(bucket) * BLOCK, np.uint32(key))
        number = table[bucket, HALF_BLOCK + slot]
        if table[bucket, _SLOTS] < _SLOTS + min(number, 1):
            return number
        bucket = _next(table, bucket)


@njit(**HOT)
def find_all(table: np.ndarray, keys: np.ndarray, found: np.ndarray) -> None:
    """Most time would go in waiting for memory, so each bucket is asked for early."""
    for key in keys[:_AHEAD]:
        prefetch(table, np.int64(_bucket(table, key)) * BLOCK)
    for at in range(len(keys)):
        prefetch(table, np.int64(_bucket(table, keys[min(at + _AHEAD, len(keys) - 1)])) * BLOCK)
        found[at] = find(table, keys[at])


@njit(**HOT)
def keep(table: np.ndarray, key: np.uint64, number: int) -> None:
    bucket = _bucket(table, key)
    while table[bucket, _SLOTS] == _SLOTS:
        bucket = _next(table, bucket)
    slot = table[bucket, _SLOTS]
    table[bucket, slot], table[bucket, HALF_BLOCK + slot], table[bucket, _SLOTS] = key, number, slot + 1
