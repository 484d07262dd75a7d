"""The engine for notebooks and scripts: documents go in, and stories come out."""

import pickle
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.dates import AmbiguousDate, DateOrder, parse_time
from clustering.decoding.decoder import FieldDecoder
from clustering.decoding.edit_records import read_edit
from clustering.decoding.field_values import plain
from clustering.engine import Engine, Update
from clustering.frames import Listing, frame_rows
from clustering.model.chronicle import Chronicle, Storyline
from clustering.model.documents import Document, Record, Retraction
from clustering.model.edits import EditState, Submission, new_id
from clustering.model.events import Event
from clustering.model.rows import FORMAT, Rows
from clustering.model.settings import EngineSettings, Profile
from clustering.model.table import Membership, Story
from clustering.model.times import to_time
from clustering.model.updates import StoryMatch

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
        self._chronicle = Chronicle()

    def add(
        self,
        documents: Given | Iterable[Given] | Any,
        *,
        fields: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
    ) -> list[Event]:
        """Add or revise documents, or the rows of a data frame, as one batch.

        `fields` and `date_order` are as the commands' options. Raises BadDocumentsError once the
        good documents are in.
        """
        given = _listed(documents)
        read, reasons = _decoded(given, FieldDecoder(fields, date_order, collection=True))
        places = _in_time_order(read)
        update = self._apply([read[place] for place in places])
        reasons |= {places[index]: reason for index, reason in update.rejected}
        if reasons:
            raise BadDocumentsError(given, reasons, update.events)
        return update.events

    def match(
        self,
        document: Given,
        *,
        fields: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
    ) -> Listing[StoryMatch]:
        """The open stories that the document would join, the closest first. Nothing changes.

        It is empty if the document would begin a story. Raises ValueError for a bad document.
        """
        record = _record(document, FieldDecoder(fields, date_order, collection=True))
        if not isinstance(record, Document):
            is_bad = isinstance(record, BadRecord)
            raise ValueError(str(record) if is_bad else "a retraction has no text to match")
        return Listing(StoryMatch, self._engine.match(record, _now()))

    def retract(self, ids: str | int | Iterable[str | int]) -> list[Event]:
        """Withdraw documents. An unknown id changes nothing."""
        return self._apply(list(map(Retraction, _ids(ids)))).events

    def edit(self, edits: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> list[Event]:
        """Correct the stories. An edit waits until the articles that it names have been added.

        One with no `id` is given one. Raises ValueError if an edit is malformed, and then makes
        none, or if one is refused, once the others are made.
        """
        submissions = []
        for place, fields in enumerate([edits] if isinstance(edits, Mapping) else edits):
            try:
                edit = read_edit({"id": new_id(), **fields})
            except BadRecord as error:
                raise ValueError(f"edit {place}: {error}") from None
            submissions.append(Submission(edit.id, edit, _now()))
        update = self._apply([], submissions)
        if refusals := [f"edit {row.edit.id!r}: {row.reason}" for row in update.refused_edits]:
            raise ValueError("\n".join(refusals))
        return update.events

    def undo(self, ids: str | int | Iterable[str | int]) -> list[Event]:
        """Take edits back. An unknown id changes nothing."""
        return self._apply([], [Submission(id_, None) for id_ in _ids(ids)]).events

    def edits(self) -> Listing[EditState]:
        """Every edit and what has become of it, oldest first."""
        return Listing(EditState, (row.state() for row in self._engine.edits()))

    def stories(self) -> Listing[Story]:
        """Every story, open or closed, largest first."""
        return Listing(Story, self._chronicle.stories())

    def storylines(self) -> Listing[Storyline]:
        """Every storyline, open or closed, the one with most articles first."""
        return Listing(Storyline, self._chronicle.storylines())

    def memberships(self) -> Listing[Membership]:
        """Each article once for each story that holds it."""
        stories = self._chronicle.stories()
        return Listing(Membership, (row for story in stories for row in story.memberships()))

    def _repr_html_(self) -> str:
        return self.stories()._repr_html_()

    def __getstate__(self) -> dict[str, Any]:
        self._chronicle.erase()
        state = self._engine.settings, self._engine.rows(), self._chronicle
        # It is nested, so that the format is checked before any class of that format is needed.
        return {"format": FORMAT, "state": pickle.dumps(state)}

    def __setstate__(self, saved: dict[str, Any] | tuple[EngineSettings, Rows, Chronicle]) -> None:
        if isinstance(saved, dict) and saved["format"] > FORMAT:
            raise pickle.UnpicklingError(
                f"this Clusterer was saved in format {saved['format']}, and this release of "
                f"Starwire reads up to {FORMAT}; open it with a later release"
            )
        # Format 2 saved the bare state.
        state = pickle.loads(saved["state"]) if isinstance(saved, dict) else saved
        settings, rows, self._chronicle = state
        self._engine = Engine(settings, rows=rows)

    def _apply(self, records: Sequence[Record], edits: Sequence[Submission] = ()) -> Update:
        update = self._engine.apply(records, now=_now(), edits=edits)
        self._chronicle.fold(update.events, update.storyline_events)
        self._chronicle.take_back({edit.text for edit in update.undone_edits if edit.text})
        return update


def _now() -> int:
    return time.time_ns() // 1_000_000


def _ids(ids: str | int | Iterable[str | int]) -> list[str]:
    given = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    string = FieldDecoder().string
    return [string("id", plain(id_)) for id_ in given]


def _listed(documents: Any) -> list[Given]:
    if isinstance(documents, Document | Mapping):
        return [documents]
    rows = frame_rows(documents)
    return list(documents if rows is None else rows)


def _decoded(
    given: Sequence[Given], decoder: FieldDecoder
) -> tuple[dict[int, Record], dict[int, str]]:
    """By place, the records and the reasons for none."""
    if given and isinstance(given[0], Mapping):
        for hint in decoder.hints(given[0]):
            warnings.warn(hint, stacklevel=3)
    outcomes = [_record(document, decoder) for document in given]
    for note in decoder.notes:
        warnings.warn(note, stacklevel=3)
    read: dict[int, Record] = {}
    reasons: dict[int, str] = {}
    for place, outcome in enumerate(outcomes):
        if isinstance(outcome, AmbiguousDate):  # A later date may have shown the order.
            outcome = _record(given[place], decoder)
        if isinstance(outcome, BadRecord):
            reasons[place] = str(outcome)
        else:
            read[place] = outcome
    return read, reasons


def _record(given: object, decoder: FieldDecoder) -> Record | BadRecord:
    # A Struct's constructor checks no types, so a Document is read like any dict.
    fields = msgspec.structs.asdict(given) if isinstance(given, Document) else given
    if not isinstance(fields, Mapping):
        return BadRecord(f"expected a dict or a Document, not {type(given).__name__}")
    try:
        record = decoder.from_object(fields)
        if isinstance(record, Document) and (received := plain(fields.get("received_at"))):
            record.received_at = parse_time(received)
    except BadRecord as error:
        return error.with_traceback(None)
    return record


def _in_time_order(records: Mapping[int, Record]) -> list[int]:
    """Their places, oldest first and undated last. An id's versions keep the order given."""
    times = {record.id: to_time(_date(record) or datetime.max) for record in records.values()}
    return sorted(records, key=lambda place: times[records[place].id])


def _date(record: Record) -> datetime | None:
    return record.published_at or record.received_at if isinstance(record, Document) else None


def _name(given: Given) -> object:
    if isinstance(given, Mapping):
        names = (plain(given.get(field)) for field in ("id", "url", "title"))
        return next((name for name in names if name is not None), given)
    return given.id if isinstance(given, Document) else given
