"""Weighs the texts of a sample, so that each outlet counts once and recent news counts most."""

from typing import NamedTuple

import numpy as np

from clustering.model.times import UNDATED
from clustering.native.kernel import Floats, Ints, Longs, ascending, kernel
from clustering.recipe import LabelParams

_FAINTEST = 1 / 16


class Samples(NamedTuple):
    """`bounds` cut the other fields into samples, in each of which a vertex comes once."""

    bounds: Longs
    vertices: Ints
    freshness: Floats
    """From 1 down, with the vertex's distance in time from its sample's present."""
    weights: Floats
    """At most 1. An outlet's vertices together weigh in proportion to the freshest of them."""
    votes: Floats
    """At most 1. Every outlet's vertices together have the same number, whatever their age."""


def weigh(
    bounds: Longs, vertices: Ints, outlets: Ints, times: Longs, params: LabelParams
) -> Samples:
    """`bounds` cut articles, given as `vertices` and `outlets`, into samples. `times` is by vertex.

    A text that several outlets carry gets weight from each. One with no outlet counts as its own.
    """
    return Samples(*_weigh(bounds, vertices, outlets, times, params))


@kernel
def _weigh(
    bounds: Longs, vertices: Ints, outlets: Ints, times: Longs, params: LabelParams
) -> tuple[Longs, Ints, Floats, Floats, Floats]:
    ends, texts = np.zeros(len(bounds), np.int64), np.empty(len(vertices), np.int32)
    freshness, weights, votes = np.ones(len(texts)), np.ones(len(texts)), np.ones(len(texts))
    for i in range(len(bounds) - 1):
        first, last, start = bounds[i], bounds[i + 1], ends[i]
        if last == first + 1:
            texts[start], ends[i + 1] = vertices[first], start + 1
            continue
        count, carried = _carried(vertices[first:last], outlets[first:last], texts[start:])
        end = ends[i + 1] = start + count
        dates = np.empty(count, np.int64)
        for place in range(count):
            dates[place] = times[texts[start + place]]
        _age(dates, _agreed_time(dates, carried, params), params, freshness[start:end])
        _share_out(carried, freshness[start:end], weights[start:end])
        _share_out(carried, np.ones(count), votes[start:end])
    end = ends[-1]
    return ends, texts[:end], freshness[:end], weights[:end], votes[:end]


@kernel
def _carried(vertices: Ints, outlets: Ints, texts: Ints) -> tuple[int, Longs]:
    """Fill `texts` with the distinct vertices, in their order.

    Returns how many there are, and the distinct (outlet, place in `texts`) pairs. A text with no
    outlet gets a negative one of its own.
    """
    pairs, count, found = np.empty((len(vertices), 2), np.int64), 0, 0
    for i, vertex in enumerate(vertices):
        place, texts[count] = 0, vertex
        while texts[place] != vertex:
            place += 1
        count += place == count
        outlet, is_new = outlets[i] if outlets[i] else -1 - place, True
        for j in range(found):
            is_new &= pairs[j, 0] != outlet or pairs[j, 1] != place
        pairs[found, 0], pairs[found, 1] = outlet, place
        found += is_new
    return count, pairs[:found]


@kernel
def _agreed_time(dates: Longs, carried: Longs, params: LabelParams) -> int:
    """The latest time that several outlets have reached, or half of them if they are few."""
    latest, count, named = np.empty(len(carried), np.int64), 0, 0
    for i in range(len(carried)):
        latest[count], is_first = dates[carried[i, 1]], True
        for j in range(len(carried)):
            if carried[j, 0] == carried[i, 0]:
                latest[count] = max(latest[count], dates[carried[j, 1]])
                is_first &= j >= i
        count, named = count + is_first, named + (is_first and carried[i, 0] > 0)
    return _reached(latest[:count], max(named, 1), params)


@kernel
def _reached(dates: Longs, reporters: int, params: LabelParams) -> int:
    quorum = min(params.development_reports, (reporters + 1) // 2)
    return int(dates[ascending(dates)[len(dates) - quorum]])


@kernel
def _age(dates: Longs, agreed: int, params: LabelParams, freshness: Floats) -> None:
    """Lower the `freshness` of the texts that are older than the present, or later than `agreed`.

    The present is the latest time that several texts and several outlets have reached, so that
    neither one late article nor one late outlet makes all the others old.
    """
    present = min(_reached(dates, len(dates), params), agreed)
    for place, date in enumerate(dates):
        if date != UNDATED and present != UNDATED:
            distance = max(present - date, date - agreed, 0)
            freshness[place] = max(0.5 ** (distance / params.half_life), _FAINTEST)


@kernel
def _share_out(carried: Longs, worth: Floats, shares: Floats) -> None:
    """Fill `shares` with each text's `worth`, scaled so that an outlet's texts add up to its best.

    The largest scale is 1, so the texts of a single outlet keep their worth.
    """
    shares[:] = 0.0
    largest = 0.0
    for i in range(len(carried)):
        best = total = 0.0
        for j in range(len(carried)):
            if carried[j, 0] == carried[i, 0]:
                best, total = max(best, worth[carried[j, 1]]), total + worth[carried[j, 1]]
        shares[carried[i, 1]] += best / total
        largest = max(largest, shares[carried[i, 1]])
    for place in range(len(shares)):
        shares[place] = shares[place] / largest * worth[place]
