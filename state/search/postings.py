"""The inverted index: which articles have a word, a source, a language, a day or an hour.

Articles fill segments in order of arrival. A segment has one list for each of those labels,
and BUCKETS lists that all words share by their first letters. So a batch rewrites a few
hundred short lists of one segment, however many articles there are, and a query reads one list of
each segment. A word's code is not unique: a query must check what it finds.

From its highest bits down, a word's posting has a hash of its first letters, the next letters in
five bits each, the article's place in the segment, and whether the word is in the title. A word
that is too long for that has a second posting, with a hash of the first's code and more letters.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from state.search.expressions import SHORTEST_PREFIX
from state.search.folding import GAP, UNSPACED, Letters, letters

_PLACE_BITS, _LETTER_BITS, _LETTERS, _HASH_BITS = 13, 5, 6, 11
_CODE_SHIFT = _PLACE_BITS + 1
_BUCKET_SHIFT = _CODE_SHIFT + _LETTERS * _LETTER_BITS + _HASH_BITS
SEGMENT_SIZE = 1 << _PLACE_BITS
BUCKETS = 1 << 64 - _BUCKET_SHIFT

_WORD, _LABEL = np.dtype("<u8"), np.dtype("<u2")
_HEAD = np.uint64((1 << 64) - (1 << _BUCKET_SHIFT - _HASH_BITS))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_IN_MOST_BUCKETS = 40
"""Removing more articles than this touches most of a segment's lists, so all are read."""
_ABSENT, BEST_GRADE = -1, 3
_LABELS = attrgetter("labels")

Codes = NDArray[np.uint64]
Places = NDArray[np.intp]


class IndexEntry(Struct, gc=False):
    """All that an article is found by."""

    arrival: int
    title: str
    more_words: str
    labels: tuple[str, ...]
    """Each starts with a letter, which tells its lists from those of words."""


class Hits(NamedTuple):
    arrivals: NDArray[np.int64]
    """Ascending."""
    grades: NDArray[np.int64]
    """2 if the word is whole, and 1 more if it is in the title."""

    @staticmethod
    def union(some: Sequence["Hits"]) -> "Hits":
        """Each article once, at its highest grade."""
        graded = np.sort(np.concatenate([one.arrivals << 2 | one.grades for one in some]))
        best = graded[np.diff(graded >> 2, append=-1) != 0]
        return Hits(best >> 2, best & 3)


