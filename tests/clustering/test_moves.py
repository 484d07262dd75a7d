"""The story kernels agree with slow, obvious twins, on random graphs."""

import math
import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from clustering.covers.icsd import Icsd
from clustering.graph.graph import Graph, insert, remove
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.lists import Lists
from clustering.recipe import StoryParams
from clustering.stories.moves import assign, merge, split
from clustering.stories.partition import NONE, Partition, members, move_all, recount, stories_of

PARAMS = StoryParams(min_match=0.38, reach=8)
SIZE, STORIES = 60, 24
EVERYONE = np.arange(SIZE, dtype=np.int32)

pytestmark = pytest.mark.parametrize("seed", range(25))


class Scene:
    """Loose cliques, dealt into stories by `story_of`. No two edges weigh the same."""

    def __init__(self, seed, story_of):
        rng = random.Random(seed)
        pairs = [
            (later, earlier)
            for earlier, later in combinations(range(SIZE), 2)
            if rng.random() < (0.6 if earlier // 10 == later // 10 else 0.01 * (seed % 5))
        ]
        weights = rng.sample(range(WEIGHT_SCALE // 5, WEIGHT_SCALE), len(pairs))
        self.weights = defaultdict(dict)
        edges = [(*pair, weight) for pair, weight in zip(sorted(pairs), weights, strict=True)]
        for later, earlier, weight in edges:
            self.weights[later][earlier] = self.weights[earlier][later] = weight
        self.graph = Graph.empty().with_capacity(SIZE, len(edges))
        insert(self.graph, EVERYONE, np.array(edges, np.int32))
        Icsd(local=True).update(self.graph, EVERYONE)
        self.outlets = [rng.randrange(1 + seed % 5) for _ in range(SIZE)]
        self.graph.outlet[:SIZE] = self.outlets
        self.story = [story_of(rng, vertex) for vertex in range(SIZE)]
        self.partition = Partition.empty().with_capacity(SIZE + STORIES)
        self.partition.last_story[0] = STORIES
        move_all(self.partition, self.graph, EVERYONE, np.array(self.story, np.int32))

    def cubes(self, ones, others):
        weights = (w for one in ones for other, w in self.weights[one].items() if other in others)
        return [weight**2 // WEIGHT_SCALE * weight // WEIGHT_SCALE for weight in weights]

    def volume(self, group):
        each = PARAMS.min_match**3 * PARAMS.max_share / PARAMS.merge_threshold * WEIGHT_SCALE
        whole = sum(self.cubes(group, group)) + each * len(group)
        return whole * min(PARAMS.reach / len(group), 1)

    def closeness(self, one, other):
        link = self.cubes(one, other)
        if not link:
            return 0
        placed = {vertex for vertex in range(SIZE) if self.story[vertex] != NONE}
        outer = [sum(self.cubes(group, placed - group)) for group in (one, other)]
        inner = self.cubes(one, one) + self.cubes(other, other)
        share = min(sum(link) / math.sqrt(math.prod(outer)), PARAMS.max_share)
        strength = min(np.mean(link) / np.mean([*inner, 1]), 1)
        return sum(link) / min(self.volume(one), self.volume(other)) * share * strength

    def rests_on_one_outlet(self, one, other):
        matches = [
            {self.outlets[mine], self.outlets[theirs]}
            for mine in one
            for theirs, weight in self.weights[mine].items()
            if theirs in other and weight >= PARAMS.min_match * WEIGHT_SCALE
        ]
        are_broad = self.is_broad(one) and self.is_broad(other)
        return are_broad and matches and set.intersection(*matches)

    def is_broad(self, group):
        return len({self.outlets[vertex] for vertex in group}) > 2

    def closest_centre(self, vertex, similarity):
        near, least = self.weights[vertex], similarity * WEIGHT_SCALE
        centres = [o for o in near if self.graph.centre[o] and near[o] > least and self.story[o]]
        return vertex if self.graph.centre[vertex] else max(centres, key=near.get, default=vertex)

    def chains(self, story):
        """The groups that result if each vertex joins its closest neighbour, where that is sure."""
        groups, least = {v: frozenset([v]) for v in story}, (PARAMS.min_match + 1) / 2
        for vertex in story:
            near = {o: w for o, w in self.weights[vertex].items() if o in story}
            if near and max(near.values()) > least * WEIGHT_SCALE:
                both = groups[vertex] | groups[max(near, key=near.get)]
                groups |= dict.fromkeys(both, both)
        return sorted(set(groups.values()), key=min)

    def joined(self, groups, threshold):
        """In each round the close pairs join, the closest first.

        A pair waits if the smaller is in a closer pair, or the larger would more than double,
        or the larger is not broad and has already taken a group that is.
        """
        while True:
            closeness = {pair: self.closeness(*pair) for pair in combinations(groups, 2)}
            close = [pair for pair in closeness if closeness[pair] >= threshold]
            close = [pair for pair in close if not self.rests_on_one_outlet(*pair)]
            if not close:
                return set(groups)
            busy, broadened, grown = set(), set(), {group: group for group in groups}
            for pair in sorted(close, key=closeness.get, reverse=True):
                large, small = sorted(pair, key=len, reverse=True)
                broadens = {large} if self.is_broad(small) > self.is_broad(large) else set()
                is_free = small not in busy and large in grown and not broadens & broadened
                if is_free and len(grown[large] | small) <= 2 * len(large):
                    grown[large] |= grown.pop(small)
                    broadened |= broadens
                busy |= {small, large}
            groups = list(grown.values())

    def outcome(self):
        """The kernels' stories, once their sums are checked."""
        partition, story = self.partition, self.partition.story[:SIZE].tolist()
        placed = {vertex for vertex in range(SIZE) if story[vertex] != NONE}

        def sums(vertices, group):
            inner = self.cubes(vertices, group)
            return [sum(inner), len(inner), sum(self.cubes(vertices, placed))]

        by_story = np.c_[partition.inner_weight, partition.edges, partition.total_weight]
        by_vertex = np.c_[partition.vertex_inner, partition.vertex_edges, partition.vertex_total]
        for group in grouped(story):
            number = story[min(group)]
            assert members(partition, number).tolist() == sorted(group)
            assert by_story[number].tolist() == sums(group, group)
            for vertex in group:
                assert by_vertex[vertex].tolist() == sums([vertex], group)
        assert by_story.sum(0).tolist() == by_vertex.sum(0).tolist()
        assert not partition.scratch.any()
        assert not partition.label.any()
        return set(grouped(story))

    def merge(self, due):
        no_constraints = Lists.empty().with_capacity(len(self.partition.size), 0)
        return merge(self.partition, self.graph, np.array(due), STORIES, no_constraints, PARAMS)


def grouped(story):
    groups = defaultdict(set)
    for vertex, label in enumerate(story):
        if label != NONE:
            groups[label].add(vertex)
    return list(map(frozenset, groups.values()))


def scattered(rng, vertex):
    """Each clique is dealt into four stories."""
    return 1 + 4 * (vertex // 10) + rng.randrange(4)


def test_the_sums_follow_moves_and_removals(seed):
    scene = Scene(seed, scattered)
    gone = EVERYONE[seed % 7 :: 7].copy()
    survivors = remove(scene.graph, gone)
    move_all(scene.partition, scene.graph, gone, np.zeros_like(gone))
    recount(scene.partition, scene.graph, survivors)
    assert scene.outcome() == {group - set(gone) for group in grouped(scene.story)} - {frozenset()}


def test_assign(seed):
    scene = Scene(seed, lambda rng, vertex: scattered(rng, vertex) * (vertex % 3 > 0))
    story, new = scene.story, EVERYONE[::3].copy()

    def closest(vertex, margin):
        return scene.closest_centre(vertex, PARAMS.min_match + margin)

    for vertex in sorted(new.tolist(), key=lambda vertex: not scene.graph.centre[vertex]):
        centre = closest(vertex, PARAMS.assign_margin / 2)
        if story[centre] > 0:  # The stories that are made here have negative numbers.
            centre = closest(vertex, PARAMS.assign_margin)
        story[vertex] = story[centre] or -1 - vertex
    assign(scene.partition, scene.graph, new, PARAMS)
    assert scene.outcome() == set(grouped(story))


def test_merge(seed):
    scene = Scene(seed, lambda rng, vertex: scattered(rng, vertex) * (vertex % 11 > 0))
    due = list(dict.fromkeys(story for story in scene.story if story != NONE))
    merges = scene.merge(due)
    expected = scene.joined(grouped(scene.story), PARAMS.merge_threshold)
    assert scene.outcome() == expected
    assert len(merges) == len(due) - len(expected) > 0


def test_a_merge_does_not_depend_on_the_stories_numbers(seed):
    numbers = [NONE, *random.Random(seed).sample(range(1, STORIES + 1), STORIES)]
    scene = Scene(seed, scattered)
    renumbered = Scene(seed, lambda rng, vertex: numbers[scattered(rng, vertex)])
    due = list(dict.fromkeys(scene.story[::3]))
    merges = [[numbers[story] for story in row] for row in scene.merge(due)]
    assert renumbered.merge([numbers[story] for story in due]).tolist() == merges
    assert renumbered.outcome() == scene.outcome()


@pytest.mark.parametrize("size", [35, SIZE])
def test_split(seed, size):
    scene = Scene(seed, lambda rng, vertex: 1 if vertex < size else 2)
    whole, threshold = frozenset(range(size)), PARAMS.merge_threshold / PARAMS.split_factor
    pieces = scene.joined(scene.chains(whole), threshold)
    small = [piece for piece in pieces if len(piece) < PARAMS.min_piece]
    attached = {piece for piece in small if scene.closeness(piece, whole - piece) >= threshold}
    leavers = split(scene.partition, scene.graph, np.array([1]), PARAMS)
    stayed = frozenset(members(scene.partition, 1).tolist())
    [largest] = [piece for piece in pieces - attached if piece <= stayed]
    assert len(largest) == max(map(len, pieces))
    assert stayed == largest.union(*attached)
    assert scene.outcome() - {frozenset(range(size, SIZE)), stayed} == pieces - attached - {largest}
    assert sorted(leavers.tolist()) == [[v, 1] for v in range(size) if v not in stayed]


def test_a_roundup_is_in_its_neighbours_stories_the_closest_first(seed):
    roundups = range(seed % 4, SIZE, 4)
    scene = Scene(seed, lambda rng, vertex: scattered(rng, vertex) * (vertex not in roundups))
    scene.graph.roundup[roundups] = True
    starts, stories = stories_of(scene.partition, scene.graph, EVERYONE)
    for vertex, found in enumerate(np.split(stories, starts[1:-1])):
        near = scene.weights[vertex]
        sources = sorted(near, key=near.get, reverse=True) if vertex in roundups else [vertex]
        expected = dict.fromkeys(scene.story[source] for source in sources)
        assert found.tolist() == [story for story in expected if story != NONE]
    assert not scene.partition.scratch.any()
