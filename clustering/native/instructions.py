"""Instructions of the processor that kernels use, and that numba has no name for.

Python cannot call them.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

_FOR_READING, _KEEP_CLOSE, _DATA = map(ir.IntType(32), (0, 3, 1))
_INDEX = ir.IntType(64)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_typing_context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        parts = context.make_array(array)(context, builder, given[0])
        offset = builder.mul(given[1], builder.extract_value(parts.strides, 0))
        pointer = builder.gep(builder.bitcast(parts.data, ir.IntType(8).as_pointer()), [offset])
        arguments = [pointer, _FOR_READING, _KEEP_CLOSE, _DATA]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(instruction, arguments)

    return numba.void(array, numba.int64), emit


prefetch: Callable[[NDArray[Any], int], None] = _prefetch
"""Ask for a row early. It may lie outside the array."""


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(_typing_context: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), emit


trailing_zeros: Callable[[int], int] = _trailing_zeros
"""The place of the lowest bit that is set."""


def _window(*row: int) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def window(_typing_context: Any, array: Any, start: Any, count: Any) -> Any:
        kind = numba.types.Array(array.dtype, 1 + len(row), "C")

        def emit(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            source = context.make_array(array)(context, builder, given[0])
            result, size = context.make_array(kind)(context, builder), array.dtype.bitwidth // 8
            data = builder.gep(source.data, [builder.mul(given[1], _INDEX(prod(row)))], True)
            shape, strides = [given[2], *map(_INDEX, row)], [_INDEX(size * n) for n in (*row, 1)]
            context.populate_array(
                result, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
            )
            return result._getvalue()

        return kind(array, numba.int64, numba.int64), emit

    return window


numbers_at: Callable[[NDArray[Any], int, Any], NDArray[Any]] = _window()
"""A view of so many elements of a contiguous array from a start, whatever its shape.

Unlike a slice, it checks no bounds and does not keep the array alive.
"""
pairs_at: Callable[[NDArray[Any], int, Any], NDArray[Any]] = _window(2)
"""The same in rows of two, which the compiler then knows."""
