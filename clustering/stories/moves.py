"""The three moves that keep stories up to date: assign, merge and split.

Each mutates the partition and visits vertices in order, so no result depends on a story's number.
"""

import numpy as np

from clustering.graph.graph import Graph
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.kernel import Ints, Longs, ascending, kernel, wide, wrapping_product
from clustering.native.lists import KEY, VALUE, Lists, pairs_of
from clustering.recipe import StoryParams
from clustering.stories.agglomeration import (
    EDGES,
    EVERY_OUTLET,
    LABEL,
    OUTLETS,
    SIZE,
    TOTAL_WEIGHT,
    WEIGHT,
    agglomerate,
    group_graph,
    link_closeness,
    with_cannot_links,
)
from clustering.stories.partition import NONE, Partition, members, move, new_story

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


@kernel
def assign(partition: Partition, graph: Graph, added: Ints, params: StoryParams) -> None:
    """Put each new vertex in the story of its closest centre, or else in a new story.

    Centres are placed first. A story that is made here asks for half the margin, since it is
    reviewed before it is published, and many equally alike reports would not merge one by one.
    """
    least, last_old_story = params.min_match + params.assign_margin, partition.last_story[0]
    least_if_new = params.min_match + params.assign_margin / 2
    for centres in (True, False):
        for vertex in added.astype(np.int64):
            if graph.centre[vertex] != centres or graph.roundup[vertex]:
                continue
            centre = _closest_centre(partition, graph, vertex, least_if_new)
            if centre != vertex and partition.story[centre] <= last_old_story:
                centre = _closest_centre(partition, graph, vertex, least)
            story = partition.story[centre]
            move(partition, graph, vertex, story if story != NONE else new_story(partition))


@kernel
def _closest_centre(partition: Partition, graph: Graph, vertex: int, least: float) -> int:
    """The closest adjacent centre that has a story.

    Returns the vertex itself if it is a centre, or has no such edge above the similarity `least`.
    """
    closest, weight = vertex, int(least * WEIGHT_SCALE)
    if graph.centre[vertex]:
        return vertex
    neighbours = pairs_of(graph.edges, vertex)
    for i in range(len(neighbours)):
        other = neighbours[i, KEY]
        if graph.centre[other] and neighbours[i, VALUE] > weight and partition.story[other] != NONE:
            closest, weight = other, neighbours[i, VALUE]
    return closest


@kernel
def due_for_review(partition: Partition, changed: Ints, rate: float) -> Longs:
    """A sample of the changed vertices' stories, to be merged or split.

    A review reads a whole story. To make its cost follow the change, a story is drawn with a
    probability of `rate` times the share of its vertices that changed. The draw is a hash of the
    story's weight, so a restored engine draws the same.
    """
    changes = partition.scratch
    for vertex in changed:
        changes[partition.story[vertex]] += 1
    changes[NONE] = 0
    due = np.empty(len(changed), np.int64)
    count = 0
    for vertex in changed:
        story = partition.story[vertex]
        if changes[story]:
            draw = wrapping_product(partition.total_weight[story], _HASH_MULTIPLIER) >> 32
            due[count] = story
            count += (draw & 0xFFFFFFFF) % partition.size[story] < rate * changes[story]
            changes[story] = 0
    return due[:count]


@kernel
def merge_targets(
    partition: Partition, graph: Graph, stories: Longs, cannot_link: Lists, params: StoryParams
) -> tuple[Longs, Ints]:
    """These stories and their neighbours, and for each the place of the one that it would join."""
    vertices = np.empty(len(graph.alive), np.int64)
    count = 0
    for story in stories:
        for vertex in members(partition, story):
            vertices[count] = vertex
            count += 1
    links, groups = group_graph(partition, graph, vertices[:count], partition.story, params)
    links = with_cannot_links(links, groups, cannot_link, partition.scratch)
    labels = groups[:, LABEL]
    for group, story in enumerate(labels):
        if not groups[group, SIZE] and partition.size[story] > 2:  # Its vertices were not read.
            groups[group, OUTLETS] = EVERY_OUTLET
        groups[group, SIZE], groups[group, EDGES] = partition.size[story], partition.edges[story]
        groups[group, WEIGHT] = partition.inner_weight[story]
        groups[group, TOTAL_WEIGHT] = partition.total_weight[story]
    return labels.copy(), agglomerate(links, groups, params.merge_threshold, params)


@kernel
def merge(
    partition: Partition,
    graph: Graph,
    stories: Longs,
    last_old: int,
    cannot_link: Lists,
    params: StoryParams,
) -> Longs:
    """Join these stories to those that they are close to.

    Stories above `last_old` began in this step. Returns a (gone, kept) row for each older story
    that was absorbed.
    """
    labels, targets = merge_targets(partition, graph, stories, cannot_link, params)
    merges = np.empty((len(labels), 2), np.int64)
    count = 0
    for group, target in enumerate(targets):
        gone, kept = labels[group], labels[target]
        if group == target:
            continue
        if (gone <= last_old, partition.size[gone]) > (kept <= last_old, partition.size[kept]):
            gone, kept = kept, gone
        for vertex in members(partition, gone):
            move(partition, graph, vertex, kept)
        labels[target] = merges[count, 1] = kept
        merges[count, 0] = gone
        count += gone <= last_old
    return merges[:count]


