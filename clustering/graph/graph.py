"""The thresholded similarity graph and its vertex marks.

Vertices are numbered in order of arrival, and every adjacency list is sorted, so "the lower number
wins" breaks each tie by arrival. Of the cover's marks, only `centre` is state.
"""

import numpy as np

from clustering.native import lists
from clustering.native.bundles import Bundle
from clustering.native.instructions import prefetch
from clustering.native.kernel import Bytes, Flags, Ints, ascending, grown_fields, kernel
from clustering.native.lists import KEY, Lists, pairs_of
from clustering.native.renumbering import Renumbering
from clustering.native.sparse_set import SparseSet

OUTLET_HASHES = 63
"""Outlets are hashed to this many values, so that a set of them fits in one integer."""

_AHEAD = 16
"""How many edges ahead `insert` prefetches."""


class Graph(Bundle):
    edges: Lists
    """For each vertex, (neighbour, weight) pairs."""
    alive: Flags
    roundup: Flags
    """Marks the articles that report several unrelated stories, and so must not merge them."""
    outlet: Bytes
    """Who published the vertex, as a hash below OUTLET_HASHES."""
    centre: Flags
    changed_centres: SparseSet
    """The vertices whose `centre` has been set since the marks were last stored."""
    coverage: Ints
    """The number of centres among a vertex and its neighbours."""
    degree: Ints
    """The degree from which the neighbours' `votes` were last counted."""
    votes: Ints
    """The number of neighbours of no higher degree."""
    counted_votes: Ints
    """The votes from which the neighbours' `strength` was last counted."""
    strength: Ints
    """The number of neighbours with no more votes. The cover prefers strong vertices as centres."""
    scratch: Bytes
    """Bits for a kernel's own use; all zero between kernels."""

    @staticmethod
    def empty() -> "Graph":
        return Graph(
            edges=Lists.empty(),
            alive=np.zeros(0, np.bool_),
            roundup=np.zeros(0, np.bool_),
            outlet=np.zeros(0, np.uint8),
            centre=np.zeros(0, np.bool_),
            changed_centres=SparseSet.empty(),
            coverage=np.zeros(0, np.int32),
            degree=np.zeros(0, np.int32),
            votes=np.zeros(0, np.int32),
            counted_votes=np.zeros(0, np.int32),
            strength=np.zeros(0, np.int32),
            scratch=np.zeros(0, np.uint8),
        )

    def with_capacity(self, vertices: int, edges: int) -> "Graph":
        """This graph, with capacity for `vertices` in all and for `edges` more edges."""
        adjacency = self.edges.with_capacity(vertices, 2 * edges)
        if adjacency is self.edges:
            return self
        return self._replace(
            edges=adjacency,
            changed_centres=self.changed_centres.with_capacity(vertices),
            **grown_fields(self, vertices, *self._marks),
        )

    def renumber(self, vertices: Renumbering) -> None:
        """`changed_centres` must be empty, since it is not renumbered."""
        vertices.pack(self.edges.spans, *(getattr(self, name) for name in self._marks))
        vertices.rename_keys(self.edges)

    @property
    def _marks(self) -> list[str]:
        return [name for name in self.__struct_fields__ if name not in ("edges", "changed_centres")]

    @property
    def centre_count(self) -> int:
        return int(np.count_nonzero(self.centre))

    @property
    def edge_count(self) -> int:
        return int(self.edges.totals[lists.HELD]) // 2


@kernel
def insert(graph: Graph, vertices: Ints, edges: Ints) -> None:
    """Add vertices numbered above all others, and (later, earlier, weight) edges in order."""
    for vertex in vertices:
        graph.alive[vertex] = True
    adjacency = graph.edges
    for i in range(len(edges)):
        prefetch(adjacency.spans, edges[min(i + _AHEAD, len(edges) - 1), 1])
        later, earlier, weight = edges[i, 0], edges[i, 1], edges[i, 2]
        lists.append(adjacency, later, earlier, weight)
        lists.append(adjacency, earlier, later, weight)


@kernel
def remove(graph: Graph, vertices: Ints) -> Ints:
    """Delete vertices and their edges. Returns their surviving neighbours, in order."""
    for vertex in vertices:
        graph.alive[vertex] = False
        graph.centre[vertex] = False
    survivors = around(graph, vertices)
    adjacency = graph.edges
    for vertex in vertices:
        neighbours = pairs_of(adjacency, vertex)
        for i in range(len(neighbours)):
            if graph.alive[neighbours[i, KEY]]:
                lists.discard(adjacency, neighbours[i, KEY], vertex)
        lists.clear(adjacency, vertex)
    return survivors


@kernel
def around(graph: Graph, vertices: Ints) -> Ints:
    """The live ones among the vertices and their neighbours, in order."""
    return _breadth_first(graph, vertices, len(vertices))


@kernel
def components(graph: Graph, vertices: Ints) -> Ints:
    """Every vertex connected to one of these, in order."""
    return _breadth_first(graph, vertices, len(graph.alive))


@kernel
def _breadth_first(graph: Graph, seeds: Ints, expansions: int) -> Ints:
    """Search breadth first from distinct seeds, following the edges of `expansions` vertices."""
    adjacency, seen, alive = graph.edges, graph.scratch, graph.alive
    queue = np.empty(len(alive), np.int64)
    count = 0
    for vertex in seeds:
        seen[vertex] = 1
        queue[count] = vertex
        count += 1
    done = 0
    while done < min(count, expansions):
        neighbours = pairs_of(adjacency, queue[done])
        done += 1
        for i in range(len(neighbours)):
            other = neighbours[i, KEY]
            if not seen[other]:
                seen[other] = 1
                queue[count] = other
                count += 1
    reached = np.empty(count, np.int32)
    live = 0
    for place in ascending(queue[:count]):
        seen[queue[place]] = 0
        reached[live] = queue[place]
        live += alive[queue[place]]
    return reached[:live]
