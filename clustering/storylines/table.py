"""The storylines' rows, and their life: created, kept up to date, dormant, ended and dropped."""

from collections.abc import Iterable

import numpy as np

from clustering.lineage import birth_of, new_storyline_ids
from clustering.model.rows import Rows, StorylineRow, split_names
from clustering.model.times import UNDATED
from clustering.native.column_table import ABSENT, objects
from clustering.native.indexed_heap import IndexedHeap
from clustering.native.kernel import Flags, Ints
from clustering.recipe import StorylineParams
from clustering.storylines import centroids, differences
from clustering.storylines.arrays import EXPIRED, MERGED_AWAY, StorylineArrays
from clustering.storylines.inverted_index import INDEXED_TERMS
from clustering.tracking.row_table import Column, RowTable, each, number

Bin = tuple[int | None, int]
"""A start and a count of articles. A storyline's `past` is a histogram of its forgotten stories."""

_MAX_BINS = 64
"""It bounds the row of a storyline that never ends."""
_EMPTY = objects([()])
_COLUMNS = {
    "names": Column(to_events=each(split_names)),
    "keywords": Column(to_events=each(str.split)),
    "birth": number(np.int64),  # The number that ends the id. It is not stored.
}


class StorylineTable:
    def __init__(
        self, stories: RowTable, history: str, rows: Rows, window: int, params: StorylineParams
    ) -> None:
        self.stories, self.params, self.progress = stories, params, rows.progress
        self.history, self._window = history, window
        self.storylines = RowTable(StorylineRow, _COLUMNS)
        stored = [*filter(None, rows.storylines.values())]
        self.storylines.write_rows(slots := self._add([row.id for row in stored]), stored)
        stories.next_slots(
            2
        )  # With one row, the centroids are contiguous and kernels compile twice.
        candidates = 2 * INDEXED_TERMS * params.max_postings + 1
        self._arrays = StorylineArrays.empty(stories, self.storylines, candidates)
        self._deadlines = IndexedHeap()
        """When each dormant storyline closes, and when each merged one is dropped."""
        self._merged = 0
        self._restore(slots)

    @property
    def arrays(self) -> StorylineArrays:
        """With room for every slot that has been claimed."""
        self._arrays = self._arrays.grown_to_fit(self.stories, self.storylines)
        return self._arrays

    @property
    def open(self) -> int:
        return len(self.storylines) - self._merged

    @property
    def dormant(self) -> int:
        return len(self._deadlines) - self._merged

    def closes_before(self, time: int) -> bool:
        return self._deadlines.earliest() < time

    def need_storylines(self, stories: Ints) -> Flags:
        return differences.need_storylines(self.stories.arrays.rows, stories)

    def create(self, count: int) -> Ints:
        slots = self._add(new_storyline_ids(self.history, self.progress, count))
        self.storylines.write(slots, past=_EMPTY, cited=_EMPTY)
        return slots

    def rehash_if_full(self) -> None:
        self._arrays = self.arrays._replace(index=self.arrays.index.rehashed_if_full())

    def refresh(self) -> None:
        """Recompute the centroids and deadlines of the storylines whose stories have changed."""
        if not self._arrays.dirty.order[0]:
            return
        while not differences.update_dirty(self.arrays, self.params):
            self.rehash_if_full()
        dirty, storylines = self._arrays.dirty.drain(), self.storylines
        self._deadlines.cancel(dirty)
        dormant, ends, births = differences.deadlines(
            self._arrays.totals, storylines.arrays.rows, dirty, self._window, self.params
        )
        if len(dormant):
            self._deadlines.schedule(dormant, ends, births, storylines.capacity)

    def close_due(self, time: int, max_deadlines: int | None = None) -> None:
        """Act on the deadlines that have passed, and on the next ones while there are too many."""
        excess = 0 if max_deadlines is None else len(self._deadlines) - max_deadlines
        if len(due := self._deadlines.take(time, excess)):
            endings = self._arrays.totals["ending"][due]
            self._merged -= int(np.count_nonzero(endings == MERGED_AWAY))
            self._drop(due[endings == MERGED_AWAY])
            differences.end_all(self.arrays, due[endings == 0], EXPIRED)

    def cancel_deadlines(self, ended: Ints) -> None:
        self._deadlines.cancel(ended)

    def remove_ended(self, ended: Ints, time: int) -> None:
        """A merged storyline's row is kept for a while, so that its id leads to the survivor."""
        storylines = self.storylines
        are_merged = self._arrays.totals["merged_into"][ended] > 0
        are_kept = are_merged & (storylines["version"][ended] > 0)
        if are_kept.any():
            storylines.write(ended[are_kept], last_time=time)
            self._schedule_storyless(ended[are_kept])
            self._merged += int(np.count_nonzero(are_kept))
        self._drop(ended[~are_kept])

    def add_to_past(self, slot: int, bins: list[Bin]) -> None:
        past = merge_bins([*self.storylines["past"][slot], *bins])
        self.storylines.write(np.array([slot], np.int32), past=objects([past]))
        self._sum_past(slot)

    def take_past(self, slot: int) -> list[Bin]:
        past = [*self.storylines["past"][slot]]
        self.storylines.write(np.array([slot], np.int32), past=_EMPTY)
        self._arrays.totals["past_articles"][slot] = 0
        return past

    def _restore(self, slots: Ints) -> None:
        """Derive the arrays and the deadlines from the stored rows."""
        arrays, stories, storylines = self._arrays, self.stories, self.storylines
        for slot in slots[storylines["past"][slots].astype(np.bool_)].tolist():
            self._sum_past(slot)
        merged = slots[storylines["into"][slots].astype(np.bool_)]
        arrays.totals["ending"][merged] = MERGED_AWAY
        self._merged = len(merged)
        known = stories.slots()
        arrays.assignments["was_placed"][known] = stories["storyline"][known].astype(np.bool_)
        self._restore_assignments(known[self.need_storylines(known)])
        self.refresh()
        # Besides the merged, only a rebuild from lost state leaves a storyline with no story.
        self._schedule_storyless(slots[self._arrays.totals["stories"][slots] == 0])

    def _restore_assignments(self, stories: Ints) -> None:
        """Attach stories to the open storylines that their rows name."""
        arrays, storylines = self.arrays, self.storylines.find(self.stories["storyline"][stories])
        are_open = storylines != ABSENT
        are_open[are_open] = arrays.totals["ending"][storylines[are_open]] == 0
        centroids.move_all(arrays, stories[are_open], storylines[are_open])
        arrays.assignments["published_storyline"][stories[are_open]] = storylines[are_open] + 1
        arrays.moved.drain()

    def _add(self, ids: list[str]) -> Ints:
        slots = self.storylines.claim(ids)
        self.storylines.write(slots, birth=list(map(birth_of, ids)))
        return slots

    def _sum_past(self, slot: int) -> None:
        if past := self.storylines["past"][slot]:
            totals = self._arrays.totals[slot]
            totals["past_start"] = UNDATED if past[0][0] is None else past[0][0]
            totals["past_articles"] = sum(articles for _, articles in past)

    def _schedule_storyless(self, slots: Ints) -> None:
        """A storyline with no story waits as long as a storyline with one."""
        storylines = self.storylines
        ends = storylines["last_time"][slots] + self._window + self.params.wait_per_story
        self._deadlines.schedule(slots, ends, storylines["birth"][slots], storylines.capacity)

    def _drop(self, slots: Ints) -> None:
        if len(slots):
            self._arrays.totals.put(slots, np.zeros(1, self._arrays.totals.dtype))
            self.storylines.drop(slots)


def merge_bins(unsorted: Iterable[Bin]) -> tuple[Bin, ...]:
    """Sort by time. While there are too many bins, merge the two that start closest together."""
    bins = sorted(unsorted, key=lambda one: (one[0] is None, one[0] or 0, one[1]))
    while len(bins) > _MAX_BINS:
        starts = [start or 0 for start, _ in bins]
        at = min(range(len(bins) - 1), key=lambda i: abs(starts[i + 1] - starts[i]))
        bins[at : at + 2] = [(bins[at][0], bins[at][1] + bins[at + 1][1])]
    return tuple(bins)
