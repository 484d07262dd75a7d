"""Gives the odds that the loaded query and a vertex report one event.

A small neural network computes them from features of the pair: what both have, what each has that
the other lacks, and how the pair compares with the query's other candidates.
`python -m benchmarks.scorer` fits its weights, which are in scorer.json. Any change to a feature,
or to a number in one, needs a new fit.
"""

import math
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from clustering.matching.index import (
    FLAGGED_TERMS,
    IS_CERTAIN,
    IS_NAME,
    IS_NUMBER,
    IS_TITLED,
    LAST_PLACE,
    NO_PART,
    PART_SHIFT,
    PLACE_SHIFT,
    RAREST,
    RARITY_SHIFT,
    RARITY_STEP,
    SIGNATURE,
    Index,
    TermFlags,
)
from clustering.matching.query import WEIGHT, WEIGHT_BITS, Query
from clustering.native.bundles import Bundle
from clustering.native.instructions import trailing_zeros
from clustering.native.kernel import Ints, inline, kernel, wide
from clustering.native.lists import KEY, VALUE, keys_of, pairs_of
from clustering.text.weights import TERM_SCALE

Singles = NDArray[np.float32]

SHARED = (
    "cosine",
    "share of all their terms that both have",
    "days between them",
    "share of the cosine that names give",
    "mean rarity of the shared terms",
    "mean burst of the shared terms",
    "greatest burst of a shared term",
    "most specific shared term",
    "most specific shared name",
    "number of shared terms",
    "sum of the shared terms' rarity",
    "share of the shared terms that follow each other in both",
    "whether the vertex has capitals",
    "share of the shared terms that come in the same order",
)
"""The features of the pair. A term is specific if it is both heavy and rare."""
ONE_SIDED = (
    "share of its names that the other has",
    "weight of its names that the other lacks",
    "number of terms",
    "weight that the other has",
    "weight of its names",
    "share of its title that the other lacks",
    "most specific term that the other lacks",
    "weight of its numbers that the other lacks",
    "share of its opening that the other has",
    "balance of its title's names that the other has and lacks",
    "balance of its first names that the other has and lacks",
    "weight of its other subject terms that the other lacks",
)
"""Each is measured for both articles. The lower value is given first, and then the higher.
A subject term is in both the title and the text."""
NEIGHBOURHOOD = (
    "rank of the candidate's cosine",
    "best cosine of any candidate",
    "squared cosines of the candidates that are closer in time",
    "whether there are embeddings",
    "cosine of the embeddings",
    "best cosine of any candidate's embedding",
)
"""A match that is good in a quiet region is ordinary in a busy one, where a day is also long."""
_ONE_SIDED = range(len(SHARED), len(SHARED) + 2 * len(ONE_SIDED), 2)
FEATURES = _ONE_SIDED.stop + len(NEIGHBOURHOOD)
JACCARD, DAYS, COSINE_OF_NAMES, TERMS, IS_CASED, ORDER = 1, 2, 3, 9, 12, 13
NAMES_SHARED, NAMES_LACKING, _, KEPT, NAMES, _, _, NUMBERS_LACKING = _ONE_SIDED[:8]
SUBJECT_LACKING = _ONE_SIDED[-1]
RANK, BEST, RECENCY, IS_EMBEDDED, EMBEDDING, BEST_EMBEDDING = range(_ONE_SIDED.stop, FEATURES)

UNITS = 32
"""The size of the hidden layer."""
EVERY_TERM = (1 << FLAGGED_TERMS) - 1
"""A set of ranks in a vector, as bits, that has them all."""

_STRIDE = 4
"""How many features `log_odds` sums in one pass. FEATURES must be a multiple of it."""
_SPECIFICITY = (np.arange(RAREST + 1) * RARITY_STEP / 6) ** 2
"""By a term's stored rarity."""
_IN_OPENING = 1 / (1 + np.arange(LAST_PLACE + 1) / 8)
"""By a term's place, how far it belongs to the text's opening."""
_AMONG_FIRST = 1 / (1 + (np.arange(LAST_PLACE + 1) / 4) ** 2)
"""By a name's place, how far it counts as one of the first."""


class Scorer(Bundle):
    """One hidden layer of rectified units."""

    inner: Singles
    """By feature and unit. The last row is the units' biases."""
    outer: Singles
    """By unit. The last is the bias."""


