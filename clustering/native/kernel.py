"""How this package compiles its hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

wide = cast(Callable[[Any], int], np.int64)
"""Widens an argument, as numba compiles a kernel anew for each literal and each narrower type."""


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the compiler, which doubles a command's start."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            try:
                return self._load_overload(sig, target_context)
            except (ImportError, AttributeError):  # An earlier release's entry, for types now gone.
                self.flush()
                return None


def kernel(function: Function, *, allocates: bool = True) -> Function:
    """Compile on first use, cache on disk, and run without the interpreter lock."""
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=allocates)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def lean(function: Function) -> Function:
    """A kernel that makes and returns no array, and so runs without counting references."""
    return kernel(function, allocates=False)


def inline(function: Function) -> Function:
    """A small kernel that is copied into its callers, which saves counting references."""
    return cast(Function, numba.njit(cache=True, inline="always", error_model="numpy")(function))


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array itself if it has `length` rows, or else a copy with zeros to spare."""
    if len(array) >= length:
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def grown_fields(arrays: object, length: int, *names: str) -> dict[str, Any]:
    """These arrays of a named tuple, grown alike, as `_replace` takes them."""
    if len(getattr(arrays, names[0])) >= length:
        return {}
    return {name: grown(getattr(arrays, name), length) for name in names}


@kernel
def ascending(keys: Longs) -> Longs:
    """The positions of the keys in ascending order, equal keys staying as they are.

    Every kernel sorts through this one, because each kind of sort takes seconds to compile.
    """
    return np.argsort(keys, kind="mergesort")


@lean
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
        keys[np.uint64(kept)] = key
        kept += key >= low
    return limit


@lean
def rank_largest(keys: Longs, limit: int) -> int:
    """As `keep_largest`, but they end up in descending order."""
    kept = keep_largest(keys, limit)
    for place in range(1, kept):
        key = keys[place]
        while place and keys[np.uint64(place - 1)] < key:
            keys[np.uint64(place)] = keys[np.uint64(place - 1)]
            place -= 1
        keys[np.uint64(place)] = key
    return kept
