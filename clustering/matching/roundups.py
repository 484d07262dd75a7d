"""Recognises a document that tells unrelated stories, one after another.

Each story shows as an earlier document whose vector is largely found in one stretch of the text,
and that has little in common with the documents found in the other stretches.
"""

import numpy as np

from clustering.matching.index import LOW, Index
from clustering.matching.passages import ceiling
from clustering.matching.similarity import PLACE_SHIFT, retold, term_cosine
from clustering.model.recipe import Matching
from clustering.native.kernel import Flags, Floats, Ints, Longs, inline, kernel, lean, rank_largest
from clustering.native.lists import KEY, VALUE, pairs_of


@kernel
def strands(
    index: Index,
    roundup: Flags,
    bag: Ints,
    shortlist: Longs,
    found: Longs,
    shared: Longs,
    rules: Matching,
) -> Longs:
    """A `score << 32 | vertex` for each story that the spread document tells, the closest first.

    `found` and `shared` are as `search` left them.
    """
    told = np.empty(rules.strand_suspects + 1, np.int64)
    count = 0
    for key in shortlist:
        if not roundup[key & LOW]:
            told[0], count = key, 1
            break
    if not count or not _is_retold(index, bag, told[0] & LOW, rules):
        return told[:count]
    first_shares = 0
    for i in range(len(found)):
        if found[i] & LOW == told[0] & LOW:
            first_shares = shared[i]
    suspects = np.empty(len(found), np.int64)
    unlike = 0
    for i in range(len(found)):
        suspects[unlike] = found[i]
        unlike += _bits(shared[i] & ~first_shares) >= _bits(shared[i] & first_shares)
    for key in suspects[: rank_largest(suspects[:unlike], rules.strand_suspects)]:
        is_apart = not roundup[key & LOW] and _is_retold(index, bag, key & LOW, rules)
        for other in told[:count]:
            is_apart = is_apart and _are_apart(index, len(bag), key & LOW, other & LOW, rules)
        told[count] = key
        count += is_apart
    return told[:count]


@inline
def _bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@lean
def _is_retold(index: Index, bag: Ints, vertex: int, rules: Matching) -> bool:
    share, terms = retold(index, vertex)
    is_there = share >= rules.strand_retold and terms >= rules.strand_terms
    return bool(
        is_there and ceiling(index, bag, vertex, rules) >= term_cosine(index, vertex, rules)
    )


@kernel
def _are_apart(index: Index, terms: int, one: int, other: int, rules: Matching) -> bool:
    """Whether some cut in the text leaves nearly all of one vertex on each side."""
    ones, others = _masses(index, terms, one), _masses(index, terms, other)
    common = one_total = other_total = 0.0
    for place in range(terms):
        common += (ones[place] * others[place]) ** 0.5
        one_total += ones[place]
        other_total += others[place]
    if common > rules.strands_in_common * (one_total * other_total) ** 0.5:
        return False
    gap = widest = 0.0
    for place in range(terms):
        gap += ones[place] / one_total - others[place] / other_total
        widest = max(widest, abs(gap))
    return widest >= rules.clean_cut


@kernel
def _masses(index: Index, terms: int, vertex: int) -> Floats:
    """The vertex's squared weights, by their terms' places in the spread document."""
    vector = pairs_of(index.vectors, vertex)
    masses = np.zeros(terms + 1)
    for i in range(len(vector)):
        masses[index.scratch.query[vector[i, KEY]] >> PLACE_SHIFT] = max(vector[i, VALUE], 0) ** 2
    return masses[1:]