@cache
def load_scorer(path: Path) -> Scorer:
    weights = msgspec.json.decode(path.read_bytes())
    assert len(weights["inner"]) % _STRIDE == 1
    return Scorer(*(np.array(weights[layer], np.float32) for layer in Scorer.__struct_fields__))


@kernel
def log_odds(scorer: Scorer, features: Singles, units: Singles) -> float:
    """`units` is scratch. Each is summed in one order, so every machine gets the same result."""
    inner, outer = scorer.inner, scorer.outer
    for unit in range(len(units)):
        units[unit] = inner[len(inner) - 1, unit]
    for first in range(0, len(inner) - _STRIDE, _STRIDE):
        a, b, c, d = features[first : first + _STRIDE]
        of_a, of_b, of_c, of_d = inner[first], inner[first + 1], inner[first + 2], inner[first + 3]
        for i in range(len(units)):
            units[i] = units[i] + a * of_a[i] + b * of_b[i] + c * of_c[i] + d * of_d[i]
    total = outer[-1]
    for unit in range(len(units)):
        total += outer[unit] * max(units[unit], np.float32(0))
    return float(total)


@kernel
def measure(
    index: Index, query: Query, other: int, ranks: int, days: float, out: Singles, places: Ints
) -> float:
    """Fill `out` with the features before RANK, and return the cosine. `places` is scratch.

    Of the vertex's weighted terms, only those count whose bits are set in `ranks`.
    """
    vector, flags = pairs_of(index.vectors, other), index.term_flags[other]
    loaded, query_ranks = index.scratch.query, index.scratch.ranks
    light, weighted = keys_of(index.unweighted, other), len(vector)
    while weighted and vector[weighted - 1, VALUE] == SIGNATURE:
        weighted -= 1
    common = runs = query_matched = 0
    terms, previous = weighted + len(light), -1
    for i in range(terms):
        place = loaded[vector[i, KEY] if i < weighted else light[i - weighted]] >> WEIGHT_BITS
        query_matched |= 1 << wide(query_ranks[place])
        common += place > 0
        runs += (place == previous + 1) & (previous > 0)
        previous = place

    other_matched = is_cased = square = weighted_in_both = 0
    for rank in range(min(weighted, FLAGGED_TERMS)):
        entry, counts = loaded[vector[rank, KEY]], ranks >> rank & 1
        is_cased |= flags[rank] & IS_CERTAIN
        square += counts * vector[rank, VALUE] * vector[rank, VALUE]
        other_matched |= counts * (entry > 0) << rank
        weighted_in_both |= counts * (entry & WEIGHT > 0) << rank

    product = named = rare = burst = top_burst = top_term = top_name = rarities = 0.0
    shared = 0
    while weighted_in_both:
        rank, shared = trailing_zeros(weighted_in_both), shared + 1
        weighted_in_both &= weighted_in_both - 1
        entry = loaded[vector[rank, KEY]]
        own = query_ranks[entry >> WEIGHT_BITS] - 1
        weight = (entry & WEIGHT) * vector[rank, VALUE] / TERM_SCALE**2
        rarity = (query.term_flags[own] >> RARITY_SHIFT & RAREST) * RARITY_STEP
        is_name = query.term_flags[own] & flags[rank] & IS_NAME
        product, named = product + weight, named + weight * is_name
        rare, rarities = rare + weight * rarity, rarities + max(rarity - 4, 0)
        burst, top_burst = burst + weight * query.bursts[own], max(top_burst, query.bursts[own])
        top_term = max(top_term, weight * rarity * rarity)
        top_name = max(top_name, weight * rarity * rarity * is_name)

    scale = TERM_SCALE / math.sqrt(square)  # It gives the chosen ranks a length of 1.
    cosine, whole = product * scale, product + 1e-6
    terms = max(common, int(terms / scale**2 + 0.5))
    out[0], out[JACCARD] = math.log(cosine + 0.01), common / (len(query.bag) + terms - common)
    out[DAYS], out[COSINE_OF_NAMES] = math.log1p(days), named / whole
    out[4], out[5] = rare / whole, burst / whole
    out[6], out[7], out[8] = top_burst, math.sqrt(top_term * scale), math.sqrt(top_name * scale)
    out[TERMS], out[10] = math.log(1 + shared), math.log(1 + rarities)
    out[11], out[IS_CASED] = runs / max(common, 1), is_cased > 0
    out[ORDER] = _order(index, vector, flags, places)
    ours = _side(
        query.vector, query.term_flags, EVERY_TERM, query_matched >> 1, len(query.bag), 1.0
    )
    theirs = _side(vector, flags, ranks, other_matched, terms, scale)
    for i in range(len(ours)):
        out[NAMES_SHARED + 2 * i] = min(ours[i], theirs[i])
        out[NAMES_SHARED + 2 * i + 1] = max(ours[i], theirs[i])
    return cosine


