"""Keeps each storyline's list of stories, and the centroid and totals that follow from it.

A centroid is recomputed from a few representative stories, and never updated in place. So it can
be derived from the stored rows, follows the latest news, and keeps no term of a withdrawn article.
"""

import numpy as np

from clustering.model.times import DAY, UNDATED
from clustering.native.column_table import Records
from clustering.native.kernel import Ints, Longs, inline, kernel, wide
from clustering.native.linked_lists import following, link, unlink
from clustering.native.sparse_set import add_to_set
from clustering.recipe import StorylineParams
from clustering.storylines.arrays import MUST_LINKED, PINNED, StorylineArrays
from clustering.storylines.inverted_index import LARGE, SMALL, update_index
from clustering.text.topic_vectors import MAX_AVERAGED, WIDTH, weighted_mean
from clustering.tracking.tables import OPEN

BIRTH_BITS = 39
"""The low bits of a sort key. They hold the birth number, so that the younger wins a tie."""
_DAY_OFFSET = 1 << 20
"""Days added to a date, so that one before 1970 has a positive sort key too."""


@kernel
def attach(arrays: StorylineArrays, story: int, storyline: int) -> None:
    totals = arrays.totals[storyline]
    totals.head = link(arrays.links, wide(totals.head), story)
    _count_story(arrays, story, storyline, 1)
    arrays.assignments[story].storyline = storyline + 1
    add_to_set(arrays.moved, story)
    mark_dirty(arrays, storyline)


@kernel
def detach(arrays: StorylineArrays, story: int) -> None:
    storyline = wide(arrays.assignments[story].storyline - 1)
    totals = arrays.totals[storyline]
    totals.head = unlink(arrays.links, wide(totals.head), story)
    _count_story(arrays, story, storyline, -1)
    arrays.assignments[story].storyline = 0
    add_to_set(arrays.moved, story)
    mark_dirty(arrays, storyline)


@inline
def _count_story(arrays: StorylineArrays, story: int, storyline: int, sign: int) -> None:
    totals, pin = arrays.totals[storyline], arrays.assignments[story].pin
    totals.stories += sign
    totals.pinned += sign * (pin >= PINNED)
    totals.must_linked += sign * (pin == MUST_LINKED)


@inline
def mark_dirty(arrays: StorylineArrays, storyline: int) -> None:
    arrays.totals[storyline].stale_changes += 1
    add_to_set(arrays.dirty, storyline)


@kernel
def move_all(arrays: StorylineArrays, stories: Ints, storylines: Ints) -> None:
    for i, story in enumerate(stories):
        if arrays.assignments[story].storyline:
            detach(arrays, wide(story))
        attach(arrays, wide(story), wide(storylines[i]))


@kernel
def members_of(totals: Records, links: Ints, storyline: int) -> Ints:
    members, story = np.empty(totals[storyline].stories, np.int32), wide(totals[storyline].head - 1)
    for i in range(len(members)):
        members[i], story = story, following(links, story)
    return members


@inline
def story_weight(arrays: StorylineArrays, story: int, params: StorylineParams) -> int:
    return wide(min(arrays.stories[story]["size"], params.max_story_weight))


@kernel
def keep_best(keys: Longs, slots: Ints, count: int, key: int, slot: int) -> int:
    """Insert a slot among the `count` best so far, by descending key. Returns the new count."""
    place = count
    while place and keys[place - 1] < key:
        if place < len(keys):
            keys[place], slots[place] = keys[place - 1], slots[place - 1]
        place -= 1
    if place < len(keys):
        keys[place], slots[place] = key, slot
    return min(count + 1, len(keys))


