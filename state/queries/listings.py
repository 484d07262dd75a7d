"""The top stories, a search, and one story with its articles."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, TypeVar

from msgspec.structs import asdict

from clustering.model.rows import ClusterRow
from state.lookups import best_standing, entry_id, is_listed, standing
from state.queries.answers import (
    ArticlePage,
    Detail,
    Overlap,
    Position,
    Ranking,
    Story,
    Summary,
    describe,
    member,
)
from state.queries.coverage import Coverage, Coverages, decay
from state.queries.reader import BadQuery, Reader
from state.queries.search import matching

Order = Literal["breadth", "size", "recency"]
AnySummary = TypeVar("AnySummary", bound=Summary)

_CANDIDATES = 300


class Stories:
    """One stream's stories. Not thread-safe."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._coverages = Coverages(reader)

    def top(self, order: Order, limit: int) -> Ranking:
        reader, keys, position = self._reader, self._reader.keys, self._reader.position()
        rows: list[ClusterRow] = []
        if order == "size":
            rows = reader.clusters(reader.best(keys.by_size, limit))
        elif order == "breadth":
            rows = self._broadest(iter(reader.best(keys.by_breadth, _CANDIDATES)), limit)
        return self._ranking(position, self._filled(rows, reader.best(keys.by_time, limit), limit))

    def search(self, text: str, limit: int) -> Ranking:
        reader, keys, position = self._reader, self._reader.keys, self._reader.position()
        rows = self._broadest(islice(matching(reader, keys.by_breadth, text), _CANDIDATES), limit)
        newest = matching(reader, keys.by_time, text)
        return self._ranking(position, self._filled(rows, newest, limit))

    def detail(self, row: ClusterRow) -> Detail:
        [coverage] = self._coverages.of([row])
        shared = dict(coverage.overlaps)
        overlaps = [
            Overlap(describe(Story, other), shared[other.id])
            for other in self._reader.clusters(list(shared))
            if other.version and other.status != "merged"
        ]
        return _summarise(Detail, row, coverage, self._reader.position(), overlaps=overlaps)

    def articles(
        self, row: ClusterRow, limit: int, cursor: str | None = None, newest_first: bool = True
    ) -> ArticlePage:
        """A cursor is a place in time, so it holds as articles arrive, and across a merge."""
        after = None if cursor is None else f"{row.id} {_read_cursor(cursor)}"
        entries = self._reader.members(row.id, limit + 1, after, newest_first)
        articles = self._reader.articles([entry_id(entry) for entry in entries[:limit]])
        return ArticlePage(
            cluster_id=row.id,
            articles=[member(one, row.id) for one in articles if row.id in one.clusters],
            next=_cursor(entries[limit - 1]) if len(entries) > limit else None,
        )

    def _broadest(self, candidates: Iterator[str], limit: int) -> list[ClusterRow]:
        """Candidates come by the best that they can do, so the rest cannot beat a full list."""
        best: dict[str, tuple[float, ClusterRow]] = {}
        while some := self._reader.clusters(list(islice(candidates, limit))):
            if len(best) == limit:
                to_beat = min(score for score, _ in best.values())
                if not (some := [row for row in some if best_standing(row) > to_beat]):
                    break
            for row, coverage in zip(some, self._coverages.of(some), strict=True):
                best[row.id] = standing(row, coverage.breadth), row
            best = dict(sorted(best.items(), key=lambda item: -item[1][0])[:limit])
        return [row for _, row in best.values()]

    def _filled(
        self, rows: list[ClusterRow], newest: Iterable[str], limit: int
    ) -> list[ClusterRow]:
        """Stories of one article are ranked by time alone, after all the others."""
        present = {row.id for row in rows}
        more = islice((id for id in newest if id not in present), limit - len(rows))
        return rows + self._reader.clusters(list(dict.fromkeys(more)))

    def _ranking(self, position: Position, rows: Sequence[ClusterRow]) -> Ranking:
        rows = [row for row in rows if is_listed(row)]
        stories = [
            _summarise(Summary, row, coverage, position)
            for row, coverage in zip(rows, self._coverages.of(rows), strict=True)
        ]
        return Ranking(**asdict(position), stories=stories)


def _summarise(
    shape: type[AnySummary], row: ClusterRow, coverage: Coverage, position: Position, **more: object
) -> AnySummary:
    now = round(position.time.timestamp() * 1000) if position.time else 0
    return describe(
        shape,
        row,
        breadth=round(coverage.breadth * decay(now - (row.last_time or 0)), 3),
        top_sources=coverage.top_sources,
        growth=coverage.growth,
        **more,
    )


def _cursor(entry: str) -> str:
    return base64.urlsafe_b64encode(entry.partition(" ")[2].encode()).decode()


def _read_cursor(cursor: str) -> str:
    try:
        return base64.b64decode(cursor, altchars="-_", validate=True).decode()
    except ValueError:
        raise BadQuery("cursor: it must be the `next` of an earlier page") from None
