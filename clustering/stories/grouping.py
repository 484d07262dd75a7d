"""The contract between a way of grouping vertices and the tracker that publishes clusters."""

from typing import NamedTuple, Protocol

import numpy as np

from clustering.graph.graph import Graph
from clustering.native.kernel import Flags, Ints, Longs


class Assignment(NamedTuple):
    """The `i`th vertex has the keys `keys[starts[i] : starts[i + 1]]`, the primary one first."""

    starts: Longs
    keys: Ints

    @property
    def primary(self) -> Ints:
        return self.keys[self.starts[:-1]]


class Moves(NamedTuple):
    """What one step changed, to be applied in the order of these fields.

    A key is a grouping's own name for a cluster; `lineage` decides which id goes with it.
    A key that is new starts a cluster. Keys may differ after `load`, so no result may depend on
    their values or their order.
    """

    merges: list[tuple[int, int]]
    """(gone, kept): the members of the first key are now those of the second."""
    splits: dict[int, int]
    """For each new key that split from another cluster, that cluster's key."""
    vertices: Ints
    """Those whose keys have changed, in order. Every new vertex is here."""
    memberships: Assignment


NO_MOVES = Moves(
    [], {}, np.zeros(0, np.int32), Assignment(np.zeros(1, np.int64), np.zeros(0, np.int32))
)


class Grouping(Protocol):
    def update(self, graph: Graph, changed: Ints, added: Ints, removed: Ints) -> Moves:
        """Follow a change to the graph, whose cover is already up to date.

        `changed` holds the live vertices whose edges changed, `added` among them. A step either
        adds or removes. The tracker has already taken the removed vertices out of their clusters.
        """

    def would_join(self, graph: Graph, vertex: int, changed: Ints) -> Flags:
        """Which neighbours' primary clusters a new vertex would join. It changes nothing.

        The cover has not seen the vertex. `changed` is as for `update`.
        """

    def load(self, graph: Graph, memberships: Assignment) -> None:
        """Start again from the keys of vertices 0, 1, 2..., which are all live.

        Keys count up from 0. This follows a restore, and any renumbering of the vertices.
        """
