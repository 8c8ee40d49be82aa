"""What the kernels need of the processor and Numba has no words for: prefetching, and vector registers.

The vectors are LLVM's, which fits them to any processor. Places in arrays are counted flat.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64
BLOCK, HALF_BLOCK = 16, 8  # the 32-bit numbers in a cache line, and in half of one
_I32, _I64, _F32, _F64 = ir.IntType(32), ir.IntType(64), ir.FloatType(), ir.DoubleType()
HOT: Any = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
"""For kernels that allocate nothing, so that Numba's counting of references (`_nrt`) can be off."""


def padded(width: int) -> int:
    """The next whole number of blocks."""
    return -(-width // BLOCK) * BLOCK


def aligned(rows: int, width: int, dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start at a cache line."""
    size = rows * width * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(rows, width)


def _address(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [place])


def _as_vector(builder: Any, address: Any, size: int) -> Any:
    return builder.bitcast(address, ir.VectorType(address.type.pointee, size).as_pointer())


def _repeated(builder: Any, value: Any, size: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, size)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, size)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments, fastmath=fastmath)


def _prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Have the processor start to load an element, and go on meanwhile."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        _call(builder, "prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))  # read, keep, data

    return types.void(array, types.int64), generate


def _add_block(typing: Any, target: Any, to: Any, source: Any, start: Any, times: Any) -> Any:
    """`target[to:to + BLOCK] += times * source[start:start + BLOCK]`, in float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into = _as_vector(builder, _address(context, builder, target, *arguments[:2]), BLOCK)
        read = _as_vector(builder, _address(context, builder, source, *arguments[2:4]), BLOCK)
        product = builder.fmul(_repeated(builder, arguments[4], BLOCK), builder.load(read, align=4))
        builder.store(builder.fadd(builder.load(into, align=4), product), into, align=4)

    return types.void(target, types.int64, source, types.int64, types.float32), generate


def _place_of(typing: Any, array: Any, start: Any, wanted: Any) -> Any:
    """The first place of a uint32 in `array[start:start + HALF_BLOCK]`, or else the last place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = _as_vector(builder, _address(context, builder, array, *arguments[:2]), HALF_BLOCK)
        same = builder.icmp_unsigned(
            "==", builder.load(read, align=4), _repeated(builder, arguments[2], HALF_BLOCK)
        )
        bits = builder.bitcast(same, ir.IntType(HALF_BLOCK))
        return builder.cttz(builder.or_(bits, bits.type(1 << HALF_BLOCK - 1)), cgutils.false_bit)

    return types.uint8(array, types.int64, types.uint32), generate


def _best_three(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """The places of the three highest float32 in `array[start:start + count]`, part of a `padded` row.

    As a float64, each has room in its last bits for its place, so only maxima and minima are needed.
    """
    reals, wholes = ir.VectorType(_F64, HALF_BLOCK), ir.VectorType(_I64, HALF_BLOCK)
    lowest = reals(-(2.0**200))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call = partial(_call, builder, fastmath=("nnan", "nsz"))
        first, end = _address(context, builder, array, *arguments[:2]), arguments[2]
        best = [cgutils.alloca_once_value(builder, lowest) for _ in range(3)]  # of each lane
        with cgutils.for_range_slice(builder, _I64(0), end, _I64(HALF_BLOCK)) as (at, _):
            places = builder.add(_repeated(builder, at, HALF_BLOCK), wholes(list(range(HALF_BLOCK))))
            read = builder.load(_as_vector(builder, builder.gep(first, [at]), HALF_BLOCK), align=4)
            marked = builder.bitcast(
                builder.or_(builder.bitcast(builder.fpext(read, reals), wholes), places), reals
            )
            inside = builder.icmp_signed("<", places, _repeated(builder, end, HALF_BLOCK))
            new = builder.select(inside, marked, lowest)
            for kept in best:
                old = builder.load(kept)
                builder.store(call("maxnum.v8f64", reals, old, new), kept)
                new = call("minnum.v8f64", reals, old, new)
        left, found = [builder.load(kept) for kept in best], []
        while left:
            top = call("vector.reduce.fmax.v8f64", _F64, left[0])
            found.append(builder.trunc(builder.bitcast(top, _I64), ir.IntType(16)))
            taken = builder.fcmp_ordered("==", left[0], _repeated(builder, top, HALF_BLOCK))
            left = [builder.select(taken, lower, higher) for higher, lower in pairwise(left)]
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.uint16, 3)(array, types.int64, types.int64), generate


prefetch: Any = intrinsic(_prefetch)
add_block: Any = intrinsic(_add_block)
place_of: Any = intrinsic(_place_of)
best_three: Any = intrinsic(_best_three)


@njit(**HOT, forceinline=True)
def add_row(target: np.ndarray, to: int, source: np.ndarray, row: int, times: float) -> None:
    """`target[to] += times * source[row]`, where rows are `padded`."""
    width = target.shape[1]
    for lane in range(0, width, BLOCK):
        add_block(target, np.int64(to) * width + lane, source, np.int64(row) * width + lane, times)
