"""How this package compiles its hot loops, with numba."""

import logging
import operator
from collections.abc import Callable
from functools import wraps
from threading import Semaphore
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload
from numpy.typing import NDArray

from clustering.native.growable import lengthened
from clustering.native.progress import PROGRESS

Function = TypeVar("Function", bound=Callable[..., Any])

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

NO_INTS: Ints = np.zeros(0, np.int32)

_MOST_SPARE = 1 << 15
_WARNINGS_LEFT = Semaphore(1)
"""Two threads may load their first kernels at once."""

wide = cast(Callable[[Any], int], np.int64)
"""Widens an integer to 64 bits.

numba compiles a kernel anew for each narrower type of argument. And without the JIT, arithmetic on
a number from a narrow array stays narrow and may overflow, where numba would widen it.
"""

double = cast(Callable[[Any], float], np.float64)
"""Widens a float32. Without the JIT, NumPy would round the other operand to float32 instead."""

wrapping_product = cast(
    Callable[[Any, Any], int], np.multiply if numba.config.DISABLE_JIT else operator.mul
)
"""Multiplies modulo 2**64, for hashes. Without the JIT, `*` would warn of the overflow."""


class _BeforeCompiling(event.Listener):  # type: ignore[misc]
    """Puts off what only the compiler needs, so that a start from the cache is quicker."""

    def __init__(self) -> None:
        self.tasks: list[Callable[[], object]] = []

    def on_start(self, _: object) -> None:
        while self.tasks:
            self.tasks.pop()()

    def on_end(self, _: object) -> None:
        pass


_BEFORE_COMPILING = _BeforeCompiling()
event.register("numba:compile", _BEFORE_COMPILING)


def kernel(function: Function) -> Function:
    """Compile on first use. Python and other kernels may both call it, with positional arguments.

    A call from Python is cached on disk, and runs without the interpreter lock.
    """
    return _compiled(function, is_inline=False)


def inline(function: Function) -> Function:
    """A small kernel that is always copied into the kernels that call it."""
    return _compiled(function, is_inline=True)


def _compiled(function: Function, *, is_inline: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    PROGRESS.kernels.add(function)
    dispatcher: Any = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is None:  # Python never calls most kernels, and each would slow the import.
            dispatcher = _dispatcher(function)
        try:
            return dispatcher(*arguments)
        except (ImportError, AttributeError):  # An earlier release cached it, for types now gone.
            dispatcher.recompile()
            return dispatcher(*arguments)

    # Between kernels it is an overload, which compiles no wrapper for Python and writes no cache.
    options = {"error_model": "numpy", "forceinline": is_inline}
    _BEFORE_COMPILING.tasks.append(
        lambda: overload(call, jit_options=options, strict=False)(lambda *_: function)
    )
    return cast(Function, call)


def _dispatcher(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # numba has found no folder in which it may write.
        _warn_of_no_cache()
        return numba.njit(function, nogil=True, error_model="numpy")


def _warn_of_no_cache() -> None:
    if not _WARNINGS_LEFT.acquire(blocking=False):
        return
    logging.getLogger(__name__).warning(
        "starwire: compiled code cannot be saved, so each start compiles it again, for minutes; "
        "set NUMBA_CACHE_DIR to a writable folder"
    )


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array itself if it has `length` rows, or else its successor, with zeros to spare."""
    if len(array) >= length:
        return array
    return lengthened(array, length + min(length // 2, _MOST_SPARE))


def grown_fields(arrays: object, length: int, *names: str) -> dict[str, Any]:
    """These arrays of a bundle, grown alike, as `_replace` takes them."""
    if len(getattr(arrays, names[0])) >= length:
        return {}
    return {name: grown(getattr(arrays, name), length) for name in names}


def union(*arrays: NDArray[Any]) -> NDArray[Any]:
    """Their numbers, each once and in order. `np.unique` takes several times as long."""
    numbers = np.concatenate(arrays)
    numbers.sort()
    return np.concatenate([numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]])


@kernel
def ascending(keys: Longs) -> Longs:
    """The positions of the keys in ascending order, equal keys staying as they are.

    Every kernel sorts through this one, because each kind of sort takes seconds to compile.
    """
    return np.argsort(keys, kind="mergesort")


@kernel
def keep_largest(keys: Longs, limit: int) -> int:
    """Move the largest of distinct, positive keys to the front, in their order. Returns how many.

    It bisects for the least of them, since counting takes no branch and many keys at a time.
    """
    if len(keys) <= limit:
        return len(keys)
    low = high = keys[0]
    for i in range(len(keys)):
        low, high = min(low, keys[i]), max(high, keys[i])
    count = len(keys)
    while count != limit and low < high:
        least, count = low + (high - low + 1) // 2, 0
        for i in range(len(keys)):
            count += keys[i] >= least
        low, high = (least, high) if count >= limit else (low, least - 1)
    kept = 0
    for key in keys:
        keys[kept] = key
        kept += key >= low
    return limit


@kernel
def rank_largest(keys: Longs, limit: int) -> int:
    """As `keep_largest`, but they end up in descending order."""
    kept = keep_largest(keys, limit)
    for place in range(1, kept):
        key = keys[place]
        while place and keys[place - 1] < key:
            keys[place] = keys[place - 1]
            place -= 1
        keys[place] = key
    return kept
