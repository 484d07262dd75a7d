"""Gives each new vertex edges to the reports of its event in other languages, by embeddings.

Embeddings confuse similar events, and words tell them apart. So the graph, which words made, says
which articles report other events. Those are the negatives, and a candidate gets an edge only if it
is closer than the nearest negatives in both languages. Embeddings are compared after subtracting
their language's mean.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.graph.graph import Graph
from clustering.matching.index import LOW, UNIT, Index
from clustering.matching.similarity import decay, time_gap
from clustering.model.rows import WEIGHT_SCALE
from clustering.native import lists
from clustering.native.bundles import Bundle
from clustering.native.kernel import (
    Flags,
    Ints,
    Longs,
    ascending,
    grown_fields,
    keep_largest,
    kernel,
    wide,
)
from clustering.native.lists import KEY, LENGTH, VALUE, Lists, length_of, pairs_of
from clustering.native.renumbering import Renumbering
from clustering.recipe import CrossLanguageParams, MatchParams, Recipe

_NO_LANGUAGE = 0
"""The language of a vertex that has no embedding."""
_LATER, _EARLIER, _WEIGHT = 0, 1, 2


class Languages(Bundle):
    """The live vertices by language."""

    members: Lists
    """For each language, its vertices in order."""
    language: Ints
    """For each vertex, its language."""
    is_in_mean: Flags
    """For each vertex, whether it counts towards its language's mean."""
    counts: Longs
    """For each language, the number of vertices in its mean."""
    sums: Longs
    """For each language, the sum of those vertices' embeddings, each of length UNIT."""

    @staticmethod
    def empty(dimensions: int) -> "Languages":
        return Languages(
            members=Lists.empty(),
            language=np.zeros(0, np.int32),
            is_in_mean=np.zeros(0, np.bool_),
            counts=np.zeros(0, np.int64),
            sums=np.zeros((0, dimensions), np.int64),
        )

    def with_capacity(self, languages: int, vertices: int, more: int) -> "Languages":
        """Fit `languages` and `vertices` in all, and `more` members."""
        return self._replace(
            members=self.members.with_capacity(languages, more),
            **grown_fields(self, vertices, "language", "is_in_mean"),
            **grown_fields(self, languages, "counts", "sums"),
        )


class CrossLanguage:
    """It does nothing unless the recipe has `cross_language`. Its state follows from the rows."""

    def __init__(self, recipe: Recipe, index: Index) -> None:
        self._params, self._matching = recipe.cross_language, recipe.matching
        vertices, dimensions = index.embeddings.shape
        self._languages = Languages.empty(dimensions).with_capacity(0, vertices, 0)
        self._numbers = {"": _NO_LANGUAGE}

    def set_languages(self, index: Index, vertices: Ints, codes: Sequence[str]) -> None:
        """A vertex whose embedding is all zeros gets no language."""
        if not self._params:
            return
        numbers, is_embedded = self._numbers, np.count_nonzero(index.embeddings[vertices], axis=1)
        given = [
            numbers.setdefault(code, len(numbers)) if embedded else _NO_LANGUAGE
            for code, embedded in zip(codes, is_embedded, strict=True)
        ]
        self._languages = self._languages.with_capacity(len(numbers), len(index.times), len(given))
        self._languages.language[vertices] = given

    def languages(self, vertices: Ints) -> list[str]:
        if not self._params:
            return [""] * len(vertices)
        codes = list(self._numbers)
        return [codes[language] for language in self._languages.language[vertices].tolist()]

    def post(self, index: Index, vertices: Ints, row_edges: Lists) -> None:
        """Let restored vertices be found. `row_edges` has the edges that each got on arrival."""
        if self._params:
            self._languages = self._languages.with_capacity(0, 0, len(vertices))
            edge_counts = row_edges.spans[vertices, LENGTH]
            self._languages.is_in_mean[vertices] = edge_counts < self._params.mean_max_edges
            _post(self._languages, index, vertices)

    def unpost(self, index: Index, vertices: Ints) -> None:
        if self._params:
            _unpost(self._languages, index, vertices)

    def renumber(self, vertices: Renumbering) -> None:
        if self._params:
            vertices.pack(self._languages.language, self._languages.is_in_mean)
            vertices.rename_keys(self._languages.members)

    def extend(self, index: Index, graph: Graph, added: Ints, edges: Ints) -> tuple[Graph, Ints]:
        """Post new vertices, and revise the edges that terms gave them.

        Returns the graph, with capacity for the revised edges, and those edges.
        """
        if not self._params:
            return graph, edges
        revised = np.empty((len(edges) + len(added) * self._params.max_edges, 3), np.int32)
        graph = graph.with_capacity(len(graph.alive), len(revised))
        count = _link(
            self._languages, index, graph, added, edges, revised, self._matching, self._params
        )
        return graph, revised[:count]


class _Search(NamedTuple):
    """The buffers for comparing one vertex with one language."""

    query: NDArray[np.int16]
    """The vertex's embedding less its language's mean, of length UNIT."""
    mean: NDArray[np.int16]
    """The mean of the language that is searched."""
    candidates: Longs
    """`closeness << 32 | vertex` for each."""
    negatives: Longs
    """In the same form."""


