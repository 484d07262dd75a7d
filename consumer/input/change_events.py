"""The row inside Kafka Connect's envelope, or inside one of Debezium's change events."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import msgspec

from clustering.decoding.bad_records import BadRecord, excerpt

UNCHANGED = "__debezium_unavailable_value"
"""Stands for a large column that an update did not touch."""

_DAYS = 100_000
"""Connect writes a date as its number of days since 1970, which is below this."""


class Row(NamedTuple):
    fields: Mapping[str, Any]
    is_deleted: bool = False


def unwrapped(record: Mapping[str, Any], asked: Collection[str], date_column: str) -> Row:
    """Any other record is its own row. The envelope's fields that are `asked` for stay in it."""
    fields, is_deleted = record, False
    if record.keys() == {"schema", "payload"}:
        if (fields := record["payload"]) is None:
            return Row({}, is_deleted=True)
        if not isinstance(fields, Mapping):
            return Row(record)
    envelope = {**record, **fields} if asked else {}
    if "op" in fields and ("after" in fields or "before" in fields) and "title" not in fields:
        fields, is_deleted = _changed_row(fields)
    is_deleted |= fields.get("__deleted") in ("true", True)
    if fields is record:
        return Row(record, is_deleted)
    fields = {**{name: envelope[name] for name in asked if name in envelope}, **fields}
    if type(date := fields.get(date_column)) is int and abs(date) < _DAYS:
        fields[date_column] = date * 86_400
    return Row(fields, is_deleted)


def _changed_row(change: Mapping[str, Any]) -> Row:
    operation = change["op"]
    if operation not in ("c", "r", "u", "d"):
        raise BadRecord(f"a change event with the op {excerpt(operation)} changes no article")
    row = change.get("before" if operation == "d" else "after")
    if isinstance(row, str):  # From MongoDB, whose key is always `_id`.
        try:
            row = msgspec.json.decode(row, type=dict)
        except (ValueError, RecursionError):
            raise BadRecord("the change event's document is not a JSON object") from None
        row["id"] = row.get("_id")
    if not isinstance(row, Mapping) and operation != "d":
        raise BadRecord(
            "the change event has no `after`; for MongoDB, set "
            "capture.mode=change_streams_update_full"
        )
    return Row(row if isinstance(row, Mapping) else {}, operation == "d")
