"""The fields that a cluster's row and its events both have, so that none is copied by name."""

from datetime import datetime
from typing import Any

from clustering.model.events import Event
from clustering.model.rows import ClusterRow
from clustering.model.times import to_datetime, to_time

_DATES = ("first_published_at", "last_published_at")
_OF_ONE_EVENT = ("version", "into", "split_from")
_ALIKE = {*ClusterRow.__struct_fields__} & {*Event.__struct_fields__} - {*_DATES, *_OF_ONE_EVENT}


def for_event(row: ClusterRow) -> dict[str, Any]:
    dates = {name: to_datetime(getattr(row, name)) for name in _DATES}
    return {name: getattr(row, name) for name in _ALIKE} | dates


def for_row(event: Event) -> dict[str, Any]:
    dates = {name: time_of(getattr(event, name)) for name in _DATES}
    return {name: getattr(event, name) for name in _ALIKE} | dates


def time_of(moment: datetime | None) -> int | None:
    return to_time(moment) if moment else None