@kernel
def _post(languages: Languages, index: Index, vertices: Ints) -> None:
    for vertex in vertices:
        if languages.language[vertex] != _NO_LANGUAGE:
            lists.insert(languages.members, languages.language[vertex], vertex, wide(0))
            _add_to_mean(languages, index, vertex, wide(1))


@kernel
def _unpost(languages: Languages, index: Index, vertices: Ints) -> None:
    for vertex in vertices:
        if languages.language[vertex] != _NO_LANGUAGE:
            lists.discard(languages.members, languages.language[vertex], vertex)
            _add_to_mean(languages, index, vertex, wide(-1))


@kernel
def _add_to_mean(languages: Languages, index: Index, vertex: int, sign: int) -> None:
    if not languages.is_in_mean[vertex]:
        return
    languages.counts[languages.language[vertex]] += sign
    sums, scale = languages.sums[languages.language[vertex]], sign * UNIT / index.norms[vertex]
    for i in range(len(sums)):
        sums[i] += int(index.embeddings[vertex, i] * scale)


@kernel
def _link(
    languages: Languages,
    index: Index,
    graph: Graph,
    added: Ints,
    by_terms: Ints,
    edges: Ints,
    matching: MatchParams,
    params: CrossLanguageParams,
) -> int:
    """Post the added vertices in turn, and fill `edges` in order. Returns how many there are.

    `by_terms` are the edges that the join gave. Of equally close vertices, the later wins. The
    graph holds the edges meanwhile, so it needs capacity for them. It is left as it was.
    """
    query, keys = (
        np.empty(languages.sums.shape[1], np.int16),
        np.empty(params.max_scanned, np.int64),
    )
    search = _Search(query, np.empty_like(query), keys, np.empty_like(keys))
    chosen = np.empty(2 * params.max_edges + len(by_terms), np.int64)
    count = done = 0
    for place in range(len(added)):
        vertex, kept = wide(added[place]), 0
        while done < len(by_terms) and by_terms[done, _LATER] == vertex:
            other = wide(by_terms[done, _EARLIER])
            if _keeps_term_edge(languages, index, graph, search, vertex, other, params):
                chosen[kept] = other << 32 | by_terms[done, _WEIGHT]
                kept += 1
            done += 1
        if languages.language[vertex] != _NO_LANGUAGE and not graph.roundup[vertex]:
            kept += _choose_foreign(
                languages, index, graph, search, vertex, chosen, kept, matching, params
            )
        order, before = ascending(chosen[:kept]), count
        for i in range(kept):
            other, weight = chosen[order[i]] >> 32, chosen[order[i]] & LOW
            if i + 1 == kept or chosen[order[i + 1]] >> 32 != other:  # The heavier of two stays.
                edges[count, _LATER], edges[count, _EARLIER] = vertex, other
                edges[count, _WEIGHT] = weight
                lists.append(graph.edges, vertex, other, weight)
                lists.append(graph.edges, other, vertex, weight)
                count += 1
        languages.is_in_mean[vertex] = count - before < params.mean_max_edges
        _post(languages, index, added[place : place + 1])
    for i in range(count):
        lists.shorten(graph.edges, edges[i, _LATER])
        lists.shorten(graph.edges, edges[i, _EARLIER])
    return count


@kernel
def _keeps_term_edge(
    languages: Languages,
    index: Index,
    graph: Graph,
    search: _Search,
    vertex: int,
    other: int,
    params: CrossLanguageParams,
) -> bool:
    """Two languages share words by chance, so an edge between them needs close embeddings too."""
    own, theirs = languages.language[vertex], wide(languages.language[other])
    if own == theirs or _NO_LANGUAGE in (wide(own), theirs):
        return True
    if graph.roundup[vertex] or graph.roundup[other]:
        return True
    _centre(languages, index, search, vertex, theirs, params)
    return _cosine(index, search, other) >= params.term_edge_min_cosine


