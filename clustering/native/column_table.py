"""A table of records in numbered slots, which notes every slot that is written.

Columns are handed out read-only. The two ways to write, `ColumnTable.write` in Python and `edit` in
a kernel, both note the slot, so the rows to store are never tracked by hand.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from clustering.native.bundles import Bundle
from clustering.native.growable import lengthen_objects
from clustering.native.kernel import Ints, grown, inline
from clustering.native.sparse_set import SparseSet, add_all_to_set, add_to_set

ABSENT = -1

Records = Any
"""An array of records. A kernel reads its columns as attributes, which no type can say."""


class TableArrays(Bundle):
    """A table's numeric columns, as kernels take them. Kernels read `rows.field[slot]`."""

    rows: Records
    writable: Records
    """The same memory as `rows`. Only `edit` may use it."""
    changed: SparseSet


@inline
def edit(arrays: TableArrays, slot: int) -> Any:
    """Note a slot as changed, and return its record for writing."""
    add_to_set(arrays.changed, slot)
    return arrays.writable[slot]


class ColumnTable:
    """Each record has an `id`, the fields of `blank`, and the Python `objects` named."""

    def __init__(self, blank: NDArray[np.void], objects: Sequence[str]) -> None:
        self._blank, self._used = blank, 0
        self._slots: dict[str, int] = {}
        self._free: list[int] = []
        self._dropped: list[int] = []
        self._objects = {name: np.zeros(0, object) for name in ("id", *objects)}
        self._set_arrays(no_records(blank.dtype), SparseSet.empty())

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, id_: object) -> bool:
        return id_ in self._slots

    def __getitem__(self, field: str) -> NDArray[Any]:
        return self._readable[field]

    @property
    def capacity(self) -> int:
        return len(self.arrays.rows)

    def find(self, ids: Iterable[str | None]) -> Ints:
        """The slot of each, or ABSENT."""
        return np.fromiter(map(self._slots.get, ids, repeat(ABSENT)), np.int32)  # type: ignore[arg-type]

    def slot(self, id_: str | None) -> int:
        return self._slots.get(id_, ABSENT)  # type: ignore[arg-type]

    def slots(self) -> Ints:
        return np.fromiter(self._slots.values(), np.int32, len(self._slots))

    def next_slots(self, count: int) -> Ints:
        """The slots that `claim` will give next, for a kernel to fill. May replace `arrays`."""
        reused = self._free[: -count - 1 : -1]
        end = self._used + count - len(reused)
        if end > self.capacity:
            self._grow(end)
        fresh = np.arange(self._used, end, dtype=np.int32)
        return np.concatenate([reused, fresh], dtype=np.int32) if reused else fresh

    def claim(self, ids: list[str]) -> Ints:
        """Give new ids blank records, and return their slots. May replace `arrays`."""
        slots, reused = self.next_slots(len(ids)), min(len(ids), len(self._free))
        del self._free[len(self._free) - reused :]
        self._used += len(ids) - reused
        self._slots.update(zip(ids, slots.tolist(), strict=True))
        self.write(slots, id=objects(ids))
        return slots

    def write(self, slots: Ints, **columns: Any) -> None:
        add_all_to_set(self.arrays.changed, slots)
        places = slots.astype(np.intp)  # NumPy would convert them again for each column.
        for field, values in columns.items():
            self._writable[field][places] = values

    def read(self, slots: Ints, *fields: str) -> list[list[Any]]:
        places = slots.astype(np.intp)
        return [self._readable[field][places].tolist() for field in fields]

    def drop(self, slots: Ints) -> None:
        """Delete records. They can still be read by slot until the next batch."""
        add_all_to_set(self.arrays.changed, slots)
        self._dropped += map(self._slots.pop, self["id"][slots].tolist())

    def changes(self) -> tuple[Ints, list[str]]:
        """The slots that this batch wrote, and the ids that it dropped."""
        written = self.arrays.changed.members()
        if not self._dropped:
            return written, []
        kept = np.delete(written, self.arrays.changed.place[self._dropped] - 1)
        return kept, self["id"][self._dropped].tolist()

    def start_batch(self) -> None:
        self.arrays.changed.drain()
        if self._dropped:
            # Indexing would copy a record field by field, and take many times as long as `put`.
            self.arrays.writable.put(slots := np.array(self._dropped), self._blank)
            for column in self._objects.values():
                column[slots] = None
            self._free += self._dropped
            self._dropped.clear()

    def _grow(self, length: int) -> None:
        before, numbers = self.capacity, grown(self.arrays.writable, length)
        del self._writable, self._readable
        lengthen_objects(self._objects, len(numbers))
        self._set_arrays(numbers, self.arrays.changed.with_capacity(length))
        numbers.put(np.arange(before, len(numbers)), self._blank)

    def _set_arrays(self, numbers: NDArray[np.void], changed: SparseSet) -> None:
        self.arrays = TableArrays(rows=_read_only(numbers), writable=numbers, changed=changed)
        self._writable = {name: numbers[name] for name in numbers.dtype.names or ()} | self._objects
        self._readable = {name: _read_only(column) for name, column in self._writable.items()}


def record(**fields: tuple[Any, Any]) -> NDArray[np.void]:
    """A blank record, from each field's type and default."""
    kind = np.dtype([(name, field[0]) for name, field in fields.items()], align=True)
    return np.array(tuple(default for _, default in fields.values()), kind)


def no_records(kind: np.dtype[np.void]) -> NDArray[np.void]:
    """An empty array of records for kernels, to be lengthened with `grown`.

    Without the JIT it is a recarray, which has fields as attributes, as numba's arrays do, but is
    slow to index. NumPy's own attributes hide fields, so a kernel writes `row["size"]`.
    """
    records = np.zeros(0, kind)
    return records.view(np.recarray) if numba.config.DISABLE_JIT else records


def objects(values: Iterable[object]) -> NDArray[Any]:
    """A column of values that NumPy would otherwise take apart, such as tuples."""
    return np.fromiter(values, object)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
