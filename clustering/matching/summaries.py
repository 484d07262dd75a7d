"""Finds how typical each of some vertices is, and the words that weigh most among them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.matching.index import Index
from clustering.model.recipe import Describing
from clustering.model.times import UNDATED
from clustering.native.kernel import (
    Flags,
    Floats,
    Ints,
    Longs,
    ascending,
    kernel,
    rank_largest,
    wide,
)
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.text.headlines import plainness

KEYWORDS = 6
WORDS = 10
"""So many of a vertex's terms keep their spelling, to serve as keywords."""
_FAINTEST = 1 / 16


class Summaries(NamedTuple):
    """Vertices are given by their places among all that were sampled."""

    fits: Floats
    """How well each speaks for its sample as things now stand."""
    keywords: list[str]
    """Separated by spaces."""
    donors: Sequence[Iterable[int]]
    """The vertices that spell the keywords."""


def summarise(
    index: Index,
    roundup: Flags,
    words: Sequence[str],
    bounds: Longs,
    vertices: Ints,
    rules: Describing,
) -> Summaries:
    """Of each sample that `bounds` cut out of the vertices. `words` are those of each."""
    fits, spelled = _summarise(index, roundup, bounds, vertices, rules)
    keywords, donors = [], []
    for sample, (start, end) in enumerate(pairwise(bounds.tolist())):
        if end - start == 1:
            found = dict.fromkeys(words[start].split(), start)
        else:
            found = {
                word: start + place
                for place, rank in spelled[sample].tolist()
                for word in words[start + place].split(" ")[rank : rank + 1]
                if word
            }
        chosen = [word for word in found if not word[0].isdigit()][:KEYWORDS]
        keywords.append(" ".join(chosen))
        donors.append(dict.fromkeys(map(found.__getitem__, chosen)))
    return Summaries(fits, keywords, donors)


def best_headline(
    fits: Floats, titles: list[str], urls: list[str | None], keywords: str, rules: Describing
) -> int:
    """The place in a sample of a typical article whose title is plain news and has the keywords."""
    places, words = np.argsort(-fits, kind="stable")[: rules.contenders], keywords.split()
    best, most = 0, 0.0
    for place, fit in zip(places.tolist(), fits[places].tolist(), strict=True):
        fit *= 1 + rules.keyword_bonus * sum(map(titles[place].casefold().__contains__, words))
        if fit > most and (fit := fit * plainness(titles[place], urls[place])) > most:
            best, most = place, fit
    return best


@kernel
def _summarise(
    index: Index, roundup: Flags, bounds: Longs, vertices: Ints, rules: Describing
) -> tuple[Floats, Ints]:
    """For each sample, each vertex's closeness to its sum, and the sum's heaviest terms.

    A term is given as a (place, rank) that spells it, or with rank -1 if there are too few. Older
    vertices count for less, and a roundup for next to nothing.
    """
    total = index.scratch.query
    fits = np.ones(len(vertices))
    spelled = np.full((len(bounds) - 1, WORDS, 2), -1, np.int32)
    keys = np.empty((rules.sample + 1) * WORDS, np.int64)
    for group in range(len(spelled)):
        sample = vertices[bounds[group] : bounds[group + 1]]
        if len(sample) == 1:
            continue
        shares = _freshness(index, sample, rules)
        for place, vertex in enumerate(sample):
            vector, share = (
                pairs_of(index.vectors, vertex),
                shares[place] / (1 + 7 * roundup[vertex]),
            )
            for i in range(len(vector)):
                total[vector[i, KEY]] += int(max(vector[i, VALUE], 0) * share)
        for place, vertex in enumerate(sample):
            vector, product = pairs_of(index.vectors, vertex), 0
            for i in range(len(vector)):
                product += total[vector[i, KEY]] * max(vector[i, VALUE], 0)
            fits[bounds[group] + place] = product * shares[place] ** 0.5 * (not roundup[vertex])
        count = 0
        for place, vertex in enumerate(sample):
            vector = pairs_of(index.vectors, vertex)
            for rank in range(min(WORDS, len(vector))):
                if vector[rank, VALUE] > 0 and total[vector[rank, KEY]]:
                    keys[count] = (
                        wide(total[vector[rank, KEY]]) << 16 | 0xFFFF - place * WORDS - rank
                    )
                    total[vector[rank, KEY]] = 0
                    count += 1
        for i in range(rank_largest(keys[:count], wide(WORDS))):
            place, rank = divmod(0xFFFF - (keys[i] & 0xFFFF), WORDS)
            spelled[group, i, 0], spelled[group, i, 1] = place, rank
        for vertex in sample:
            vector = pairs_of(index.vectors, vertex)
            for i in range(len(vector)):
                total[vector[i, KEY]] = 0
    return fits, spelled


@kernel
def _freshness(index: Index, sample: Ints, rules: Describing) -> Floats:
    """From 1 down. Age counts from the latest time that several have reached, not a straggler."""
    times = np.empty(len(sample), np.int64)
    for place, vertex in enumerate(sample):
        times[place] = index.times[vertex]
    present = times[ascending(times)[-min(rules.development, (len(sample) + 1) // 2)]]
    shares = np.ones(len(sample))
    for place, time in enumerate(times):
        if time != UNDATED and time < present:
            shares[place] = max(0.5 ** ((present - time) / rules.half_life), _FAINTEST)
    return shares
