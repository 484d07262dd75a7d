"""The top stories, now or of a period, a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

from clustering.model.breaking import NO_SURGE
from clustering.model.prominence import rank_score
from clustering.model.rows import ClusterRow
from state.indexes import best_rank_score, is_listed, latest_time
from state.queries import periods
from state.queries.answers import wall_clock
from state.queries.coverage import Coverages
from state.queries.cursors import PageStart
from state.queries.reader import BadQuery, Reader

Order = Literal["breadth", "size", "recency", "breaking"]

_CHUNK_SIZE = 300
_MOST_CHUNKS, _MOST_PERIOD_CHUNKS = 6, 1
_ROWS_AT_ONCE = 50
_BY_TIME = 1 << 40
"""Chunks from this offset on are read from `by_time`, for the stories that an order lacks."""

_RANKINGS: dict[Order, tuple[str, Callable[[ClusterRow], bool]]] = {
    "breadth": ("by_breadth", lambda row: row.size > 1),
    "size": ("by_size", lambda row: row.size > 1),
    "breaking": ("by_surge", lambda row: row.surge != NO_SURGE),
    "recency": ("by_time", lambda row: True),
}
"""Each order's key in Redis, and a test for the stories that the key holds."""

Page = tuple[list[ClusterRow], PageStart | None]


class Rankings:
    """With a `lang`, only the stories that have an article in it count."""

    def __init__(self, reader: Reader, coverages: Coverages) -> None:
        self._reader, self._coverages = reader, coverages

    def now(self, order: Order, lang: str, start: PageStart, limit: int) -> Page:
        key, is_ranked = _RANKINGS[order]

        def chunk(first: int, wanted: int) -> Page:
            is_rest = first >= _BY_TIME
            ranking = getattr(self._reader.keys, "by_time" if is_rest else key)
            ids = self._reader.best(ranking, _CHUNK_SIZE, first % _BY_TIME)
            rows: Iterator[ClusterRow]
            rows = (r for r in self._rows(ids, lang) if is_listed(r) and is_ranked(r) != is_rest)
            if order == "recency":
                rows = iter(sorted(rows, key=partial(latest_time, now=wall_clock()), reverse=True))
            is_broad = order == "breadth" and not is_rest
            best = self._broadest(rows, wanted) if is_broad else list(islice(rows, wanted))
            if len(ids) == _CHUNK_SIZE:
                return best, PageStart(first + _CHUNK_SIZE)
            return best, None if is_rest or order == "recency" else PageStart(_BY_TIME)

        return _page(chunk, start, limit, _MOST_CHUNKS)

    def of_period(self, period: range, lang: str, start: PageStart, limit: int) -> Page:
        """Open or closed, by their articles in it. A merged one's count for its survivor."""
        days = periods.days_of(self._reader, period, periods.MOST_DAYS)
        if len(days) > periods.MOST_DAYS:
            raise BadQuery(f"since: the period has over {periods.MOST_DAYS:,} days with articles")

        def chunk(first: int, wanted: int) -> Page:
            ids, is_last = periods.largest_in(self._reader, period, days, first)
            news, routine = list[ClusterRow](), list[ClusterRow]()
            for row in self._rows(ids, lang):
                (routine if row.routine else news).append(row)
                if len(news) == wanted:
                    break
            following = None if is_last else PageStart(first + periods.CHUNK_SIZE)
            return (news + routine)[:wanted], following

        return _page(chunk, start, limit, _MOST_PERIOD_CHUNKS)

    def _rows(self, ids: Sequence[str], lang: str) -> Iterator[ClusterRow]:
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            for row in self._reader.clusters(ids[start : start + _ROWS_AT_ONCE]):
                if row.version and (not lang or lang in row.languages):
                    yield row

    def _broadest(self, candidates: Iterator[ClusterRow], limit: int) -> list[ClusterRow]:
        """Candidates come in order of their upper bounds, so the search can stop early."""
        best: dict[str, tuple[float, ClusterRow]] = {}
        while some := list(islice(candidates, limit)):
            if len(best) == limit:
                to_beat = min(score for score, _ in best.values())
                if not (some := [row for row in some if best_rank_score(row) > to_beat]):
                    break
            for row, coverage in zip(some, self._coverages.of(some), strict=True):
                best[row.id] = rank_score(coverage.weight, row.last_time or 0, row.routine), row
            best = dict(sorted(best.items(), key=lambda item: -item[1][0])[:limit])
        return [row for _, row in best.values()]


def _page(chunk: Callable[[int, int], Page], start: PageStart, limit: int, chunks: int) -> Page:
    """`chunk(start, count)` gives a chunk's best `count` rows, and where the next chunk begins."""
    rows: dict[str, ClusterRow] = {}
    for _ in range(chunks):
        end = start.skip + limit - len(rows)
        best, following = chunk(start.chunk, end + 1)
        rows |= {row.id: row for row in best[start.skip : end]}
        if len(best) > end:
            return [*rows.values()], start._replace(skip=end)
        if following is None:
            return [*rows.values()], None
        start = following
    return [*rows.values()], start
