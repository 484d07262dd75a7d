"""How alike two documents are. One of them is spread over `Index.scratch.query` first."""

import math

import numpy as np

from clustering.matching.index import SCORE_SCALE, SIGNATURE, UNIT, Index
from clustering.model.recipe import Matching
from clustering.model.times import UNDATED
from clustering.native.kernel import Ints, inline, lean
from clustering.native.lists import KEY, VALUE, length_of, pairs_of
from clustering.text.signatures import BANDS

PLACE_SHIFT = 16
WEIGHT = (1 << PLACE_SHIFT) - 1


@lean
def spread(query: Ints, terms: Ints, vector: Ints) -> None:
    """Mark each of a document's terms with its place in the text, from 1, and its weight."""
    for place, term in enumerate(terms):
        query[term] = place + 1 << PLACE_SHIFT
    for i in range(len(terms)):
        query[vector[i, KEY]] |= vector[i, VALUE]


@lean
def wipe(query: Ints, terms: Ints) -> None:
    for term in terms:
        query[term] = 0


@inline
def term_cosine(index: Index, other: int, rules: Matching) -> float:
    query, vector = index.scratch.query, pairs_of(index.vectors, other)[: rules.terms]
    product = 0
    for i in range(len(vector)):
        product += (query[np.uint32(vector[i, KEY])] & WEIGHT) * max(vector[i, VALUE], 0)
    return product / SCORE_SCALE


@lean
def retold(index: Index, other: int) -> tuple[float, int]:
    """The share of a vertex's vector that the spread document holds, and on how many terms."""
    vector = pairs_of(index.vectors, other)
    mass = terms = 0
    for i in range(len(vector)):
        if vector[i, VALUE] <= 0:
            break
        is_held = index.scratch.query[vector[i, KEY]] > 0
        mass += is_held * vector[i, VALUE] ** 2
        terms += is_held
    return mass / SCORE_SCALE, terms


@lean
def jaccard(query: Ints, terms: int, vector: Ints) -> float:
    """The share of all their terms that both have, given how many the spread one has."""
    common = 0
    for i in range(len(vector)):
        held = query[vector[i, KEY]] > 0
        common += held
        terms += not held and vector[i, VALUE] != SIGNATURE
    return common / terms


@lean
def baseline(index: Index, vertex: int, counted: int) -> float:
    """The mean cosine of a vertex's embedding to those in the gist.

    It is high for some models, and for a stream on one subject. Only what exceeds it is evidence.
    """
    product = 0
    for i in range(len(index.gist)):
        product += index.gist[i] * index.embeddings[vertex, i]
    return float(max(product, 0) / (index.norms[vertex] * UNIT * (counted + 2)))


@inline
def _meaning(index: Index, vertex: int, other: int) -> float:
    """The cosine of two embeddings."""
    one, another = index.embeddings[vertex], index.embeddings[other]
    product = np.int32(0)
    for i in range(len(one)):
        product = np.int32(product + np.int32(one[i]) * np.int32(another[i]))
    return float(product / (index.norms[vertex] * index.norms[other]))


@inline
def likeness(
    index: Index, vertex: int, other: int, cosine: float, usual: float, rules: Matching
) -> float:
    """Two vertices' similarity at one time, given their terms' cosine and the first's baseline.

    Embeddings count most for short texts, whose few words say little. Between long ones, they
    cannot tell one shooting or earthquake from another.
    """
    if not len(index.gist):
        return cosine
    trust = rules.short_text / (rules.short_text + length_of(index.vectors, other) - BANDS)
    sense = (_meaning(index, vertex, other) - usual) / (1 - usual)
    blend = cosine + trust * (sense - rules.unrelated - rules.overlap * cosine)
    return min(1.0, max(0.0, blend, 2 * (sense - rules.paraphrase)))


@inline
def decay(time: int, other_time: int, rules: Matching) -> float:
    if time == other_time or min(time, other_time) == UNDATED:
        return 1.0
    if abs(time - other_time) > rules.span:
        return 0.0
    return math.exp(-0.5 * ((time - other_time) / rules.decay) ** 2)
