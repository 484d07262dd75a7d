"""Numbers the terms that vertices hold. No result may depend on a term's number."""

import numpy as np

from clustering.matching.index import Index
from clustering.native.kernel import Ints, Longs, grown
from clustering.native.numbering import Numbering
from clustering.native.renumbering import Renumbering, more_places

_SLACK = 10_000


class Terms:
    def __init__(self) -> None:
        self.hashes: Ints = np.zeros(0, np.int32)
        """By number."""
        self.count = 0
        """Every number is below it."""
        self._order = Numbering()
        self._numbers: Ints = np.zeros(0, np.int32)  # By place in that order, then the vacant.
        self._sweep_at = _SLACK

    def number(self, hashes: Ints | Longs) -> Ints:
        places, firsts = self._order.number(hashes.astype(np.int64))
        self.count = max(self.count, len(self._order))
        self._numbers = more_places(self._numbers, self.count)
        self.hashes = grown(self.hashes, self.count)
        numbers = self._numbers.take(places)
        self.hashes[numbers[firsts]] = hashes[firsts]
        return numbers

    def sweep(self, index: Index) -> None:
        """Now and then, free the numbers of the terms that no vertex holds any more."""
        if len(self._order) < self._sweep_at:
            return
        numbers = self._numbers[: len(self._order)]
        are_held = (index.frequency | index.echoes).take(numbers) != 0
        held = int(np.count_nonzero(are_held))
        if 8 * held < 7 * len(numbers):
            Renumbering.of(are_held).rotate(self._numbers)
            self._order = Numbering(held)
            self._order.number(self.hashes.take(self._numbers[:held]).astype(np.int64))
        self._sweep_at = len(self._order) + held // 4 + _SLACK
