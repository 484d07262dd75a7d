"""Weighs a bag's terms. Weights are integers, so that every sum of them is exact."""

import math

import numpy as np

from clustering.native.bundles import Bundle
from clustering.native.kernel import Floats, Ints, Longs, inline, kernel, rank_largest
from clustering.native.lists import KEY, VALUE
from clustering.recipe import WeightParams
from clustering.text.bags import CENTIBELS, COUNT, MAX_TERMS

TERM_BITS = 15
TERM_SCALE = 1 << TERM_BITS
"""A vector's length. Weights round up, so that a cosine of exactly beta still makes an edge."""

_FINE = 1 << 16
_PLACE_BITS = 16
_LAST_PLACE = (1 << _PLACE_BITS) - 1


class WeightTables(Bundle):
    """The factors of a term's weight, tabulated."""

    params: WeightParams
    by_count: Floats
    """By a term's count, from 1."""
    by_place: Floats
    """By the term's place in order of first use."""
    prior_frequency: Floats
    """By the term's centibels, the prior documents that hold it."""
    general_rarity: Floats
    """By the term's centibels."""

    @staticmethod
    def of(params: WeightParams) -> "WeightTables":
        centibels = np.arange(1000)
        prior_share = np.minimum(params.prior_words * 10 ** (centibels / -100), 1)
        return WeightTables(
            params,
            by_count=(1 + np.log(np.arange(1, 257))) ** params.count_power,
            by_place=1 + params.lead_boost / (1 + np.arange(MAX_TERMS) / params.lead_terms),
            prior_frequency=params.prior_documents * prior_share,
            general_rarity=(centibels / 100) ** params.rarity_power,
        )


@kernel
def weigh(
    bag: Ints,
    terms: Ints,
    frequency: Ints,
    documents: int,
    weight_tables: WeightTables,
    vector: Ints,
    places: Longs,
) -> int:
    """Fill `vector` with a bag's (term, weight) pairs, and return how many have weight.

    The heaviest terms come first, the earlier winning a tie, and `places` gets their places in the
    bag. The rest follow with no weight. `frequency` says how many of `documents` hold each term.
    """
    for place in range(len(bag)):
        places[place] = frequency[terms[place]]
    for place in range(len(bag)):
        count = bag[place, COUNT]
        if weight_tables.params.for_news:
            rarity = _rarity(places[place], documents, bag[place, CENTIBELS], weight_tables)
            by_count = weight_tables.by_count[min(count, len(weight_tables.by_count)) - 1]
            weight = by_count * weight_tables.by_place[place] * rarity
        else:
            weight = 1 + math.log(count)
        places[place] = int(weight * _FINE) << _PLACE_BITS | _LAST_PLACE - place
    weighted, square = rank_largest(places[: len(bag)], weight_tables.params.terms), 0.0
    for key in places[:weighted]:
        square += float(key >> _PLACE_BITS) ** 2
    scale = TERM_SCALE / math.sqrt(max(square, 1.0))

    for rank, key in enumerate(places[:weighted]):
        places[rank] = _LAST_PLACE - (key & _LAST_PLACE)
        vector[rank, KEY] = term = terms[places[rank]]
        vector[rank, VALUE] = math.ceil((key >> _PLACE_BITS) * scale)
        terms[places[rank]] = ~term  # Marks it as placed, until the next loop.
    rank = weighted
    for place in range(len(bag)):
        is_light = terms[place] >= 0
        terms[place] ^= is_light - 1
        if rank < len(bag):
            vector[rank, KEY], vector[rank, VALUE] = terms[place], 0
        rank += is_light
    return weighted


@inline
def document_share(
    frequency: int, documents: int, centibels: int, weight_tables: WeightTables
) -> float:
    """The share of the window's documents that hold a term, smoothed by the prior documents."""
    holding = frequency + weight_tables.prior_frequency[centibels] + 1
    return float(holding / (documents + weight_tables.params.prior_documents + 1))


@inline
def _rarity(frequency: int, documents: int, centibels: int, weight_tables: WeightTables) -> float:
    """Inverse frequency in the window, times rarity in the language at large."""
    root = math.sqrt(1 - math.log(document_share(frequency, documents, centibels, weight_tables)))
    return float(root * weight_tables.general_rarity[centibels])
