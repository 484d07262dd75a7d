"""Publishes a cover's own clusters, under keys that outlive the vertices that lead them."""

import numpy as np
from scipy.sparse import csr_array

from clustering.covers.layout import Layout, Shape
from clustering.graph.graph import Graph
from clustering.lineage import IdMatching, Overlap, match_ids
from clustering.native import lists
from clustering.native.kernel import Bytes, Flags, Ints, Longs, grown, kernel
from clustering.native.lists import KEY, Lists, pairs_of
from clustering.stories.grouping import NO_MOVES, Assignment, Moves


class PlainClusters:
    """The grouping of the `paper` profile, and of the algorithms that have no stars to join."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._reset(keys=0)

    def update(self, graph: Graph, changed: Ints, added: Ints, removed: Ints) -> Moves:
        if not len(added) and not len(removed):
            return NO_MOVES
        layout = self._shape.redraw(graph, changed, added, removed)
        self._reserve(graph, layout)
        np.subtract.at(self._size, _leaders_of(self._leaders, removed)[1], 1)
        lists.clear_all(self._leaders, removed)

        before = _incidence(*_leaders_of(self._leaders, layout.vertices), len(self._key))
        after = _incidence(layout.starts, layout.leaders, len(self._key))
        redrawn = np.zeros(len(self._key), np.bool_)
        redrawn[layout.redrawn] = redrawn[removed] = True
        # A cluster that has its leader and all its members still needs no successor.
        redrawn &= (self._size == 0) | (before.multiply(after).sum(axis=0) < self._size)
        new_leaders = np.unique(layout.leaders[redrawn[layout.leaders]]).tolist()
        matching = match_ids(_overlaps(before, after, redrawn), new_leaders, self._size)
        merges, splits = self._pass_keys(matching, new_leaders)

        # Keys that stay with their leader need no entry: only `redrawn` ones are read.
        successor = np.full(len(self._key), -1, np.int32)
        for new, old in matching.keeps.items():
            successor[old], redrawn[old] = new, True
        moved = _replace(self._leaders, layout, redrawn, successor, graph.scratch)
        np.subtract.at(self._size, before.indices, 1)
        np.add.at(self._size, layout.leaders, 1)
        return Moves(merges, splits, layout.vertices[moved], self._memberships(layout, moved))

    def would_join(self, graph: Graph, vertex: int, changed: Ints) -> Flags:
        """It joins the stars whose centres it is next to, or else whatever it is next to."""
        are_centres: Flags = graph.centre[graph.edges.keys(vertex)]
        return are_centres if are_centres.any() else ~are_centres

    def load(self, graph: Graph, memberships: Assignment) -> None:
        self._reset(keys=1 + int(memberships.keys.max(initial=-1)))
        primary = memberships.primary
        layout = self._shape.draw(graph, np.arange(len(primary), dtype=np.int32))
        self._reserve(graph, layout)
        nowhere = np.zeros(len(self._key), np.bool_)
        _replace(self._leaders, layout, nowhere, layout.leaders, graph.scratch)
        np.add.at(self._size, layout.leaders, 1)
        leaders = np.flatnonzero(self._size)
        self._key[leaders] = primary[leaders]

    def _reset(self, keys: int) -> None:
        self._next_key = keys
        self._leaders = Lists.empty()  # For each vertex, its leaders.
        self._key: Longs = np.zeros(0, np.int64)  # For each leader, its cluster's key and size.
        self._size: Longs = np.zeros(0, np.int64)

    def _reserve(self, graph: Graph, layout: Layout) -> None:
        vertices = len(graph.alive)
        self._leaders = self._leaders.with_capacity(vertices, len(layout.leaders))
        self._key, self._size = grown(self._key, vertices), grown(self._size, vertices)

    def _pass_keys(
        self, matching: IdMatching, new_leaders: list[int]
    ) -> tuple[list[tuple[int, int]], dict[int, int]]:
        """Give each present leader its key. Returns the merges and splits, in keys."""
        key = self._key
        merges = [(int(key[gone]), int(key[kept])) for gone, kept in matching.merges]
        keys = {new: int(key[old]) for new, old in matching.keeps.items()}
        for new in new_leaders:
            if new not in keys:
                keys[new] = self._next_key
                self._next_key += 1
        splits = {keys[new]: int(key[old]) for new, old in matching.splits.items()}
        key[list(keys)] = list(keys.values())
        return merges, splits

    def _memberships(self, layout: Layout, moved: Flags) -> Assignment:
        counts = np.diff(layout.starts)
        keys = self._key[layout.leaders[np.repeat(moved, counts)]].astype(np.int32)
        return Assignment(np.append(0, np.cumsum(counts[moved])), keys)


def _incidence(starts: Longs, leaders: Ints, width: int) -> "csr_array[np.int32]":
    """Vertices x leaders. It is a copy, since SciPy may sort it and lose the primary's place."""
    ones = np.ones(len(leaders), np.int32)
    return csr_array((ones, leaders, starts), (len(starts) - 1, width), copy=True)


def _overlaps(
    old: "csr_array[np.int32]", new: "csr_array[np.int32]", redrawn: Flags
) -> list[Overlap]:
    """How many members each redrawn cluster has handed to each present one."""
    leaders = np.unique(old.indices[redrawn[old.indices]])
    common = (old[:, leaders].T.tocsr() @ new).tocoo()
    olds, news = leaders[common.row].tolist(), common.col.tolist()
    return list(map(Overlap, olds, news, common.data.tolist()))


def _leaders_of(stored: Lists, vertices: Ints) -> tuple[Longs, Ints]:
    """The vertices' stored leaders, as a layout's `starts` and `leaders`."""
    starts, pairs = lists.flatten(stored, vertices)
    return starts, pairs[:, KEY]


@kernel
def _replace(stored: Lists, layout: Layout, redrawn: Flags, successor: Ints, marks: Bytes) -> Flags:
    """Store a layout in `stored`. Returns which vertices have other keys or another primary.

    The key of a `redrawn` leader has passed to its `successor`, or has ended if that is negative.
    """
    moved = np.zeros(len(layout.vertices), np.bool_)
    for place, vertex in enumerate(layout.vertices):
        new = layout.leaders[layout.starts[place] : layout.starts[place + 1]]
        old = pairs_of(stored, vertex)
        for leader in new:
            marks[leader] = 1
        same = fits = len(old) == len(new)
        for i in range(len(old)):
            leader = successor[old[i, KEY]] if redrawn[old[i, KEY]] else old[i, KEY]
            if leader < 0 or not marks[leader] or (i == 0 and leader != new[0]):
                same = False
                break
            marks[leader] = 0  # After a merge, two old leaders can stand for one new one.
        moved[place] = not same
        if not fits:
            lists.clear(stored, vertex)
        for i, leader in enumerate(new):
            marks[leader] = 0
            if fits:
                old[i, KEY] = leader
            else:
                lists.append(stored, vertex, leader, 0)
    return moved