@kernel
def split(partition: Partition, graph: Graph, stories: Longs, params: StoryParams) -> Longs:
    """Cluster each story's vertices again, and make new stories of the pieces that stay apart.

    The largest piece keeps the story. Returns a (vertex, former story) row for each that left.
    """
    leavers = np.empty((len(graph.alive), 2), np.int64)
    count = 0
    for story in stories:
        if partition.size[story] < 2:
            continue
        vertices, pieces = _pieces(partition, graph, story, params)
        sizes = np.zeros(len(vertices), np.int64)
        largest = 0
        for piece in pieces:
            sizes[piece] += 1
            if sizes[piece] > sizes[largest]:
                largest = piece
        story_of = np.zeros(len(vertices), np.int64)
        for i, piece in enumerate(pieces):
            if piece != largest:
                story_of[piece] = story_of[piece] or new_story(partition)
                move(partition, graph, vertices[i], story_of[piece])
                leavers[count, 0], leavers[count, 1] = vertices[i], story
                count += 1
    return leavers[:count]


@kernel
def candidate_pieces(
    partition: Partition, graph: Graph, stories: Longs, params: StoryParams
) -> Longs:
    """What `split` would do, for the editor to decide on. It moves nothing.

    Returns a (story, piece, vertex) row for each member of a piece of `min_piece` vertices
    or more, in the stories that have several such pieces.
    """
    most = count = 0
    for story in stories:
        most += partition.size[story]
    rows = np.empty((most, 3), np.int64)
    for story in stories:
        vertices, pieces = _pieces(partition, graph, story, params)
        sizes, large = np.zeros(len(pieces), np.int64), 0
        for piece in pieces:
            sizes[piece] += 1
            large += sizes[piece] == params.min_piece
        for i, piece in enumerate(pieces):
            if large > 1 and sizes[piece] >= params.min_piece:
                rows[count, 0], rows[count, 1], rows[count, 2] = story, piece, vertices[i]
                count += 1
    return rows[:count]


@kernel
def _pieces(
    partition: Partition, graph: Graph, story: int, params: StoryParams
) -> tuple[Longs, Longs]:
    """A story's vertices, and the piece that each falls in.

    It starts from chains of closest neighbours. Single vertices would not do, as in a dense story
    no pair stands out; nor would stars, as that of an article which blends two stories has both.
    """
    unsorted, label = members(partition, story), partition.label
    least = (params.min_match + 1) / 2  # Only very close vertices are sure to stay together.
    for vertex in unsorted:
        label[vertex] = 1 + _closest_in_story(partition, graph, vertex, least)
    pieces = np.empty(len(unsorted), np.int64)
    for i, vertex in enumerate(unsorted):
        end = vertex
        while label[label[end] - 1] - 1 != end:  # A chain ends in two that choose each other.
            end = label[end] - 1
        pieces[i] = min(end + 1, label[end])
    vertices = ascending(pieces)
    for i, place in enumerate(vertices):
        vertices[i], label[unsorted[place]] = unsorted[place], pieces[place]
    links, groups = group_graph(partition, graph, vertices, label, params)
    targets = agglomerate(links, groups, params.merge_threshold / params.split_factor, params)
    group = 0
    for i, vertex in enumerate(vertices):
        group += label[vertex] != groups[group, LABEL]
        pieces[i], label[vertex] = targets[group], 0
    _join_the_attached(partition, story, vertices, pieces, groups, params)
    return vertices, pieces


@kernel
def _closest_in_story(partition: Partition, graph: Graph, vertex: int, least: float) -> int:
    """The closest neighbour above the similarity `least`, or else the vertex itself.

    The earliest wins a tie, so that no chain of closest neighbours runs in a circle.
    """
    closest, weight = vertex, 0
    neighbours = pairs_of(graph.edges, vertex)
    for i in range(len(neighbours)):
        other, its = wide(neighbours[i, KEY]), wide(neighbours[i, VALUE])
        if partition.story[other] == partition.story[vertex] and (its, -other) > (weight, -closest):
            closest, weight = other, its
    return closest if weight > least * WEIGHT_SCALE else vertex


@kernel
def _join_the_attached(
    partition: Partition,
    story: int,
    vertices: Longs,
    pieces: Longs,
    groups: Longs,
    params: StoryParams,
) -> None:
    """Put each small piece in the largest, if it is close to the rest of the story as a whole.

    Where all articles match equally well, no two stand out, and the agglomeration joins none.
    """
    cuts = np.zeros((len(groups), 2), np.int64)
    for i, vertex in enumerate(vertices):
        cuts[pieces[i], WEIGHT] += partition.vertex_inner[vertex]
        cuts[pieces[i], EDGES] += partition.vertex_edges[vertex]
    threshold, rest = params.merge_threshold / params.split_factor, np.empty_like(groups[0])
    target, largest = np.arange(len(groups)), groups[:, SIZE].argmax()
    for piece, own in enumerate(groups):
        weight, edges = cuts[piece, WEIGHT] - own[WEIGHT], cuts[piece, EDGES] - own[EDGES]
        rest[WEIGHT] = partition.inner_weight[story] - own[WEIGHT] - 2 * weight
        rest[EDGES] = partition.edges[story] - own[EDGES] - 2 * edges
        rest[SIZE] = partition.size[story] - own[SIZE]
        rest[TOTAL_WEIGHT] = partition.total_weight[story] - own[TOTAL_WEIGHT]
        if edges and own[SIZE] < params.min_piece:
            closeness = link_closeness(weight, edges, own, rest, threshold, params)
            target[piece] = largest if closeness >= threshold else piece
    for i in range(len(pieces)):
        pieces[i] = target[pieces[i]]
