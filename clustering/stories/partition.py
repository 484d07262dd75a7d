"""Which story each vertex is in, with the sums that decide merges and splits.

The sums are integers, and depend only on the graph and each vertex's story, never on the history.
"""

import numpy as np

from clustering.graph.graph import Graph
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.bundles import Bundle
from clustering.native.kernel import Ints, Longs, ascending, grown_fields, inline, kernel, wide
from clustering.native.lists import KEY, VALUE, length_of, pairs_of
from clustering.native.renumbering import Renumbering

NONE = 0
"""The story of a vertex that has none: a new one, or a roundup. Stories count from 1."""

_BY_VERTEX = ("story", "vertex_inner", "vertex_edges", "vertex_total", "label", "after", "before")
_BY_STORY = ("member", "size", "inner_weight", "edges", "total_weight", "scratch")


@inline
def cubed(weight: int) -> int:
    """Stories sum cubed weights, so a few close matches outweigh many from a similar event."""
    return wide(weight) * weight // WEIGHT_SCALE * weight // WEIGHT_SCALE


class Partition(Bundle):
    story: Ints
    """For each vertex, its story."""
    vertex_inner: Longs
    """For each vertex, the summed cubed weight of its edges inside its story."""
    vertex_edges: Ints
    """For each vertex, the number of those edges."""
    vertex_total: Longs
    """For each vertex that has a story, the summed cubed weight of its edges into any story."""
    label: Ints
    """For each vertex, scratch for its group in a split. It is all zero between kernels."""
    after: Ints
    before: Ints
    """Each story's vertices form a circular doubly linked list, in no particular order."""
    member: Ints
    """For each story, any one of its vertices."""
    size: Ints
    inner_weight: Longs
    edges: Longs
    total_weight: Longs
    """For each story, these three are the sums of its vertices' three figures."""
    scratch: Longs
    """For each story, scratch. It is all zero between kernels."""
    last_story: Longs
    """Its one element is the last story's number."""

    @staticmethod
    def empty() -> "Partition":
        return Partition(
            story=np.zeros(0, np.int32),
            vertex_inner=np.zeros(0, np.int64),
            vertex_edges=np.zeros(0, np.int32),
            vertex_total=np.zeros(0, np.int64),
            label=np.zeros(0, np.int32),
            after=np.zeros(0, np.int32),
            before=np.zeros(0, np.int32),
            member=np.zeros(0, np.int32),
            size=np.zeros(0, np.int32),
            inner_weight=np.zeros(0, np.int64),
            edges=np.zeros(0, np.int64),
            total_weight=np.zeros(0, np.int64),
            scratch=np.zeros(0, np.int64),
            last_story=np.zeros(1, np.int64),
        )

    def with_capacity(self, vertices: int) -> "Partition":
        """This partition, with capacity for `vertices` and for twice as many new stories."""
        stories = int(self.last_story[0]) + 2 * vertices + 1
        return self._replace(
            **grown_fields(self, vertices, *_BY_VERTEX), **grown_fields(self, stories, *_BY_STORY)
        )

    def renumber(self, vertices: Renumbering, stories: Renumbering) -> None:
        vertices.pack(*(getattr(self, name) for name in _BY_VERTEX))
        stories.pack(*(getattr(self, name) for name in _BY_STORY))
        count, self.last_story[0] = len(vertices.kept), len(stories.kept) - 1
        vertices.rename(self.after[:count], self.before[:count], self.member[: len(stories.kept)])
        stories.rename(self.story[:count])


@kernel
def new_story(partition: Partition) -> int:
    partition.last_story[0] += 1
    return int(partition.last_story[0])


