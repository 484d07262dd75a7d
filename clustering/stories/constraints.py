"""What edits forbid the three moves to do.

An edited story keeps its members, as only the editor splits it. Two stories with a cannot-link
never merge, and a new vertex takes the closer of the two.
"""

from collections.abc import Iterable

import numpy as np

from clustering.graph.graph import Graph
from clustering.native import lists
from clustering.native.kernel import Flags, Ints, grown, kernel, wide
from clustering.native.lists import KEY, VALUE, Lists, pairs_of
from clustering.stories.partition import Partition, cubed, move


class Constraints:
    """By story number. They follow from the standing edits, so they are not stored."""

    def __init__(self) -> None:
        self.edited: Flags = np.zeros(0, np.bool_)
        self.cannot_link = Lists.empty()
        """For each story, the stories that it must not merge with."""
        self.are_in_force = False
        """False until the first story is edited, so that a stream with no edits pays nothing."""

    def reserve(self, stories: int) -> None:
        if len(self.edited) < stories:
            self.edited = grown(self.edited, stories)
            self.cannot_link = self.cannot_link.with_capacity(len(self.edited), 0)

    def set(self, story: int, is_edited: bool, apart_from: Iterable[int]) -> None:
        self.edited[story] = is_edited
        self.are_in_force |= is_edited
        if (others := frozenset(apart_from)) == self._apart_from(story):
            return
        pairs = np.array([(other, 0) for other in others], np.int32).reshape(-1, 2)
        self.cannot_link = self.cannot_link.with_capacity(0, len(pairs))
        _replace(self.cannot_link, story, pairs)

    def follow(self, merges: Iterable[tuple[int, int]]) -> None:
        """Pass the constraints of each story that is gone to the story that absorbed it."""
        for gone, kept in merges:
            if self.edited[gone]:
                others = self._apart_from(gone) - {kept}
                self.set(kept, True, (others | self._apart_from(kept)) - {gone})
                for other in others:
                    self.set(other, self.edited[other], self._apart_from(other) - {gone} | {kept})

    def _apart_from(self, story: int) -> frozenset[int]:
        return frozenset(self.cannot_link.keys(story).tolist())


@kernel
def _replace(cannot_link: Lists, story: int, pairs: Ints) -> None:
    lists.clear(cannot_link, story)
    lists.assign(cannot_link, story, pairs)


@kernel
def choose_sides(partition: Partition, graph: Graph, added: Ints, cannot_link: Lists) -> None:
    """Move each new vertex to the closest among its story and those kept apart from its story."""
    story, marks = partition.story, partition.scratch
    for vertex in added:
        own = story[vertex]
        apart, neighbours = pairs_of(cannot_link, own), pairs_of(graph.edges, vertex)
        if not len(apart):
            continue
        for i in range(len(apart)):
            marks[apart[i, KEY]] = 1
        best, closest = own, _closeness(neighbours, story, wide(own))
        for i in range(len(neighbours)):
            other = story[neighbours[i, KEY]]
            if marks[other]:
                marks[other], closeness = 0, _closeness(neighbours, story, wide(other))
                if closeness > closest:
                    best, closest = other, closeness
        for i in range(len(apart)):
            marks[apart[i, KEY]] = 0
        if best != own:
            move(partition, graph, wide(vertex), wide(best))


@kernel
def _closeness(neighbours: Ints, stories: Ints, story: int) -> int:
    """The cubed weights of the three strongest edges into a story, in the ratio 4:2:1.

    The sum of all edges would always favour the larger story, and the strongest edge alone would
    let one misplaced article decide.
    """
    first = second = third = 0
    for i in range(len(neighbours)):
        if stories[neighbours[i, KEY]] == story:
            weight = cubed(neighbours[i, VALUE])
            third = max(third, min(second, weight))
            second = max(second, min(first, weight))
            first = max(first, weight)
    return 4 * first + 2 * second + third
