"""Gives each new document, in turn, its vector and its edges to earlier vertices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.graph.graph import Graph
from clustering.matching.index import LOW, SCORE_SCALE, SIGNATURE, Index, post, search, with_edges
from clustering.matching.passages import ceiling
from clustering.matching.roundups import strands
from clustering.matching.similarity import (
    baseline,
    decay,
    jaccard,
    likeness,
    spread,
    term_cosine,
    wipe,
)
from clustering.model.recipe import Matching
from clustering.native.kernel import (
    Floats,
    Ints,
    Longs,
    keep_largest,
    kernel,
    lean,
    rank_largest,
    wide,
)
from clustering.native.lists import KEY, VALUE, assign, expect, length_of, pairs_of
from clustering.text.analyser import SPELLING
from clustering.text.weights import Scales, weigh

WORDS = 10
"""So many of a vertex's terms keep their spelling, to serve as keywords."""


class Arrivals(NamedTuple):
    """Documents to join: their bags, and what else is known of each."""

    bounds: Longs
    bags: Ints
    terms: Ints
    """The index's number for each row of `bags`."""
    times: Longs
    embeddings: NDArray[np.int8]
    norms: Floats
    signatures: Ints


@kernel
def join(
    index: Index,
    graph: Graph,
    new: Arrivals,
    first: int,
    counted: int,
    scales: Scales,
    rules: Matching,
) -> tuple[Ints, Ints, Ints]:
    """Add the documents to the index, as vertices `first` and up. A reprint is left unposted.

    Returns each document's vertex, which for a reprint is its original's; the spellings of each
    document's heaviest terms; and the new edges. The result does not depend on how documents are
    batched. Of equally similar vertices, the later wins.
    """
    documents = len(new.times)
    vertices = np.empty(documents, np.int32)
    spellings = np.zeros((documents, WORDS), np.int32)
    edges = np.empty((0, 3), np.int32)
    found, shared = np.empty(first + documents, np.int64), np.empty(first + documents, np.int64)
    edge_count = wide(0)
    for document in range(documents):
        vertex = first + document
        start, end = new.bounds[document], new.bounds[document + 1]
        bag, terms = new.bags[start:end], new.terms[start:end]
        vector, places = weigh(bag, terms, index.frequency, counted, scales)
        vector = _signed(vector, new.signatures[document])
        index.times[vertex], graph.roundup[vertex] = new.times[document], False
        index.echo[vertex], index.norms[vertex] = False, new.norms[document]
        for i in range(new.embeddings.shape[1]):
            index.embeddings[vertex, i] = new.embeddings[document, i]

        count = search(index, vector, rules, found, shared)
        chosen, vertices[document] = found[:count], vertex
        if rules.for_news and count:
            spread(index.scratch.query, terms, vector)
            shortlist = chosen.copy()
            shortlist = shortlist[: _shorten(index, vertex, bag, shortlist, counted, rules)]
            original, repeated = _original(index, len(bag), shortlist, rules)
            chosen = strands(index, graph.roundup, bag, shortlist, chosen, shared, rules)
            graph.roundup[vertex] = len(chosen) > 1
            if repeated >= rules.reprint and graph.roundup[original] >= graph.roundup[vertex]:
                vertices[document] = original
            elif not graph.roundup[vertex]:
                chosen = _closest(index, graph, vertex, shortlist, rules)
            is_telling = len(bag) >= rules.echo_terms or len(chosen) == rules.edges
            index.echo[vertex] = repeated >= rules.echo and is_telling
            wipe(index.scratch.query, terms)
        for rank, place in enumerate(places[:WORDS]):
            spellings[document, rank] = bag[place, SPELLING]
        if vertices[document] != vertex:
            assign(index.vectors, vertex, vector)
            continue

        edges = with_edges(edges, edge_count, vertex, chosen)
        edge_count += len(chosen)
        post(index, vertex, vector)
        counted += not index.echo[vertex]
    for i in range(edge_count):
        index.scratch.gained[edges[i, 0]] = index.scratch.gained[edges[i, 1]] = 0
    return vertices, spellings, edges[:edge_count]


@kernel
def _signed(vector: Ints, signatures: Ints) -> Ints:
    if not len(signatures):
        return vector
    signed = np.empty((len(vector) + len(signatures), 2), np.int32)
    for i in range(len(vector)):
        signed[i, KEY], signed[i, VALUE] = vector[i, KEY], vector[i, VALUE]
    for i, signature in enumerate(signatures):
        signed[len(vector) + i, KEY], signed[len(vector) + i, VALUE] = signature, SIGNATURE
    return signed


@lean
def _shorten(
    index: Index, vertex: int, bag: Ints, found: Longs, counted: int, rules: Matching
) -> int:
    """Rank the best vertices found by their true likeness, at the front. Returns how many."""
    count = keep_largest(found, rules.shortlist)
    for key in found[:count]:
        expect(index.vectors, key & LOW, 0, rules.terms)
    usual = baseline(index, vertex, counted)
    for i, key in enumerate(found[:count]):
        other = key & LOW
        cosine = term_cosine(index, other, rules)
        if cosine > rules.negligible:
            cosine = min(cosine, ceiling(index, bag, other, rules))
        found[i] = (
            int(likeness(index, vertex, other, cosine, usual, rules) * SCORE_SCALE) << 32 | other
        )
    return rank_largest(found[:count], count)


@lean
def _original(index: Index, terms: int, shortlist: Longs, rules: Matching) -> tuple[int, float]:
    """The vertex whose terms the spread one repeats most, and the share that both have."""
    original, repeated = 0, 0.0
    for key in shortlist[: rules.reprint_suspects]:
        if key >> 32 < SCORE_SCALE // 5 or repeated >= rules.reprint:
            break
        share = jaccard(index.scratch.query, terms, pairs_of(index.vectors, key & LOW))
        if share > repeated:
            original, repeated = key & LOW, share
    return original, repeated


@kernel
def _closest(index: Index, graph: Graph, vertex: int, shortlist: Longs, rules: Matching) -> Longs:
    """Those of the shortlist that become neighbours, counting them in `gained`."""
    gained, times = index.scratch.gained, index.times
    count = 0
    for key in shortlist:
        other = key & LOW
        score = int((key >> 32) * decay(times[vertex], times[other], rules))
        has_room = length_of(graph.edges, other) + gained[other] < rules.degree
        if score >= rules.beta * SCORE_SCALE and has_room and not graph.roundup[other]:
            shortlist[count] = score << 32 | other
            count += 1
    closest = shortlist[: keep_largest(shortlist[:count], rules.edges)]
    for key in closest:
        gained[key & LOW] += 1
    gained[vertex] = len(closest)
    return closest
