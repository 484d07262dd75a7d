"""What joins two groups and what parts them, on graphs that can be done by hand.

An edge of 0.7 weighs 0.343, a vertex adds 0.823 to its group's volume, and a link that is alone
has a share of 0.6. Groups merge at a closeness of 0.04, and stay together at 0.02.
"""

from itertools import combinations, product

import numpy as np
import pytest

from clustering.graph.graph import Graph, insert
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.lists import Lists
from clustering.recipe import StoryParams
from clustering.stories.moves import merge, split
from clustering.stories.partition import Partition, move_all

PARAMS = StoryParams(0.38, merge_threshold=0.04, max_share=0.6, reach=128, split_factor=2.0)


class Groups:
    """Groups of one size, each with the same inner edges."""

    def __init__(self, count, size, inner_pairs, similarity=0.7):
        self.count, self.size, self.edges, self.outlets = count, size, [], 0
        for group in range(count):
            self.link(group, group, inner_pairs, similarity)

    def link(self, one, other, pairs, similarity=0.7):
        for mine, theirs in pairs:
            earlier, later = sorted((one * self.size + mine, other * self.size + theirs))
            self.edges.append((later, earlier, int(similarity * WEIGHT_SCALE)))
        return self

    def after_merge(self, due=(1, 2), params=PARAMS):
        """The stories' sizes, if each group began as a story."""
        partition, graph = self._built(range(1, self.count + 1))
        no_constraints = Lists.empty().with_capacity(len(partition.size), 0)
        merge(partition, graph, np.array(due), self.count, no_constraints, params)
        return partition.size[partition.size > 0].tolist()

    def after_split(self, params=PARAMS):
        """The stories' sizes, if all groups began as one story."""
        partition, graph = self._built([1] * self.count)
        split(partition, graph, np.array([1]), params)
        return partition.size[partition.size > 0].tolist()

    def _built(self, stories):
        everyone = np.arange(self.count * self.size, dtype=np.int32)
        graph = Graph.empty().with_capacity(len(everyone), len(self.edges))
        insert(graph, everyone, np.array(sorted(self.edges), np.int32))
        graph.outlet[everyone] = self.outlets
        partition = Partition.empty().with_capacity(len(everyone))
        partition.last_story[0] = self.count
        move_all(partition, graph, everyone, np.repeat(stories, self.size).astype(np.int32))
        return partition, graph


def cliques(count, similarity=0.7):
    return Groups(count, 4, list(combinations(range(4), 2)), similarity)


def parallel(count):
    """Pairs for a link of `count` edges, none of which touches a centre."""
    return [(n, n) for n in range(1, count + 1)]


def two_stars(size, cut_edges):
    """Each vertex is just closer to its centre than to the other star."""
    stars = Groups(2, size, [(0, n) for n in range(1, size)], 0.7001)
    return stars.link(0, 1, parallel(cut_edges))


@pytest.mark.parametrize(("similarity", "sizes"), [(0.37, [1, 1]), (0.39, [2])])
def test_a_lone_match_just_joins_two_articles(similarity, sizes):
    assert Groups(2, 1, []).link(0, 1, [(0, 0)], similarity).after_merge() == sizes


@pytest.mark.parametrize("due", [[1], [2], [1, 2]])
@pytest.mark.parametrize(("others", "sizes"), [(0, [8]), (6, [4] * 8)], ids=["quiet", "busy"])
def test_a_link_that_joins_in_a_quiet_region_does_not_in_a_busy_one(due, others, sizes):
    """The link is 0.686 / 7.41 of a volume. That is 0.056 alone, and 0.023 as 2 edges of 8."""
    groups = cliques(2 + others).link(0, 1, parallel(2))
    for one, other in product((0, 1), range(2, 2 + others)):
        groups.link(one, other, parallel(1))
    assert groups.after_merge(due) == sizes


@pytest.mark.parametrize("due", [[1], [2], [1, 2]])
def test_weak_edges_do_not_join_tight_groups(due):
    """Sixteen edges of 0.45 weigh as much as two of 0.9, but have an eighth of their strength."""
    every_pair = list(product(range(4), repeat=2))
    assert cliques(2, 0.9).link(0, 1, every_pair, 0.45).after_merge(due) == [4, 4]
    assert cliques(2, 0.9).link(0, 1, parallel(2), 0.9).after_merge(due) == [8]
    assert cliques(2, 0.45).link(0, 1, every_pair, 0.45).after_merge(due) == [8]


@pytest.mark.parametrize(("reach", "sizes"), [(128, [800]), (400, [400, 400])])
def test_the_periods_of_a_very_large_story_stay_together(reach, sizes):
    """Forty edges give 0.043 against the volume of 128 vertices, and 0.014 against that of 400."""
    periods, params = two_stars(400, cut_edges=40), PARAMS._replace(reach=reach)
    assert periods.after_merge(params=params) == periods.after_split(params) == sizes


@pytest.mark.parametrize(
    ("cut_edges", "merges", "holds"),
    [(30, True, True), (29, False, True), (15, False, True), (14, False, False)],
)
def test_a_merge_holds_until_half_of_its_link_is_gone(cut_edges, merges, holds):
    """Each edge adds 0.6 * 0.343 / 150.2 = 0.00137 to the closeness."""
    halves = two_stars(100, cut_edges)
    assert halves.after_merge() == ([200] if merges else [100, 100])
    assert halves.after_split() == ([200] if holds else [100, 100])


@pytest.mark.parametrize("due", [[1], [2], [1, 2]])
@pytest.mark.parametrize(
    ("outlets", "sizes"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], [8]),
        ([1, 2, 9, 9, 5, 6, 7, 8], [4, 4]),
        ([1, 2, 9, 4, 5, 6, 7, 9], [4, 4]),
        ([9] * 8, [8]),
    ],
    ids=["many", "one at an end", "one at either end", "a single source"],
)
def test_one_outlet_joins_no_two_groups_of_several(due, outlets, sizes):
    groups = cliques(2).link(0, 1, [(2, 2), (3, 3)])
    groups.outlets = outlets
    assert groups.after_merge(due) == sizes


@pytest.mark.parametrize("size", [5, 12, 24])
def test_articles_that_all_match_each_other_stay_together(size):
    """At 0.55 no pair is sure to stay together, and each edge is a small share of a vertex's."""
    assert Groups(1, size, list(combinations(range(size), 2)), 0.55).after_split() == [size]
