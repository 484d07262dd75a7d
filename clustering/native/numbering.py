"""Gives 64-bit keys the numbers 0, 1, 2... in order of first appearance."""

import numpy as np

from clustering.native.instructions import prefetch
from clustering.native.kernel import Ints, Longs, kernel

_KEY, _NUMBER = 0, 1
_AHEAD = 64


class Numbering:
    """An open-addressed hash table. The keys must be hashes already."""

    def __init__(self) -> None:
        self._slots = np.zeros((1024, 2), np.int64)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def number(self, keys: Longs) -> tuple[Ints, Ints]:
        """Each key's number, and where in `keys` each new number first appears."""
        self._slots, numbers, firsts = _number(self._slots, self._count, keys)
        self._count += len(firsts)
        return numbers, firsts


@kernel
def _number(slots: Longs, count: int, keys: Longs) -> tuple[Longs, Ints, Ints]:
    """A slot holds a number plus one, so that zero is empty. Mutates `slots`, or outgrows it."""
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int32)
    done = new = 0
    while True:
        mask = len(slots) - 1
        while done < len(keys) and 2 * (count + new) <= mask:
            prefetch(slots, keys[min(done + _AHEAD, len(keys) - 1)] & mask)
            key = keys[done]
            slot = key & mask
            while slots[slot, _KEY] != key and slots[slot, _NUMBER]:
                slot = slot + 1 & mask
            if not slots[slot, _NUMBER]:
                firsts[new] = done
                new += 1
                slots[slot, _KEY], slots[slot, _NUMBER] = key, count + new
            numbers[done] = slots[slot, _NUMBER] - 1
            done += 1
        if done == len(keys):
            return slots, numbers, firsts[:new]
        slots = _doubled(slots)


@kernel
def _doubled(slots: Longs) -> Longs:
    larger = np.zeros((2 * len(slots), 2), np.int64)
    mask = len(larger) - 1
    for old in range(len(slots)):
        if slots[old, _NUMBER]:
            slot = slots[old, _KEY] & mask
            while larger[slot, _NUMBER]:
                slot = (slot + 1) & mask
            larger[slot, _KEY], larger[slot, _NUMBER] = slots[old, _KEY], slots[old, _NUMBER]
    return larger
