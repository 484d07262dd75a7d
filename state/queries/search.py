"""Finds the stories whose articles match, from the postings.

The matches are taken a stretch at a time, the latest to arrive first, and each stretch's stories
are ranked among themselves. So a page's work is bounded, however common its words are and however
many articles there are.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from clustering.model.rows import ArticleRow, ClusterRow, split_names
from clustering.model.times import DAY
from state.lookups import article_time
from state.queries.cursors import FIRST_PLACE, Place
from state.queries.reader import Reader
from state.queries.sifting import sift
from state.search.criteria import Criteria

STRETCH = 1200
"""How many matching articles are ranked together, at most."""

_CHECKED_AT_ONCE = 100


class Found(NamedTuple):
    story: ClusterRow
    article: ArticleRow
    grade: int
    matches: int
    """How many of the story's articles in the stretch seem to match."""


class Stretch:
    """The stories of one stretch of matches, best first. Some may prove not to match."""

    def __init__(
        self,
        reader: Reader,
        criteria: Criteria,
        start: Place = FIRST_PLACE,
        by_recency: bool = False,
        size: int = 0,
    ) -> None:
        """Of `size` matches at most, or else STRETCH."""
        self._reader, self._criteria = reader, criteria
        span = range(
            start.reach and max(start.stretch - start.reach, 0), start.stretch or sys.maxsize
        )
        hits, self._floor = sift(reader, criteria, span, size or STRETCH, bool(start.reach))
        arrivals, grades = hits
        self._ceiling = int(arrivals[-1]) + 1 if len(arrivals) else 0
        order = np.lexsort((arrivals, grades * (not by_recency)))[::-1]
        cards = reader.cards(arrivals[order].tolist())
        survivors = reader.survivors(id for clusters, _ in cards for id in clusters)
        self._matches: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for (clusters, id), grade in zip(cards, grades[order].tolist(), strict=True):
            for cluster in clusters:
                self._matches[survivors[cluster]].append((grade, id))
        self.ids = list(self._matches)
        if not by_recency:
            self.ids.sort(key=lambda id: (-self._matches[id][0][0], -len(self._matches[id])))

    @property
    def is_last(self) -> bool:
        return not self._floor

    def page(self, skip: int, limit: int, status: str | None) -> tuple[list[Found], Place | None]:
        found: list[Found] = []
        while len(found) < limit and skip < len(self.ids):
            # Twice what is wanted, so that a filter that few stories pass takes few calls.
            some = self.ids[skip : skip + max(2 * (limit - len(found)), skip)]
            rows = [row for row in self._reader.clusters(some) if status in (None, row.status)]
            found += islice(self.confirmed(rows, limit - len(found)), limit - len(found))
            skip += some.index(found[-1].story.id) + 1 if len(found) == limit else len(some)
        return found, self.place(skip, len(self.ids))

    def place(self, skip: int, count: int) -> Place | None:
        """Where to go on, after `skip` of the `count` results that this stretch has given."""
        if skip < count:
            return Place(self._ceiling, skip, self._ceiling - self._floor)
        return Place(self._floor) if self._floor else None

    def confirmed(
        self, stories: Sequence[ClusterRow], at_once: int = _CHECKED_AT_ONCE
    ) -> Iterator[Found]:
        """Those of the stories that have an article in this stretch that truly matches."""
        stories = [row for row in stories if row.version and row.id in self._matches]
        for start in range(0, len(stories), at_once):
            some, checked = stories[start : start + at_once], 0
            found: dict[str, Found] = {}
            while doubts := [
                (row, *match)
                for row in some
                if row.id not in found
                for match in self._matches[row.id][checked : 8 * checked + 1]
            ]:
                true = self._matching([id for _, _, id in doubts])
                for row, grade, id in reversed(doubts):
                    if id in true:
                        found[row.id] = Found(row, true[id], grade, len(self._matches[row.id]))
                checked = 8 * checked + 1
            yield from (found[row.id] for row in some if row.id in found)

    def _matching(self, ids: list[str]) -> dict[str, ArticleRow]:
        criteria, articles = self._criteria, self._reader.articles(ids)
        texts = [[one.title, *split_names(one.names), *one.words.split()] for one in articles]
        return {
            one.id: one
            for one, has_words in zip(articles, criteria.found_in(texts), strict=True)
            if has_words and criteria.admits(one.source, one.lang, article_time(one) // DAY)
        }
