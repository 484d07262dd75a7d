"""How common each term has been over several windows, which tells a burst from routine.

The counts are a count-min sketch (Cormode and Muthukrishnan 2005) of fixed size, which holds no
word. Vertices are counted a quarter of the window at a time, shortly before they expire. So the
news of the last days is not yet in the counts, and their row is seldom written.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from clustering.native.bundles import Bundle
from clustering.native.instructions import prefetch
from clustering.native.kernel import Ints, Longs, inline, kernel, wide, wrapping_product

ROW = "background"
DOCUMENTS, _LAST_SERIAL = 0, 1

_BITS = 18
"""The sketch has two to this power of cells, which take 512 KB."""
_HASH_MULTIPLIER = 0x9E3779B1
_MIN_ADDED = 32
"""The fewest vertices that are counted at a time, since each time rewrites the whole row."""
_MAX_SAMPLE = 2000
"""The most vertices that are read at a time, which bounds the pause."""
_WINDOWS = 8
"""The counts halve once they cover this many times the live vertices, so old news fades."""
_MIN_DOCUMENTS = 4000
"""They never halve below this many articles, or a small stream's shares would be noise."""
_MAX_DOCUMENTS = 60_000
"""They always halve above this many articles, so that a count fits in 16 bits."""


class Background(Bundle):
    counts: NDArray[np.uint16]
    totals: Longs
    """How many articles it counts, and the serial of the last vertex that it has passed."""

    @classmethod
    def of(cls, learned: Mapping[str, bytes | None]) -> Self:
        if not (row := learned.get(ROW)):
            return cls(np.zeros(1 << _BITS, np.uint16), np.zeros(2, np.int64))
        whole = bytearray(isal_zlib.decompress(row))
        return cls(np.frombuffer(whole, "<u2", offset=16), np.frombuffer(whole, "<i8", 2))

    @property
    def last_serial(self) -> int:
        return int(self.totals[_LAST_SERIAL])

    def rows(self) -> dict[str, bytes | None]:
        if not self.last_serial:
            return {}
        return {ROW: isal_zlib.compress(self.totals.tobytes() + self.counts.tobytes(), 1)}

    def due(
        self, alive: NDArray[np.bool_], first: int, counted: int, live: int, leaving: Ints
    ) -> Ints:
        """The vertices to count now: none, unless `leaving` takes nearly all the counted ones.

        Of the `live` vertices, the `counted` ones are those below `first`.
        """
        if counted - np.count_nonzero(leaving < first) > live // 16 or live - counted < _MIN_ADDED:
            return leaving[:0]
        waiting = first + np.flatnonzero(alive[first:]).astype(np.int32)
        return waiting[: max(live // 4, len(leaving), _MIN_ADDED)]

    def sample(self, vertices: Ints) -> Ints:
        """Evenly spaced ones. It is a copy, as a strided view would compile a kernel again."""
        return vertices[:: len(vertices) // _MAX_SAMPLE + 1].copy()

    def add(self, hashes: Ints, documents: int, last_serial: int, live: int) -> None:
        """Count the term hashes of some articles, after halving the old counts if they are many."""
        if self.totals[DOCUMENTS] > min(max(_WINDOWS * live, _MIN_DOCUMENTS), _MAX_DOCUMENTS):
            self.counts[:] //= 2
            self.totals[DOCUMENTS] //= 2
        _count(self.counts, hashes)
        self.totals[:] = self.totals[DOCUMENTS] + documents, last_serial


@inline
def _cells(term_hash: int) -> tuple[int, int]:
    mask = (1 << _BITS) - 1
    mixed = wrapping_product(wide(term_hash) & 0xFFFFFFFF, _HASH_MULTIPLIER)
    return term_hash & mask, mixed >> 32 - _BITS & mask


@kernel
def _count(counts: NDArray[np.uint16], hashes: Ints) -> None:
    """Conservative update: only the lower of a term's two cells rises, which limits collisions."""
    for term_hash in hashes:
        one, other = _cells(term_hash)
        count = min(wide(min(counts[one], counts[other])) + 1, 0xFFFF)
        counts[one], counts[other] = max(counts[one], count), max(counts[other], count)


@inline
def prefetch_counts(background: Background, term_hash: int) -> None:
    for cell in _cells(term_hash):
        prefetch(background.counts, cell)


@inline
def usual_share(background: Background, term_hash: int, present: float, prior: int) -> float:
    """The share of articles that usually have a term, smoothed by `prior` at its present share."""
    one, other = _cells(term_hash)
    count = min(background.counts[one], background.counts[other])
    return float((count + prior * present) / (background.totals[DOCUMENTS] + prior))
