"""The contract between a way of grouping vertices and the ledger that publishes clusters."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from clustering.graph.graph import Graph
from clustering.native.kernel import Ints


class Moves(NamedTuple):
    """What one step changed, to be applied in the order of these fields.

    A key is a grouping's own name for a cluster. A key not seen before founds one. Keys may differ
    after `load`, so no result may depend on their values or their order.
    """

    merges: list[tuple[int, int]]
    """(gone, kept): the members of the first key are now those of the second."""
    splits: dict[int, int]
    """For each new key that broke away from another cluster, that cluster's key."""
    placed: list[tuple[int, Sequence[int]]]
    """Vertices, in order, with all their keys, the primary one first. Every new vertex is here."""


class Grouping(Protocol):
    def update(self, graph: Graph, changed: Ints, added: Ints, removed: Ints) -> Moves:
        """Follow a change to the graph, whose cover is already up to date.

        `changed` holds the live vertices whose edges changed, `added` among them. A step either
        adds or removes. The ledger has already taken the removed vertices out of their clusters.
        """

    def load(self, graph: Graph, memberships: Sequence[Sequence[int]]) -> None:
        """Start afresh from the keys of vertices 0, 1, 2..., which are all live.

        Keys count up from 0. This follows a restore, and any renumbering of the vertices.
        """
