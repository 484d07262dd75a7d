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
from state.lookups import DAY_SCORE, EVERY_ARTICLE, article_time, labels
from state.queries.cursors import Place
from state.queries.reader import Reader
from state.search.criteria import Criteria
from state.search.postings import SHELF, Hits, Probe, word_probes

STRETCH = 1200
"""How many matching articles are ranked together."""

_MOST_BYTES = 6_000_000
"""Of postings, for one page. A search that has read so many leaves older shelves to the next."""
_BYTES_PER_LIST = 2000
"""Asking for a list takes as long as reading so many."""
_FIRST_SHELVES = 2
"""The latest may be nearly empty."""
_MOST_PROBES = 6
_MOST_DAYS = 64
_FEW = 100
"""So many articles are sooner checked than narrowed down."""

_DAYS = """
local days, unit, day = {}, tonumber(ARGV[1]), tonumber(ARGV[2])
while #days <= tonumber(ARGV[4]) do
    local found = redis.call('ZRANGEBYSCORE', KEYS[1], day * unit, ARGV[3], 'LIMIT', 0, 1)[1]
    if not found then break end
    days[#days + 1] = tonumber(found:match('%S+'))
    day = days[#days] + 1
end
return days
"""


class Found(NamedTuple):
    story: ClusterRow
    article: ArticleRow
    grade: int


class Stretch:
    """The stories of one stretch of matches, best first. Some may prove not to match."""

    def __init__(
        self,
        reader: Reader,
        criteria: Criteria,
        ceiling: int = 0,
        by_recency: bool = False,
        size: int = 0,
    ) -> None:
        """It has the latest matches that arrived before the `ceiling`, if that is not 0."""
        self._reader, self._criteria = reader, criteria
        (arrivals, grades), self._floor = _hits(
            reader, criteria, ceiling or sys.maxsize, size or STRETCH
        )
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
            return Place(self._ceiling, skip)
        return Place(self._floor) if self._floor else None

    def confirmed(self, stories: Sequence[ClusterRow], at_once: int = _FEW) -> Iterator[Found]:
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
                found |= {r.id: Found(r, true[id], g) for r, g, id in doubts[::-1] if id in true}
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


def _hits(reader: Reader, criteria: Criteria, ceiling: int, size: int) -> tuple[Hits, int]:
    """The latest `size` below the ceiling, and the ceiling of the rest, or 0 if there is none."""
    probes = _probes(reader, criteria)
    shelves = sorted(map(int, reader.best(reader.keys.shelves)), reverse=True) if probes else []
    shelves = [shelf for shelf in shelves if shelf * SHELF < ceiling]
    arrivals = grades = np.zeros(0, np.int64)
    done = spent = 0
    while done < len(shelves) and len(arrivals) <= size:
        more = _FIRST_SHELVES
        if done:  # As many as should fill the stretch at the rate so far, and can be afforded.
            wanted = done * (size + 1) // (len(arrivals) + 1) + 1
            more = min(wanted, 16 * done, done * _MOST_BYTES // spent) - done
        if not (some := shelves[done : done + max(more, 0)]):
            break
        hits, cost = _common(reader, probes, some[::-1])
        is_below, done, spent = hits.arrivals < ceiling, done + len(some), spent + cost
        arrivals = np.append(hits.arrivals[is_below], arrivals)
        grades = np.append(hits.grades[is_below], grades)
    if len(arrivals) > size:
        return Hits(arrivals[-size:], grades[-size:]), int(arrivals[-size])
    return Hits(arrivals, grades), shelves[done - 1] * SHELF if done < len(shelves) else 0


def _common(reader: Reader, probes: Sequence[Probe], shelves: list[int]) -> tuple[Hits, int]:
    """Also returns what it has cost, in bytes."""
    hits, cost = None, 0
    for probe in probes:
        values = reader.values("postings", probe.fields(shelves))
        cost += sum(map(len, filter(None, values))) + _BYTES_PER_LIST * len(values)
        hits = probe.hits(shelves, values, hits)
        if not (shelves := np.unique(hits.arrivals // SHELF).tolist()):
            break
    assert hits
    return hits, cost


def _probes(reader: Reader, criteria: Criteria) -> list[Probe]:
    """The likeliest to be rare first. What they leave out is checked in the articles found."""
    if criteria.is_wordless:
        return []
    words = [probe for needle in criteria.needles for probe in word_probes(needle)]
    probes = sorted(words, key=lambda probe: -probe.letters)[:_MOST_PROBES]
    probes += (Probe([label]) for label in labels(criteria.source, criteria.lang, None))
    if criteria.since or criteria.until:
        days = criteria.days
        bounds = [DAY_SCORE, days.start, days.stop * DAY_SCORE, _MOST_DAYS]
        if not (held := reader.run(_DAYS, [reader.keys.by_day], bounds)):
            return []
        named = [label for day in held for label in labels(None, None, day)]
        if len(held) <= _MOST_DAYS:
            probes.append(Probe(named))
    return probes or [Probe([EVERY_ARTICLE])]
