"""Many growing lists of int32 (key, value) pairs in one array.

Adjacency lists, postings and term vectors are all kept this way. A kernel cannot resize an array,
so callers make room first with `Lists.with_room`.
"""

from typing import NamedTuple

import numpy as np

from clustering.native.kernel import Ints, Longs, grown, inline, kernel, lean, view, wide
from clustering.native.prefetch import prefetch

START, LENGTH, ROOM = 0, 1, 2
USED, HELD = 0, 1
KEY, VALUE = 0, 1

_LINE = 8
"""The pairs in a line of the cache."""


class Lists(NamedTuple):
    spans: Longs
    """For each list, its START, LENGTH and ROOM in the pool."""
    pool: Ints
    totals: Longs
    """How many of the pool's pairs are USED up, and how many are HELD in lists."""

    @staticmethod
    def empty() -> "Lists":
        return Lists(np.zeros((0, 3), np.int64), np.empty((0, 2), np.int32), np.zeros(2, np.int64))

    def with_room(self, lists: int, pairs: int) -> "Lists":
        """These lists, able to number `lists` and to take `pairs` more pairs."""
        spans = grown(self.spans, lists)
        used, held = self.totals.tolist()
        # At worst every list doubles. The reserve costs address space only, until it is written.
        worst = 4 * (held + pairs)
        if used + worst <= len(self.pool):
            return self if spans is self.spans else self._replace(spans=spans)
        pool = np.empty((2 * worst, 2), np.int32)
        self.totals[USED] = _repack(spans, self.pool, pool)
        return Lists(spans, pool, self.totals)

    def export(self, index: int) -> Ints:
        """One list, for use outside a kernel."""
        start, length, _ = self.spans[index].tolist()
        return self.pool[start : start + length]

    def keys(self, index: int) -> Ints:
        """A copy of one list's keys, for use outside a kernel."""
        return self.export(index)[:, KEY].copy()


@view
def pairs_of(lists: Lists, index: int) -> Ints:
    """A view of one list, valid until it changes."""
    start = lists.spans[index, START]
    return lists.pool[start : start + lists.spans[index, LENGTH]]


@lean
def expect(lists: Lists, index: int, start: int, stop: int) -> None:
    """Start to fetch a stretch of one list."""
    for place in range(start, stop + _LINE - 1, _LINE):
        prefetch(lists.pool, lists.spans[index, START] + place)


@inline
def length_of(lists: Lists, index: int) -> int:
    length: int = lists.spans[index, LENGTH]
    return length


@lean
def append(lists: Lists, index: int, key: int, value: int) -> None:
    spans, pool, totals = lists
    start, length = spans[index, START], spans[index, LENGTH]
    if length == spans[index, ROOM]:
        target = totals[USED]
        for i in range(length):
            pool[target + i, KEY] = pool[start + i, KEY]
            pool[target + i, VALUE] = pool[start + i, VALUE]
        start = spans[index, START] = target
        spans[index, ROOM] = 2 * length + 2
        totals[USED] += 2 * length + 2
    pool[start + length, KEY] = key
    pool[start + length, VALUE] = value
    spans[index, LENGTH] += 1
    totals[HELD] += 1


@lean
def insert(lists: Lists, index: int, key: int, value: int) -> None:
    """Add a key to a list that is sorted by key. It is cheapest near the end."""
    append(lists, index, key, value)
    pairs = pairs_of(lists, index)
    place = len(pairs) - 1
    while place and pairs[place - 1, KEY] > key:
        pairs[place, KEY], pairs[place, VALUE] = pairs[place - 1, KEY], pairs[place - 1, VALUE]
        pairs[place - 1, KEY], pairs[place - 1, VALUE] = key, value
        place -= 1


@lean
def assign(lists: Lists, index: int, pairs: Ints) -> None:
    """Give an empty list these pairs, and no room to spare."""
    spans, pool, totals = lists
    spans[index, START] = totals[USED]
    spans[index, LENGTH] = spans[index, ROOM] = len(pairs)
    _copy(pairs, pool[totals[USED] :])
    totals[USED] += len(pairs)
    totals[HELD] += len(pairs)


@inline
def clear(lists: Lists, index: int) -> None:
    lists.totals[HELD] -= lists.spans[index, LENGTH]
    lists.spans[index, LENGTH] = 0


@lean
def clear_all(lists: Lists, indices: Ints) -> None:
    for index in indices:
        clear(lists, index)


@inline
def shorten(lists: Lists, index: int) -> None:
    lists.totals[HELD] -= 1
    lists.spans[index, LENGTH] -= 1


@lean
def place_of(pairs: Ints, key: int) -> int:
    """Where a key is, or belongs, in pairs that are sorted by key."""
    place, end = 0, len(pairs)
    while place < end:
        middle = (place + end) // 2
        place, end = (middle + 1, end) if pairs[middle, KEY] < key else (place, middle)
    return place


@lean
def count(lists: Lists, index: int, key: int, change: int) -> None:
    """Add to a key's value in a list that is sorted by key, and holds no value of zero."""
    pairs = pairs_of(lists, index)
    place = place_of(pairs, key)
    if place == len(pairs) or pairs[place, KEY] != key:
        insert(lists, index, key, wide(0))
        pairs = pairs_of(lists, index)
    pairs[place, VALUE] += change
    if not pairs[place, VALUE]:
        _copy(pairs[place + 1 :], pairs[place:])
        shorten(lists, index)


@lean
def discard(lists: Lists, index: int, key: int) -> None:
    """Remove a key that is present from a list sorted by key. It is cheapest near the front."""
    spans, pool, totals = lists
    start = spans[index, START]
    place = start
    while pool[place, KEY] != key:
        place += 1
    for i in range(place, start, -1):
        pool[i, KEY] = pool[i - 1, KEY]
        pool[i, VALUE] = pool[i - 1, VALUE]
    spans[index, START] += 1
    spans[index, LENGTH] -= 1
    spans[index, ROOM] -= 1
    totals[HELD] -= 1


@lean
def fill(lists: Lists, first: int, bounds: Longs, pairs: Ints) -> None:
    """Make the empty list `first + i` hold `pairs[bounds[i] : bounds[i + 1]]`."""
    for i in range(len(bounds) - 1):
        assign(lists, first + i, pairs[bounds[i] : bounds[i + 1]])


@kernel
def flatten(lists: Lists, indices: Ints) -> tuple[Longs, Ints]:
    """Some of the lists, as the `bounds` and `pairs` that `fill` takes."""
    bounds = np.zeros(len(indices) + 1, np.int64)
    for i, index in enumerate(indices):
        bounds[i + 1] = bounds[i] + length_of(lists, index)
    flat = np.empty((bounds[-1], 2), np.int32)
    for i, index in enumerate(indices):
        _copy(pairs_of(lists, index), flat[bounds[i] :])
    return bounds, flat


@inline
def _copy(source: Ints, target: Ints) -> None:
    for i in range(len(source)):
        target[i, KEY], target[i, VALUE] = source[i, KEY], source[i, VALUE]


@lean
def _repack(spans: Longs, old: Ints, new: Ints) -> int:
    """Copy the lists to a new pool without the gaps, mutating `spans`. Returns the pairs used."""
    used = 0
    for index in range(len(spans)):
        start, length = spans[index, START], spans[index, LENGTH]
        for i in range(length):
            new[used + i, KEY] = old[start + i, KEY]
            new[used + i, VALUE] = old[start + i, VALUE]
        spans[index, START] = used
        spans[index, ROOM] = min(spans[index, ROOM], 2 * length)
        used += spans[index, ROOM]
    return used
