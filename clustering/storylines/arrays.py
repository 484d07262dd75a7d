"""The storylines' state as arrays. Stories and storylines are known by their slots.

A field that holds a slot holds it plus one, so that a zeroed record refers to nothing.
"""

import numpy as np

from clustering.native.bundles import Bundle
from clustering.native.column_table import ColumnTable, Records, TableArrays, no_records, record
from clustering.native.kernel import Ints, Longs, grown, grown_fields
from clustering.native.linked_lists import END
from clustering.native.sparse_set import SparseSet
from clustering.storylines.inverted_index import InvertedIndex
from clustering.text.topic_vectors import MAX_AVERAGED, WIDTH, mean_scratch

_TOTALS = record(
    first_published_at=(np.int64, 0),
    last_published_at=(np.int64, 0),
    last_time=(np.int64, 0),
    past_start=(np.int64, 0),  # When the earliest of its forgotten stories began.
    past_articles=(np.int32, 0),  # The articles of its forgotten stories.
    head=(np.int32, 0),  # The first story in its linked list.
    stories=(np.int32, 0),
    articles=(np.int32, 0),
    weight=(np.int32, 0),  # Its centroid's weight in the index, or 0 if that is not indexed.
    mean_story_size=(np.float32, 0),
    stale_changes=(np.int32, 0),  # Changes to its stories since its centroid was computed.
    votes=(np.int32, 0),  # Scratch for the search for candidates.
    pinned=(np.int32, 0),  # Its stories that are PINNED or MUST_LINKED.
    must_linked=(np.int32, 0),  # Its stories that are MUST_LINKED.
    merged_into=(np.int32, 0),
    split_from=(np.int32, 0),
    unpublished_changes=(np.int32, 0),
    posting_list=(np.uint8, 0),  # SMALL or LARGE: where the index lists it.
    is_dormant=(np.bool_, False),  # None of its stories is open.
    ending=(np.uint8, 0),  # MERGED_AWAY, EXPIRED or EMPTIED, or 0 while it is open.
    mark=(np.uint8, 0),  # Scratch for `sort_changes`.
).dtype
_ASSIGNMENT = record(
    storyline=(np.int32, 0),  # Its storyline, if that is open.
    published_storyline=(np.int32, 0),  # The one that subscribers have it in.
    change=(np.int32, 0),  # Scratch for `list_changes`: its row there, plus one.
    pin=(np.uint8, 0),
    is_representative=(np.bool_, False),
    was_placed=(np.bool_, False),  # It has been in a storyline, which may have closed since.
).dtype

MERGED_AWAY, EXPIRED, EMPTIED = 1, 2, 3
"""The ways in which a storyline ends."""

# The pins that edits put on a story. Each includes the effects of those before it.
REMEMBERED = 1
"""The story is kept past the retention period, for as long as its storyline is open."""
PINNED = 2
"""The story stays in its storyline. Two storylines that have pinned stories do not merge."""
MUST_LINKED = 3
"""A `together` edit names the story. Its storyline loses no story."""

SLOTS_USED, LAST_BIRTH = 0, 1
"""The places in `StorylineArrays.counters`."""


class Scratch(Bundle):
    keys: Longs
    slots: Ints
    """The best stories or storylines so far, ranked by `keys`."""
    weights: Ints
    """The weights of the stories in `slots`."""
    candidates: Ints
    centroid: Ints
    """A copy of the centroid of the story that is being placed."""
    dates: Longs
    """That story's first and last."""
    new_centroid: Ints
    matches: Ints
    """For each term of one centroid, the same term in another, or 0."""
    mean_scratch: Longs

    @staticmethod
    def of(candidates: int) -> "Scratch":
        return Scratch(
            keys=np.zeros(MAX_AVERAGED, np.int64),
            slots=np.zeros(MAX_AVERAGED, np.int32),
            weights=np.zeros(MAX_AVERAGED, np.int32),
            candidates=np.zeros(candidates, np.int32),
            centroid=np.zeros(WIDTH, np.int32),
            dates=np.zeros(2, np.int64),
            new_centroid=np.zeros(WIDTH, np.int32),
            matches=np.zeros(WIDTH, np.int32),
            mean_scratch=mean_scratch(),
        )


class StorylineArrays(Bundle):
    """What the kernels take. The first three fields are stored, and the rest are derived."""

    stories: Records
    story_centroids: Ints
    storylines: TableArrays
    assignments: Records
    """For each story: its storyline, and its role there."""
    links: Ints
    """The linked lists of each storyline's stories. Forgotten stories are not in them."""
    totals: Records
    """For each storyline: the sums over its stories, and its state in this batch."""
    centroids: Ints
    """For each storyline: the weighted mean of its representative stories' centroids."""
    index: InvertedIndex
    dirty: SparseSet
    """The storylines whose stories have changed since `StorylineTable.refresh`."""
    moved: SparseSet
    """The stories that have joined or left a storyline."""
    touched: SparseSet
    """The storylines that may have something to publish."""
    counters: Longs
    """How many free slots `place_all` has used, and the birth number of the latest storyline."""
    scratch: Scratch

    @staticmethod
    def empty(stories: ColumnTable, storylines: ColumnTable, candidates: int) -> "StorylineArrays":
        return StorylineArrays(
            stories=None,
            story_centroids=np.zeros((0, WIDTH), np.int32),
            storylines=storylines.arrays,
            assignments=no_records(_ASSIGNMENT),
            links=np.zeros((0, 2), np.int32),
            totals=no_records(_TOTALS),
            centroids=np.zeros((0, WIDTH), np.int32),
            index=InvertedIndex.empty(),
            dirty=SparseSet.empty(),
            moved=SparseSet.empty(),
            touched=SparseSet.empty(),
            counters=np.zeros(2, np.int64),
            scratch=Scratch.of(candidates),
        ).grown_to_fit(stories, storylines)

    def grown_to_fit(self, stories: ColumnTable, storylines: ColumnTable) -> "StorylineArrays":
        if self.stories is stories.arrays.rows and self.storylines is storylines.arrays:
            return self
        return self._replace(
            stories=stories.arrays.rows,
            story_centroids=stories["centroid"][:, None].view("<i4"),
            storylines=storylines.arrays,
            **grown_fields(self, stories.capacity, "assignments", "links"),
            totals=grown(self.totals, storylines.capacity),
            centroids=grown(self.centroids, storylines.capacity),
            index=self.index.with_capacity(storylines.capacity),
            dirty=self.dirty.with_capacity(storylines.capacity),
            moved=self.moved.with_capacity(stories.capacity),
            touched=self.touched.with_capacity(storylines.capacity),
        )

    def storylines_of(self, stories: Ints) -> Ints:
        """END for a story that is in no open storyline."""
        slots: Ints = self.assignments["storyline"][stories] + np.int32(END)
        return slots
