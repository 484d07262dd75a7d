"""Which story each vertex is in, with the sums that decide merges and splits.

All of it follows from the graph and the labels, exactly, whatever the history.
"""

import numpy as np

from clustering.graph.graph import Graph
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.bundles import Bundle
from clustering.native.kernel import (
    Ints,
    Longs,
    ascending,
    grown_fields,
    inline,
    kernel,
    lean,
    wide,
)
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.native.renumbering import Renumbering

NONE = 0
"""The story of a vertex that has none: a new one, or a roundup. Stories count from 1."""
OWN_PULL = WEIGHT_SCALE // 2
"""What a vertex adds to its story's volume by itself."""

_BY_VERTEX = ("story", "inner", "inner_edges", "star", "after", "before")
_BY_STORY = ("member", "size", "volume", "edges", "scratch")


@inline
def pull_of(weight: int) -> int:
    """An edge's square, so that a few close matches outweigh many from a look-alike event."""
    return wide(weight) * weight // WEIGHT_SCALE


class Partition(Bundle):
    story: Ints
    inner: Longs
    inner_edges: Ints
    """For each vertex, the pull and the number of its edges inside its story."""
    star: Ints
    """For each vertex, a kernel's own number; all zero between kernels."""
    after: Ints
    before: Ints
    """Each story's vertices form a ring, in no particular order."""
    member: Ints
    """For each story, any one of its vertices."""
    size: Ints
    volume: Longs
    """For each story, its vertices' own pull, and twice that of its inner edges."""
    edges: Longs
    """For each story, twice the number of its inner edges."""
    scratch: Longs
    """For each story, a kernel's own number; all zero between kernels."""
    founded: Longs
    """Its one element is the last story's number."""

    @staticmethod
    def empty() -> "Partition":
        return Partition(
            story=np.zeros(0, np.int32),
            inner=np.zeros(0, np.int64),
            inner_edges=np.zeros(0, np.int32),
            star=np.zeros(0, np.int32),
            after=np.zeros(0, np.int32),
            before=np.zeros(0, np.int32),
            member=np.zeros(0, np.int32),
            size=np.zeros(0, np.int32),
            volume=np.zeros(0, np.int64),
            edges=np.zeros(0, np.int64),
            scratch=np.zeros(0, np.int64),
            founded=np.zeros(1, np.int64),
        )

    def with_room(self, vertices: int) -> "Partition":
        """This partition, able to number `vertices` and to found a story for each twice over."""
        stories = int(self.founded[0]) + 2 * vertices + 1
        return self._replace(
            **grown_fields(self, vertices, *_BY_VERTEX), **grown_fields(self, stories, *_BY_STORY)
        )

    def renumber(self, vertices: Renumbering, stories: Renumbering) -> None:
        vertices.pack(self.story, self.inner, self.inner_edges, self.after, self.before)
        stories.pack(self.member, self.size, self.volume, self.edges)
        count, self.founded[0] = len(vertices.kept), len(stories.kept) - 1
        vertices.rename(self.after[:count], self.before[:count], self.member[: len(stories.kept)])
        stories.rename(self.story[:count])


@lean
def found(partition: Partition) -> int:
    partition.founded[0] += 1
    return int(partition.founded[0])


@lean
def move(partition: Partition, graph: Graph, vertex: int, target: int) -> None:
    """Put a vertex in another story, or in NONE."""
    story, inner, volume = partition.story, partition.inner, partition.volume
    inner_edges, edges = partition.inner_edges, partition.edges
    after, before, member, size = (
        partition.after,
        partition.before,
        partition.member,
        partition.size,
    )
    source = story[vertex]
    if source != NONE:
        after[before[vertex]], before[after[vertex]] = after[vertex], before[vertex]
        member[source] = after[vertex]
        size[source] -= 1
        volume[source] -= OWN_PULL + inner[vertex]
        edges[source] -= inner_edges[vertex]
    story[vertex], inner[vertex], inner_edges[vertex] = target, 0, 0
    neighbours = pairs_of(graph.edges, vertex)
    for i in range(len(neighbours)):
        other, pull = neighbours[i, KEY], pull_of(neighbours[i, VALUE])
        if story[other] == NONE:
            continue
        if story[other] == source:
            inner[other] -= pull
            volume[source] -= pull
            inner_edges[other] -= 1
            edges[source] -= 1
        elif story[other] == target:
            inner[other] += pull
            inner[vertex] += pull
            inner_edges[other] += 1
            inner_edges[vertex] += 1
    if target != NONE:
        if size[target] == 0:
            member[target] = after[vertex] = vertex
        follower = after[member[target]]
        after[member[target]], before[vertex] = vertex, member[target]
        after[vertex], before[follower] = follower, vertex
        size[target] += 1
        volume[target] += OWN_PULL + 2 * inner[vertex]
        edges[target] += 2 * inner_edges[vertex]


@lean
def move_all(partition: Partition, graph: Graph, vertices: Ints, targets: Ints) -> None:
    for i, vertex in enumerate(vertices):
        move(partition, graph, wide(vertex), wide(targets[i]))


@lean
def recount(partition: Partition, graph: Graph, vertices: Ints) -> None:
    """Bring vertices' shares of their stories' volumes up to date after they lost edges."""
    story = partition.story
    for vertex in vertices:
        neighbours = pairs_of(graph.edges, vertex)
        inner = edges = 0
        for i in range(len(neighbours)):
            if story[neighbours[i, KEY]] == story[vertex] != NONE:
                inner, edges = inner + pull_of(neighbours[i, VALUE]), edges + 1
        partition.volume[story[vertex]] += inner - partition.inner[vertex]
        partition.edges[story[vertex]] += edges - partition.inner_edges[vertex]
        partition.inner[vertex], partition.inner_edges[vertex] = inner, edges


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
