"""Small functions that a kernel compiles to a few machine instructions.

Each has a Python body, which says what it does and runs when the JIT is off.
"""

from functools import reduce
from math import prod
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

WORD = ir.IntType(64)
_FOR_READING, _KEEP_CLOSE, _DATA = map(ir.IntType(32), (0, 3, 1))


def prefetch(array: NDArray[Any], row: int) -> None:
    """Ask the processor to load a row early. The row may lie outside the array."""


def trailing_zeros(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


def numbers_at(array: NDArray[Any], start: int, count: Any) -> NDArray[Any]:
    """A view of `count` elements of a contiguous array, whatever its shape.

    In a kernel it checks no bounds and does not keep the array alive.
    """
    return array.reshape(-1)[start:][:count]


def pairs_at(array: NDArray[Any], start: int, count: Any) -> NDArray[Any]:
    """As `numbers_at`, but in rows of two, a width that the compiler then knows."""
    return array.reshape(-1, 2)[start:][:count]


def borrowed(array: NDArray[Any]) -> NDArray[Any]:
    """A kernel's argument, in a form that is not kept alive, and so must not be returned.

    numba counts a reference, atomically, for each row that is taken and each call that an array is
    passed to. In a tight loop that can be half of the time.
    """
    return array


def borrowed_array(
    context: Any, builder: Any, kind: Any, data: Any, shape: list[Any], strides: list[Any]
) -> Any:
    """Emit an array that has no owner, so that numba drops the counting of references to it."""
    array = cgutils.create_struct_proxy(kind)(context, builder)
    array.data = builder.bitcast(data, array.data.type)
    array.shape = cgutils.pack_array(builder, shape)
    array.strides = cgutils.pack_array(builder, strides)
    array.itemsize = WORD(1 if kind.dtype == types.boolean else kind.dtype.bitwidth // 8)
    array.nitems = reduce(builder.mul, shape)
    return array._getvalue()


def _arguments(context: Any, builder: Any, signature: Any, given: Any) -> list[Any]:
    """The fields of the first argument, an array, and then the other arguments as int64."""
    array = cgutils.create_struct_proxy(signature.args[0])(context, builder, value=given[0])
    others = zip(given[1:], signature.args[1:], strict=True)
    return [array, *(context.cast(builder, value, kind, types.int64) for value, kind in others)]


def _emit_prefetch(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    array, row = _arguments(context, builder, signature, given)
    offset = builder.mul(row, builder.extract_value(array.strides, 0))
    pointer = builder.gep(builder.bitcast(array.data, ir.IntType(8).as_pointer()), [offset])
    arguments = [pointer, _FOR_READING, _KEEP_CLOSE, _DATA]
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind), arguments)
    return context.get_dummy_value()


def _emit_trailing_zeros(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    bits = context.cast(builder, given[0], signature.args[0], types.int64)
    return builder.cttz(bits, ir.IntType(1)(0))


def _emit_view(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    array, start, count = _arguments(context, builder, signature, given)
    kind = signature.return_type
    row = [2] * (kind.ndim - 1)
    data = builder.gep(array.data, [builder.mul(start, WORD(prod(row)))], inbounds=True)
    strides = [WORD(kind.dtype.bitwidth // 8 * step) for step in (*row, 1)]
    return borrowed_array(context, builder, kind, data, [count, *map(WORD, row)], strides)


def _emit_borrowed(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    [array] = _arguments(context, builder, signature, given)
    shape, strides = (cgutils.unpack_tuple(builder, one) for one in (array.shape, array.strides))
    return borrowed_array(context, builder, signature.return_type, array.data, shape, strides)


type_callable(borrowed)(lambda _: lambda array: array)
lower_builtin(borrowed, types.Array)(_emit_borrowed)

type_callable(prefetch)(lambda _: lambda array, row: types.none)
lower_builtin(prefetch, types.Array, types.Integer)(_emit_prefetch)

type_callable(trailing_zeros)(lambda _: lambda bits: types.int64)
lower_builtin(trailing_zeros, types.Integer)(_emit_trailing_zeros)

type_callable(numbers_at)(lambda _: lambda array, start, count: types.Array(array.dtype, 1, "C"))
lower_builtin(numbers_at, types.Array, types.Integer, types.Integer)(_emit_view)

type_callable(pairs_at)(lambda _: lambda array, start, count: types.Array(array.dtype, 2, "C"))
lower_builtin(pairs_at, types.Array, types.Integer, types.Integer)(_emit_view)
