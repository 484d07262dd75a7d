"""Finds the loaded query's candidates, and its similarity to each, from 0 to 1."""

import math

import numpy as np

from clustering.matching.index import (
    FLAGGED_TERMS,
    LOW,
    SCORE_SCALE,
    UNIT,
    Index,
    search,
)
from clustering.matching.query import WEIGHT, Query
from clustering.matching.scorer import (
    BEST,
    BEST_EMBEDDING,
    COSINE_OF_NAMES,
    EMBEDDING,
    EVERY_TERM,
    FEATURES,
    IS_CASED,
    IS_EMBEDDED,
    JACCARD,
    KEPT,
    NAMES,
    NAMES_LACKING,
    NAMES_SHARED,
    NUMBERS_LACKING,
    ORDER,
    RANK,
    RECENCY,
    SUBJECT_LACKING,
    UNITS,
    Scorer,
    Singles,
    log_odds,
    measure,
)
from clustering.model.times import DAY, HOUR, UNDATED
from clustering.native.bundles import Bundle
from clustering.native.instructions import prefetch
from clustering.native.kernel import (
    Floats,
    Ints,
    Longs,
    double,
    inline,
    keep_largest,
    kernel,
    rank_largest,
    wide,
)
from clustering.native.lists import KEY, VALUE, length_of, pairs_of, prefetch_range
from clustering.recipe import MatchParams

NO_EMBEDDING = -1

_AHEAD = 2
"""How many candidates ahead the scoring prefetches."""


class Shortlist(Bundle):
    """A query's best candidates, in descending order of cosine."""

    keys: Longs
    """`similarity << 32 | vertex` for each."""
    features: Singles
    """A row for each. One that was not scored has a JACCARD of 0."""
    cosines: Floats
    """For each, the cosine by which it was ranked."""
    gaps: Longs
    """For each, the milliseconds between it and the query."""
    units: Singles
    """Scratch for `log_odds`."""
    places: Ints
    """Scratch for `measure`."""

    @staticmethod
    def empty(params: MatchParams) -> "Shortlist":
        return Shortlist(
            keys=np.zeros(params.max_candidates, np.int64),
            features=np.zeros((params.max_candidates, FEATURES), np.float32),
            cosines=np.zeros(params.max_candidates),
            gaps=np.zeros(params.max_candidates, np.int64),
            units=np.zeros(UNITS, np.float32),
            places=np.zeros(FLAGGED_TERMS, np.int32),
        )


@kernel
def fill_shortlist(
    index: Index, query: Query, own: int, shortlist: Shortlist, scorer: Scorer, params: MatchParams
) -> int:
    """Find and score the loaded query's candidates, and return how many there are.

    Scoring stops once enough have passed or failed, and the rest get a similarity of 0. `own` is
    the vertex that has the query's embedding, or NO_EMBEDDING.
    """
    found = index.scratch.keys[: search(index, query.vector, params)]
    found = found[: keep_largest(found, params.max_candidates)]
    for key in found:
        prefetch(index.vectors.spans, key & LOW)
        prefetch(index.unweighted.spans, key & LOW)
    for key in found:
        prefetch_range(index.vectors, key & LOW, 0, params.weighted_terms)

    keys, baseline, count = shortlist.keys, _mean_embedding_cosine(index, own), 0
    for key in found:
        paraphrase = _paraphrase(_embedding_cosine(index, own, key & LOW, baseline), params)
        cosine = max(term_cosine(index, key & LOW, params), paraphrase)
        keys[count] = int(cosine * SCORE_SCALE) << 32 | key & LOW
        count += cosine >= params.min_cosine
        prefetch(index.times, key & LOW)
    rank_largest(keys[:count], count)

    for key in keys[: min(count, _AHEAD)]:
        _prefetch_vertex(index, key & LOW)
    features, cosines, best_embedding = shortlist.features, shortlist.cosines, 0.0
    for i, key in enumerate(keys[:count]):
        cosines[i] = (key >> 32) / SCORE_SCALE
        shortlist.gaps[i] = time_gap(query.time, index.times[key & LOW])
        features[i, EMBEDDING] = _embedding_cosine(index, own, key & LOW, baseline)
        best_embedding = max(best_embedding, double(features[i, EMBEDDING]))
    misses = 0
    for i, key in enumerate(keys[:count]):
        other, score = key & LOW, 0.0
        features[i, JACCARD] = 0
        if misses < params.max_misses and i - misses < params.max_edges:
            _prefetch_vertex(index, keys[min(i + _AHEAD, count - 1)] & LOW)
            _measure_neighbourhood(shortlist, count, i)
            features[i, IS_EMBEDDED] = is_embedded = _are_embedded(index, own, other)
            features[i, BEST_EMBEDDING] = best_embedding * is_embedded
            score = similarity(index, query, other, wide(EVERY_TERM), shortlist, i, scorer, params)
            misses += score < params.beta
        keys[i] = int(score * SCORE_SCALE) << 32 | other
    return count


@inline
def _measure_neighbourhood(shortlist: Shortlist, count: int, row: int) -> None:
    """Fill in the features that compare one of `count` candidates with the others by terms."""
    features, cosines, gaps = shortlist.features[row], shortlist.cosines, shortlist.gaps
    closer = 0.0
    for i in range(count):
        closer += (gaps[i] < gaps[row] - HOUR) * cosines[i] ** 2
    features[RANK], features[BEST] = math.log(1 + row), math.log(cosines[0] + 0.05)
    features[RECENCY] = math.log1p(closer)


