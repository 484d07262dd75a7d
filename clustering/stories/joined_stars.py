"""Joins stars into stories, and updates the stories as the graph changes."""

from collections.abc import Iterable

import numpy as np

from clustering.graph.graph import Graph, around
from clustering.native.kernel import NO_INTS, Flags, Ints, Longs, union
from clustering.native.lists import KEY
from clustering.native.renumbering import Renumbering
from clustering.recipe import StoryParams
from clustering.stories.constraints import Constraints, choose_sides
from clustering.stories.grouping import NO_MOVES, Assignment, Moves
from clustering.stories.moves import (
    assign,
    candidate_pieces,
    due_for_review,
    merge,
    merge_targets,
    split,
)
from clustering.stories.partition import (
    NONE,
    Partition,
    members,
    move_all,
    new_story,
    recount,
    stories_of,
)

_NO_LEAVERS: Longs = np.zeros((0, 2), np.int64)


class JoinedStars:
    """The `Grouping` of news. A vertex is in one story, but a roundup is in all its neighbours'.

    A story's key is one less than its number in the partition.
    """

    def __init__(self, params: StoryParams) -> None:
        self._params = params
        self._partition, self._constraints = Partition.empty(), Constraints()
        self._deferred = _NO_LEAVERS[:, 0]  # The edited stories that were due for a split review.

    def update(self, graph: Graph, changed: Ints, added: Ints, removed: Ints) -> Moves:
        partition, params, constraints = self._reserve(graph), self._params, self._constraints
        if len(removed):
            # That an article has expired says nothing of its story, so no other vertex moves.
            move_all(partition, graph, removed, np.zeros_like(removed))
            recount(partition, graph, changed)
            return NO_MOVES
        if not len(added):
            # A withdrawn article may have been all that held a story together.
            due = due_for_review(partition, changed, params.withdrawal_review_rate)
            return self._moves(graph, [], self._split(graph, due), added)
        if constraints.are_in_force:  # A member of an edited story never becomes a roundup.
            graph.roundup[changed] &= ~constraints.edited[partition.story[changed]]
        roundups = changed[graph.roundup[changed]]  # An old vertex may just have become one.
        move_all(partition, graph, roundups, np.zeros_like(roundups))

        last_old = int(partition.last_story[0])
        assign(partition, graph, added, params)

        due = due_for_review(partition, changed, params.merge_review_rate)
        merges = merge(partition, graph, due, last_old, constraints.cannot_link, params)

        if constraints.are_in_force:
            constraints.follow(merges.tolist())
            choose_sides(partition, graph, added, constraints.cannot_link)
            due = due_for_review(partition, changed, params.edited_review_rate)
            self._deferred = due[constraints.edited[due]]

        due = due_for_review(partition, changed, params.split_review_rate)
        leavers = self._split(graph, due)
        return self._moves(graph, (merges - 1).tolist(), leavers, union(added, roundups))

    def would_join(self, graph: Graph, vertex: int, changed: Ints) -> Flags:
        partition, params = self._reserve(graph), self._params
        neighbours, new = graph.edges.keys(vertex), np.array([vertex], np.int32)
        if graph.roundup[vertex]:
            return ~graph.roundup[neighbours]
        last_story = partition.last_story[0]
        assign(partition, graph, new, params)
        due = due_for_review(partition, changed, params.merge_review_rate)
        stories, targets = merge_targets(
            partition, graph, due, self._constraints.cannot_link, params
        )
        own = partition.story[vertex]
        move_all(partition, graph, new, np.zeros_like(new))
        partition.last_story[0] = last_story
        joined = [own, *stories[np.isin(targets, targets[stories == own])]]
        return np.isin(partition.story[neighbours], joined) & ~graph.roundup[neighbours]

    def load(self, graph: Graph, memberships: Assignment) -> None:
        stories = memberships.primary + 1
        stories[graph.roundup[: len(stories)]] = NONE
        self._partition = Partition.empty()
        self._partition.last_story[0] = 1 + memberships.keys.max(initial=-1)
        move_all(self._reserve(graph), graph, np.arange(len(stories), dtype=np.int32), stories)

    def renumber(self, graph: Graph, vertices: Renumbering, keys: Renumbering) -> None:
        """Only keys without vertices may go. The caller must then set the constraints again."""
        self._constraints, self._deferred = Constraints(), self._deferred[:0]
        partition = self._reserve(graph)
        stays = np.zeros(partition.last_story[0] + 1, np.bool_)
        stays[NONE] = stays[keys.kept + 1] = True
        partition.renumber(vertices, Renumbering.of(stays))

    # The other public methods serve edits.

    def constrain(self, key: int, is_edited: bool, apart_from: Iterable[int]) -> None:
        self._constraints.set(key + 1, is_edited, (other + 1 for other in apart_from))

    def new_story(self, graph: Graph) -> int:
        """The key of a new, empty story."""
        return new_story(self._reserve(graph)) - 1

    def place(self, graph: Graph, vertices: Ints, key: int) -> Moves:
        """Put vertices in a story."""
        move_all(self._reserve(graph), graph, vertices, np.full_like(vertices, key + 1))
        return self._moves(graph, [], _NO_LEAVERS, vertices[:0], vertices)

    def unite(self, graph: Graph, one: int, other: int) -> Moves:
        partition = self._reserve(graph)
        gone, kept = sorted((one + 1, other + 1), key=partition.size.__getitem__)
        vertices = members(partition, gone).astype(np.int32)
        move_all(partition, graph, vertices, np.full_like(vertices, kept))
        self._constraints.follow([(gone, kept)])
        return NO_MOVES._replace(merges=[(gone - 1, kept - 1)])

    def split_candidates(self, graph: Graph) -> list[tuple[int, list[Longs]]]:
        """The edited stories that the last step would have split: each key, and its pieces."""
        due, self._deferred = self._deferred, self._deferred[:0]
        due = due[self._partition.size[due] > 1]  # An edit may have emptied one since.
        stories, pieces, vertices = candidate_pieces(self._partition, graph, due, self._params).T
        candidates = []
        for story in dict.fromkeys(stories.tolist()):
            its, held = pieces[stories == story], vertices[stories == story]
            candidates.append((story - 1, [held[its == piece] for piece in np.unique(its)]))
        return candidates

    def edges_into(self, graph: Graph, vertex: int, key: int) -> Longs:
        edges = graph.edges.export(vertex).astype(np.int64)
        inside: Longs = edges[self._partition.story[edges[:, KEY]] == key + 1]
        return inside

    def _reserve(self, graph: Graph) -> Partition:
        """Grow the partition and the constraints to fit the graph. Returns the partition."""
        self._partition = self._partition.with_capacity(len(graph.alive))
        self._constraints.reserve(len(self._partition.size))
        return self._partition

    def _split(self, graph: Graph, stories: Longs) -> Longs:
        if self._constraints.are_in_force:
            stories = stories[~self._constraints.edited[stories]]
        return split(self._partition, graph, stories, self._params)

    def _moves(
        self,
        graph: Graph,
        merges: list[tuple[int, int]],
        leavers: Longs,
        placed: Ints,
        displaced: Ints = NO_INTS,
    ) -> Moves:
        """Report a step. `placed` are new to their stories, and `displaced` were in others.

        A roundup's stories change with those of its neighbours.
        """
        story = self._partition.story
        moved, splits = placed, {}
        if len(leavers) or len(displaced):
            gone = union(leavers[:, 0], displaced).astype(np.int32)
            near = around(graph, gone)
            moved = union(gone, near[graph.roundup[near]], placed)
            splits = {int(story[vertex]) - 1: former - 1 for vertex, former in leavers.tolist()}
        starts, stories = stories_of(self._partition, graph, moved)
        return Moves(merges, splits, moved, Assignment(starts, stories - 1))
