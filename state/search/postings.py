"""Which articles have a word, a source, a language or a day.

Articles are put on shelves in order of arrival. A shelf has one list for each source, language and
day, and BUCKETS lists that all words share by their first letters. So a batch rewrites a few
hundred short lists of one shelf, however many articles there are, and a query reads one list of
each shelf. A word's code is not unique: a query must check what it finds.

From its highest bits down, a word's posting has a hash of its first letters, the next letters in
five bits each, the article's place on the shelf, and whether the word is in the title.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from state.search.criteria import SHORTEST_PREFIX
from state.search.folding import GAP, UNSPACED, Letters, letters

_PLACE_BITS, _LETTER_BITS, _LETTERS, _HASH_BITS = 13, 5, 6, 11
_CODE_SHIFT = _PLACE_BITS + 1
_BUCKET_SHIFT = _CODE_SHIFT + _LETTERS * _LETTER_BITS + _HASH_BITS
SHELF = 1 << _PLACE_BITS
BUCKETS = 1 << 64 - _BUCKET_SHIFT

_WORD, _LABEL = np.dtype("<u8"), np.dtype("<u2")
_HEAD = np.uint64((1 << 64) - (1 << _BUCKET_SHIFT - _HASH_BITS))
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Codes = NDArray[np.uint64]


class Filing(NamedTuple):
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


class Probe(NamedTuple):
    """Finds the articles that have one word, or any of some labels."""

    lists: Sequence[str]
    code: int | None = None
    unknown_bits: int = 0
    letters: int = 0

    def fields(self, shelves: Sequence[int]) -> list[str]:
        return [f"{shelf} {name}" for shelf in shelves for name in self.lists]

    def hits(self, shelves: Sequence[int], values: Sequence[bytes | None]) -> Hits:
        """`values` are those of `fields(shelves)`."""
        kind, held = _LABEL if self.code is None else _WORD, [value or b"" for value in values]
        postings: NDArray[Any] = np.frombuffer(b"".join(held), kind)
        ends = np.cumsum([len(value) // kind.itemsize for value in held])
        if self.code is None:
            places, is_whole = np.arange(len(postings)), np.ones(len(postings), np.bool_)
        else:
            places = np.flatnonzero(postings >> self.unknown_bits == self.code >> self.unknown_bits)
            postings = postings[places]
            is_whole = postings >> _CODE_SHIFT == self.code >> _CODE_SHIFT
        their_shelves = np.array(shelves)[np.searchsorted(ends, places, "right") // len(self.lists)]
        low = (postings & 2 * SHELF - 1).astype(np.int64)
        graded = np.sort((their_shelves * SHELF + (low >> 1)) << 2 | is_whole << 1 | low & 1)
        best = graded[np.diff(graded >> 2, append=-1) != 0]
        return Hits(best >> 2, best & 3)


def word_probes(needle: str) -> list[Probe]:
    """One for each word. A script without spaces has one at each character."""
    text = letters([needle])
    starts, ends, heads = _words(text)
    is_open = (ends == len(text.kinds) - 1) & (not needle.endswith(" "))
    unknown = np.clip(_LETTERS - (ends - starts - heads), 0, _LETTERS) * is_open
    found = _codes(text, starts, ends, heads), _CODE_SHIFT + _LETTER_BITS * unknown, ends - starts
    return [
        Probe([str(code >> _BUCKET_SHIFT)], code, *rest)
        for code, *rest in zip(*(column.tolist() for column in found), strict=True)
    ]


class Amendment:
    """What filing some articles, and unfiling others, does to the lists."""

    def __init__(self, unfiled: Sequence[Filing], filed: Sequence[Filing]) -> None:
        self._additions = dict(_lists(filed))
        self._thinned = {field for field, _ in _lists(unfiled)}
        self._stays: defaultdict[int, NDArray[np.bool_]] = defaultdict(lambda: np.ones(SHELF, bool))
        for filing in unfiled:
            self._stays[filing.arrival // SHELF][filing.arrival % SHELF] = False
        self.fields = [*self._thinned.union(self._additions)]

    def applied(self, values: Sequence[bytes | None]) -> Iterator[tuple[str, bytes]]:
        """Each field with its new value, given the old one. An empty one is to be deleted."""
        for field, value in zip(self.fields, values, strict=True):
            if value and field in self._thinned:
                shelf, name = field.split(" ", 1)
                postings = np.frombuffer(value, _WORD if name[0].isdigit() else _LABEL)
                places = postings.view(_LABEL)[:: postings.itemsize // 2] >> 1 & SHELF - 1
                value = postings[self._stays[int(shelf)].take(places)].tobytes()
            yield field, (value or b"") + self._additions.get(field, b"")


def _lists(filings: Sequence[Filing]) -> Iterator[tuple[str, bytes]]:
    shelves: defaultdict[int, list[Filing]] = defaultdict(list)
    for filing in filings:
        shelves[filing.arrival // SHELF].append(filing)
    for shelf, some in shelves.items():
        arrivals, titles, more_words, labels = zip(*some, strict=True)
        places = (np.array(arrivals, np.uint64) % SHELF) << 1
        yield from _word_lists(shelf, letters(titles + more_words), np.append(places | 1, places))
        labelled = defaultdict(list)
        for place, its_labels in zip((places | 1).tolist(), labels, strict=True):
            for label in its_labels:
                labelled[label].append(place)
        for label, its_places in labelled.items():
            yield f"{shelf} {label}", np.array(its_places, _LABEL).tobytes()


def _word_lists(shelf: int, texts: Letters, places: Codes) -> Iterator[tuple[str, bytes]]:
    starts, ends, heads = _words(texts)
    counts = np.diff(np.searchsorted(starts, texts.ends), prepend=0)
    postings = np.sort(_codes(texts, starts, ends, heads) | np.repeat(places, counts))
    postings = np.append(postings[:-1][postings[:-1] >> 1 != postings[1:] >> 1], postings[-1:])
    buckets, firsts = np.unique(postings >> _BUCKET_SHIFT, return_index=True)
    packed, cuts = postings.astype(_WORD).tobytes(), (firsts * _WORD.itemsize).tolist()
    for bucket, (start, end) in zip(buckets.tolist(), pairwise([*cuts, len(packed)]), strict=True):
        yield f"{shelf} {bucket}", packed[start:end]


def _words(text: Letters) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Where each starts and ends, and how many of its letters a query must give."""
    breaks = text.breaks()
    starts = breaks[:-1][text.kinds[breaks[:-1]] != GAP]
    ends = breaks[1:][text.kinds[breaks[:-1]] != GAP]
    if len(inner := np.flatnonzero(text.kinds == UNSPACED)):
        starts = np.union1d(starts, inner)
        ends = breaks[np.searchsorted(breaks, starts, "right")]
    return starts, ends, np.where(text.kinds[starts] == UNSPACED, 1, SHORTEST_PREFIX)


def _codes(
    text: Letters, starts: NDArray[np.intp], ends: NDArray[np.intp], heads: NDArray[np.intp]
) -> Codes:
    hashes, known = np.zeros(len(starts), np.uint64), np.minimum(ends - starts, heads)
    for n in range(SHORTEST_PREFIX):
        hashes = (hashes + text.codes.take(starts + n, mode="clip") * (n < known)) * _MIXER
    tails: NDArray[Any] = np.zeros(len(starts), np.uint32)
    starts = starts + heads
    for n in range(_LETTERS):  # No two of a to z are alike in five bits, and none is like an end.
        letter = text.codes.take(starts + n, mode="clip") % 31 + 1
        tails = tails << _LETTER_BITS | letter * (starts + n < ends)
    codes: Codes = hashes & _HEAD | tails.astype(np.uint64) << np.uint64(_CODE_SHIFT)
    return codes
