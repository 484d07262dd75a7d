"""Merges the records of several partitions in order of event time, keeping each one's order."""

import heapq
from collections import deque
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")

_LOOKAHEAD = 8
"""A partition's place is the earliest of this many dates, so a wrong one cannot hold it back."""


class Lane(Generic[Item]):
    """One partition's records that wait for a batch."""

    def __init__(self) -> None:
        self.items: deque[Item] = deque()
        self.times: deque[float] = deque()
        self._latest = float("-inf")

    def append(self, item: Item, time: float | None) -> None:
        """An item with no time stays with the one before it."""
        if time is not None:
            self._latest = time
        self.items.append(item)
        self.times.append(self._latest)

    def place(self) -> float:
        return min(islice(self.times, _LOOKAHEAD))

    def span(self) -> float:
        """How far in event time its items run, by dates that several agree on."""
        last = min(islice(reversed(self.times), _LOOKAHEAD), default=0)
        return last - max(islice(self.times, _LOOKAHEAD), default=0)

    def pop(self) -> Item:
        self.times.popleft()
        return self.items.popleft()


def take(lanes: Sequence[Lane[Item]], most: int, expected: Collection[int]) -> list[Item]:
    """The earliest items, for as long as none can be earlier in the `expected` lanes.

    Those are the lanes whose partitions have more records on the way.
    """
    if any(not lanes[number].items for number in expected):
        return []
    taken: list[Item] = []
    heap = [(lane.place(), number) for number, lane in enumerate(lanes) if lane.items]
    heapq.heapify(heap)
    while heap and len(taken) < most:
        number = heap[0][1]
        lane = lanes[number]
        taken.append(lane.pop())
        if lane.items:
            if len(heap) > 1:
                heapq.heapreplace(heap, (lane.place(), number))
        elif number in expected:
            break
        else:
            heapq.heappop(heap)
    return taken
