"""The edits' rows, indexed by article and by story, and the common queries on them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from clustering.model.edits import ERASED, Fate, Level
from clustering.model.rows import EditRow

_Index = defaultdict[str, set[str]]

_MAX_LISTED = 50
"""A story or a storyline lists this many of its latest edits. It bounds the row."""
_MAX_LISTED_UNDONE = 20


class EditStore:
    """Rows are immutable, so each change goes through `put` or `drop`. Lists are oldest first."""

    def __init__(self, rows: Mapping[str, EditRow | None]) -> None:
        self._rows: dict[str, EditRow] = {}
        self._by_article: _Index = defaultdict(set)
        self._by_story: _Index = defaultdict(set)
        self._by_overrider: _Index = defaultdict(set)
        self._waiting_or_refused: set[str] = set()
        self._changed: set[str] = set()
        self.touched: set[str] = set()
        """The stories whose edits have changed since this was last cleared."""
        self.counts: Counter[Fate] = Counter()
        self.storyline_edit_count = 0
        self.before_batch: dict[str, EditRow | None] = {}
        """The edits of storylines that this batch has changed, as they were; None for a new one."""
        self.undone: list[EditRow] = []
        """The applied edits of storylines that this batch has undone."""
        self.returning: list[tuple[str, str, bool]] = []
        """The stories that this batch has restored: each with the id of its former storyline, and
        whether it is just as it was."""
        self.reattached: set[str] = set()
        """The edits whose headlines or names have gone back to restored stories in this batch."""
        for row in filter(None, rows.values()):
            self.put(row)
        self.touched.clear()
        self.start_batch()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, id_: str) -> EditRow:
        return self._rows[id_]

    def get(self, id_: str) -> EditRow | None:
        return self._rows.get(id_)

    @property
    def stories(self) -> Collection[str]:
        return self._by_story.keys()

    def named_among(self, articles: Iterable[str]) -> list[str]:
        """The articles that any edit names."""
        return sorted(self._by_article.keys() & articles)

    def of_articles(self, articles: Iterable[str]) -> list[EditRow]:
        return self._look_up(self._by_article, articles)

    def of_stories(self, stories: Iterable[str | None]) -> list[EditRow]:
        return self._look_up(self._by_story, stories)

    def overridden_by(self, id_: str) -> list[EditRow]:
        return self._look_up(self._by_overrider, [id_])

    def listed(self) -> list[EditRow]:
        """Those that have not been undone."""
        rows = (row for row in self._rows.values() if row.status != "undone")
        return sorted(rows, key=attrgetter("serial"))

    def pending(self) -> list[EditRow]:
        """The edits that are waiting, and those that were lately refused."""
        return sorted(
            map(self._rows.__getitem__, self._waiting_or_refused), key=attrgetter("serial")
        )

    def put(self, row: EditRow, **changes: object) -> EditRow:
        row = replace(row, **changes)
        if (former := self._rows.get(id_ := row.edit.id)) != row:
            if former:
                self.drop(id_)
            self._rows[id_] = row
            self._record_change(row, 1)
            for index, key in self._entries(row):
                index[key].add(id_)
            if row.status in ("waiting", "refused"):
                self._waiting_or_refused.add(id_)
        return row

    def drop(self, id_: str) -> None:
        self._record_change(row := self._rows.pop(id_), -1)
        self._waiting_or_refused.discard(id_)
        for index, key in self._entries(row):
            index[key].discard(id_)
            if not index[key]:
                del index[key]

    def start_batch(self) -> None:
        self._changed.clear()
        self.before_batch.clear()
        self.undone.clear()
        self.returning.clear()
        self.reattached.clear()

    def rows(self, *, changed: bool) -> dict[str, EditRow | None]:
        """All of them, or those that this batch changed."""
        return {id_: self.get(id_) for id_ in (sorted(self._changed) if changed else self._rows)}

    def _record_change(self, row: EditRow, sign: int) -> None:
        """`sign` is 1 for a row that is added, and -1 for one that is removed."""
        self.counts[row.status] += sign
        if row.edit.level == "storyline":
            self.storyline_edit_count += sign
            self.before_batch.setdefault(row.edit.id, row if sign < 0 else None)
        self._changed.add(row.edit.id)
        self.touched.update(row.shapes)

    def _entries(self, row: EditRow) -> Iterator[tuple[_Index, str]]:
        yield from ((self._by_article, id_) for id_ in row.edit.documents if id_ != ERASED)
        yield from ((self._by_story, story) for story in row.shapes)
        if row.overridden_by is not None:
            yield self._by_overrider, row.overridden_by

    def _look_up(self, index: _Index, keys: Iterable[str | None]) -> list[EditRow]:
        ids = {id_ for key in keys if key and key in index for id_ in index[key]}
        return sorted(map(self._rows.__getitem__, ids), key=attrgetter("serial"))


def confining(rows: Iterable[EditRow]) -> Iterator[EditRow]:
    """The edits whose articles must stay in their stories, which a headline's need not.

    An overridden edit of storylines is among them, since it may stand again.
    """
    return (
        row
        for row in rows
        if row.edit.action != "headline"
        and row.status != "undone"
        and (row.status == "standing" or (row.edit.level == "storyline" and row.stories))
    )


def standing(rows: Iterable[EditRow], level: Level = "story") -> Iterator[EditRow]:
    """The standing edits of one level, without headlines."""
    return (row for row in confining(rows) if row.status == "standing" and row.edit.level == level)


class EditLabels(NamedTuple):
    """What a story or a storyline shows of its edits."""

    edits: tuple[str, ...] | None
    is_edited: bool
    headline: str | None
    headline_edits: list[EditRow]
    """The rows to store: the latest headline stands, and overrides the others."""


def labels_of(rows: Sequence[EditRow], level: Level = "story") -> EditLabels:
    """`rows` are the edits of one story or storyline, oldest first."""
    undone = [row for row in rows if row.edit.level == level and row.status == "undone"]
    rows = [row for row in rows if row.edit.level == level and row.status != "undone"]
    listed = tuple(r.edit.id for r in (*undone[-_MAX_LISTED_UNDONE:], *rows[-_MAX_LISTED:])) or None
    if not (headlines := [row for row in rows if row.edit.action == "headline"]):
        return EditLabels(listed, any(standing(rows, level)), None, [])
    *earlier, latest = headlines
    headlines = [replace(row, status="overridden", overridden_by=latest.edit.id) for row in earlier]
    headlines.append(replace(latest, status="standing", overridden_by=None))
    return EditLabels(listed, True, latest.edit.text, headlines)