class Probe(NamedTuple):
    """Finds the articles that have one word, or any of some labels."""

    lists: Sequence[str]
    code: int | None = None
    unknown_bits: int = 0
    letters: int = 0
    is_period: bool = False

    def fields(self, segments: Sequence[int]) -> list[str]:
        return [f"{segment} {name}" for segment in segments for name in self.lists]

    def hits(
        self, segments: Sequence[int], values: Sequence[bytes | None], among: Hits | None = None
    ) -> Hits:
        """`values` are those of `fields(segments)`, and `segments` ascend.

        With `among`, it returns only the hits that are in both, each at its lower grade.
        """
        postings, ends = _joined(values, self._kind)
        ends = ends[len(self.lists) - 1 :: len(self.lists)]
        if self.code is not None:
            matching = np.flatnonzero(self._matches(postings))
            postings, ends = postings[matching], matching.searchsorted(ends)
        low = _low_bits(postings)
        # Places are numbered as if the segments were consecutive.
        starts = np.arange(len(segments), dtype=np.int32) * SEGMENT_SIZE
        places = np.repeat(starts, np.diff(ends, prepend=0)) + (low >> 1 & SEGMENT_SIZE - 1)
        gaps = np.array(segments) * SEGMENT_SIZE - starts
        ceilings: Any = BEST_GRADE
        if among is not None:
            known = among.arrivals - gaps[np.searchsorted(segments, among.arrivals // SEGMENT_SIZE)]
            grades = np.full(len(segments) * SEGMENT_SIZE, _ABSENT, np.int8)
            grades[known] = among.grades
            kept = np.flatnonzero(grades[places] != _ABSENT)
            postings, low, places = postings[kept], low[kept], places[kept]
            ceilings = grades[places]
        is_whole = self.code is None or postings ^ self.code < 1 << _CODE_SHIFT
        graded = np.sort(places << 2 | np.minimum(2 * is_whole + (low & 1), ceilings))
        best = graded[np.diff(graded >> 2, append=-1) != 0]
        return Hits((best >> 2) + gaps[best >> 2 + _PLACE_BITS], (best & 3).astype(np.int64))

    def tally(self, values: Sequence[bytes | None]) -> int:
        """About how many hits these lists hold."""
        postings, _ = _joined(values, self._kind)
        return len(postings) if self.code is None else int(self._matches(postings).sum())

    @property
    def _kind(self) -> np.dtype[Any]:
        return _LABEL if self.code is None else _WORD

    def _matches(self, postings: Codes) -> NDArray[np.bool_]:
        return postings ^ (self.code or 0) < 1 << self.unknown_bits


def word_probes(needle: str) -> list[Probe]:
    """One for each word. A script without spaces has one at each character."""
    text = letters([needle])
    starts, ends, heads = _words(text)
    is_open = (ends == len(text.kinds) - 1) & (not needle.endswith(" "))
    codes, spelled = _codes(text, starts, ends, heads), ends - starts - heads
    long, second_codes = _second_codes(text, starts, ends, heads, codes)
    codes[long], spelled[long] = second_codes, spelled[long] - _LETTERS
    unknown = np.clip(_LETTERS - spelled, 0, _LETTERS) * is_open
    found = codes, _CODE_SHIFT + _LETTER_BITS * unknown, ends - starts
    return [
        Probe([str(code >> _BUCKET_SHIFT)], code, *rest)
        for code, *rest in zip(*(column.tolist() for column in found), strict=True)
    ]


class PostingsUpdate:
    """The changes to the lists when some articles are added and others removed."""

    def __init__(self, removed: Sequence[IndexEntry], added: Sequence[IndexEntry]) -> None:
        self._additions: dict[str, bytes] = {}
        for segment, some in _by_segment(added).items():
            self._additions |= _word_lists(segment, some) | _label_lists(segment, some)
        self._removals: list[tuple[Sequence[str], np.dtype[Any], NDArray[np.bool_]]] = []
        for segment, some in _by_segment(removed).items():
            stays = np.ones(SEGMENT_SIZE, np.bool_)
            stays[[entry.arrival % SEGMENT_SIZE for entry in some]] = False
            words = (
                _buckets(segment) if len(some) > _IN_MOST_BUCKETS else [*_word_lists(segment, some)]
            )
            labels = {label for its in set(map(_LABELS, some)) for label in its}
            self._removals.append((words, _WORD, stays))
            self._removals.append(([f"{segment} {label}" for label in labels], _LABEL, stays))
        self.fields = [*set(self._additions).union(*(fields for fields, _, _ in self._removals))]

    def applied(self, values: Sequence[bytes | None]) -> dict[str, bytes]:
        """Each field with its new value, given the old one. An empty one is to be deleted."""
        lists = {field: value or b"" for field, value in zip(self.fields, values, strict=True)}
        for fields, kind, stays in self._removals:
            postings, ends = _joined([lists[field] for field in fields], kind)
            kept = np.flatnonzero(stays.take(_low_bits(postings) >> 1 & SEGMENT_SIZE - 1))
            lists |= zip(fields, _cut(postings.take(kept), kept.searchsorted(ends)), strict=True)
        for field, more in self._additions.items():
            lists[field] += more
        return lists


def _joined(values: Sequence[bytes | None], kind: np.dtype[Any]) -> tuple[NDArray[Any], Places]:
    """Some lists as one, and where each ends."""
    held = [value or b"" for value in values]
    lengths = np.fromiter(map(len, held), np.intp, len(held))
    return np.frombuffer(b"".join(held), kind), lengths.cumsum() // kind.itemsize


def _cut(postings: NDArray[Any], ends: Places) -> list[bytes]:
    packed, cuts = postings.tobytes(), (ends * postings.itemsize).tolist()
    return [packed[start:end] for start, end in pairwise([0, *cuts])]


def _low_bits(postings: NDArray[Any]) -> NDArray[np.uint16]:
    return postings.view(_LABEL)[:: postings.itemsize // _LABEL.itemsize]


def _by_segment(entries: Sequence[IndexEntry]) -> dict[int, list[IndexEntry]]:
    segments: defaultdict[int, list[IndexEntry]] = defaultdict(list)
    for entry in entries:
        segments[entry.arrival // SEGMENT_SIZE].append(entry)
    return segments


@lru_cache(64)
def _buckets(segment: int) -> list[str]:
    return [f"{segment} {bucket}" for bucket in range(BUCKETS)]


def _label_lists(segment: int, entries: Sequence[IndexEntry]) -> dict[str, bytes]:
    alike: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for entry in entries:
        alike[entry.labels].append(entry.arrival % SEGMENT_SIZE << 1 | 1)
    lists: defaultdict[str, bytes] = defaultdict(bytes)
    for labels, places in alike.items():
        packed = struct.pack(f"<{len(places)}H", *places)
        for label in labels:
            lists[label] += packed
    return {f"{segment} {label}": packed for label, packed in lists.items()}


def _word_lists(segment: int, entries: Sequence[IndexEntry]) -> dict[str, bytes]:
    texts = letters([one.title for one in entries] + [one.more_words for one in entries])
    places = np.array([one.arrival for one in entries], np.uint64) % SEGMENT_SIZE << 1
    starts, ends, heads = _words(texts)
    counts = np.diff(np.searchsorted(starts, texts.ends), prepend=0)
    codes = _codes(texts, starts, ends, heads)
    places = np.repeat(np.append(places | 1, places), counts)
    long, second_codes = _second_codes(texts, starts, ends, heads, codes)
    postings = np.append(codes | places, second_codes | places[long])
    postings.sort()
    postings = np.append(postings[:-1][postings[:-1] ^ postings[1:] > 1], postings[-1:])
    sizes = np.bincount((postings >> _BUCKET_SHIFT).astype(np.intp))
    buckets = np.flatnonzero(sizes)
    fields = (f"{segment} {bucket}" for bucket in buckets.tolist())
    return dict(zip(fields, _cut(postings.astype(_WORD), sizes[buckets].cumsum()), strict=True))


def _words(text: Letters) -> tuple[Places, Places, Places]:
    """Where each word starts and ends, and how many of its letters a query must give."""
    breaks = text.breaks()
    starts = breaks[:-1][text.kinds[breaks[:-1]] != GAP]
    ends = breaks[1:][text.kinds[breaks[:-1]] != GAP]
    if len(inner := np.flatnonzero(text.kinds == UNSPACED)):
        starts = np.union1d(starts, inner)
        ends = breaks[np.searchsorted(breaks, starts, "right")]
    return starts, ends, np.where(text.kinds[starts] == UNSPACED, 1, SHORTEST_PREFIX)


def _codes(text: Letters, starts: Places, ends: Places, heads: Places) -> Codes:
    hashes, known = np.zeros(len(starts), np.uint64), np.minimum(ends - starts, heads)
    for n in range(SHORTEST_PREFIX):
        hashes = (hashes + text.codes.take(starts + n, mode="clip") * (n < known)) * _MIXER
    return hashes & _HEAD | _tails(text, starts + heads, ends)


def _second_codes(
    text: Letters, starts: Places, ends: Places, heads: Places, codes: Codes
) -> tuple[Places, Codes]:
    """Which words are long, and their second codes. An unspaced script needs none."""
    long = np.flatnonzero((ends - starts > heads + _LETTERS) & (heads == SHORTEST_PREFIX))
    tails = _tails(text, starts[long] + SHORTEST_PREFIX + _LETTERS, ends[long])
    return long, (codes[long] >> _CODE_SHIFT) * _MIXER & _HEAD | tails


def _tails(text: Letters, starts: Places, ends: Places) -> Codes:
    tails: NDArray[Any] = np.zeros(len(starts), np.uint32)
    for n in range(_LETTERS):  # No two of a to z are alike in five bits, and none is like an end.
        letter = text.codes.take(starts + n, mode="clip") % 31 + 1
        tails = tails << _LETTER_BITS | letter * (starts + n < ends)
    return tails.astype(np.uint64) << np.uint64(_CODE_SHIFT)
