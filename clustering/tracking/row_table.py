"""Stored rows, held as columns. The row type declares the fields, and nothing else does.

Rows, events and members are all built from the columns that have their fields' names.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from clustering.model import merges
from clustering.model.times import EPOCH, UNDATED
from clustering.native.column_table import ColumnTable, objects, record
from clustering.native.kernel import Ints, Longs

Built = TypeVar("Built", bound=Struct)
Reader = Callable[[NDArray[Any]], Iterable[Any]]

_NOT_A_TIME = np.timedelta64("NaT").astype(np.int64)


class Column(NamedTuple):
    """How a field is held. Each conversion takes the values of many rows."""

    dtype: Any = object
    blank: Any = None
    from_rows: Callable[[Sequence[Any]], Any] = objects
    to_rows: Reader = np.ndarray.tolist
    to_events: Reader | None = None
    """None if events show the field as rows hold it."""


def number(dtype: Any, blank: Any = 0) -> Column:
    return Column(dtype, blank, from_rows=list)


def optional_number(none: int) -> Column:
    """`none` stands for None."""

    def from_rows(values: Sequence[int | None]) -> Sequence[Any]:
        return [none if value is None else value for value in values] if None in values else values

    def to_rows(values: Longs) -> Iterable[int | None]:
        return np.where(values == none, np.array(None), values).tolist()  # type: ignore[no-any-return]

    return Column(np.int64, none, from_rows, to_rows)


def each(convert: Callable[[Any], Any]) -> Reader:
    return lambda values: map(convert, values.tolist())


def _datetimes(times: Longs) -> list[datetime | None]:
    spans = np.where(times == UNDATED, _NOT_A_TIME, times).view("timedelta64[ms]").tolist()
    return [None if span is None else EPOCH + span for span in spans]


_BY_TYPE: dict[object, Column] = {
    int: number(np.int32),
    float: number(np.float64),
    bool: number(np.bool_),
    int | None: optional_number(UNDATED)._replace(to_events=_datetimes),  # All these are times.
}


class RowTable(ColumnTable):
    """`special` overrides the column that a field's type implies, or adds one that rows lack.

    The fields in `elsewhere` have no column, and are given to `rows`.
    """

    def __init__(
        self, row_type: type[Struct], special: Mapping[str, Column], elsewhere: Sequence[str] = ()
    ) -> None:
        fields = [field for field in structs.fields(row_type) if field.name not in elsewhere]
        self._row_type, self._stored = row_type, [field.name for field in fields[1:]]
        self._columns = {field.name: _BY_TYPE.get(field.type, Column()) for field in fields}
        self._columns |= special
        # The widest come first, so that a record needs no padding.
        ordered = sorted(self._columns.items(), key=lambda pair: -np.dtype(pair[1].dtype).itemsize)
        super().__init__(
            record(**{name: one[:2] for name, one in ordered if one.dtype is not object}),
            [name for name, one in ordered if one.dtype is object and name != "id"],
        )

    def write_rows(
        self, slots: Ints, rows: Sequence[Struct], fields: Iterable[str] | None = None
    ) -> None:
        """Copy these fields, or else all but the id."""
        if rows:
            columns = zip(*map(structs.astuple, rows), strict=True)
            values = dict(zip(self._row_type.__struct_fields__, columns, strict=True))
            names = fields or self._stored
            self.write(slots, **{one: self._columns[one].from_rows(values[one]) for one in names})

    def rows(self, slots: Ints, **given: Iterable[Any]) -> list[Any]:
        return self.build(self._row_type, slots, **given)

    def keyed_rows(
        self, rows_at: Callable[[Ints], list[Any]] | None = None, *, changed: bool
    ) -> dict[str, Any]:
        """All rows by id, or those that this batch changed, with None for one that it dropped."""
        slots, dropped = self.changes() if changed else (self.slots(), [])
        rows = (rows_at or self.rows)(slots) if len(slots) else []
        return {row.id: row for row in rows} | dict.fromkeys(dropped)

    def build(self, kind: type[Built], slots: Ints, **given: Iterable[Any]) -> list[Built]:
        """One for each slot. A field is `given`, read from its column, or left at its default."""
        places, is_row = slots.astype(np.intp), kind is self._row_type
        values: list[Iterable[Any]] = []
        for name, default in _defaults(kind):
            if name in given:
                values.append(given[name])
            elif column := self._columns.get(name):
                read = column.to_rows if is_row else column.to_events or column.to_rows
                values.append(read(self[name][places]))
            else:
                values.append(repeat(default))
        return list(map(kind, *values))

    def survivor(self, id_: str) -> str:
        """The id that merges lead to, as far as the rows are remembered."""
        return merges.survivor(id_, self._merged_into)

    def _merged_into(self, id_: str) -> str | None:
        into = self["into"][self.slot(id_)] if id_ in self else None
        return into if into in self else None


@cache
def _defaults(kind: type[Struct]) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in structs.fields(kind)]
