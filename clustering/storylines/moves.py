"""The three moves: a story joins a storyline or leaves it, and storylines merge."""

from clustering import lineage
from clustering.native.column_table import edit
from clustering.native.kernel import Ints, inline, kernel, wide
from clustering.native.linked_lists import END
from clustering.native.sparse_set import add_to_set
from clustering.recipe import StorylineParams
from clustering.storylines.arrays import (
    LAST_BIRTH,
    MERGED_AWAY,
    PINNED,
    SLOTS_USED,
    StorylineArrays,
)
from clustering.storylines.centroids import (
    attach,
    detach,
    story_weight,
    update_centroid,
)
from clustering.storylines.inverted_index import is_full, prefetch_entries
from clustering.storylines.similarity import most_similar, similarity
from clustering.text.topic_vectors import MAX_AVERAGED, WIDTH

_MergeRank = lineage.MergeRank
_outlives = inline(lineage.outlives)


@kernel
def place_all(arrays: StorylineArrays, stories: Ints, free: Ints, params: StorylineParams) -> int:
    """Place new stories, and reconsider the others. `free` has a slot for each story.

    Returns how many stories were done before the index filled.
    """
    for done, story in enumerate(stories):
        if is_full(arrays.index):
            return done
        storyline = wide(arrays.assignments[story].storyline - 1)
        if storyline != END and arrays.totals[storyline].ending:
            continue
        if storyline != END and arrays.totals[storyline].stories == 1:
            update_centroid(arrays, storyline, params)  # The review may now merge it.
            edit(arrays.storylines, storyline).unreviewed = 1
        elif storyline == END or not _is_held_by_edit(arrays, wide(story), storyline):
            storyline = _place(arrays, wide(story), storyline, free, params)
        if arrays.storylines.rows[storyline].unreviewed:
            _review(arrays, storyline, params)
    return len(stories)


@inline
def _place(
    arrays: StorylineArrays, story: int, former: int, free: Ints, params: StorylineParams
) -> int:
    """Put a story in the best storyline or a new one, and return that.

    A story that has a `former` storyline leaves it only if it has terms, and scores 0 there.
    """
    centroid, weight = arrays.scratch.centroid, story_weight(arrays, story, params)
    for rank in range(WIDTH):  # A contiguous copy can be compared many terms at a time.
        centroid[rank] = arrays.story_centroids[story, rank]
    row, dates = arrays.stories[story], arrays.scratch.dates
    dates[0], dates[1] = row.first_published_at, row.last_published_at
    prefetch_entries(arrays.index.entries, centroid)

    best = wide(END)
    if former != END:
        detach(arrays, story)
        # In a larger storyline, one story adds too little to the centroid to favour itself.
        if arrays.totals[former].stories <= MAX_AVERAGED:
            update_centroid(arrays, former, params)
        if not centroid[0] or similarity(arrays, centroid, weight, wide(END), former, params) > 0:
            best = former
    if best == END:
        best, score = most_similar(arrays, centroid, weight, wide(END), params)
        if score < 1:
            best = _create(arrays, former, free)

    attach(arrays, story, best)
    _update_if_stale(arrays, best, params)
    if best != former and arrays.totals[best].stories > 1:
        edit(arrays.storylines, best).unreviewed += 1
    return best


@kernel
def _review(arrays: StorylineArrays, storyline: int, params: StorylineParams) -> None:
    """Merge a storyline with similar ones, if enough stories have joined since last time."""
    stories, interval = arrays.totals[storyline].stories, params.review_interval
    due = max(min(1 + stories // interval, interval), stories // params.review_divisor)
    if arrays.storylines.rows[storyline].unreviewed < due:
        return

    for _ in range(params.max_merges):
        weight = wide(arrays.totals[storyline].weight)
        other, score = most_similar(arrays, arrays.centroids[storyline], weight, storyline, params)
        if score < 1:
            break
        storyline = _merge(arrays, storyline, other, params)
    totals, unreviewed = arrays.totals[storyline], arrays.storylines.rows[storyline].unreviewed
    if unreviewed + interval < totals.stories // params.review_divisor:
        return  # It has merged into a far larger storyline, whose own review is not due.
    edit(arrays.storylines, storyline).unreviewed = 0


@kernel
def _merge(arrays: StorylineArrays, kept: int, gone: int, params: StorylineParams) -> int:
    """Returns the survivor, which may be either."""
    if _outlives(_merge_rank(arrays, gone), _merge_rank(arrays, kept)):
        kept, gone = gone, kept
    while arrays.totals[gone].head:
        story = wide(arrays.totals[gone].head - 1)
        detach(arrays, story)
        attach(arrays, story, kept)
    update_centroid(arrays, gone, params)
    arrays.totals[gone].merged_into, arrays.totals[gone].ending = kept + 1, MERGED_AWAY
    add_to_set(arrays.touched, gone)
    _update_if_stale(arrays, kept, params)
    return kept


@inline
def _is_held_by_edit(arrays: StorylineArrays, story: int, storyline: int) -> bool:
    return bool(arrays.totals[storyline].must_linked or arrays.assignments[story].pin >= PINNED)


@inline
def _create(arrays: StorylineArrays, split_from: int, free: Ints) -> int:
    """Start a storyline in the next free slot. It gets its id after `place_all` has returned."""
    storyline = wide(free[arrays.counters[SLOTS_USED]])
    arrays.counters[SLOTS_USED] += 1
    arrays.counters[LAST_BIRTH] += 1
    edit(arrays.storylines, storyline).birth = arrays.counters[LAST_BIRTH]
    arrays.totals[storyline].split_from = split_from + 1
    return storyline


@inline
def _update_if_stale(arrays: StorylineArrays, storyline: int, params: StorylineParams) -> None:
    totals = arrays.totals[storyline]
    if params.refresh_divisor * totals.stale_changes >= totals.stories:
        update_centroid(arrays, storyline, params)


@inline
def _merge_rank(arrays: StorylineArrays, storyline: int) -> lineage.MergeRank:
    row = arrays.storylines.rows[storyline]
    return _MergeRank(row.version > 0, arrays.totals[storyline].stories, row.birth)
