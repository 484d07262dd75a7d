"""The similarity join: gives each new article in turn its vector and edges to earlier vertices."""

import numpy as np
from numpy.typing import NDArray

from clustering.graph.graph import Graph
from clustering.matching.index import (
    FLAGGED_TERMS,
    LOW,
    SCORE_SCALE,
    Index,
    can_take_edge,
    post,
    search,
    store,
)
from clustering.matching.parts import Parts, cut_into_parts
from clustering.matching.query import Query, load_query, query_buffers, query_of, unload_query
from clustering.matching.roundups import match_parts, similarity_to_part
from clustering.matching.scorer import JACCARD, Scorer
from clustering.matching.similarity import (
    NO_EMBEDDING,
    Shortlist,
    fill_shortlist,
    subjects_conflict,
)
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.bundles import Bundle
from clustering.native.kernel import Floats, Ints, Longs, ascending, keep_largest, kernel
from clustering.recipe import MatchParams, Recipe, RoundupParams
from clustering.text.weights import WeightTables


class Arrivals(Bundle):
    """The articles to join."""

    bounds: Longs
    """The bag of article `i` is `bags[bounds[i] : bounds[i + 1]]`."""
    bags: Ints
    terms: Ints
    """The index's number for each row of `bags`."""
    times: Longs
    embeddings: NDArray[np.int8]
    norms: Floats
    signatures: Ints


class Matcher(Bundle):
    """A join's parameters, and its buffers, which hold the latest article."""

    params: MatchParams
    roundups: RoundupParams
    weight_tables: WeightTables
    scorer: Scorer
    query: Query
    shortlist: Shortlist
    parts: Parts

    @staticmethod
    def of(recipe: Recipe, scorer: Scorer) -> "Matcher":
        return Matcher(
            params=recipe.matching,
            roundups=recipe.roundups,
            weight_tables=WeightTables.of(recipe.weighting),
            scorer=scorer,
            query=query_buffers(),
            shortlist=Shortlist.empty(recipe.matching),
            parts=Parts.empty(recipe.matching),
        )

    def with_capacity(self, sentences: int) -> "Matcher":
        return self._replace(parts=self.parts.with_capacity(sentences))


@kernel
def join(
    index: Index, graph: Graph, new: Arrivals, first: int, matcher: Matcher
) -> tuple[Ints, Ints, Ints]:
    """Add the articles to the index, as vertices `first` and up. A reprint is stored, not posted.

    Returns each article's vertex, which for a reprint is its original's; the rows in the bags of
    each article's heaviest terms; and the new edges. Of equally similar vertices, the later wins.
    Of the graph, only `roundup` is mutated, for earlier vertices too.
    """
    vertices = np.empty(len(new.times), np.int32)
    heaviest = np.full((len(new.times), FLAGGED_TERMS), -1, np.int32)
    edges, edge_count, scratch = np.empty((0, 3), np.int32), 0, index.scratch
    for article in range(len(vertices)):
        vertex, rows = first + article, heaviest[article]
        vertices[article], count = _join_one(index, graph, new, article, vertex, rows, matcher)
        if count:
            edges = with_edges(edges, edge_count, vertex, scratch.keys[:count])
            edge_count += count
    for i in range(edge_count):
        for end in (edges[i, 0], edges[i, 1]):
            scratch.new_edges[end] = scratch.new_neighbour[end] = 0
            scratch.has_new_roundup[end] = False
    return vertices, heaviest, edges[:edge_count]


@kernel
def _join_one(
    index: Index,
    graph: Graph,
    new: Arrivals,
    article: int,
    vertex: int,
    heaviest: Ints,
    matcher: Matcher,
) -> tuple[int, int]:
    """Returns the vertex that stands for the article, and its number of edges in `scratch.keys`."""
    start, end, params = new.bounds[article], new.bounds[article + 1], matcher.params
    bag, terms, signatures = new.bags[start:end], new.terms[start:end], new.signatures[article]
    time = new.times[article]
    query = query_of(
        index, bag, terms, signatures, time, matcher.query, matcher.weight_tables, params
    )
    index.times[vertex], graph.roundup[vertex] = time, False
    index.near_duplicate[vertex], index.norms[vertex] = False, new.norms[article]
    for i in range(new.embeddings.shape[1]):
        index.embeddings[vertex, i] = new.embeddings[article, i]

    if params.for_news:
        original, edges = _match(index, graph, query, vertex, matcher)
    else:
        original, edges = vertex, search(index, query.vector, params)

    for rank, place in enumerate(query.places[:FLAGGED_TERMS]):
        heaviest[rank] = start + place
    for rank in range(FLAGGED_TERMS):
        index.term_flags[vertex, rank] = query.term_flags[rank]
    store(index, vertex, query.vector)
    if original != vertex:
        return original, 0
    _note_edges(index, graph, vertex, index.scratch.keys[:edges], params)
    post(index, vertex)
    return vertex, edges


