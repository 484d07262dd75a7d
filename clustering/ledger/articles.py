"""The articles that are live or remembered: which vertex each holds, and when each leaves."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable, Iterator

from clustering.ledger.memory import Memory
from clustering.model.rows import ArticleRow
from clustering.model.times import UNDATED


class Articles:
    def __init__(self, rows: Iterable[ArticleRow]) -> None:
        self.by_id = {row.id: row for row in sorted(rows, key=lambda row: row.arrival)}
        self.originals: dict[int, ArticleRow] = {}
        """By serial, the oldest live article that holds the vertex."""
        self.reprints: dict[int, OrderedDict[int, ArticleRow]] = {}
        """By serial and then by arrival, the others that hold it."""
        self.live = 0
        # A heap of (time, arrival, article). An entry is void once its article differs from it.
        self._due: list[tuple[int, int, ArticleRow]] = []
        expired = [row for row in self.by_id.values() if row.vertex is None]
        self._expired = Memory(expired, lambda row: row.expired_at or 0)
        for row in self.by_id.values():
            if row.vertex is not None:
                self.admit(row, row.vertex)

    def admit(self, article: ArticleRow, serial: int) -> ArticleRow:
        """Make the latest article live on a vertex. Returns the vertex's original."""
        article.vertex = serial
        self.by_id[article.id] = article
        self.live += 1
        self.schedule(article)
        original = self.originals.setdefault(serial, article)
        if original is not article:
            self.reprints.setdefault(serial, OrderedDict())[article.arrival] = article
        return original

    def schedule(self, article: ArticleRow) -> None:
        """Note the time of a live article."""
        time = UNDATED if article.time is None else article.time
        heapq.heappush(self._due, (time, article.arrival, article))

    def release(self, article: ArticleRow) -> bool:
        """Take a live article off its vertex. Returns whether that leaves the vertex unheld."""
        serial, article.vertex = article.vertex, None
        assert serial is not None
        self.live -= 1
        reprints = self.reprints.get(serial)
        if not reprints:
            del self.originals[serial]
            return True
        if self.originals[serial] is article:
            heir = self.originals[serial] = reprints.popitem(last=False)[1]
            heir.centre, article.centre = article.centre, False
        else:
            del reprints[article.arrival]
        if not reprints:
            del self.reprints[serial]
        return False

    def oldest(self) -> ArticleRow | None:
        due = self._due
        if len(due) > 2 * self.live + 64:
            due[:] = sorted({entry[1]: entry for entry in due if _holds(entry)}.values())
        while due and not _holds(due[0]):
            heapq.heappop(due)
        return due[0][2] if due else None

    def overdue(self, horizon: int | None, capacity: int | None) -> Iterator[ArticleRow]:
        """Live articles that are older than the horizon or beyond the capacity, oldest first.

        The caller releases each, and sets its `expired_at`, before it asks for the next.
        """
        while (article := self.oldest()) and (
            (capacity is not None and self.live > capacity)
            or (horizon is not None and article.time is not None and article.time < horizon)
        ):
            yield article
            self._expired.add(article)

    def remembers_before(self, horizon: int) -> bool:
        return self._expired.reaches_before(horizon)

    def forget(self, horizon: int) -> list[ArticleRow]:
        """Drop and return those that expired before the horizon."""
        forgotten = []
        for article in self._expired.pop_before(horizon):
            if self.by_id.get(article.id) is article:
                forgotten.append(self.by_id.pop(article.id))
        return forgotten


def _holds(entry: tuple[int, int, ArticleRow]) -> bool:
    time, _, article = entry
    return article.vertex is not None and time == (
        UNDATED if article.time is None else article.time
    )