@kernel
def _choose_foreign(
    languages: Languages,
    index: Index,
    graph: Graph,
    search: _Search,
    vertex: int,
    chosen: Longs,
    neighbours: int,
    matching: MatchParams,
    params: CrossLanguageParams,
) -> int:
    """Add `vertex << 32 | weight` to `chosen`, after its `neighbours`. Returns how many it adds.

    Another language's candidates are its nearest vertex and that one's matches, and its other
    vertices are negatives. In the vertex's own language, all but its matches are negatives.
    """
    own, live = wide(languages.language[vertex]), 0
    for language in range(len(languages.members.spans)):
        live += language == own or length_of(languages.members, language) > 0
    if live == 1:
        return 0
    limit, found, count = max(params.max_scanned // live, 1), chosen[neighbours:], wide(0)

    scanned = _scan(languages, index, graph, search, vertex, own, limit, params)
    min_weight = int(matching.min_match * WEIGHT_SCALE)
    for key in chosen[:neighbours]:
        graph.scratch[key >> 32] = key & LOW >= min_weight
    _, own_baseline = _separate_negatives(index, graph, search, scanned, params)
    for key in chosen[:neighbours]:
        graph.scratch[key >> 32] = 0

    for language in range(len(languages.members.spans)):
        if language == own or not length_of(languages.members, language):
            continue
        scanned = _scan(languages, index, graph, search, vertex, language, limit, params)
        nearest = 0
        for key in search.candidates[:scanned]:
            nearest = max(nearest, key)
        if not scanned or _cosine(index, search, nearest & LOW) <= params.min_baseline:
            continue
        _mark_star(graph, nearest & LOW, min_weight, wide(1))
        candidates, their_baseline = _separate_negatives(index, graph, search, scanned, params)
        _mark_star(graph, nearest & LOW, min_weight, wide(0))
        baseline = max(own_baseline, their_baseline)
        for key in search.candidates[:candidates]:
            other = key & LOW
            lead = (_cosine(index, search, other) - baseline) / max(1 - baseline, params.min_range)
            weight = max(params.gain * (lead - params.margin), 0.0) ** (2 / 3)
            weight = min(weight, params.max_weight)
            weight *= decay(time_gap(index.times[vertex], index.times[other]), matching)
            has_room = length_of(graph.edges, other) < matching.max_degree
            if has_room and weight >= matching.min_match:
                found[count] = int(weight * WEIGHT_SCALE) << 32 | other
                count += 1
        count = keep_largest(found[:count], params.max_edges)
    for i in range(count):
        found[i] = (found[i] & LOW) << 32 | found[i] >> 32
    return count


@kernel
def _centre(
    languages: Languages,
    index: Index,
    search: _Search,
    vertex: int,
    language: int,
    params: CrossLanguageParams,
) -> None:
    """Set `search.query` and `search.mean`, to compare the vertex with a language."""
    own, square = languages.language[vertex], 1.0
    own_share = 1 / (languages.counts[own] + params.mean_prior)
    their_share = 1 / (languages.counts[language] + params.mean_prior)
    for i in range(len(search.query)):
        own_mean = languages.sums[own, i] * own_share
        centred = wide(index.embeddings[vertex, i]) * UNIT / index.norms[vertex] - own_mean
        search.query[i] = int(centred)
        search.mean[i] = int(languages.sums[language, i] * their_share)
        square += centred * centred
    for i in range(len(search.query)):
        search.query[i] = int(wide(search.query[i]) * UNIT / math.sqrt(square))


@kernel
def _scan(
    languages: Languages,
    index: Index,
    graph: Graph,
    search: _Search,
    vertex: int,
    language: int,
    limit: int,
    params: CrossLanguageParams,
) -> int:
    """Put a language's latest vertices, but for roundups, in `candidates`. Returns how many."""
    _centre(languages, index, search, vertex, language, params)
    members, query, count = pairs_of(languages.members, language), search.query, 0
    members = members[max(len(members) - limit, 0) :]
    for place in range(len(members)):
        other = wide(members[place, KEY])
        embedding, product = index.embeddings[other], np.int32(0)
        for i in range(len(query)):
            product = np.int32(product + np.int32(query[i]) * np.int32(embedding[i]))
        search.candidates[count] = int(product / index.norms[other] + 2 * UNIT) << 32 | other
        count += not graph.roundup[other]
    return count


@kernel
def _separate_negatives(
    index: Index, graph: Graph, search: _Search, scanned: int, params: CrossLanguageParams
) -> tuple[int, float]:
    """Keep in `candidates` the closest that `graph.scratch` marks. The unmarked are negatives.

    Returns how many are kept, and the baseline: the mean cosine of the nearest negatives.
    """
    marked = unmarked = 0
    for key in search.candidates[:scanned]:
        if graph.scratch[key & LOW]:
            search.candidates[marked] = key
            marked += 1
        else:
            search.negatives[unmarked] = key
            unmarked += 1
    baseline = params.min_baseline
    for key in search.negatives[: keep_largest(search.negatives[:unmarked], params.negatives)]:
        excess = max(_cosine(index, search, key & LOW) - params.min_baseline, 0.0)
        baseline += excess / params.negatives
    limit = min(params.max_edges_per_language, params.max_edges)
    return keep_largest(search.candidates[:marked], limit), baseline


@kernel
def _cosine(index: Index, search: _Search, other: int) -> float:
    product, square, scale = 0, 1, UNIT / index.norms[other]
    for i in range(len(search.query)):
        centred = int(index.embeddings[other, i] * scale) - wide(search.mean[i])
        product, square = product + centred * search.query[i], square + centred * centred
    return float(product / (UNIT * math.sqrt(square)))


@kernel
def _mark_star(graph: Graph, vertex: int, min_weight: int, mark: int) -> None:
    graph.scratch[vertex] = mark
    neighbours = pairs_of(graph.edges, vertex)
    for i in range(len(neighbours)):
        graph.scratch[neighbours[i, KEY]] = mark * (neighbours[i, VALUE] >= min_weight)
