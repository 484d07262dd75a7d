"""What the events of stories and of storylines share: how they begin, are cut up, and end."""

from collections.abc import Callable, Container, Iterable, Mapping
from datetime import datetime
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from clustering.model.events import SCHEMA_VERSION, CloseReason, Event, StorylineEvent
from clustering.native.kernel import Ints
from clustering.tracking.row_table import RowTable

AnyEvent = TypeVar("AnyEvent", Event, StorylineEvent)

MAX_EVENT_BYTES = 800_000

_SURE_TO_FIT = 16
"""This many members are under the limit, even if their every character needs an escape."""
_LISTS_OF_REMOVED = ("removed", "retracted", "withdrawn")


class BatchStamp(NamedTuple):
    stream: str
    batch: int
    time: datetime


def drafts(
    kind: type[AnyEvent], table: RowTable, slots: Ints, stamp: BatchStamp, **given: Iterable[Any]
) -> list[AnyEvent]:
    """An event for each row, whose version must have been raised already."""
    is_first = table["version"][slots] == 1
    return table.build(
        kind,
        slots,
        schema=repeat(SCHEMA_VERSION),
        type=map(("updated", "created").__getitem__, is_first.tolist()),
        stream=repeat(stamp.stream),
        batch=repeat(stamp.batch),
        time=repeat(stamp.time),
        into=repeat(None),
        split_from=np.where(is_first, table["split_from"][slots], np.array(None)).tolist(),
        **given,
    )


def finished(
    table: RowTable,
    slots: Ints,
    events: list[AnyEvent],
    resent: Callable[[int], Container[str]],
    endings: Mapping[int, CloseReason | None],
) -> list[AnyEvent]:
    """The drafts as records: a large one takes several versions, and so may an ending.

    `resent` gives, by a draft's place, the members in `added` that are not new. `endings` has,
    by slot, the reason for closing, or None for a merge. Mutates the rows' versions.
    """
    records: list[AnyEvent] = []
    versions: dict[int, int] = {}
    rows = zip(slots.tolist(), events, table["into"][slots].tolist(), strict=True)
    for place, (slot, event, into) in enumerate(rows):
        if len(event.added) + len(event.removed) <= _SURE_TO_FIT:
            records.append(event)
        else:
            records += _in_parts(event, resent(place))
        if slot in endings:
            end(records, endings[slot], into)
        if records[-1] is not event:
            versions[slot] = records[-1].version
    if versions:
        table.write(np.fromiter(versions, np.int32), version=[*versions.values()])
    return records


def end(events: list[AnyEvent], reason: CloseReason | None, into: str | None = None) -> None:
    """Make the last event its cluster's ending. A cluster's first event must stay `created`."""
    if (last := events[-1]).type == "created":
        last = replace(last, version=last.version + 1, added=[], split_from=None)
        events.append(last)
    last.type, last.reason, last.into = (
        ("closed", reason, None) if reason else ("merged", None, into)
    )


def _in_parts(event: AnyEvent, resent: Container[str]) -> list[AnyEvent]:
    """Halve an event until each part fits a record. Removals come first."""
    if len(msgspec.json.encode(event)) <= MAX_EVENT_BYTES:
        return [event]
    half = (len(event.removed) + len(event.added)) // 2
    early, cut = set(event.removed[:half]), max(half - len(event.removed), 0)
    lists = {name: getattr(event, name) for name in _LISTS_OF_REMOVED if hasattr(event, name)}
    still_to_join = sum(member.id not in resent for member in event.added[cut:])
    first = replace(
        event,
        size=event.size - still_to_join + len(event.removed) - len(early),
        added=event.added[:cut],
        **{name: [id_ for id_ in ids if id_ in early] for name, ids in lists.items()},
    )
    parts = _in_parts(first, resent)
    second = replace(
        event,
        type="updated",
        version=parts[-1].version + 1,
        added=event.added[cut:],
        split_from=None,
        **{name: [id_ for id_ in ids if id_ not in early] for name, ids in lists.items()},
    )
    return parts + _in_parts(second, resent)
