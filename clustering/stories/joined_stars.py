"""Joins stars into stories, and keeps them up as the graph changes."""

import numpy as np

from clustering.graph.graph import Graph, around
from clustering.model.recipe import Bonding
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.kernel import Ints, Longs
from clustering.native.lists import KEY, VALUE
from clustering.stories.contract import NO_MOVES, Memberships, Moves
from clustering.stories.moves import defect, due_for_review, merge, seat, split
from clustering.stories.partition import NONE, Partition, move_all, recount


class JoinedStars:
    """A vertex is in one story, but a roundup is in those of its neighbours.

    A story's key is one less than its number.
    """

    def __init__(self, rules: Bonding) -> None:
        self._rules = rules
        self._partition = Partition.empty()

    def update(self, graph: Graph, changed: Ints, added: Ints, removed: Ints) -> Moves:
        partition = self._partition = self._partition.with_room(len(graph.alive))
        rules = self._rules
        if len(removed):
            # Expiry is no news about a story, so it moves nothing.
            move_all(partition, graph, removed, np.zeros_like(removed))
            recount(partition, graph, changed)
            return NO_MOVES
        if not len(added):
            # What was withdrawn may have been all that held a story together.
            due = due_for_review(partition, changed, rules.withdrawal_reviews)
            return self._moves(graph, [], split(partition, graph, due, 1, rules), added, added)
        roundups = changed[graph.roundup[changed]]  # Some were not known as such until now.
        move_all(partition, graph, roundups, np.zeros_like(roundups))
        last_old = int(partition.founded[0])
        seat(partition, graph, added, int(rules.seat * WEIGHT_SCALE))
        due = due_for_review(partition, changed, rules.merge_reviews)
        merges = merge(partition, graph, due, last_old, rules)
        defectors = defect(partition, graph, changed, int(added[0]), rules.loyalty)
        due = due_for_review(partition, changed, rules.split_reviews)
        leavers = split(partition, graph, due, rules.least_piece, rules)
        return self._moves(
            graph, (merges - 1).tolist(), leavers, defectors, np.union1d(added, roundups)
        )

    def load(self, graph: Graph, memberships: Memberships) -> None:
        stories = memberships.primary + 1
        stories[graph.roundup[: len(stories)]] = NONE
        empty = Partition.empty()
        empty.founded[0] = 1 + memberships.keys.max(initial=-1)
        self._partition = empty.with_room(len(graph.alive))
        move_all(self._partition, graph, np.arange(len(stories), dtype=np.int32), stories)

    def _moves(
        self,
        graph: Graph,
        merges: list[tuple[int, int]],
        leavers: Longs,
        defectors: Ints,
        added: Ints,
    ) -> Moves:
        story = self._partition.story
        moved, splits = added, {}
        if len(leavers) or len(defectors):
            gone = np.union1d(leavers[:, 0], defectors).astype(np.int32)
            near = around(graph, gone)
            moved = np.unique(np.concatenate([gone, near[graph.roundup[near]], added]))
            splits = {int(story[vertex]) - 1: former - 1 for vertex, former in leavers.tolist()}
        return Moves(merges, splits, moved, self._memberships(graph, moved))

    def _memberships(self, graph: Graph, vertices: Ints) -> Memberships:
        keys, counts = self._partition.story[vertices] - 1, np.ones(len(vertices) + 1, np.int64)
        if len(roundups := np.flatnonzero(graph.roundup[vertices])):
            told = [self._told_by(graph, roundup) for roundup in vertices[roundups].tolist()]
            counts[roundups + 1] = list(map(len, told))
            keys = np.repeat(keys, counts[1:])
            keys[np.repeat(graph.roundup[vertices], counts[1:])] = np.concatenate(told)
        return Memberships(counts.cumsum() - 1, keys)

    def _told_by(self, graph: Graph, roundup: int) -> list[int]:
        edges = graph.edges.export(roundup)
        closest_first = edges[np.argsort(-edges[:, VALUE], kind="stable"), KEY]
        stories = self._partition.story[closest_first]
        return list(dict.fromkeys((stories[stories != NONE] - 1).tolist()))
