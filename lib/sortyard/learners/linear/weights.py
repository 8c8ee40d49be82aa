"""A model's weights, laid out so that finding and adding a feature touches as little memory as can be."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from sortyard.runtime.stages import Arrays

DENSE_BYTES = 16 << 20
_DENSE = 1 << 31
_CLASS_BITS = 0x1FFF  # a half-precision weight leaves these bits of a float32 free
_SPREAD, _HIGH, _LOW = np.uint64(0x9E3779B97F4A7C15), np.uint64(32), np.uint64(0xFFFFFFFF)


class Weights(NamedTuple):
    """A hash table from a feature's key to its record in `records`; record 0 is that of an unseen feature.

    A record is a count, a rarity, and so many weights, each with its class in the low bits. A common
    feature with weights for many classes has instead the number of its row in `dense`.
    """

    slots: np.ndarray
    records: np.ndarray
    dense: np.ndarray


def lay_out(arrays: Arrays, lanes: int) -> Weights:
    """From the stored sparse matrix, whose commonest features come first."""
    values = arrays["values"].astype(np.float32).view(np.uint32) | arrays["classes"]
    return Weights(
        *_lay_out(arrays["keys"], arrays["rarities"].view(np.uint32), arrays["ends"], values, lanes)
    )


def _prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Have the processor start to load an array's element, counted flat, and go on meanwhile."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, number = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])  # to read, to keep, as data

    return types.void(array, place), generate


prefetch: Any = intrinsic(_prefetch)


@njit(cache=True, nogil=True, forceinline=True)
def first_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return (key * _SPREAD >> _HIGH) & np.uint64(len(slots) - 1)


@njit(cache=True, nogil=True, forceinline=True)
def _slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Open addressing: a slot has the low half of its key above a number that is not 0."""
    at = first_slot(slots, key)
    while slots[at] and slots[at] >> _HIGH != key & _LOW:
        at = (at + np.uint64(1)) & np.uint64(len(slots) - 1)
    return at


@njit(cache=True, nogil=True, forceinline=True)
def find(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The number kept under a key, or 0."""
    return slots[_slot(slots, key)] & _LOW


@njit(cache=True, nogil=True, forceinline=True)
def keep(slots: np.ndarray, key: np.uint64, number: int) -> None:
    slots[_slot(slots, key)] = key << _HIGH | np.uint64(number)


@njit(cache=True, nogil=True, forceinline=True)
def rarity_of(records: np.ndarray, record: np.uint64) -> Any:
    return np.uint32(records[record + np.uint64(1)]).view(np.float32)


@njit(cache=True, nogil=True, forceinline=True, fastmath=True)
def add_feature(
    records: np.ndarray, dense: np.ndarray, record: np.uint64, value: np.float32, scores: np.ndarray
) -> None:
    count = records[record]
    if count >= _DENSE:
        row = np.uint64(count - _DENSE)
        for lane in range(len(scores)):
            scores[lane] += value * dense[row, lane]
    else:
        for at in range(record + np.uint64(2), record + np.uint64(2) + np.uint64(count)):
            weight = np.uint32(records[at] & ~_CLASS_BITS).view(np.float32)
            scores[np.uint64(records[at] & _CLASS_BITS)] += value * weight


@njit(cache=True, nogil=True)
def _lay_out(
    keys: np.ndarray, rarities: np.ndarray, ends: np.ndarray, values: np.ndarray, lanes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    slots = np.zeros(1 << int(np.log2(len(keys) + 1) + 2), np.uint64)
    records = np.zeros(2 * len(keys) + len(values) + 2, np.uint32)
    dense = np.zeros((DENSE_BYTES // (4 * lanes), lanes), np.float32)
    records[1], end, rows = rarities[-1], 2, 0
    for feature, key in enumerate(keys):
        keep(slots, key, end)
        own = values[ends[feature] : ends[feature + 1]]
        records[end], records[end + 1] = len(own), rarities[feature]
        records[end + 2 : end + 2 + len(own)] = own
        if 6 * len(own) >= lanes and rows < len(dense):
            add_feature(records, dense, np.uint64(end), np.float32(1), dense[rows])
            records[end], rows, end = _DENSE + rows, rows + 1, end + 2
        else:
            end += 2 + len(own)
    return slots, records[:end], dense[:rows]
