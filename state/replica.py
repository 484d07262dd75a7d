"""A stream's committed state in memory, as it is stored: what a standby holds, and a restore."""

from itertools import compress
from operator import not_

from state.codec import Tables
from state.head import Checkpoint
from state.outline import Outline


class Replica(Outline):
    def __init__(self, tables: Tables | None = None, checkpoint: Checkpoint | None = None) -> None:
        super().__init__(checkpoint)
        self.tables = tables or Tables.empty()
        self._take_in(self.tables)

    def commit(self, changes: Tables, checkpoint: Checkpoint) -> None:
        super().commit(changes, checkpoint)
        for table, rows in zip(self.tables, changes, strict=True):
            table.update(rows)
            for deleted in compress(rows, map(not_, rows.values())):
                del table[deleted]

    def parted(self) -> tuple[Outline, Tables]:
        """It gives up its rows and all else, and is of no further use."""
        tables, outline = self.tables, Outline()
        del self.tables
        vars(outline).update(vars(self))
        return outline, tables
