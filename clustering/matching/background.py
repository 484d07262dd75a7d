"""How common each term has been over several windows, which tells a burst from a genre.

The counts are a count-min sketch (Cormode and Muthukrishnan 2005) of fixed size, which holds no
word. Vertices are counted a quarter of the window at a time, shortly before they expire. So the
news of the last days is not yet part of it, and its rows are seldom written.
"""

import zlib
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clustering.native.bundles import Bundle
from clustering.native.instructions import prefetch
from clustering.native.kernel import Ints, Longs, inline, lean

ROW = "background"

_BITS = 18
_MIXER = 0x9E3779B1
DOCUMENTS, _LAST_SERIAL = 0, 1
_LEAST_TURN, _LARGEST_SAMPLE = 32, 2000
_WINDOWS = 8
_LEAST_MEMORY, _MOST_MEMORY = 4000, 60_000


class Background(Bundle):
    counts: NDArray[np.uint16]
    totals: Longs
    """How many documents it counts, and the serial of the last vertex that had its turn."""

    @classmethod
    def of(cls, learned: Mapping[str, bytes | None]) -> Self:
        if not (row := learned.get(ROW)):
            return cls(np.zeros(1 << _BITS, np.uint16), np.zeros(2, np.int64))
        whole = bytearray(zlib.decompress(row))
        return cls(np.frombuffer(whole, "<u2", offset=16), np.frombuffer(whole, "<i8", 2))

    @property
    def last_serial(self) -> int:
        return int(self.totals[_LAST_SERIAL])

    def rows(self) -> dict[str, bytes | None]:
        if not self.last_serial:
            return {}
        return {ROW: zlib.compress(self.totals.tobytes() + self.counts.tobytes(), 1)}

    def due(
        self, alive: NDArray[np.bool_], first: int, done: int, live: int, leaving: Ints
    ) -> Ints:
        """The vertices whose turn it is, as few that have had theirs outlast those leaving.

        `done` of the `live` ones have had theirs: all that are below `first`.
        """
        if done - np.count_nonzero(leaving < first) > live // 16 or live - done < _LEAST_TURN:
            return leaving[:0]
        waiting = first + np.flatnonzero(alive[first:]).astype(np.int32)
        return waiting[: max(live // 4, len(leaving), _LEAST_TURN)]

    def sample(self, vertices: Ints) -> Ints:
        """A copy, as a kernel would be compiled anew for a strided view."""
        return vertices[:: len(vertices) // _LARGEST_SAMPLE + 1].copy()

    def add(self, hashes: Ints, documents: int, last_serial: int, live: int) -> None:
        """Add the terms of so many documents. Older counts halve to make room."""
        if self.totals[DOCUMENTS] > min(max(_WINDOWS * live, _LEAST_MEMORY), _MOST_MEMORY):
            self.counts[:] //= 2
            self.totals[DOCUMENTS] //= 2
        _count(self.counts, hashes)
        self.totals[:] = self.totals[DOCUMENTS] + documents, last_serial


@inline
def _cells(term_hash: int) -> tuple[int, int]:
    mask = (1 << _BITS) - 1
    return term_hash & mask, (term_hash & 0xFFFFFFFF) * _MIXER >> 32 - _BITS & mask


@lean
def _count(counts: NDArray[np.uint16], hashes: Ints) -> None:
    """Only the lower of a term's cells rises, which keeps a common term from swelling another."""
    for term_hash in hashes:
        one, other = _cells(term_hash)
        count = min(min(counts[one], counts[other]) + 1, 0xFFFF)
        counts[one], counts[other] = max(counts[one], count), max(counts[other], count)


@inline
def expect_usual(background: Background, term_hash: int) -> None:
    for cell in _cells(term_hash):
        prefetch(background.counts, cell)


@inline
def usual_share(background: Background, term_hash: int, present: float, prior: int) -> float:
    """The share of documents that usually hold a term, with `prior` at its present share added."""
    one, other = _cells(term_hash)
    holders = min(background.counts[one], background.counts[other])
    return float((holders + prior * present) / (background.totals[DOCUMENTS] + prior))
