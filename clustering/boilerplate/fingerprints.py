"""Keeps a fingerprint of each recent article: hashes of its segments and of a few of its terms.

Articles are numbered as they come, and their fingerprints fill a ring buffer. A chained hash table
over the ring finds the latest occurrences of a segment. An occurrence's position is its article's
number times MAX_SEGMENTS, plus its place in the fingerprint.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np

from clustering.native.bundles import Bundle
from clustering.native.kernel import Ints, Longs, inline, kernel

MAX_SAMPLED, MAX_SEGMENTS = 16, 24
TIME, OUTLET, _UNUSED, TITLE_TERMS, FIRST_SAMPLED = range(5)
FIRST_ENTRY = FIRST_SAMPLED + MAX_SAMPLED // 4
WIDTH = FIRST_ENTRY + MAX_SEGMENTS
"""A fingerprint's columns. TITLE_TERMS says how many of the sampled terms are the title's.

A sampled term takes 16 bits. A segment's entry is `key | IS_OPENING | score + ZERO_SCORE`.
"""

KEY_MASK, IS_OPENING, SCORE_MASK = ~0xFF, 0x80, 0x7F
ZERO_SCORE = 64
"""What is added to a score in an entry, as a score may be negative."""

_PREFIX = "furniture:"
_BUCKETS = 1 << 19


class Ring(Bundle):
    fingerprints: Longs
    """The article `n` has the row `n % len(fingerprints)`. A withdrawn one's is zero."""
    links: Ints
    """For each entry, the distance back to the next one of its bucket; 0 if there is none."""
    latest: Longs
    """For each bucket, the position of its latest entry."""


class _Page(NamedTuple):
    """The articles that one stored row holds."""

    name: str
    time: int
    first: int
    ids: list[str]


