"""Takes the storylines through a batch: places stories, forgets old ones and builds events."""

import numpy as np

from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import Rows
from clustering.model.times import UNDATED, to_time
from clustering.native.column_table import ABSENT
from clustering.native.kernel import NO_INTS, Flags, Ints
from clustering.native.linked_lists import END
from clustering.recipe import StorylineParams
from clustering.storylines import differences, moves
from clustering.storylines.arrays import EMPTIED, LAST_BIRTH, MERGED_AWAY, SLOTS_USED
from clustering.storylines.differences import EVENT, NO_EVENT, STORY, STORYLINE
from clustering.storylines.events import Journal, storyline_events
from clustering.storylines.table import StorylineTable
from clustering.tracking.event_versions import BatchStamp
from clustering.tracking.events import StoryChanges
from clustering.tracking.tables import MERGED, OPEN, StoryTables

_MAX_BACKFILL = 5000
"""The most stored stories without a storyline that one batch places. It bounds the batch's time."""


class StorylineTracker:
    """In each batch, call `start_batch`, `place`, `assignments`, `forget` and then `events`."""

    def __init__(
        self, tables: StoryTables, history: str, rows: Rows, window: int, params: StorylineParams
    ) -> None:
        self._tables, self._stories, self._params = tables, tables.clusters, params
        self.table = StorylineTable(tables.clusters, history, rows, window, params)
        self._journal = Journal()
        self._has_unplaced = len(self._unplaced()) > 0

    def due(self, time: int) -> bool:
        """Whether an empty batch at this time would place a story or close a storyline."""
        return self._has_unplaced or self.table.closes_before(time)

    def start_batch(self) -> Ints:
        """Returns the next stored stories that lack a storyline, as those of format 1 do."""
        self.table.storylines.start_batch()
        self._journal = Journal()
        unplaced = self._unplaced() if self._has_unplaced else NO_INTS
        self._has_unplaced = len(unplaced) > _MAX_BACKFILL
        return unplaced[:_MAX_BACKFILL]

    def place(self, time: int) -> None:
        """Place the stories that are new or have new centroids, in order of time.

        A batch that spans months is taken a period at a time, and storylines close in between.
        """
        tables, table = self._tables, self.table
        if not len(changed := self._stories.arrays.changed.members()):
            return
        described = np.concatenate([NO_INTS, *tables.described])
        retitled = np.fromiter(tables.relabelled, np.int32)
        self._journal.described = np.concatenate([described, retitled])
        stories = differences.stories_to_place(table.arrays, changed, described)
        if tables.rearranged:
            stories = self._place_rearranged(stories)
        times, start = self._stories["last_time"][stories], 0
        while start < len(stories):
            end = int(times.searchsorted(times[start] + self._params.wait_per_story // 2))
            self._place_all(stories[start:end], self._params)
            if (start := end) < len(stories):
                table.refresh()
                table.close_due(min(int(times[start]), time))

    def assignments(self, changes: StoryChanges) -> tuple[dict[int, str], Ints]:
        """The new storyline ids by story, and the open stories that have no change but that id.

        Every event names a storyline, so a story that emptied at once gets one that closes at once.
        """
        stories, table = self._stories, self.table
        table.refresh()
        arrays = table.arrays
        if not (changes.stories or arrays.moved.order[0]):
            return {}, NO_INTS
        with_events = np.array(changes.stories, np.int32)
        pairs = zip(changes.added, changes.removed, strict=True)
        have_new_members = np.array([bool(added or removed) for added, removed in pairs], np.bool_)
        listed, count = differences.list_changes(
            arrays, arrays.moved.drain(), with_events, have_new_members
        )
        joins, joined = listed[:count], listed[:count, STORY]
        self._journal.changes, self._journal.joined = listed, joined

        storyline_ids = table.storylines["id"][joins[:, STORYLINE]].tolist()
        ids = dict(zip(joined.tolist(), storyline_ids, strict=True))
        for story in with_events[stories["status"][with_events] == MERGED].tolist():
            if story in self._tables.ended and (id_ := self._follow_merge(story)):
                ids[story] = id_
        for story in with_events[~stories["storyline"][with_events].astype(np.bool_)].tolist():
            if story not in ids:
                ids[story] = self.create_empty()

        only_moved = joined[joins[:, EVENT] == NO_EVENT]
        only_moved = only_moved[stories["status"][only_moved] == OPEN]
        return ids, only_moved[np.argsort(stories["birth"][only_moved])]

    def create_empty(self) -> str:
        """The id of a new storyline that closes in this batch."""
        slots = self.table.create(1)
        differences.end_all(self.table.arrays, slots, EMPTIED)
        return str(self.table.storylines["id"][slots[0]])

    def forget(self, stories: Ints) -> Flags:
        """Forget stories whose retention is over. Returns which the storylines still need."""
        table = self.table
        are_kept, left = differences.forget_stories(table.arrays, stories)
        if table.arrays.moved.order[0]:
            table.arrays.moved.drain()
            self._journal.forgotten = gone = stories[left != END]
            starts, sizes = self._stories.read(gone, "first_published_at", "size")
            for slot, start, size in zip(left[left != END].tolist(), starts, sizes, strict=True):
                table.add_to_past(slot, [(None if start == UNDATED else start, size)])
        return are_kept

    def events(
        self, story_events: list[Event], stamp: BatchStamp, live: int
    ) -> list[StorylineEvent]:
        """`story_events` has an event for each story of the `changes` given to `assignments`."""
        params, table, time = self._params, self.table, to_time(stamp.time)
        table.refresh()
        touched = table.arrays.touched.members()
        table.cancel_deadlines(touched[table.arrays.totals["ending"][touched] > 0])
        table.close_due(time, max(params.max_dormant, int(params.max_dormant_share * live)))
        events, ended = storyline_events(table, self._journal, story_events, stamp)
        if len(ended):
            table.remove_ended(ended, time)
        return events

    def _unplaced(self) -> Ints:
        """The stories that lack a storyline, the open and the young first.

        An ended story whose storyline has closed is not among them.
        """
        stories, assignments = self._stories, self.table.arrays.assignments
        slots = stories.slots()
        slots = slots[self.table.need_storylines(slots) & (assignments["storyline"][slots] == 0)]
        slots = slots[(stories["status"][slots] == OPEN) | ~assignments["was_placed"][slots]]
        unplaced: Ints = slots[np.lexsort((-stories["birth"][slots], stories["status"][slots]))]
        return unplaced

    def _place_rearranged(self, stories: Ints) -> Ints:
        """Place those that an edit has made, and return those that no edit has changed.

        An edit moves no other story and merges no storylines, so that it can be undone.
        """
        are_edited = np.isin(stories, list(self._tables.rearranged))
        are_new = self.table.arrays.assignments["storyline"][stories] == 0
        self._place_all(stories[are_edited & are_new], self._params._replace(max_merges=0))
        return stories[~are_edited]

    def _place_all(self, stories: Ints, params: StorylineParams) -> None:
        """The kernel cannot allocate, so it returns whenever it needs a larger index."""
        table = self.table
        while True:
            free = table.storylines.next_slots(len(stories))
            arrays = table.arrays
            arrays.counters[SLOTS_USED] = 0
            arrays.counters[LAST_BIRTH] = table.progress.storylines_born
            stories = stories[moves.place_all(arrays, stories, free, params) :]
            if created := int(arrays.counters[SLOTS_USED]):
                table.create(created)
            if not len(stories):
                return
            table.rehash_if_full()

    def _follow_merge(self, merged: int) -> str | None:
        """The id of the storyline of a merged story's survivor.

        If the merged story has left its own storyline empty, that storyline merges too.
        """
        stories, storylines, arrays = self._stories, self.table.storylines, self.table.arrays
        survivor = stories.find([stories.survivor(stories["id"][merged])])
        if (storyline := arrays.storylines_of(survivor)[0]) == END:
            return None
        former = storylines.slot(stories["storyline"][merged])
        if former != ABSENT and arrays.totals["ending"][former] == EMPTIED:
            arrays.totals["ending"][former] = MERGED_AWAY
            arrays.totals["merged_into"][former] = storyline + 1
        return str(storylines["id"][storyline])
