"""Finds the stories whose articles match, from the postings.

The matches are taken a chunk at a time, the latest to arrive first, and each chunk's stories
are ranked among themselves. So a page's work is bounded, however common its words are and however
many articles there are.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from clustering.model.edits import Level
from clustering.model.outlets import source_or_host
from clustering.model.rows import ArticleRow, ClusterRow, split_names
from state.indexes import article_time
from state.queries.cursors import FIRST_PAGE, PageStart
from state.queries.index_scan import latest_hits
from state.queries.reader import Reader
from state.search.criteria import Criteria
from state.search.postings import BEST_GRADE

CHUNK_SIZE = 1200
"""How many matching articles are ranked together, at most."""

_CHECKED_AT_ONCE = 100


class Found(NamedTuple):
    story: ClusterRow
    article: ArticleRow
    grade: int
    matches: int
    """How many of the story's articles in the chunk seem to match."""


class MatchChunk:
    """The stories of one chunk of matches, best first. Some may prove not to match."""

    def __init__(
        self,
        reader: Reader,
        criteria: Criteria,
        start: PageStart = FIRST_PAGE,
        by_recency: bool = False,
        size: int = 0,
        level: Level = "story",
    ) -> None:
        """Takes up to `size` matches, or CHUNK_SIZE by default.

        At the `level` of storylines, the names that editors gave them are searched too.
        """
        self._reader, self._criteria, self._is_latest = reader, criteria, start.is_latest
        span = range(start.reach and max(start.chunk - start.reach, 0), start.chunk or sys.maxsize)
        hits, self._floor = latest_hits(
            reader, criteria, span, size or CHUNK_SIZE, bool(start.reach)
        )
        arrivals, grades = hits
        self._ceiling = int(arrivals[-1]) + 1 if len(arrivals) else 0
        order = np.lexsort((arrivals, grades * (not by_recency)))[::-1]
        located = reader.by_arrival(arrivals[order].tolist())
        survivors = reader.survivors(id for clusters, _ in located for id in clusters)
        self._matches: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self._given: dict[str, str] = {}
        if start.is_latest:
            for story, text in _given_headlines(reader, criteria, level):
                self._matches[story.id].append((BEST_GRADE, story.lead or ""))
                self._given[story.lead or ""] = text
        for (clusters, id), grade in zip(located, grades[order].tolist(), strict=True):
            for cluster in clusters:
                self._matches[survivors[cluster]].append((grade, id))
        self.ids = list(self._matches)
        if not by_recency:
            self.ids.sort(key=lambda id: (-self._matches[id][0][0], -len(self._matches[id])))

    @property
    def is_last(self) -> bool:
        return not self._floor

    def page(
        self, skip: int, limit: int, status: str | None
    ) -> tuple[list[Found], PageStart | None]:
        found: list[Found] = []
        while len(found) < limit and skip < len(self.ids):
            # Twice what is wanted, so that a filter that few stories pass takes few calls.
            some = self.ids[skip : skip + max(2 * (limit - len(found)), skip)]
            rows = [row for row in self._reader.clusters(some) if status in (None, row.status)]
            found += islice(self.confirmed(rows, limit - len(found)), limit - len(found))
            skip += some.index(found[-1].story.id) + 1 if len(found) == limit else len(some)
        return found, self.place(skip, len(self.ids))

    def place(self, skip: int, count: int) -> PageStart | None:
        """Where to go on, after `skip` of the `count` results that this chunk has given."""
        if skip < count:
            return PageStart(self._ceiling, skip, self._ceiling - self._floor, self._is_latest)
        return PageStart(self._floor, is_latest=False) if self._floor else None

    def confirmed(
        self, stories: Sequence[ClusterRow], at_once: int = _CHECKED_AT_ONCE
    ) -> Iterator[Found]:
        """Those of the stories that have an article in this chunk that truly matches."""
        stories = [row for row in stories if row.version and row.id in self._matches]
        for start in range(0, len(stories), at_once):
            some, checked = stories[start : start + at_once], 0
            found: dict[str, Found] = {}
            while unchecked := [
                (row, *match)
                for row in some
                if row.id not in found
                for match in self._matches[row.id][checked : 8 * checked + 1]
            ]:
                true = self._matching([id for _, _, id in unchecked])
                for row, grade, id in reversed(unchecked):
                    if id in true:
                        found[row.id] = Found(row, true[id], grade, len(self._matches[row.id]))
                checked = 8 * checked + 1
            yield from (found[row.id] for row in some if row.id in found)

    def _matching(self, ids: list[str]) -> dict[str, ArticleRow]:
        found = matching(self._criteria, self._reader.articles(ids), self._given)
        return {article.id: article for article in found}


def matching(
    criteria: Criteria, articles: Sequence[ArticleRow], given: Mapping[str, str] | None = None
) -> list[ArticleRow]:
    """Those that meet the criteria. `given` has, by id, an editor's text that counts as theirs."""
    admitted = [
        one
        for one in articles
        if criteria.admits(source_or_host(one.source, one.url), one.lang, article_time(one))
    ]
    texts = [
        [one.title, *split_names(one.names), *split_names(one.mentions), *one.words.split()]
        for one in admitted
    ]
    if given:
        texts = [[*its, given.get(one.id, "")] for one, its in zip(admitted, texts, strict=True)]
    return list(compress(admitted, criteria.found_in(texts)))


def _given_headlines(
    reader: Reader, criteria: Criteria, level: Level
) -> list[tuple[ClusterRow, str]]:
    """The editors' texts that have the words, each with its story. It counts as the lead's."""
    texts = reader.whole(reader.keys.headlines) if criteria.expression else {}
    are_found = criteria.found_in([[text.decode()] for text in texts.values()]) if texts else []
    rows = reader.edits(sorted(id.decode() for id in compress(texts, are_found))[:CHUNK_SIZE])
    given = {
        r.stories[0] or "": r.edit.text or "" for r in rows if r.edit.level in ("story", level)
    }
    return [(story, given[story.id]) for story in reader.clusters([*given])]