@kernel
def move(partition: Partition, graph: Graph, vertex: int, target: int) -> None:
    """Put a vertex in another story, or in NONE."""
    story, after, before = partition.story, partition.after, partition.before
    member, size, source = partition.member, partition.size, story[vertex]
    if source != NONE:
        after[before[vertex]], before[after[vertex]] = after[vertex], before[vertex]
        member[source] = after[vertex]
        size[source] -= 1
        _set_sums(partition, vertex, wide(0), wide(0), wide(0))
    story[vertex], inner, edges, total = target, 0, 0, 0
    placed, neighbours = wide(target != NONE) - wide(source != NONE), pairs_of(graph.edges, vertex)
    for i in range(len(neighbours)):
        other, weight = wide(neighbours[i, KEY]), cubed(neighbours[i, VALUE])
        if story[other] != NONE:
            is_inner = wide(story[other] == target)
            inner, edges, total = inner + weight * is_inner, edges + is_inner, total + weight
            joined = is_inner - wide(story[other] == source)
            _add_to_sums(partition, other, joined * weight, joined, placed * weight)
    if target != NONE:
        if size[target] == 0:
            member[target] = after[vertex] = vertex
        follower = after[member[target]]
        after[member[target]], before[vertex] = vertex, member[target]
        after[vertex], before[follower] = follower, vertex
        size[target] += 1
        _set_sums(partition, vertex, inner, edges, total)


@inline
def _add_to_sums(partition: Partition, vertex: int, inner: int, edges: int, total: int) -> None:
    story = partition.story[vertex]
    partition.vertex_inner[vertex] += inner
    partition.vertex_edges[vertex] += edges
    partition.vertex_total[vertex] += total
    partition.inner_weight[story] += inner
    partition.edges[story] += edges
    partition.total_weight[story] += total


@inline
def _set_sums(partition: Partition, vertex: int, inner: int, edges: int, total: int) -> None:
    inner, edges = inner - partition.vertex_inner[vertex], edges - partition.vertex_edges[vertex]
    _add_to_sums(partition, vertex, inner, edges, total - partition.vertex_total[vertex])


@kernel
def move_all(partition: Partition, graph: Graph, vertices: Ints, targets: Ints) -> None:
    for i, vertex in enumerate(vertices):
        move(partition, graph, wide(vertex), wide(targets[i]))


@kernel
def recount(partition: Partition, graph: Graph, vertices: Ints) -> None:
    """Bring the sums up to date for vertices that have lost edges."""
    story = partition.story
    for vertex in vertices:
        neighbours, inner, edges, total = pairs_of(graph.edges, vertex), 0, 0, 0
        for i in range(len(neighbours) * (story[vertex] != NONE)):
            theirs, weight = story[neighbours[i, KEY]], cubed(neighbours[i, VALUE])
            total += weight * (theirs != NONE)
            if theirs == story[vertex]:
                inner, edges = inner + weight, edges + 1
        _set_sums(partition, wide(vertex), inner, edges, total)


@kernel
def members(partition: Partition, story: int) -> Longs:
    """A story's vertices, in order."""
    ring = np.empty(partition.size[story], np.int64)
    vertex = partition.member[story]
    for i in range(len(ring)):
        ring[i] = vertex
        vertex = partition.after[vertex]
    ordered = ascending(ring)
    for i in range(len(ring)):
        ordered[i] = ring[ordered[i]]
    return ordered


@kernel
def stories_of(partition: Partition, graph: Graph, vertices: Ints) -> tuple[Longs, Ints]:
    """The stories of vertex `i` are `stories[starts[i] : starts[i + 1]]`. Returns both arrays.

    A roundup has its neighbours' stories, the closest first. Ties go to the earlier neighbour.
    """
    most = 0
    for vertex in vertices:
        most += length_of(graph.edges, vertex) if graph.roundup[vertex] else 1
    starts, stories = np.zeros(len(vertices) + 1, np.int64), np.empty(most, np.int32)
    count, is_listed = 0, partition.scratch
    for i, vertex in enumerate(vertices):
        if graph.roundup[vertex]:
            neighbours = pairs_of(graph.edges, vertex)
            distances = np.empty(len(neighbours), np.int64)
            for j in range(len(neighbours)):
                distances[j] = -neighbours[j, VALUE]
            for j in ascending(distances):
                story = partition.story[neighbours[j, KEY]]
                if story != NONE and not is_listed[story]:
                    stories[count], is_listed[story] = story, 1
                    count += 1
            for story in stories[starts[i] : count]:
                is_listed[story] = 0
        else:
            stories[count] = partition.story[vertex]
            count += 1
        starts[i + 1] = count
    return starts, stories[:count]
