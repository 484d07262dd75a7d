"""Instructions of the processor that kernels use, and that numba has no name for."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

_FOR_READING, _KEEP_CLOSE, _DATA = map(ir.IntType(32), (0, 3, 1))


def prefetch(array: NDArray[Any], row: int) -> None:
    """Ask for memory early. The row may lie outside the array. Outside a kernel nothing happens."""


@overload(prefetch, inline="always")  # type: ignore[untyped-decorator]
def _in_kernels(array: Any, row: Any) -> Any:
    def hint(array: Any, row: Any) -> None:
        _fetch(np.int64(array.ctypes.data) + row * array.strides[0])

    return hint


@intrinsic  # type: ignore[untyped-decorator]
def _fetch(_typing_context: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, given: Any) -> None:
        pointer = builder.inttoptr(given[0], ir.IntType(8).as_pointer())
        arguments = [pointer, _FOR_READING, _KEEP_CLOSE, _DATA]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(instruction, arguments)

    return numba.void(numba.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(_typing_context: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), emit


trailing_zeros: Callable[[int], int] = _trailing_zeros
"""The place of the lowest bit that is set. It serves kernels only."""
