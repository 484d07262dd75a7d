"""Takes the boilerplate out of articles as they are read, and learns from them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from clustering.boilerplate import titles
from clustering.boilerplate.detector import detect
from clustering.boilerplate.fingerprints import OUTLET, TIME, TITLE_TERMS, Fingerprints
from clustering.boilerplate.flashes import possible_flashes
from clustering.boilerplate.scores import NewArticles
from clustering.boilerplate.segments import (
    DASHED,
    DOCUMENT,
    IS_BOILERPLATE,
    KEY,
    KIND,
    PREFIX,
    REMARK,
    SOURCE,
    START,
    STOP,
    SUFFIX,
    TITLE,
)
from clustering.boilerplate.titles import Part
from clustering.model.outlets import outlet, source_or_host
from clustering.model.rows import ArticleRow
from clustering.native.kernel import Ints, Longs, kernel
from clustering.recipe import BoilerplateParams
from clustering.text.analyser import Tokenised
from clustering.text.lexicon import BLANK, END, HASH

_MAX_PREFIX_WORDS = 4
"""A longer first part of a title is the headline itself."""


class Boilerplate(NamedTuple):
    """What was found in one article."""

    kinds: dict[int, int]
    """The kind of each segment, by its key."""
    hashes: set[int]
    """The hashes of the segments' terms. Only a late finding has them."""

    def include(self, other: "Boilerplate") -> None:
        self.kinds.update(other.kinds)
        self.hashes.update(other.hashes)

    def headline(self, article: ArticleRow) -> str | None:
        """The title without the outlet's name, or None if that is the whole title.

        A PREFIX or a REMARK stays in the headline, as it may tell the reader something.
        """
        leading = [key for key, kind in self.kinds.items() if kind == SOURCE]
        trailing = [key for key, kind in self.kinds.items() if kind >= DASHED]
        headline = titles.headline(article.headline or article.title, leading, trailing)
        return headline if headline != article.title else None

    def bare_title(self, article: ArticleRow) -> str:
        """The title without any boilerplate, which may be all of it."""
        if TITLE in self.kinds.values():
            return ""
        return titles.headline(article.headline or article.title, self.kinds, self.kinds)


class Findings(NamedTuple):
    segments: Longs
    """The segments that were taken out."""
    headlines: dict[int, str | None]
    """By an article's place, where its title names an outlet."""
    late: list[tuple[str, Boilerplate]]
    """The ids of earlier articles, each with a segment that has only now become boilerplate."""


def remove_boilerplate(
    fingerprints: Fingerprints,
    tokenised: Tokenised,
    articles: Sequence[ArticleRow],
    serial: int,
    time: int,
    params: BoilerplateParams,
) -> Findings:
    """Blank the boilerplate in `tokenised.words`, and add the articles to `fingerprints`."""
    fingerprints.make_room(len(articles))
    headers = np.zeros((len(articles), TITLE_TERMS), np.int64)
    headers[:, TIME] = [article.published_at or article.time or 0 for article in articles]
    headers[:, OUTLET] = [_hash(source_or_host(one.source, one.url)) for one in articles]
    words, attributes = tokenised.words, tokenised.attributes
    parts, first = _title_segments(articles, tokenised), fingerprints.next
    _in_words(parts, tokenised.scan.spans)
    flashes = possible_flashes(tokenised)
    new = NewArticles(words, tokenised.scan.bounds, attributes, parts, headers, flashes)
    segments, pairs = detect(
        fingerprints.ring, new, first, fingerprints.oldest, fingerprints.term_bits, params
    )
    fingerprints.add([article.id for article in articles], serial, time)

    late = []
    for number, row in pairs[pairs[:, 0] < first].tolist():
        start, stop, kind, key = segments[row, START : KEY + 1].tolist()
        hashes = set(attributes[words[start:stop], HASH].tolist())
        late.append((fingerprints.id_of(number), Boilerplate({key: kind}, hashes)))
    _blank(words, segments, pairs, first)
    removed = segments[segments[:, IS_BOILERPLATE] > 0]
    in_titles: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for place, kind, key in removed[removed[:, KIND] >= DASHED][:, [DOCUMENT, KIND, KEY]].tolist():
        in_titles[place][key] = kind
    headlines = {
        place: Boilerplate(kinds, set()).headline(articles[place])
        for place, kinds in in_titles.items()
    }
    return Findings(removed, headlines, late)


def _title_segments(articles: Sequence[ArticleRow], tokenised: Tokenised) -> Longs:
    """The parts of titles that could be boilerplate. START and STOP are still in bytes."""
    rows = []
    offsets = tokenised.scan.offsets[1::2].tolist()
    for place, parts in enumerate(map(titles.parts_of, tokenised.titles)):
        if parts:
            title, offset = tokenised.titles[place], offsets[place]
            sources = titles.source_parts(title, parts, articles[place].source, articles[place].url)
            for part in parts:
                kind = SOURCE if part in sources else _kind(title, part, parts, sources)
                if kind is not None:
                    start = offset + len(title[: part.start].encode())
                    stop = offset + len(title[: part.end].encode())
                    rows.append((place, start, stop, kind, part.key(title), 0))
    return np.array(rows, np.int64).reshape(-1, IS_BOILERPLATE + 1)


def _kind(title: str, part: Part, parts: list[Part], sources: list[Part]) -> int | None:
    """None for a part that must be the headline itself."""
    text = title[part.start : part.end].strip()
    if len(parts) - len(sources) == 1:
        return None
    if not part.start:
        words = len(text.split())
        is_lesser = 2 * words < len(title.split()) if words > 1 else 2 * part.end < len(title)
        if words > _MAX_PREFIX_WORDS or not is_lesser:
            return None
        return PREFIX if part.separator == "colon" else REMARK
    if part.separator:
        return SUFFIX if part.separator == "bar" else None
    return REMARK if text[:1].islower() and "." not in text else DASHED


@kernel
def _in_words(segments: Longs, spans: Ints) -> None:
    """Turn the segments' starts and stops from places of bytes into places of words."""
    for i in range(len(segments)):
        for column in (START, STOP):
            segments[i, column] = np.searchsorted(spans[:, 0], segments[i, column])


@kernel
def _blank(words: Ints, segments: Longs, late: Longs, first: int) -> None:
    """Blank the boilerplate's words, also where only a later article of this run revealed it."""
    for i in range(len(late)):
        document, key = late[i, 0] - first, segments[late[i, 1], KEY]
        at = np.searchsorted(segments[:, DOCUMENT], document)
        while at < len(segments) and segments[at, DOCUMENT] == document:
            segments[at, IS_BOILERPLATE] |= segments[at, KEY] == key
            at += 1
    for i in range(len(segments)):
        for at in range(segments[i, START], segments[i, STOP] * segments[i, IS_BOILERPLATE]):
            words[at] = END if words[at] == END else BLANK


@lru_cache(1 << 14)
def _hash(source: str | None) -> int:
    return xxh32_intdigest(name.encode()) if (name := outlet(source)) else 0
