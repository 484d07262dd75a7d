"""Agglomerative clustering of groups: of stories for a merge, and of close vertices for a split.

In a large affair every group has edges to many others, so no fixed weight tells its events apart.
A link between two groups is therefore judged against all the other links that they have.
One outlet's word never joins two groups of several outlets.
"""

import math

import numpy as np

from clustering.graph.graph import OUTLET_HASHES, Graph
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.instructions import borrowed
from clustering.native.kernel import Flags, Ints, Longs, ascending, inline, kernel, wide
from clustering.native.lists import KEY, VALUE, Lists, length_of, pairs_of
from clustering.recipe import StoryParams
from clustering.stories.partition import Partition, cubed

# The columns of the two tables. A link is all the edges between two groups.
WEIGHT, EDGES = 0, 1
"""In both tables. A group's are of its inner edges, each counted twice."""
SIZE, TOTAL_WEIGHT, OUTLETS, LABEL, _LATEST_LINK = 2, 3, 4, 5, 6
"""A group's TOTAL_WEIGHT includes the edges that leave it. Its OUTLETS are a set of bits."""
_ONE, _OTHER, _COMMON_OUTLETS = 2, 3, 4
"""A link's groups, the lower first, and the outlets that have an end of each of its matches."""
_LINK_COLUMNS, _GROUP_COLUMNS = 5, 7
EVERY_OUTLET = (1 << OUTLET_HASHES) - 1

_CANNOT_LINK = -(1 << 44)
"""The weight of a link whose groups must never join. No sum of real weights makes up for it."""


@kernel
def group_graph(
    partition: Partition, graph: Graph, vertices: Longs, label: Ints, params: StoryParams
) -> tuple[Longs, Longs]:
    """The tables of links and groups, for vertices that come a whole group at a time.

    Label 0 is no group. Groups that are only linked to are listed last, with no sums.
    """
    most = len(vertices)
    for vertex in vertices:
        most += length_of(graph.edges, vertex)
    links = np.empty((most, _LINK_COLUMNS), np.int64)
    groups = np.empty((most, _GROUP_COLUMNS), np.int64)
    min_match = int(params.min_match * WEIGHT_SCALE)
    count, listed = _sum_edges(partition, graph, vertices, label, min_match, links, groups)
    return links[:count], groups[:listed]


@kernel
def _sum_edges(
    partition: Partition,
    graph: Graph,
    vertices: Longs,
    label: Ints,
    min_match: int,
    links: Longs,
    groups: Longs,
) -> tuple[int, int]:
    """Fill `links` and `groups`, and return how many there are of each."""
    links, groups = borrowed(links), borrowed(groups)
    numbers, listed, count = partition.scratch, 0, 0
    for vertex in vertices:
        listed = _list_group(label[vertex], listed, numbers, groups)
    for vertex in vertices:
        own = label[vertex]
        group, inner, edges = numbers[own] - 1, 0, 0
        outlet = 1 << wide(graph.outlet[vertex])
        neighbours = pairs_of(graph.edges, vertex)
        for i in range(len(neighbours)):
            theirs, weight = label[neighbours[i, KEY]], cubed(neighbours[i, VALUE])
            inner, edges = inner + weight * (theirs == own), edges + (theirs == own)
            if theirs == own or not theirs:
                continue
            listed = _list_group(theirs, listed, numbers, groups)
            other = numbers[theirs] - 1
            if other > group:
                ends = outlet | 1 << wide(graph.outlet[neighbours[i, KEY]])
                ends = ends if neighbours[i, VALUE] >= min_match else EVERY_OUTLET
                count = _add_to_link(links, count, groups, group, other, weight, wide(1), ends)
        groups[group, WEIGHT] += inner
        groups[group, EDGES] += edges
        groups[group, SIZE] += 1
        groups[group, OUTLETS] |= outlet
        groups[group, TOTAL_WEIGHT] += partition.vertex_total[vertex]
    for group in range(listed):
        numbers[groups[group, LABEL]] = 0
    return count, listed


@inline
def _list_group(label: int, listed: int, numbers: Longs, groups: Longs) -> int:
    """Give a label its row of `groups`, unless it has one. Returns the new number of rows."""
    if not numbers[label]:
        groups[listed, LABEL], groups[listed, _LATEST_LINK] = label, -1
        groups[listed, WEIGHT] = groups[listed, EDGES] = 0
        groups[listed, SIZE] = groups[listed, TOTAL_WEIGHT] = groups[listed, OUTLETS] = 0
        listed += 1
        numbers[label] = listed
    return listed


