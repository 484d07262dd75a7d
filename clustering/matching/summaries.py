"""Finds the most typical of some vertices, and the words that weigh most among them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.matching.index import Index
from clustering.matching.join import WORDS
from clustering.model.recipe import Describing
from clustering.native.kernel import Flags, Ints, Longs, kernel, rank_largest, wide
from clustering.native.lists import KEY, VALUE, pairs_of

KEYWORDS = 6


class Summaries(NamedTuple):
    """Vertices are given by their places among all that were sampled."""

    leads: Longs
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
    """Of each sample that `bounds` cut out of the vertices."""
    leads, spelled = _summarise(index, roundup, bounds, vertices, rules)
    numbers, keywords, donors = vertices.tolist(), [], []
    for sample, (start, end) in enumerate(pairwise(bounds.tolist())):
        if end - start == 1:
            found = dict.fromkeys(words[numbers[start]].split(), start)
        else:
            found = {
                word: start + place
                for place, rank in spelled[sample].tolist()
                for word in words[numbers[start + place]].split(" ")[rank : rank + 1]
                if word
            }
        chosen = [word for word in found if not word[0].isdigit()][:KEYWORDS]
        keywords.append(" ".join(chosen))
        donors.append(dict.fromkeys(map(found.__getitem__, chosen)))
    return Summaries(bounds[:-1] + leads, keywords, donors)


@kernel
def _summarise(
    index: Index, roundup: Flags, bounds: Longs, vertices: Ints, rules: Describing
) -> tuple[Ints, Ints]:
    """For each sample, the place of the vertex closest to its sum, and the sum's heaviest terms.

    A term is given as a (place, rank) that spells it, or with rank -1 if there are too few. A
    roundup is never the lead while there is another, and a tie goes to the earlier place.
    """
    total = index.scratch.query
    leads = np.zeros(len(bounds) - 1, np.int32)
    spelled = np.full((len(leads), WORDS, 2), -1, np.int32)
    keys = np.empty((rules.sample + 1) * WORDS, np.int64)
    for group in range(len(leads)):
        sample = vertices[bounds[group] : bounds[group + 1]]
        if len(sample) == 1:
            continue
        for vertex in sample:
            vector = pairs_of(index.vectors, vertex)
            for i in range(len(vector)):
                total[vector[i, KEY]] += max(vector[i, VALUE], 0) >> 3 * roundup[vertex]
        best = 0.0
        for place, vertex in enumerate(sample):
            vector = pairs_of(index.vectors, vertex)
            product = 0
            for i in range(len(vector)):
                product += total[vector[i, KEY]] * max(vector[i, VALUE], 0)
            fit = product * (1.0 if place else rules.incumbency) * (not roundup[vertex])
            if fit > best:
                leads[group], best = place, fit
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
    return leads, spelled