@inline
def _order(index: Index, vector: Ints, flags: TermFlags, places: Ints) -> float:
    """Take the vertex's opening terms that the query has, in the vertex's order of use.

    Returns the share of the steps from one to the next that go forward in the query too.
    """
    matched = 0
    for rank in range(min(len(vector), FLAGGED_TERMS)):
        place = index.scratch.query[vector[rank, KEY]] >> WEIGHT_BITS
        own = wide(flags[rank]) >> PLACE_SHIFT if flags[rank] else LAST_PLACE
        places[own] = place
        matched |= (place > 0) << own
    matched &= ~(1 << LAST_PLACE)
    steps = forward = previous = 0
    while matched:
        place, matched = places[trailing_zeros(matched)], matched & matched - 1
        steps, forward = steps + (previous > 0), forward + (previous > 0) * (previous < place)
        previous = place
    return (forward + 0.5) / (steps + 1)


@inline
def _side(
    vector: Ints, term_flags: TermFlags, ranks: int, matched: int, terms: int, scale: float
) -> tuple[float, ...]:
    """The ONE_SIDED features. `matched` has a bit for each rank whose term the other has too."""
    kept = names = names_kept = title = title_lost = top_lost = numbers_lost = subject_lost = 0.0
    opening = opening_kept = titled = titled_kept = first = first_kept = 0.0
    unit, named = (scale / TERM_SCALE) ** 2, 0
    for rank in range(FLAGGED_TERMS):
        flags = wide(term_flags[rank])
        if not flags:
            break
        if not ranks >> rank & 1:
            continue
        weight, has = float(vector[rank, VALUE]), float(matched >> rank & 1)
        mass = unit * weight * weight
        lost, specificity = mass - mass * has, _SPECIFICITY[flags >> RARITY_SHIFT & RAREST]
        is_titled, early = (flags & IS_TITLED) / IS_TITLED, mass * _IN_OPENING[flags >> PLACE_SHIFT]
        kept, top_lost = kept + mass - lost, max(top_lost, lost * specificity)
        title, title_lost = title + mass * is_titled, title_lost + lost * is_titled
        opening, opening_kept = opening + early, opening_kept + early * has
        numbers_lost += lost * (flags & IS_NUMBER > 0)
        is_in_text = flags >> PART_SHIFT & NO_PART != NO_PART
        subject_lost += lost * is_in_text * (flags & (IS_TITLED | IS_NAME | IS_NUMBER) == IS_TITLED)
        named |= (flags & IS_NAME) << rank
    while named:
        rank, named = trailing_zeros(named), named & named - 1
        flags = wide(term_flags[rank])
        weight, has = float(vector[rank, VALUE]), float(matched >> rank & 1)
        mass, specificity = unit * weight * weight, _SPECIFICITY[flags >> RARITY_SHIFT & RAREST]
        names, names_kept = names + mass, names_kept + mass * has
        name = specificity * (flags & IS_TITLED > 0)
        titled, titled_kept = titled + name, titled_kept + name * has
        name = specificity * _AMONG_FIRST[flags >> PLACE_SHIFT]
        first, first_kept = first + name, first_kept + name * has
    return (
        (names_kept + 0.01) / (names + 0.02),
        names - names_kept,
        math.log(terms),
        kept,
        names,
        title_lost / title if title else 1 - kept,
        math.sqrt(top_lost),
        numbers_lost,
        opening_kept / opening,
        (2 * titled_kept - titled) / (titled + 0.3),
        (2 * first_kept - first) / (first + 0.1),
        subject_lost,
    )
