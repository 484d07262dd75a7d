"""Writes what a batch did to the storylines as events: each one's net change, once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.labelling.storyline_names import StoryLabels, StorylineLabels, label_storyline
from clustering.model import merges
from clustering.model.events import SCHEMA_VERSION, Chapter, CloseReason, Event, StorylineEvent
from clustering.native.column_table import objects
from clustering.native.kernel import NO_INTS, Flags, Ints
from clustering.storylines import differences
from clustering.storylines.arrays import EMPTIED, EXPIRED
from clustering.storylines.centroids import representatives_of
from clustering.storylines.differences import EVENT, REMOVED, STORY, STORYLINE
from clustering.storylines.table import StorylineTable
from clustering.tracking import event_versions
from clustering.tracking.event_versions import BatchStamp
from clustering.tracking.row_table import RowTable

_NO_CHANGES: Ints = np.zeros((0, 3), np.int32)
_REASONS: dict[int, CloseReason] = {EXPIRED: "expired", EMPTIED: "emptied"}
_NO_LABELS = StorylineLabels("", "", "", ())


@dataclass
class Journal:
    """What one batch has done to the storylines' stories."""

    changes: Ints = field(default_factory=lambda: _NO_CHANGES)
    """From `differences.list_changes`."""
    joined: Ints = field(default_factory=lambda: NO_INTS)
    forgotten: Ints = field(default_factory=lambda: NO_INTS)
    described: Ints = field(default_factory=lambda: NO_INTS)
    """The stories that have new labels."""


class SortedChanges(NamedTuple):
    single: Ints
    """The changes of storylines that only repeat their one story's event, in the events' order."""
    other: Ints
    """The other changes, by their stories' dates."""
    storylines: Ints
    """The storylines, besides those in `single`, that may need an event, oldest first."""
    may_need_name: Flags
    """For each of `storylines`."""


def storyline_events(
    table: StorylineTable, journal: Journal, story_events: Sequence[Event], stamp: BatchStamp
) -> tuple[list[StorylineEvent], Ints]:
    """The events, and the storylines that have ended. Mutates the rows of those that get one."""
    arrays = table.arrays
    if not (len(touched := arrays.touched.drain()) or len(journal.described)):
        return [], NO_INTS
    _write_lineage(table, touched)
    single, other, slots, may_need_name = SortedChanges(
        *differences.sort_changes(arrays, journal.changes, touched, journal.described)
    )
    events = _single_story_events(table, single, story_events) if len(single) else []
    if not len(slots):
        return events, NO_INTS

    totals = arrays.totals.take(slots)
    has_ended = totals["ending"] > 0
    ended = slots[has_ended]
    needs_event = has_ended | (totals["unpublished_changes"] > 0)
    if may_need_name.any():
        needs_event[may_need_name] |= _rename(table, slots[may_need_name], other, journal)
    if len(ended):  # A storyline that merged before it was published is never mentioned.
        needs_event &= (table.storylines["version"][slots] > 0) | (totals["merged_into"] == 0)
    endings = totals["ending"][has_ended].tolist()
    reasons = dict(zip(ended.tolist(), map(_REASONS.get, endings), strict=True))
    return events + _events(table, slots[needs_event], other, journal, reasons, stamp), ended


def _events(
    table: StorylineTable,
    slots: Ints,
    changes: Ints,
    journal: Journal,
    reasons: dict[int, CloseReason | None],
    stamp: BatchStamp,
) -> list[StorylineEvent]:
    """`reasons` has, for each storyline that has ended, why it closed, or None if it merged."""
    storylines, listed = table.storylines, slots.tolist()
    differences.write_next_versions(storylines.arrays, table.arrays.totals, slots)
    added, removed = _added_and_removed(table.stories, changes)
    drafts = event_versions.drafts(
        StorylineEvent,
        storylines,
        slots,
        stamp,
        storyline_id=storylines["id"][slots].tolist(),
        added=map(added.__getitem__, listed),
        removed=map(removed.__getitem__, listed),
    )

    def resent(place: int) -> set[str]:
        joined = table.stories["id"][journal.joined].tolist()
        return {story.id for story in drafts[place].added}.difference(joined)

    return event_versions.finished(storylines, slots, drafts, resent, reasons)


def _single_story_events(
    table: StorylineTable, changes: Ints, story_events: Sequence[Event]
) -> list[StorylineEvent]:
    """A fast path: most storylines have one story, and only repeat that story's event."""
    storylines, stories = table.storylines, table.stories
    slots, story_slots = changes[:, STORYLINE].copy(), changes[:, STORY].astype(np.intp)
    differences.write_next_versions(storylines.arrays, table.arrays.totals, slots)
    storylines.write(
        slots,
        name=stories["headline"][story_slots],
        names=stories["names"][story_slots],
        keywords=stories["keywords"][story_slots],
    )
    return [
        StorylineEvent(
            SCHEMA_VERSION,
            "updated" if version > 1 else "created",
            story.stream,
            story.storyline_id,
            version,
            story.batch,
            story.time,
            1,
            story.size,
            story.headline,
            story.names,
            story.keywords,
            first := story.first_published_at,
            last := story.last_published_at,
            [Chapter(story.cluster_id, story.size, first, last)],
            [],
            None,
            None,
            None if version > 1 else split_from,
        )
        for story, version, split_from in zip(
            map(story_events.__getitem__, changes[:, EVENT].tolist()),
            *storylines.read(slots, "version", "split_from"),
            strict=True,
        )
    ]