@kernel
def _match(
    index: Index, graph: Graph, query: Query, vertex: int, matcher: Matcher
) -> tuple[int, int]:
    """Decide whether the article is a roundup, a reprint or neither. Returns as `_join_one` does.

    Sets the vertex's marks `roundup` and `near_duplicate`.
    """
    params, roundups, scorer, weight_tables = (
        matcher.params,
        matcher.roundups,
        matcher.scorer,
        matcher.weight_tables,
    )
    shortlist, parts = matcher.shortlist, matcher.parts
    bounds = parts.bounds[: cut_into_parts(index, query, parts, weight_tables, roundups) + 1]
    load_query(index.scratch, query)
    own = vertex if len(index.embedding_sum) else NO_EMBEDDING
    count, edges = fill_shortlist(index, query, own, shortlist, scorer, params), 0

    if count and len(bounds) > 2:
        closest = shortlist.keys[0] & LOW
        edges = match_parts(
            index, graph, query, bounds, closest, parts, scorer, weight_tables, params, roundups
        )
        graph.roundup[vertex] = edges > 1

    original, jaccard = _most_repeated(shortlist, count, params)
    # A roundup is no reprint of a plain article, or it would lose its other stories.
    if jaccard < params.reprint_jaccard or graph.roundup[original] < graph.roundup[vertex]:
        original = vertex
        if graph.roundup[vertex]:
            for i in range(edges):
                index.scratch.keys[i] = parts.matches[i]
        else:
            edges = _choose_neighbours(index, graph, query, count, matcher)

    is_proven = len(query.bag) >= params.near_duplicate_min_terms or edges == params.max_edges
    index.near_duplicate[vertex] = jaccard >= params.near_duplicate_jaccard and is_proven
    unload_query(index.scratch, query)
    return original, edges


@kernel
def _most_repeated(shortlist: Shortlist, count: int, params: MatchParams) -> tuple[int, float]:
    """The candidate whose terms have the highest Jaccard index with the query's, and that index.

    A candidate with a conflicting subject is left out: it shares a template, and is no copy.
    """
    original, jaccard = 0, 0.0
    for i in range(count):
        features, other = shortlist.features[i], shortlist.keys[i] & LOW
        is_closer = (float(features[JACCARD]), other) > (jaccard, original)
        if is_closer and not subjects_conflict(features, params):
            original, jaccard = other, float(features[JACCARD])
    return original, jaccard


@kernel
def _choose_neighbours(
    index: Index, graph: Graph, query: Query, count: int, matcher: Matcher
) -> int:
    """Put the candidates that get an edge in `scratch.keys`, and return how many there are."""
    params, roundups, shortlist = matcher.params, matcher.roundups, matcher.shortlist
    parts, scorer = matcher.parts, matcher.scorer
    candidates, chosen, kept = shortlist.keys[:count], index.scratch.keys, 0
    has_match = count > 0 and candidates[0] >> 32 >= params.min_match * SCORE_SCALE
    closest = candidates[0] & LOW if has_match else -1
    for i, key in enumerate(candidates):
        other = key & LOW
        if not can_take_edge(index, graph, other, params):
            continue
        score = 0.0
        if i < roundups.max_candidates and key >> 32:
            score = similarity_to_part(
                index, graph, query, shortlist, i, closest, parts, scorer, params, roundups
            )
        if score:  # It is a roundup's only edge into this story, so it is ranked above all others.
            chosen[kept] = (SCORE_SCALE + int(score * SCORE_SCALE) - 1) << 32 | other
            kept += 1
        elif key >> 32 >= params.beta * SCORE_SCALE and not graph.roundup[other]:
            chosen[kept] = key
            kept += 1
    kept = keep_largest(chosen[:kept], params.max_edges)
    for i in range(kept):  # Take off the bonus by which roundups were ranked first.
        chosen[i] -= (chosen[i] >> 32 > SCORE_SCALE) * SCORE_SCALE << 32
    return kept


@kernel
def _note_edges(
    index: Index, graph: Graph, vertex: int, chosen: Longs, params: MatchParams
) -> None:
    """Record a vertex's edges in the scratch, where the next articles of this join can see them."""
    scratch, closest = index.scratch, -1
    for key in chosen:
        other = key & LOW
        scratch.has_new_roundup[other] |= graph.roundup[vertex]
        scratch.has_new_roundup[vertex] |= graph.roundup[other]
        scratch.new_edges[other] += 1
        if key >> 32 >= params.min_match * SCORE_SCALE:
            scratch.new_neighbour[other], closest = vertex + 1, max(closest, key)
    scratch.new_edges[vertex] = len(chosen)
    scratch.new_neighbour[vertex] = (closest & LOW) + 1 if closest >= 0 else 0


@kernel
def with_edges(edges: Ints, count: int, vertex: int, chosen: Longs) -> Ints:
    """Write (vertex, earlier, weight) rows for the chosen keys, in order, after `count` rows.

    Returns `edges`, or a larger copy if it was full.
    """
    if count + len(chosen) > len(edges):
        full, edges = edges, np.empty((2 * (count + len(chosen)), 3), np.int32)
        for i in range(count):
            edges[i, 0], edges[i, 1], edges[i, 2] = full[i, 0], full[i, 1], full[i, 2]
    earlier = np.empty(len(chosen), np.int64)
    for i in range(len(chosen)):
        earlier[i] = chosen[i] & LOW
    for i, place in enumerate(ascending(earlier)):
        weight = min((chosen[place] >> 32) // (SCORE_SCALE // WEIGHT_SCALE), WEIGHT_SCALE)
        edges[count + i, 0], edges[count + i, 1] = vertex, earlier[place]
        edges[count + i, 2] = max(weight, 1)
    return edges
