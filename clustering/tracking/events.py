"""Turns a batch's journal into story events: each cluster's net change, once."""

from collections.abc import Sequence
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from clustering.model.breaking import breaking
from clustering.model.events import SCHEMA_VERSION, Event, Member
from clustering.model.times import to_time
from clustering.native import lists
from clustering.native.column_table import objects
from clustering.native.kernel import Flags, Ints
from clustering.native.lists import KEY, LENGTH
from clustering.tracking import event_versions
from clustering.tracking.differences import KINDS, differences
from clustering.tracking.event_versions import BatchStamp
from clustering.tracking.first_reports import surges
from clustering.tracking.language_counts import language_counts
from clustering.tracking.tables import OPEN, StoryTables

_IDS_PER_NOTICE = 100


class StoryChanges(NamedTuple):
    """The stories that get an event. The other fields have an entry for each."""

    stories: list[int]
    added: list[list[Member]]
    resent: list[int]
    """How many of `added`, the first ones, were members already."""
    removed: list[list[str]]

    def include(self, story: int, added: list[Member], resent: int, removed: list[str]) -> None:
        self.stories.append(story)
        self.added.append(added)
        self.resent.append(resent)
        self.removed.append(removed)


def story_changes(tables: StoryTables, min_size: int) -> StoryChanges:
    """Raises the version of each story that it lists, and brings its counts up to date."""
    changes, clusters, ended = StoryChanges([], [], [], []), tables.clusters, tables.ended
    touched, bounds, articles, is_primary = found = differences(tables.memberships)
    if not len(touched):
        return changes
    members, places = _members(tables, articles, is_primary), []
    rows = zip(
        range(len(touched)),
        touched.tolist(),
        *clusters.read(touched, "version", "size", "status"),
        *bounds[:-1].reshape(-1, KINDS).T.tolist(),
        bounds[KINDS::KINDS].tolist(),
        strict=True,
    )
    for place, slot, version, size, status, resent, joined, left, end in rows:
        had_ended = status != OPEN and slot not in ended
        if version:
            added = [] if had_ended else members[resent:left]
            removed = [member.id for member in members[left:end]] if left < end else []
            removed += tables.removed_ids.get(slot, ())
            relabelled = tables.retitled if had_ended else tables.relabelled
            if added or removed or slot in ended or slot in relabelled:
                changes.include(slot, added, joined - resent, removed)
                places.append(place)
        elif size >= min_size and not had_ended:
            is_whole = left - joined == size  # Otherwise it has been held back for its size.
            changes.include(slot, members[joined:left] if is_whole else _all(tables, slot), 0, [])
            places.append(place)
    stories = touched[places]
    clusters.write(
        stories,
        version=clusters["version"][stories] + 1,
        sources=tables.memberships.outlets.spans[stories, LENGTH],
        languages=objects(language_counts(tables.memberships.languages, stories)),
        surge=surges(tables.reserve_first_reports(), found)[places],
    )
    return changes


def include_unchanged(tables: StoryTables, changes: StoryChanges, stories: Ints) -> None:
    """Give an event to published stories whose members are as they were."""
    tables.clusters.write(stories, version=tables.clusters["version"][stories] + 1)
    for story in stories.tolist():
        changes.include(story, [], 0, [])


def drafts(tables: StoryTables, changes: StoryChanges, stamp: BatchStamp) -> list[Event]:
    """An event for each story, which may yet be too large for a record."""
    clusters, stories = tables.clusters, np.array(changes.stories, np.int32)
    ids, surge, sources = clusters.read(stories, "id", "surge", "sources")
    withdrawn: list[list[str]] = [[] for _ in ids]
    retracted: list[list[str]] = [[] for _ in ids]
    for place, removed in compress(enumerate(changes.removed), changes.removed):
        story = changes.stories[place]
        withdrawn[place] += filter(tables.retracted.__contains__, removed)
        # Only a retraction may change an ended story, so every removal from one is listed as such.
        had_ended = clusters["status"][story] != OPEN and story not in tables.ended
        retracted[place] += removed if had_ended else withdrawn[place]
    return event_versions.drafts(
        Event,
        clusters,
        stories,
        stamp,
        cluster_id=ids,
        added=changes.added,
        removed=changes.removed,
        retracted=retracted,
        withdrawn=withdrawn,
        breaking=map(breaking, surge, sources, repeat(to_time(stamp.time))),
        storyline_id=clusters["storyline"][stories].tolist(),
        repercussions=repeat(0),
    )


def finished(
    tables: StoryTables, changes: StoryChanges, events: list[Event], places: slice
) -> list[Event]:
    """The records for the drafts at these places."""
    added, resent = changes.added[places], changes.resent[places]
    return event_versions.finished(
        tables.clusters,
        np.array(changes.stories[places], np.int32),
        events[places],
        lambda place: {member.id for member in added[place][: resent[place]]},
        tables.ended,
    )


def notice(withdrawn: Sequence[str], id_: str, storyline_id: str, stamp: BatchStamp) -> list[Event]:
    """Announce retractions that no cluster carries, on an empty one that closes at once."""
    created = Event(
        schema=SCHEMA_VERSION,
        type="created",
        cluster_id=id_,
        version=1,
        **stamp._asdict(),
        size=0,
        headline="",
        keywords=[],
        lead=None,
        sources=0,
        first_published_at=None,
        last_published_at=None,
        added=[],
        removed=[],
        retracted=[],
        storyline_id=storyline_id,
    )
    events = [created]
    for start in range(0, len(withdrawn), _IDS_PER_NOTICE):
        ids = list(withdrawn[start : start + _IDS_PER_NOTICE])
        events.append(replace(created, type="updated", version=len(events) + 1, withdrawn=ids))
    event_versions.end(events, "emptied")
    return events


def _members(tables: StoryTables, articles: Ints, is_primary: Flags) -> list[Member]:
    return tables.articles.build(Member, articles, primary=is_primary.tolist())


def _all(tables: StoryTables, cluster: int) -> list[Member]:
    articles = tables.members_of(cluster)
    starts, entries = lists.flatten(tables.memberships.clusters_of, articles)
    return _members(tables, articles, entries[starts[:-1], KEY] == cluster)
