"""Reads and rearranges the storylines. Stories are known by id, and storylines by slot."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from clustering import lineage
from clustering.edits.division import FREE, divide_stories
from clustering.native.column_table import ABSENT, objects
from clustering.native.kernel import Ints
from clustering.native.linked_lists import END
from clustering.native.sparse_set import add_all_to_set
from clustering.storylines import centroids, differences
from clustering.storylines.arrays import EMPTIED, MERGED_AWAY, MUST_LINKED, PINNED
from clustering.storylines.table import StorylineTable
from clustering.tracking.tables import OPEN


class StorylineOperations:
    def __init__(self, table: StorylineTable) -> None:
        self._table, self._stories, self._storylines = table, table.stories, table.storylines
        self._created: list[int] = []

    def storyline_of(self, story: str | None) -> int | None:
        """None for a story that is unpublished, empty or forgotten, or whose storyline closed."""
        arrays, slot = self._table.arrays, self._stories.slot(story)
        storyline = END if slot == ABSENT else int(arrays.assignments["storyline"][slot]) - 1
        return None if storyline == END or arrays.totals["ending"][storyline] else storyline

    def published_storyline_of(self, story: str) -> int | None:
        """The storyline that subscribers have the story in."""
        assignments, slot = self._table.arrays.assignments, self._stories.slot(story)
        storyline = END if slot == ABSENT else int(assignments["published_storyline"][slot]) - 1
        return None if storyline == END else storyline

    def closed_storyline_of(self, story: str | None) -> str | None:
        """The id of the story's storyline, if that has closed."""
        stories, slot = self._stories, self._stories.slot(story)
        if slot == ABSENT or stories["status"][slot] == OPEN or not stories["size"][slot]:
            return None
        return stories["storyline"][slot] if self.storyline_of(story) is None else None

    def id_of(self, storyline: int) -> str:
        return str(self._storylines["id"][storyline])

    def open_storyline(self, id_: str) -> int | None:
        slot = self._storylines.slot(id_)
        return None if slot == ABSENT or self._table.arrays.totals["ending"][slot] else slot

    def create(self) -> int:
        self._storylines.write(slots := self._table.create(1), name="", names="", keywords="")
        self._created.append(int(slots[0]))
        return int(slots[0])

    def close_unused(self) -> None:
        """End the new storylines whose stories have all moved on before they were published."""
        while self._created:
            totals = self._table.arrays.totals[storyline := self._created.pop()]
            if not (totals["stories"] or totals["ending"]):
                differences.end_all(self._table.arrays, np.array([storyline], np.int32), EMPTIED)

    def can_move(self, story: str) -> bool:
        """Not if it can be in no storyline, or its own has closed."""
        slots = self._stories.find([story])
        needs_storyline = slots[0] != ABSENT and self._table.need_storylines(slots)[0]
        return bool(needs_storyline and not self.closed_storyline_of(story))

    def survivor(self, story: str) -> str:
        return self._stories.survivor(story)

    def members(self, storyline: int) -> list[str]:
        """The remembered stories, the largest first, and then the oldest."""
        stories, slots = self._stories, self._members(storyline)
        slots = slots[np.lexsort((stories["birth"][slots], -stories["size"][slots]))]
        return list(stories["id"][slots])

    def edited_members(self, storyline: int) -> list[str]:
        """The stories that edits name, in no order."""
        return self._edited_among(self._members(storyline))

    def edited_that_moved(self) -> list[str]:
        """The stories that edits name, and that have joined or left a storyline in this batch."""
        return self._edited_among(self._table.arrays.moved.members())

    def is_pinned(self, story: str) -> bool:
        slot = self._stories.slot(story)
        return slot != ABSENT and bool(self._table.arrays.assignments["pin"][slot] >= PINNED)

    def pin(self, story: str, pin: int) -> None:
        """`pin` is REMEMBERED, PINNED or MUST_LINKED, or 0 for none."""
        arrays, slot = self._table.arrays, self._stories.slot(story)
        if slot == ABSENT or (was := int(arrays.assignments["pin"][slot])) == pin:
            return
        arrays.assignments["pin"][slot] = pin
        if (storyline := self.storyline_of(story)) is not None:
            arrays.totals["pinned"][storyline] += (pin >= PINNED) - (was >= PINNED)
            arrays.totals["must_linked"][storyline] += (pin == MUST_LINKED) - (was == MUST_LINKED)
            arrays.totals["stale_changes"][storyline] += 1
            add_all_to_set(arrays.dirty, np.array([storyline], np.int32))

    def move_story(self, story: str, storyline: int) -> None:
        if self.can_move(story):
            self._move(self._stories.find([story]), storyline)

    def regroup(self, group: Iterable[str]) -> None:
        """Make one storyline of exactly these stories, each of which is in an open storyline."""
        by_storyline: defaultdict[int, list[str]] = defaultdict(list)
        for story in group:
            by_storyline[self.storyline_of(story)].append(story)  # type: ignore[index]
        kept, *others = (self._split(slot, stories) for slot, stories in by_storyline.items())
        for gone in others:
            if lineage.outlives(self._merge_rank(gone), self._merge_rank(kept)):
                kept, gone = gone, kept
            self._move(self._members(gone), kept)
            totals = self._table.arrays.totals
            totals["merged_into"][gone], totals["ending"][gone] = kept + 1, MERGED_AWAY
            self._touch(gone)

    def sides(self, storyline: int, seeds: Mapping[str, int]) -> dict[str, int]:
        """For each member, the side that it is closest to. `seeds` number the sides from 0."""
        members = self.members(storyline)
        vectors = self._table.arrays.story_centroids[self._stories.find(members)]
        sides = divide_stories(vectors, np.array([seeds.get(story, FREE) for story in members]))
        return dict(zip(members, sides.tolist(), strict=True))

    def label(
        self, storyline: int, edits: tuple[str, ...] | None, is_edited: bool, name: str | None
    ) -> None:
        """Write a storyline's edits, and an edit's name. With no `name`, it gets its own back."""
        storylines, slots = self._storylines, np.array([storyline], np.int32)
        former = storylines["name"][storyline] if storylines["retitled"][storyline] else None
        if (is_edited, name) != (storylines["edited"][storyline], former):
            storylines.write(slots, edited=is_edited, retitled=name is not None)
            # With one change, its event could be taken for a copy of its story's.
            self._table.arrays.totals["unpublished_changes"][storyline] += 2
            self._touch(storyline)
        if name != former:
            own = storylines["name" if former is None else "own_name"][storyline] or ""
            shown, kept = (name, own) if name else (own, None)
            storylines.write(slots, name=objects([shown]), own_name=objects([kept]))
            if not own:
                storylines.write(slots, named_size=0)
        storylines.write(slots, edits=objects([edits]))

    def _split(self, storyline: int, leaving: Collection[str]) -> int:
        """Cut a storyline in two. Returns the storyline of those leaving."""
        members, gone = self._members(storyline), self._stories.find(leaving)
        if not len(rest := np.setdiff1d(members, gone)):
            return storyline
        new = self.create()
        self._table.arrays.totals["split_from"][new] = storyline + 1
        keeps_id = lineage.breakaway_keeps_id(len(gone), len(rest))
        self._move(rest if keeps_id else gone, new)
        return storyline if keeps_id else new

    def _move(self, stories: Ints, storyline: int) -> None:
        centroids.move_all(self._table.arrays, stories, np.full_like(stories, storyline))

    def _members(self, storyline: int) -> Ints:
        arrays = self._table.arrays
        return centroids.members_of(arrays.totals, arrays.links, storyline)

    def _edited_among(self, stories: Ints) -> list[str]:
        have_pins = self._table.arrays.assignments["pin"][stories] > 0
        return list(self._stories["id"][stories[have_pins]])

    def _merge_rank(self, slot: int) -> lineage.MergeRank:
        version, birth = self._storylines["version"][slot], self._storylines["birth"][slot]
        return lineage.MergeRank(version > 0, self._table.arrays.totals["stories"][slot], birth)

    def _touch(self, storyline: int) -> None:
        add_all_to_set(self._table.arrays.touched, np.array([storyline], np.int32))