@inline
def _prefetch_vertex(index: Index, vertex: int) -> None:
    prefetch_range(index.unweighted, vertex, 0, length_of(index.unweighted, vertex))
    prefetch(index.term_flags, vertex)


@kernel
def similarity(
    index: Index,
    query: Query,
    other: int,
    ranks: int,
    shortlist: Shortlist,
    row: int,
    scorer: Scorer,
    params: MatchParams,
) -> float:
    """The root of the cosine, times a power of the probability of one event, decayed by time.

    `ranks` is as for `measure`. The vertex is in that `row` of the shortlist, where the pair's
    features are left.
    """
    features, gap = shortlist.features[row], shortlist.gaps[row]
    if len(query.bag) and index.term_flags[other, 0]:
        days = gap / DAY / params.time_scale
        cosine = measure(index, query, other, ranks, days, features, shortlist.places)
        if _is_template(features, params):
            return 0.0
        odds = log_odds(scorer, features, shortlist.units) + params.log_odds_bias
        trust = (1 + math.exp(-odds)) ** -params.probability_power
    else:  # One of the two has no terms, or no flags, so the cosine stands in for the probability.
        cosine = term_cosine(index, other, params)
        features[:RANK], trust = 0, cosine**params.probability_power
    paraphrase = _paraphrase(double(features[EMBEDDING]), params) * (cosine < params.low_cosine)
    return min(max(math.sqrt(cosine) * trust, math.sqrt(paraphrase)), 1.0) * decay(gap, params)


@inline
def time_gap(time: int, other_time: int) -> int:
    return 0 if min(time, other_time) == UNDATED else abs(time - other_time)


@inline
def decay(gap: int, params: MatchParams) -> float:
    """The factor on the similarity of two articles that are `gap` milliseconds apart."""
    if gap > params.max_gap:
        return 0.0
    return math.exp(-0.5 * (gap / (params.decay_time * params.time_scale)) ** 2)


@inline
def term_cosine(index: Index, other: int, params: MatchParams) -> float:
    loaded, vector = index.scratch.query, pairs_of(index.vectors, other)[: params.weighted_terms]
    product = 0
    for i in range(len(vector)):
        product += (loaded[vector[i, KEY]] & WEIGHT) * max(vector[i, VALUE], 0)
    return product / SCORE_SCALE


@inline
def subjects_conflict(features: Singles, params: MatchParams) -> bool:
    """Whether each article has names or subject terms that the other lacks.

    With names, one must lack many of the other's. With subject terms, their numbers differ too.
    """
    lacking = min(features[SUBJECT_LACKING], features[NUMBERS_LACKING])
    if double(lacking) > params.conflict_min_lacking:
        return True
    is_mutual = double(features[NAMES_LACKING]) > params.conflict_min_lacking
    return bool(is_mutual and double(features[NAMES_SHARED]) < params.conflict_max_shared)


@inline
def _is_template(features: Singles, params: MatchParams) -> bool:
    """Whether both have one wording, in which only the names, subjects and numbers differ."""
    explained = double(features[KEPT])
    for lacking in (NAMES_LACKING, SUBJECT_LACKING, NUMBERS_LACKING):
        explained += features[lacking + 1]
    return bool(
        double(features[NAMES + 1]) < params.template_max_names
        and (features[IS_CASED] or double(features[COSINE_OF_NAMES]) < params.template_max_guessed)
        and double(features[ORDER]) > params.template_min_order
        and explained > params.template_min_explained
        and subjects_conflict(features, params)
    )


@kernel
def _mean_embedding_cosine(index: Index, vertex: int) -> float:
    """The mean cosine of a vertex's embedding to the live ones.

    It is high for some models, and for a stream on one subject, so only the excess counts.
    """
    if vertex == NO_EMBEDDING:
        return 0.0
    product = 0
    for i in range(len(index.embedding_sum)):
        product += index.embedding_sum[i] * index.embeddings[vertex, i]
    return float(max(product, 0) / (index.norms[vertex] * UNIT * (index.document_count[0] + 2)))


@inline
def _are_embedded(index: Index, vertex: int, other: int) -> bool:
    """An embedding of zeros, as for a language that the model lacks, has a norm of 1."""
    return bool(vertex != NO_EMBEDDING and min(index.norms[vertex], index.norms[other]) > 1)


@inline
def _embedding_cosine(index: Index, vertex: int, other: int, baseline: float) -> float:
    """The cosine of two embeddings, on a scale from 0 at `baseline` to 1."""
    if not _are_embedded(index, vertex, other):
        return 0.0
    one, another = index.embeddings[vertex], index.embeddings[other]
    product = np.int32(0)
    for i in range(len(one)):
        product = np.int32(product + np.int32(one[i]) * np.int32(another[i]))
    return float((product / (index.norms[vertex] * index.norms[other]) - baseline) / (1 - baseline))


@inline
def _paraphrase(embedding_cosine: float, params: MatchParams) -> float:
    """What stands in for the terms' cosine where embeddings are close, as between translations."""
    return max(2 * (embedding_cosine - params.paraphrase_cosine), 0.0)
