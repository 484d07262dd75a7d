"""The star covers of a finished graph."""

from typing import Self

import numpy as np

from clustering.algorithms.base import Matrix
from clustering.algorithms.thresholded import Thresholded, extended
from clustering.covers import centres
from clustering.covers.catalogue import as_published
from clustering.covers.layout import Layout, Stars
from clustering.graph.graph import Graph
from clustering.native.kernel import Ints, Longs, kernel
from clustering.native.lists import KEY, Lists, length_of, pairs_of


class Static(Thresholded):
    def fit(self, X: Matrix, y: None = None) -> Self:
        vertices, edges = self._join(X)
        self._publish(self.cover(*extended(Graph.empty(), vertices, edges)), len(vertices))
        return self

    @staticmethod
    def cover(graph: Graph, vertices: Ints) -> Layout:
        """Mark the centres of a graph that has none yet, and lay out all its vertices."""
        raise NotImplementedError


class CSD(Static):
    """Clustering by Strength Decision: ICSD from scratch (Pérez Suárez et al. 2009)."""

    @staticmethod
    def cover(graph: Graph, vertices: Ints) -> Layout:
        return _first_batch("icsd", graph, vertices)


class OCDC(Static):
    """Overlapping Clustering based on Density and Compactness, also called OClustR.

    Pérez-Suárez et al., "A New Overlapping Clustering Algorithm Based on Graph Theory", 2013. It
    is DClustR from scratch, and `clustering.covers.dclustr` gives this project's reading.
    """

    @staticmethod
    def cover(graph: Graph, vertices: Ints) -> Layout:
        return _first_batch("dclustr", graph, vertices)


class Cstar(Static):
    """Pérez-Suárez et al., "A New Graph-Based Algorithm for Clustering Documents", 2008.

    This project's reading: each vertex votes for the highest degree among itself and its
    neighbours, the earliest in a tie. Those with votes are tried as centres, the most voted first,
    and redundant centres are pruned, the least voted first.
    """

    @staticmethod
    def cover(graph: Graph, vertices: Ints) -> Layout:
        votes = _votes(graph.edges, vertices)
        voted = np.flatnonzero(votes).astype(np.int32)
        centres.cover_greedily(graph, centres.ranked(voted, -votes[voted]))
        centres.prune(graph, centres.ranked(voted, votes[voted]))
        return Stars().draw(graph, vertices)


def _first_batch(algorithm: str, graph: Graph, vertices: Ints) -> Layout:
    cover, shape = as_published(algorithm)
    cover.update(graph, vertices)
    return shape.draw(graph, vertices)


@kernel
def _votes(edges: Lists, vertices: Ints) -> Longs:
    votes = np.zeros(len(edges.spans), np.int64)
    for vertex in vertices:
        choice = vertex
        neighbours = pairs_of(edges, vertex)
        for i in range(len(neighbours)):
            other = neighbours[i, KEY]
            lead = length_of(edges, other) - length_of(edges, choice)
            if lead > 0 or (lead == 0 and other < choice):
                choice = other
        votes[choice] += 1
    return votes