class Fingerprints:
    def __init__(self, capacity: int, rows: Mapping[str, bytes | None]) -> None:
        self.ring = Ring(
            np.zeros((capacity, WIDTH), np.int64),
            np.zeros((capacity, MAX_SEGMENTS), np.int32),
            np.zeros(_BUCKETS, np.int64),
        )
        self.term_bits = np.zeros(1 << 16, np.int32)
        """Scratch for the detector, by a term's short hash. It is all zero between calls."""
        self.next = self._stored = 1
        self._pages: deque[_Page] = deque()
        self._numbers: dict[str, int] = {}
        self._changed: dict[str, _Page | None] = {}
        for name in sorted(name for name in rows if name.startswith(_PREFIX)):
            self._load(name, rows[name] or b"")

    @property
    def oldest(self) -> int:
        """The number of the oldest article that is kept."""
        return self._pages[0].first if self._pages else self.next

    def make_room(self, articles: int) -> None:
        while self._pages and self.next + articles - self.oldest > len(self.ring.fingerprints):
            self._drop_oldest()

    def add(self, ids: Sequence[str], serial: int, time: int) -> None:
        """Keep the fingerprints that the detector wrote. `serial` is the first one's arrival."""
        self._append(_Page(f"{_PREFIX}{serial:016x}", time, self.next, list(ids)))

    @contextmanager
    def trial(self) -> Iterator["Fingerprints"]:
        """A stand-in that can take one more article, after which these are as they were."""
        ring, slot, stand_in = self.ring, self.next % len(self.ring.fingerprints), copy(self)
        stand_in.ring = ring._replace(latest=ring.latest.copy())
        stand_in._pages, stand_in._numbers, stand_in._changed = self._pages.copy(), {}, {}
        overwritten = ring.fingerprints[slot].copy(), ring.links[slot].copy()
        try:
            yield stand_in
        finally:
            ring.fingerprints[slot], ring.links[slot] = overwritten

    def id_of(self, number: int) -> str:
        page = self._page_of(number)
        return page.ids[number - page.first]

    def withdraw(self, ids: Iterable[str]) -> None:
        for name in self._numbers.keys() & ids:
            number = self._numbers.pop(name)
            page, slot = self._page_of(number), number % len(self.ring.fingerprints)
            self._changed[page.name] = page
            page.ids[number - page.first], self.ring.fingerprints[slot] = "", 0

    def forget(self, horizon: int) -> None:
        while self._pages and self._pages[0].time < horizon:
            self._drop_oldest()

    def start_batch(self) -> None:
        self._changed, self._stored = {}, self.next

    def rows(self, *, changed: bool) -> dict[str, bytes | None]:
        """The rows to store: all of them, or those that this batch changed."""
        pages = sorted(self._changed.items()) if changed else [(p.name, p) for p in self._pages]
        return {name: page and self._encode(page) for name, page in pages}

    def _page_of(self, number: int) -> _Page:
        return self._pages[bisect_right(self._pages, number, key=attrgetter("first")) - 1]

    def _slots(self, first: int, count: int) -> Longs:
        return np.arange(first, first + count) % len(self.ring.fingerprints)

    def _append(self, page: _Page) -> None:
        self._changed[page.name] = page
        self._pages.append(page)
        self.next += len(page.ids)
        self._numbers.update(zip(page.ids, range(page.first, self.next), strict=True))
        self._numbers.pop("", None)

    def _drop_oldest(self) -> None:
        page = self._pages.popleft()
        self._changed[page.name] = None
        if page.first >= self._stored:
            del self._changed[page.name]
        for name in page.ids:
            self._numbers.pop(name, None)

    def _encode(self, page: _Page) -> bytes:
        """A fingerprint is mostly zeros, so a row has a bitmap and then the other values."""
        fingerprints = self.ring.fingerprints[self._slots(page.first, len(page.ids))]
        used = fingerprints != 0
        columns = np.packbits(used).tobytes(), fingerprints[used].astype("<i8").tobytes()
        return msgspec.msgpack.encode((page.time, page.ids, *columns))

    def _load(self, name: str, row: bytes) -> None:
        time, ids, bits, values = msgspec.msgpack.decode(row)
        used = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(ids) * WIDTH).astype(bool)
        fingerprints = np.zeros(len(used), np.int64)
        fingerprints[used] = np.frombuffer(values, "<i8")
        self.make_room(len(ids))
        self.ring.fingerprints[self._slots(self.next, len(ids))] = fingerprints.reshape(-1, WIDTH)
        link(self.ring, self.next, self.next + len(ids))
        self._append(_Page(name, time, self.next, ids))


@kernel
def link(ring: Ring, first: int, stop: int) -> None:
    """Add the entries of these articles, which are the latest, to the hash table."""
    for number in range(first, stop):
        slot = number % len(ring.fingerprints)
        for place in range(MAX_SEGMENTS):
            entry = ring.fingerprints[slot, FIRST_ENTRY + place]
            if entry:
                bucket, position = bucket_of(entry), number * MAX_SEGMENTS + place
                gap = position - ring.latest[bucket]
                ring.links[slot, place] = gap * (gap < ring.links.size)
                ring.latest[bucket] = position


@inline
def bucket_of(entry: int) -> int:
    return entry >> 8 & _BUCKETS - 1


@kernel
def previous(ring: Ring, key: int, before: int, oldest: int) -> int:
    """The position of the key's last occurrence before `before`, or of its latest if that is 0.

    Returns 0 if no article from `oldest` on has the key.
    """
    position = _next_in_bucket(ring, before) if before else ring.latest[bucket_of(key)]
    while position >= oldest * MAX_SEGMENTS:
        if entry_at(ring, position) & KEY_MASK == key:
            return int(position)
        position = _next_in_bucket(ring, position)
    return 0


@inline
def entry_at(ring: Ring, position: int) -> int:
    slot = position // MAX_SEGMENTS % len(ring.fingerprints)
    return int(ring.fingerprints[slot, FIRST_ENTRY + position % MAX_SEGMENTS])


@inline
def _next_in_bucket(ring: Ring, position: int) -> int:
    gap = ring.links[position // MAX_SEGMENTS % len(ring.fingerprints), position % MAX_SEGMENTS]
    return int(position - gap if gap else 0)