@kernel
def with_cannot_links(links: Longs, groups: Longs, cannot_link: Lists, numbers: Longs) -> Longs:
    """The links, plus _CANNOT_LINK between stories that edits keep apart. `numbers` is scratch."""
    most = 0
    for group in range(len(groups)):
        most += length_of(cannot_link, groups[group, LABEL])
    if not most:
        return links
    for group in range(len(groups)):
        numbers[groups[group, LABEL]] = group + 1
    extended, count = np.zeros((len(links) + most, _LINK_COLUMNS), np.int64), len(links)
    for group in range(len(groups)):
        apart = pairs_of(cannot_link, groups[group, LABEL])
        for i in range(len(apart)):
            other = numbers[apart[i, KEY]] - 1
            if other > group:
                extended[count, WEIGHT] = _CANNOT_LINK
                extended[count, _ONE], extended[count, _OTHER] = group, other
                count += 1
    same = np.empty(len(groups), np.int32)
    for group in range(len(groups)):
        numbers[groups[group, LABEL]], same[group] = 0, group
    if count == len(links):
        return links
    for i in range(len(links)):
        for column in range(_LINK_COLUMNS):
            extended[i, column] = links[i, column]
    return _contract(extended[:count], groups, same)


@kernel
def agglomerate(links: Longs, groups: Longs, threshold: float, params: StoryParams) -> Ints:
    """For each group, the group that it ends up in. Mutates both tables.

    In each round, the pairs whose closeness reaches `threshold` join, the closest first and the
    smaller group into the larger. Ties go to the earlier link.
    """
    target = np.arange(len(groups)).astype(np.int32)
    while True:
        is_constrained = np.zeros(len(groups), np.bool_)
        close = _close_links(links, groups, threshold, is_constrained, params)
        if not len(close):
            break
        # A group that is part of a closer pair waits for the next round before it is absorbed.
        # A group at most doubles in a round, or it could join groups that share nothing else.
        # It absorbs one constrained group a round, as two may have a cannot-link between them.
        # A group of few outlets counts every broad one as constrained, or it could join two.
        absorbed, busy = np.zeros(len(groups), np.int64), np.zeros(len(groups), np.bool_)
        took_constrained = np.zeros(len(groups), np.bool_)
        for link in close:
            large, small = links[link, _ONE], links[link, _OTHER]
            if groups[large, SIZE] < groups[small, SIZE]:
                large, small = small, large
            is_full = absorbed[large] > max(groups[large, SIZE] - groups[small, SIZE], 0)
            is_broader = _are_several(groups[small, OUTLETS]) > _are_several(groups[large, OUTLETS])
            constrained = is_constrained[small] | is_broader
            must_wait = busy[small] | is_full | (constrained & took_constrained[large])
            if not must_wait and target[large] == large:
                target[small] = large
                absorbed[large] += groups[small, SIZE]
                took_constrained[large] |= constrained
            busy[small] = busy[large] = True
        links = _contract(links, groups, target)
    for group in range(len(target)):
        while target[target[group]] != target[group]:
            target[group] = target[target[group]]
    return target


@kernel
def _close_links(
    links: Longs, groups: Longs, threshold: float, is_constrained: Flags, params: StoryParams
) -> Longs:
    """The links that reach `threshold`, the closest first. Marks the groups of cannot-links."""
    links, groups = borrowed(links), borrowed(groups)
    close, distance, count = np.empty(len(links), np.int64), np.empty(len(links), np.int64), 0
    for i in range(len(links)):
        weight, edges, one, other, _ = links[i]
        if weight < 0:
            is_constrained[one] = is_constrained[other] = True
            continue
        closeness = link_closeness(weight, edges, groups[one], groups[other], threshold, params)
        if closeness >= threshold and not _rests_on_one_outlet(links[i], groups):
            close[count], distance[count] = i, -int(closeness * WEIGHT_SCALE)
            count += 1
    order = ascending(distance[:count])
    for i in range(count):
        order[i] = close[order[i]]
    return order


