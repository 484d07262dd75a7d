"""The live vertices: their vectors, the index over them, and the graph between them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clustering.graph import graph
from clustering.graph.graph import Graph
from clustering.matching import index
from clustering.matching.index import Index
from clustering.matching.join import Arrivals, join
from clustering.matching.vertices import Vertices
from clustering.model.recipe import Recipe
from clustering.native import lists
from clustering.native.kernel import Ints, Longs, grown
from clustering.native.lists import KEY, Lists
from clustering.native.numbering import Numbering
from clustering.text.analyser import HASH, Bags
from clustering.text.signatures import norms, signatures
from clustering.text.weights import Scales

_SLACK = 1000


class Corpus:
    """A vertex has a serial for life, and a number that lasts as long as this object.

    Both rise with arrival. Numbers, of terms too, are never reused: to reclaim them, the live
    vertices are exported into a new corpus.
    """

    def __init__(self, recipe: Recipe, dimensions: int) -> None:
        self.graph = Graph.empty()
        self.index = Index.empty(dimensions)
        self.serials: list[int] = []
        self.words: list[str] = []
        self.live = 0
        self.refreshed: list[int] = []
        self._rules, self._scales = recipe.matching, Scales.of(recipe.weighting)
        self._counted = 0  # The live vertices that are no echoes.
        self._serials: Longs = np.zeros(0, np.int64)
        self._chosen = Lists.empty()  # For each vertex, its edges as its row has them.
        self._terms = Numbering()
        self._hashes: Ints = np.zeros(0, np.int32)

    def add(
        self, serials: Sequence[int], bags: Bags, times: Longs, embeddings: NDArray[np.int8]
    ) -> tuple[Ints, Ints, Ints]:
        """Returns each document's vertex, the new vertices, and all whose edges changed."""
        first = len(self.serials)
        terms, hashes = self._number(bags.terms[:, HASH]), signatures(embeddings)
        marks = self._number(hashes.ravel()).reshape(hashes.shape)
        self._make_room(first + len(serials), len(terms) + marks.size)
        new = Arrivals(bags.bounds, bags.terms, terms, times, embeddings, norms(embeddings), marks)
        vertices, spellings, edges = join(
            self.index, self.graph, new, first, self._counted, self._scales, self._rules
        )
        own, founders = np.unique(vertices, return_index=True)
        added = self._enrol(
            [serials[document] for document in founders[own >= first].tolist()],
            [" ".join(words).rstrip() for words in bags.words[spellings].tolist()],
        )
        later, earlier, weights = edges.T
        chosen = np.column_stack([self._serials[later] - self._serials[earlier], weights])
        bounds = np.searchsorted(later, np.arange(first, len(self.serials) + 1))
        self._remember_edges(first, bounds, chosen.astype(np.int32))
        return vertices, added, self._insert(added, edges)

    def refresh(self, vertices: Ints, times: Longs) -> None:
        """Let similarity decay from these times, where they are hours later than a vertex's own."""
        is_late = times > self.index.times[vertices] + self._rules.stale
        np.maximum.at(self.index.times, vertices[is_late], times[is_late])
        self.refreshed += vertices[is_late].tolist()

    def remove(self, vertices: Ints) -> Ints:
        """Returns their surviving neighbours."""
        self.live -= len(vertices)
        self._counted -= int(np.count_nonzero(~self.index.echo[vertices]))
        index.unpost(self.index, vertices)
        return graph.remove(self.graph, vertices)

    def suits(self, dimensions: int) -> bool:
        """Whether it takes such embeddings, and has not too much room lost to those that left."""
        return len(self.index.gist) == dimensions and len(self.serials) <= 1.5 * self.live + _SLACK

    def numbers(self, serials: Sequence[int] | Longs) -> Ints:
        return np.searchsorted(self._serials[: len(self.serials)], serials).astype(np.int32)

    def alive(self, first: int = 0) -> Ints:
        return (first + np.flatnonzero(self.graph.alive[first : len(self.serials)])).astype(
            np.int32
        )

    def export(self, vertices: Ints) -> Vertices:
        bounds, terms = lists.flatten(self.index.vectors, vertices)
        terms[:, KEY] = self._hashes[terms[:, KEY]]
        numbers = vertices.tolist()
        return Vertices(
            [self.serials[vertex] for vertex in numbers],
            lists.flatten(self._chosen, vertices),
            [self.words[vertex] for vertex in numbers],
            (bounds, terms),
            self.index.times[vertices],
            self.index.embeddings[vertices],
            self.graph.roundup[vertices],
            self.index.echo[vertices],
        )

    def dismantle(self) -> None:
        """Free the room of all that `export` does not read."""
        self.graph = Graph.empty()._replace(roundup=self.graph.roundup)
        self.index = self.index._replace(postings=Lists.empty())

    def load(self, vertices: Vertices) -> None:
        """Add exported vertices, whose serials ascend from above all others. Mutates them."""
        first = len(self.serials)
        bounds, terms = vertices.terms
        terms[:, KEY] = self._number(terms[:, KEY])
        self._make_room(first + len(vertices.serials), len(terms))
        new, known = slice(first, first + len(vertices.serials)), self.index
        known.times[new], self.graph.roundup[new] = vertices.times, vertices.roundup
        known.embeddings[new], known.norms[new] = vertices.embeddings, norms(vertices.embeddings)
        known.echo[new] = vertices.echo
        index.post_all(known, first, bounds, terms)
        added = self._enrol(vertices.serials, vertices.words)

        bounds, chosen = vertices.edges
        self._remember_edges(first, bounds, chosen)
        later = np.repeat(added, np.diff(bounds))
        earlier_serials = self._serials[later] - chosen[:, KEY]
        earlier = self.numbers(earlier_serials)
        edges = np.column_stack([later, earlier, chosen[:, 1]])
        self._insert(added, edges[self._serials[earlier] == earlier_serials])

    def _number(self, hashes: Ints | Longs) -> Ints:
        numbers, firsts = self._terms.number(hashes.astype(np.int64))
        self._hashes = grown(self._hashes, len(self._terms))
        self._hashes[numbers[firsts]] = hashes[firsts]
        return numbers

    def _make_room(self, vertices: int, pairs: int) -> None:
        self.index = self.index.with_room(vertices, len(self._terms), pairs)
        self.graph = self.graph.with_room(vertices, 0)
        self._serials = grown(self._serials, vertices)

    def _enrol(self, serials: list[int], words: list[str]) -> Ints:
        first = len(self.serials)
        self.serials += serials
        self.words += words
        self.live += len(serials)
        self._counted += int(np.count_nonzero(~self.index.echo[first : len(self.serials)]))
        self._serials[first : len(self.serials)] = serials
        return np.arange(first, len(self.serials), dtype=np.int32)

    def _remember_edges(self, first: int, bounds: Longs, chosen: Ints) -> None:
        self._chosen = self._chosen.with_room(len(self.serials), len(chosen))
        lists.fill(self._chosen, first, bounds, chosen)

    def _insert(self, added: Ints, edges: Ints) -> Ints:
        self.graph = self.graph.with_room(len(self.serials), len(edges))
        return graph.insert(self.graph, added, edges)
