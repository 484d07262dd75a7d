"""The top stories, a search, and one story."""

import math
from collections.abc import Sequence
from itertools import starmap
from typing import Literal, TypeVar

from msgspec.structs import asdict

from clustering.model.breaking import breaking
from clustering.model.prominence import decay
from clustering.model.rows import ArticleRow, ClusterRow
from state.indexes import REVISED, best_rank_score, entry_id
from state.queries.answers import (
    Detail,
    Match,
    Overlap,
    Period,
    Position,
    Ranking,
    Revision,
    Source,
    Status,
    Story,
    StorylineSummary,
    Summary,
    describe,
    describe_storyline,
)
from state.queries.coverage import Coverage, Coverages, shared_articles
from state.queries.cursors import PageStart
from state.queries.edits import last_edited
from state.queries.periods import headlines_in
from state.queries.rankings import Order, Rankings
from state.queries.reader import Reader
from state.queries.search import Found, MatchChunk
from state.search.criteria import Criteria

SearchOrder = Literal["relevance", "recency"]
AnySummary = TypeVar("AnySummary", bound=Summary)

_REVISIONS = 50
_TOP_SOURCES = 12


class Stories:
    """One stream's stories. A `lang` also asks for headlines in it. Not thread-safe."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._coverages = Coverages(reader)
        self._rankings = Rankings(reader, self._coverages)

    def top(self, order: Order, limit: int, cursor: str = "", lang: str = "") -> Ranking:
        position = self._reader.position()
        rows, following = self._rankings.now(order, lang, PageStart.of(cursor), limit)
        return _ranking(position, self.summaries(rows, position, lang), following)

    def top_of(self, period: range, limit: int, cursor: str = "", lang: str = "") -> Ranking:
        position = self._reader.position()
        rows, following = self._rankings.of_period(period, lang, PageStart.of(cursor), limit)
        return _ranking(position, self.summaries(rows, position, lang, period), following)

    def search(
        self,
        criteria: Criteria,
        limit: int,
        cursor: str = "",
        order: SearchOrder = "relevance",
        status: Status | None = None,
    ) -> Ranking:
        position, start = self._reader.position(), PageStart.of(cursor)
        chunk = MatchChunk(self._reader, criteria, start, by_recency=order == "recency")
        found, following = chunk.page(start.skip, limit, status)
        if order == "relevance":
            found.sort(key=_relevance, reverse=True)
        stories = self.summaries([one.story for one in found], position, criteria.lang)
        for story, one in zip(stories, found, strict=True):
            story.match = Match(one.article.id, one.article.title)
        return _ranking(position, stories, following)

    def summaries(
        self,
        rows: Sequence[ClusterRow],
        position: Position,
        lang: str = "",
        period: range | None = None,
    ) -> list[Summary]:
        coverages = self._coverages.of(rows, period)
        articles_by_id = self._headline_articles(rows, coverages)
        stories = [
            _summarise(Summary, row, coverage, articles_by_id, position)
            for row, coverage in zip(rows, coverages, strict=True)
        ]
        for story in stories:
            story.headline = story.headlines.get(lang, story.headline)
        if period:
            headlines = headlines_in(self._reader, period, rows, lang)
            for story, headline, one in zip(stories, headlines, coverages, strict=True):
                story.period = Period(headline, one.articles_in_period, one.sources_in_period)
        return self._completed(stories, rows)

    def detail(self, row: ClusterRow) -> Detail:
        reader, coverage = self._reader, self._coverages.afresh(row)
        shared = shared_articles(reader, row, coverage)
        others = reader.clusters([id for id, _ in shared.most_common()])
        places = reader.members(
            (REVISED + id for id in reader.family(row.id)), _REVISIONS, "", True
        )
        revised = reader.articles([*map(entry_id, places)])
        detail = _summarise(
            Detail,
            row,
            coverage,
            self._headline_articles([row], [coverage]),
            reader.position(),
            revised=[Revision(one.id, one.title, one.clusters[0]) for one in revised],
            all_sources=list(starmap(Source, coverage.by_source)),
            inherited=coverage.listed - coverage.own,
            forgotten=max(row.size - coverage.own, 0),
            overlaps=[
                Overlap(describe(Story, one), shared[one.id]) for one in others if one.version
            ],
        )
        return self._completed([detail], [row])[0]

    def _completed(self, stories: list[AnySummary], rows: Sequence[ClusterRow]) -> list[AnySummary]:
        """With their storylines and the times of their edits."""
        storylines = self._reader.storylines([*{story.storyline_id or "" for story in stories}])
        several = {row.id: row for row in storylines if row.size > 1}
        edited = last_edited(self._reader, rows)
        for story in stories:
            story.edited_at = edited.get(story.cluster_id)
            if row := several.get(story.storyline_id or ""):
                story.storyline = describe_storyline(StorylineSummary, row)
        return stories

    def _headline_articles(
        self, rows: Sequence[ClusterRow], coverages: Sequence[Coverage]
    ) -> dict[str, ArticleRow]:
        """By id, the articles that give headlines to the stories of several languages."""
        ids = [
            id
            for row, coverage in zip(rows, coverages, strict=True)
            if len(coverage.headline_ids) > 1
            for id in (*coverage.headline_ids.values(), row.lead or "")
        ]
        return {article.id: article for article in self._reader.articles(ids)}


def _relevance(found: Found) -> tuple[int, float]:
    """A story ranks only by the share of it that matches, so a passing mention does not lead."""
    share = min(found.matches / max(found.story.size, 1), 1)
    return found.grade, best_rank_score(found.story) + math.log2(share)


def _ranking(position: Position, stories: list[Summary], following: PageStart | None) -> Ranking:
    return Ranking(**asdict(position), stories=stories, next=following and following.cursor)


def _summarise(
    shape: type[AnySummary],
    row: ClusterRow,
    coverage: Coverage,
    articles_by_id: dict[str, ArticleRow],
    position: Position,
    **more: object,
) -> AnySummary:
    headlines = dict.fromkeys(coverage.headline_ids, row.headline)
    if len(headlines) > 1 and not row.retitled:
        ids = [*coverage.headline_ids.values(), row.lead or ""]
        articles = filter(None, map(articles_by_id.get, ids))
        headlines = {one.lang: one.headline or one.title for one in articles if one.lang}
    return describe(
        shape,
        row,
        listed=coverage.listed,
        listed_sources=coverage.sources,
        breadth=round(coverage.breadth * decay(position.now - (row.last_time or 0)), 3),
        breaking=breaking(row.surge, row.sources, position.now),
        headlines=headlines,
        top_sources=list(starmap(Source, coverage.by_source[:_TOP_SOURCES])),
        growth=coverage.growth,
        match=None,
        storyline=None,
        edited_at=None,
        period=None,
        **more,
    )
