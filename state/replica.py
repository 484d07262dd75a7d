"""A stream's committed state in memory, as it is stored: a standby's copy, and Redis's source."""

import threading
from collections import deque
from collections.abc import Mapping
from itertools import compress, islice
from operator import attrgetter, not_
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from state.codec import CHECKSUM_MODULUS, Table, Tables
from state.head import Checkpoint, Head

RECENT_ROWS = 60_000
"""A Redis that is behind by no more than this many changed rows is spared a rewrite."""
_RECENT_BATCHES = 1000
_ERA = attrgetter("format", "history")


class Delta(NamedTuple):
    rows: Tables
    former_articles: dict[bytes, bytes | None]
    """What each changed article's row was before, so that its index entries can be found."""
    former_clusters: Mapping[bytes, bytes | None] = MappingProxyType({})


class _Change(NamedTuple):
    base: str
    """The stamp of the state that it was applied to."""
    delta: Delta


class Replica:
    """One thread changes it, while another may call `since`, `copy` and `rows_after`."""

    def __init__(self, tables: Tables | None = None, checkpoint: Checkpoint | None = None) -> None:
        self.tables = tables or Tables.empty()
        self.checkpoint = checkpoint
        self._checksum = self.tables.checksum()
        self._recent: deque[_Change] = deque()
        self._recent_rows = 0
        self._lock = threading.Lock()

    @property
    def head(self) -> Head | None:
        return self.checkpoint and self.checkpoint.head

    @property
    def intact(self) -> bool:
        """Whether the rows are the ones that the head was written for."""
        return self._checksum == (self.head.checksum if self.head else 0)

    def seal(self, changes: Tables, head: Head) -> Head:
        """`head` with the checksum that the rows will have once `changes` are committed."""
        return replace(head, checksum=self._checksum_after(changes))

    def commit(self, changes: Tables, checkpoint: Checkpoint) -> None:
        """Takes in a batch whose head was just sealed here."""
        self._apply(changes, checkpoint, checkpoint.head.checksum)

    def replay(self, changes: Tables, checkpoint: Checkpoint) -> None:
        """Takes in a batch from the changelog. `intact` tells whether all adds up."""
        self._apply(changes, checkpoint, self._checksum_after(changes))

    def since(self, stamp: str) -> tuple[Delta, Checkpoint] | None:
        """What brings the state with this stamp up to date, if it is a recent one."""
        with self._lock:
            changes, checkpoint = self._after(stamp), self.checkpoint
        if changes is None or checkpoint is None:
            return None
        former: dict[bytes, bytes | None] = {}
        clusters: dict[bytes, bytes | None] = {}
        for change in reversed(changes):
            former |= change.former_articles
            clusters |= change.former_clusters
        return Delta(Tables.merged(change.rows for change in changes), former, clusters), checkpoint

    def rows_after(self, stamp: str) -> int:
        """How many rows have changed since a recent state; 0 for any other."""
        with self._lock:
            return sum(change.rows.rows() for change in self._after(stamp) or ())

    def copy(self) -> tuple[Tables, Checkpoint]:
        with self._lock:
            assert self.checkpoint
            return Tables(*map(dict, self.tables)), self.checkpoint

    def _after(self, stamp: str) -> list[Delta] | None:
        if self.head and stamp == self.head.stamp:
            return []
        for count, change in enumerate(reversed(self._recent), 1):
            if change.base == stamp:
                return [later.delta for later in islice(reversed(self._recent), count)][::-1]
        return None

    def _checksum_after(self, changes: Tables) -> int:
        replaced = (
            {key: table[key] for key in filter(table.__contains__, rows)}
            for table, rows in zip(self.tables, changes, strict=True)
        )
        difference = changes.checksum() - Tables(*replaced).checksum()
        return (self._checksum + difference) % CHECKSUM_MODULUS

    def _apply(self, changes: Tables, checkpoint: Checkpoint, checksum: int) -> None:
        with self._lock:
            # Redis cannot be caught up across a migration, which changes the indexes, or across a
            # rebuild, which numbers the articles afresh.
            if self.head and self.intact and _ERA(self.head) == _ERA(checkpoint.head):
                articles = _former(self.tables.articles, changes.articles)
                clusters = _former(self.tables.clusters, changes.clusters)
                self._remember(_Change(self.head.stamp, Delta(changes, articles, clusters)))
            else:
                self._recent.clear()
                self._recent_rows = 0
            for table, rows in zip(self.tables, changes, strict=True):
                table.update(rows)
                for deleted in compress(rows, map(not_, rows.values())):
                    del table[deleted]
            self.checkpoint, self._checksum = checkpoint, checksum

    def _remember(self, change: _Change) -> None:
        while self._recent_rows > RECENT_ROWS or len(self._recent) >= _RECENT_BATCHES:
            self._recent_rows -= self._recent.popleft().delta.rows.rows()
        self._recent.append(change)
        self._recent_rows += change.delta.rows.rows()


def _former(table: Table, changes: Table) -> dict[bytes, bytes | None]:
    return dict(zip(changes, map(table.get, changes), strict=True))