@inline
def link_closeness(
    weight: int, edges: int, one: Longs, other: Longs, threshold: float, params: StoryParams
) -> float:
    """The link's weight over the smaller group's volume, times two factors of at most 1.

    They are the link's share of the weight that leaves each group, as a geometric mean, and its
    edges' mean weight over that of the groups' inner edges. It is 0 if far below `threshold`.
    """
    closeness = weight / min(_volume(one, params), _volume(other, params))
    if closeness * params.max_share < threshold:
        return 0.0
    outer = float(one[TOTAL_WEIGHT] - one[WEIGHT]) * float(other[TOTAL_WEIGHT] - other[WEIGHT])
    share = min(weight / math.sqrt(outer), params.max_share)
    within = (one[WEIGHT] + other[WEIGHT] + 1) / (one[EDGES] + other[EDGES] + 1)
    strength = min(weight / edges / within, 1.0)
    return float(closeness * share * strength)


@inline
def _rests_on_one_outlet(link: Longs, groups: Longs) -> bool:
    """Whether one outlet has an end of all the link's matches, though both groups have several."""
    one, other = groups[link[_ONE], OUTLETS], groups[link[_OTHER], OUTLETS]
    is_broad = _are_several(one) & _are_several(other)
    return bool(is_broad and 0 < link[_COMMON_OUTLETS] != EVERY_OUTLET)


@inline
def _are_several(outlets: int) -> bool:
    """Whether a set of bits has three or more."""
    outlets &= outlets - 1
    return outlets & outlets - 1 != 0


@inline
def _volume(group: Longs, params: StoryParams) -> float:
    """A group's inner weight, plus so much for each vertex that a lone match just joins two."""
    each = params.min_match**3 * params.max_share / params.merge_threshold
    per_vertex = group[WEIGHT] / group[SIZE] + each * WEIGHT_SCALE
    return float(per_vertex * min(group[SIZE], params.reach))


@kernel
def _contract(links: Longs, groups: Longs, target: Ints) -> Longs:
    """Move each absorbed group's sums and links to its target, summing parallel links.

    Mutates both tables.
    """
    for group in range(len(groups)):
        if target[group] != group:
            groups[target[group], OUTLETS] |= groups[group, OUTLETS]
            for column in (WEIGHT, EDGES, SIZE, TOTAL_WEIGHT):
                groups[target[group], column] += groups[group, column]
                groups[group, column] = 0
    starts = np.zeros(len(groups) + 1, np.int64)
    for i in range(len(links)):
        one, other = target[links[i, _ONE]], target[links[i, _OTHER]]
        links[i, _ONE], links[i, _OTHER] = min(one, other), max(one, other)
        starts[min(one, other) + 1] += 1
    for group in range(len(groups)):
        starts[group + 1] += starts[group]
    order = np.empty(len(links), np.int64)  # A counting sort, by the lower group.
    for i in range(len(links)):
        order[starts[links[i, _ONE]]] = i
        starts[links[i, _ONE]] += 1
    contracted = np.empty((len(links), _LINK_COLUMNS), np.int64)
    return contracted[: _sum_links(links, order, groups, contracted)]


@kernel
def _sum_links(links: Longs, order: Longs, groups: Longs, summed: Longs) -> int:
    """Fill `summed` and return its length. A link inside one group is added to the group."""
    links, groups, summed, count = borrowed(links), borrowed(groups), borrowed(summed), 0
    groups[:, _LATEST_LINK] = -1
    for place in order:
        weight, edges, one, other, common = links[place]
        if one == other:
            groups[one, WEIGHT] += 2 * weight
            groups[one, EDGES] += 2 * edges
        else:
            count = _add_to_link(summed, count, groups, one, other, weight, edges, common)
    return count


@inline
def _add_to_link(
    links: Longs,
    count: int,
    groups: Longs,
    one: int,
    other: int,
    weight: int,
    edges: int,
    common: int,
) -> int:
    """Add to a link, or begin it as row `count`. Returns the new count.

    All calls for one lower group, `one`, must come together.
    """
    link = groups[other, _LATEST_LINK]
    if link < 0 or links[link, _ONE] != one:
        link = groups[other, _LATEST_LINK] = count
        links[link, WEIGHT] = links[link, EDGES] = 0
        links[link, _ONE], links[link, _OTHER] = one, other
        links[link, _COMMON_OUTLETS] = EVERY_OUTLET
        count += 1
    links[link, WEIGHT] += weight
    links[link, EDGES] += edges
    links[link, _COMMON_OUTLETS] &= common
    return count