def _added_and_removed(
    stories: RowTable, changes: Ints
) -> tuple[defaultdict[int, list[Chapter]], defaultdict[int, list[str]]]:
    """By storyline: the stories that have joined it or changed, and those that have left."""
    added, removed = defaultdict[int, list[Chapter]](list), defaultdict[int, list[str]](list)
    if len(changes):
        built = stories.build(Chapter, changes[:, STORY])
        for (_, storyline, event), story in zip(changes.tolist(), built, strict=True):
            if event == REMOVED:
                removed[storyline].append(story.id)
            else:
                added[storyline].append(story)
    return added, removed


def _write_lineage(table: StorylineTable, slots: Ints) -> None:
    """Fill in the rows' `into` and `split_from`. A survivor takes the merged storyline's `past`."""
    storylines, totals = table.storylines, table.arrays.totals
    into, split_from = totals["merged_into"], totals["split_from"]
    if not len(slots := slots[(into[slots] | split_from[slots]) > 0]):
        return
    for slot in slots[np.argsort(storylines["birth"][slots])].tolist():
        one, origin = np.array([slot], np.int32), split_from[slot] - 1
        survivor = merges.survivor(slot, lambda gone: into[gone] - 1 if into[gone] else None)
        if survivor != slot:
            storylines.write(one, into=storylines["id"][survivor])
            if storylines["past"][slot]:
                table.add_to_past(survivor, table.take_past(slot))
        elif storylines["version"][origin]:
            storylines.write(one, split_from=storylines["id"][origin])
        split_from[slot] = 0


def _rename(table: StorylineTable, slots: Ints, changes: Ints, journal: Journal) -> Flags:
    """Bring the storylines' labels up to date. Returns whose name, names or keywords changed."""
    removed = changes[changes[:, EVENT] == REMOVED, STORY]
    outdated = np.concatenate([journal.described, removed, journal.forgotten])
    labels = _new_labels(table, slots, {*table.stories["id"][outdated].tolist()})
    are_renamed = np.zeros(len(slots), np.bool_)
    if labels:
        places = [*labels]
        are_renamed[places] = _write_labels(table.storylines, slots[places], [*labels.values()])
    return are_renamed


def _new_labels(
    table: StorylineTable, slots: Ints, outdated: set[str]
) -> dict[int, StorylineLabels]:
    """By place in `slots`. A storyline of one story takes that story's labels.

    A larger one is labelled again if its size has changed enough, or it cites an `outdated` story.
    """
    stories, totals = table.stories, table.arrays.totals
    headlines, names, keywords = stories["headline"], stories["names"], stories["keywords"]
    rows = zip(
        totals["stories"][slots].tolist(),
        (totals["head"][slots] - 1).tolist(),
        *table.storylines.read(slots, "cited", "named_size", "size"),
        strict=True,
    )
    labels, due = dict[int, StorylineLabels](), []
    for place, (count, first, cited, named_size, size) in enumerate(rows):
        if count == 1:
            labels[place] = StorylineLabels(headlines[first], names[first], keywords[first], ())
        elif not count:
            labels[place] = _NO_LABELS
        else:
            interval = min(max(named_size // 2, 1), table.params.rename_interval)
            if abs(size - named_size) >= interval or not outdated.isdisjoint(cited):
                due.append(place)
    if due:
        bounds, chosen = representatives_of(table.arrays, slots[due], table.params)
        representatives = list(map(StoryLabels, *stories.read(chosen, *StoryLabels._fields)))
        own, shown = table.storylines.read(slots[due], "own_name", "name")
        incumbents = (one or other for one, other in zip(own, shown, strict=True))
        spans = pairwise(bounds.tolist())
        for place, (start, end), incumbent in zip(due, spans, incumbents, strict=True):
            labels[place] = label_storyline(representatives[start:end], incumbent or "")
    return labels


def _write_labels(storylines: RowTable, slots: Ints, labels: list[StorylineLabels]) -> list[bool]:
    """Write those that differ, but keep an edit's name. Returns whose event would differ."""
    fields = (*StorylineLabels._fields, "named_size", "own_name")
    rows = zip(slots.tolist(), labels, *storylines.read(slots, "size", "retitled"), strict=True)
    stored = zip(*storylines.read(slots, *fields), strict=True)
    are_renamed, changed = [], {}
    for (slot, new, size, is_retitled), old in zip(rows, stored, strict=True):
        shown = old[0] if is_retitled else new.name, new.names, new.keywords
        are_renamed.append(shown != old[: len(shown)])
        own_name = new.name if is_retitled else None
        if (values := (*shown, new.cited, size if new.cited else 0, own_name)) != old:
            changed[slot] = values
    if changed:
        columns = map(objects, zip(*changed.values(), strict=True))
        storylines.write(np.fromiter(changed, np.int32), **dict(zip(fields, columns, strict=True)))
    return are_renamed
