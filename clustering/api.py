"""The engine for notebooks and scripts: documents go in, and stories come out."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import msgspec
import numpy as np

from clustering.engine import Engine, Update
from clustering.model.documents import Document, Record, Retraction, derive_id
from clustering.model.events import Event
from clustering.model.settings import EngineSettings, Profile
from clustering.model.table import Story, Table
from clustering.model.times import to_time

Given = Document | Mapping[str, Any]

_REASONS_SHOWN = 5


class BadDocumentsError(ValueError):
    """Some documents were refused. The others were added, and made `events`."""

    def __init__(self, given: Sequence[Given], reasons: dict[int, str], events: list[Event]):
        self.reasons = dict(sorted(reasons.items()))
        """Why each was refused, by its place among those given, from 0."""
        self.events = events
        lines = [
            f"refused {len(reasons):,} of {len(given):,} documents, "
            f"and took the other {len(given) - len(reasons):,}"
        ]
        for place in list(self.reasons)[:_REASONS_SHOWN]:
            lines.append(f"document {place} ({_name(given[place])!r:.80}): {reasons[place]}")
        super().__init__("\n".join(lines))


class Clusterer:
    """Keeps the stories of the documents added so far. `settings` are those of EngineSettings."""

    def __init__(self, profile: Profile = "news", **settings: Any) -> None:
        self._engine = Engine(EngineSettings.for_profile(profile, **settings))
        self._table = Table()

    def add(self, documents: Given | Iterable[Given]) -> list[Event]:
        """Add or revise documents, as one batch. Raises BadDocumentsError once the rest are in."""
        given = [documents] if isinstance(documents, Document | Mapping) else list(documents)
        read: dict[int, Document] = {}
        reasons: dict[int, str] = {}
        for place, document in enumerate(given):
            try:
                read[place] = _document(document)
            except (ValueError, OverflowError) as error:
                reasons[place] = str(error)
        places = _in_time_order(read)
        update = self._apply([read[place] for place in places])
        reasons |= {places[index]: reason for index, reason in update.rejected}
        if reasons:
            raise BadDocumentsError(given, reasons, update.events)
        return update.events

    def retract(self, ids: str | int | Iterable[str | int]) -> list[Event]:
        """Withdraw documents. An unknown id changes nothing."""
        given = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        return self._apply([Retraction(_id(_plain(id_))) for id_ in given]).events

    def stories(self) -> list[Story]:
        """Every story, open or closed, largest first."""
        return self._table.stories()

    def _apply(self, records: Sequence[Record]) -> Update:
        update = self._engine.apply(records, now=time.time_ns() // 1_000_000)
        for event in update.events:
            self._table.fold(event)
        return update


def _in_time_order(documents: Mapping[int, Document]) -> list[int]:
    """Their places, oldest first and undated last. An id's versions keep the order given."""
    times = {
        document.id: to_time(document.published_at or document.received_at or datetime.max)
        for document in documents.values()
    }
    return sorted(documents, key=lambda place: times[documents[place].id])


def _document(given: object) -> Document:
    # A Struct's constructor checks no types, so a Document is read like any dict.
    given = msgspec.structs.asdict(given) if isinstance(given, Document) else given
    if not isinstance(given, Mapping):
        raise ValueError(f"expected a dict or a Document, not {type(given).__name__}")
    values = {name: _plain(given.get(name)) for name in Document.__struct_fields__}
    fields = {name: value for name, value in values.items() if value is not None}
    for name in fields.keys() & {"published_at", "received_at"}:
        fields[name] = _moment(name, fields[name])
    document = msgspec.convert(fields | {"id": _id(fields.get("id", ""))}, Document)
    document.id = document.id or derive_id(
        document.url or "",
        document.title,
        document.text,
        document.source or "",
        document.published_at,
    )
    return document


def _plain(value: object) -> object:
    """A value without NumPy's types, or None for a blank or a data frame's NaN or NaT."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    is_gap = isinstance(value, float | datetime) and value != value
    return None if is_gap or (isinstance(value, str) and not value.strip()) else value


def _id(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise ValueError(f"id must be a string or an integer, not {value!r:.80}")


def _moment(field: str, value: object) -> datetime:
    if isinstance(value, str | date):
        with suppress(ValueError):
            moment = datetime.fromisoformat(str(value).strip())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise ValueError(f"{field} must be a datetime or an ISO 8601 date, not {value!r:.80}")


def _name(given: Given) -> object:
    if isinstance(given, Mapping):
        names = (_plain(given.get(field)) for field in ("id", "url", "title"))
        return next((name for name in names if name is not None), given)
    return given.id if isinstance(given, Document) else given