@kernel
def choose_representatives(arrays: StorylineArrays, members: Ints, params: StorylineParams) -> int:
    """Fill the scratch `slots` and `weights` with the latest and largest stories, the best first.

    Returns how many there are.
    """
    keys, slots, count = arrays.scratch.keys, arrays.scratch.slots, 0
    for story in members:
        row = arrays.stories[story]
        day = max(row.last_time // DAY + _DAY_OFFSET, 0)
        rank = day + int(params.days_per_doubling * np.log2(max(row["size"], 1)))
        rank += params.must_link_days * (arrays.assignments[story].pin == MUST_LINKED)
        count = keep_best(keys, slots, wide(count), rank << BIRTH_BITS | row.birth, wide(story))
    for i in range(count):
        arrays.scratch.weights[i] = story_weight(arrays, wide(slots[i]), params)
    return count


@kernel
def representatives_of(
    arrays: StorylineArrays, storylines: Ints, params: StorylineParams
) -> tuple[Longs, Ints]:
    """`bounds` and `stories`: the i-th storyline's are `stories[bounds[i]:bounds[i + 1]]`."""
    bounds = np.zeros(len(storylines) + 1, np.int64)
    stories = np.empty(len(storylines) * MAX_AVERAGED, np.int32)
    for i, storyline in enumerate(storylines):
        members = members_of(arrays.totals, arrays.links, wide(storyline))
        bounds[i + 1] = bounds[i] + choose_representatives(arrays, members, params)
        for j in range(bounds[i + 1] - bounds[i]):
            stories[bounds[i] + j] = arrays.scratch.slots[j]
    return bounds, stories[: bounds[-1]]


@kernel
def update_centroid(arrays: StorylineArrays, storyline: int, params: StorylineParams) -> None:
    """Recompute a storyline's totals, representatives and centroid, and index the centroid."""
    totals, scratch = arrays.totals[storyline], arrays.scratch
    # Listed first, the stories' rows load side by side, and not each after the link to it.
    members = members_of(arrays.totals, arrays.links, storyline)
    _sum_stories(arrays, storyline, members)
    count = choose_representatives(arrays, members, params)
    if not count:
        unindex(arrays, storyline)
        return
    representatives, weight = scratch.slots[:count], 0
    for i, story in enumerate(representatives):
        arrays.assignments[story].is_representative = True
        weight += scratch.weights[i]
    if totals.must_linked:
        _boost_must_linked(arrays, representatives, params)
    centroid = scratch.new_centroid
    weighted_mean(
        arrays.story_centroids,
        representatives,
        scratch.weights,
        count,
        scratch.mean_scratch,
        centroid,
    )
    weight = max(weight, _recent_weight(arrays, members, totals.last_time, params))
    totals.mean_story_size, totals.stale_changes = totals.articles / totals.stories, 0
    _reindex(arrays, storyline, weight, wide(LARGE if count > params.small_stories else SMALL))


@kernel
def unindex(arrays: StorylineArrays, storyline: int) -> None:
    totals, centroid = arrays.totals[storyline], arrays.centroids[storyline]
    if totals.weight:
        weight, posting_list = wide(totals.weight), wide(totals.posting_list)
        update_index(arrays.index, storyline, centroid, weight, posting_list, wide(-1))
    totals.weight = totals.stale_changes = 0


@inline
def _reindex(arrays: StorylineArrays, storyline: int, weight: int, posting_list: int) -> None:
    """Replace a storyline's centroid with the scratch `new_centroid`, if anything differs."""
    totals, centroid = arrays.totals[storyline], arrays.centroids[storyline]
    differs = weight != totals.weight or posting_list != totals.posting_list
    for rank in range(WIDTH):
        differs |= centroid[rank] != arrays.scratch.new_centroid[rank]
    if differs:
        unindex(arrays, storyline)
        for rank in range(WIDTH):
            centroid[rank] = arrays.scratch.new_centroid[rank]
        totals.weight, totals.posting_list = weight, posting_list
        update_index(arrays.index, storyline, centroid, wide(weight), posting_list, wide(1))


@kernel
def _boost_must_linked(
    arrays: StorylineArrays, representatives: Ints, params: StorylineParams
) -> None:
    """Raise the scratch `weights` of the stories that a `together` edit names."""
    weights, must_linked, total = arrays.scratch.weights, 0, 0
    for i, story in enumerate(representatives):
        must_linked += arrays.assignments[story].pin == MUST_LINKED
        total += weights[i]
    for i, story in enumerate(representatives):
        if arrays.assignments[story].pin == MUST_LINKED:
            weights[i] = params.must_link_weight * total // must_linked


@kernel
def _sum_stories(arrays: StorylineArrays, storyline: int, members: Ints) -> None:
    """Fill in a storyline's dates and counts, and clear its stories' `is_representative`."""
    totals = arrays.totals[storyline]
    totals.first_published_at = totals.last_published_at = totals.last_time = UNDATED
    totals.articles, totals.is_dormant = 0, True
    for story in members:
        row, first = arrays.stories[story], arrays.stories[story].first_published_at
        if totals.first_published_at == UNDATED or UNDATED < first < totals.first_published_at:
            totals.first_published_at = first
        totals.last_published_at = max(totals.last_published_at, row.last_published_at)
        totals.last_time = max(totals.last_time, row.last_time)
        totals.articles += row["size"]
        totals.is_dormant &= row.status != OPEN
        arrays.assignments[story].is_representative = False


@inline
def _recent_weight(
    arrays: StorylineArrays, members: Ints, latest: int, params: StorylineParams
) -> int:
    """The weight of the stories that had news within `wait_per_story` of the `latest`."""
    weight = 0
    for story in members:
        if arrays.stories[story].last_time >= latest - params.wait_per_story:
            weight += story_weight(arrays, wide(story), params)
    return weight
