"""Finds the stories that would split, where the editor has to decide whether they may."""

import numpy as np

from clustering.graph.graph import Graph
from clustering.model.recipe import Bonding
from clustering.native.kernel import Longs, kernel
from clustering.stories.moves import pieces_of
from clustering.stories.partition import Partition


@kernel
def fissured(partition: Partition, graph: Graph, stories: Longs, rules: Bonding) -> Longs:
    """Those that have several pieces large enough to break away."""
    found, count = np.empty(len(stories), np.int64), 0
    for story in stories:
        if partition.size[story] >= 2 * rules.least_piece:
            _, pieces = pieces_of(partition, graph, story, rules)
            sizes, large = np.zeros(len(pieces), np.int64), 0
            for piece in pieces:
                sizes[piece] += 1
                large += sizes[piece] == rules.least_piece
            found[count] = story
            count += large > 1
    return found[:count]
