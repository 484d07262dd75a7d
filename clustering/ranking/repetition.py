"""Measures how far some vertices repeat one wording with other numbers in it."""

import math

from clustering.matching.background import usual_share
from clustering.matching.index import FLAGGED_TERMS, IS_NUMBER, IS_TITLED, SIGNATURE, Index
from clustering.native.kernel import Ints, inline, kernel, wide
from clustering.native.lists import KEY, VALUE, keys_of, length_of, pairs_of

_WORD, _HEAVY_WORD, _TITLE_WORD = 0b1, 0b11, 0b111
_LEADING, _STRAY, _POINT = 10, 2, 1.25
_SUBJECT_WORDS = 2
"""How many words two titles have in common merely by telling of the same subject."""


@kernel
def numeric_share(index: Index, vertices: Ints, least_terms: int) -> float:
    """The share of the vertices' heaviest terms that are numbers.

    A vertex with fewer than `least_terms` terms counts as having that many.
    """
    numbers = terms = 0
    for vertex in vertices:
        own = 0
        for flags in index.term_flags[vertex]:
            numbers += flags & IS_NUMBER > 0
            own += flags > 0
        terms += max(own, least_terms)
    return numbers / max(terms, 1)


@kernel
def burst_of(index: Index, hashes: Ints, term: int, prior: int) -> float:
    """A term's share of the live articles, over its usual share. It is 1 with no background."""
    present = max(index.frequency[term], 1) / max(index.document_count[0], 1)
    return float(present / usual_share(index.background, hashes[term], present, prior))


@kernel
def mean_burst(index: Index, hashes: Ints, vertices: Ints, prior: int) -> float:
    """The mean logarithm of the bursts of the vertices' heaviest words, very rare ones aside."""
    total, words = 0.0, 0
    for vertex in vertices:
        vector = pairs_of(index.vectors, vertex)[:_LEADING]
        for rank in range(len(vector)):
            term = wide(vector[rank, KEY])
            if _mark(index, vertex, vector, rank) and length_of(index.postings, term) > _STRAY:
                total += math.log(burst_of(index, hashes, term, prior))
                words += 1
    return total / max(words, 1)


@kernel
def closest_wording(index: Index, vertex: int, others: Ints) -> float:
    """The greatest Jaccard similarity between the words of the vertex and those of another.

    It cannot much exceed that of their heaviest words, since news repeats its background but not
    its main point. It is at least that of their titles, less the words that name the subject,
    since a series keeps its title's form whatever the texts say.
    """
    marks, own = index.scratch.query, pairs_of(index.vectors, vertex)
    light, heavy, titled = keys_of(index.unweighted, vertex), 0, 0
    for term in light:
        marks[term] = _WORD
    words = len(light)
    for i in range(len(own)):
        mark = marks[own[i, KEY]] = _mark(index, vertex, own, i)
        words, heavy, titled = words + (mark & 1), heavy + (mark >> 1 & 1), titled + (mark >> 2)
    closest = 0.0
    for other in others:
        vector = pairs_of(index.vectors, other)
        common = extra = heavy_common = heavy_extra = title_common = title_extra = 0
        for i in range(len(vector)):
            mark, own_mark = _mark(index, other, vector, i), marks[vector[i, KEY]]
            both, new = mark & own_mark, mark & ~own_mark
            common, extra = common + (both & 1), extra + (new & 1)
            heavy_common, heavy_extra = heavy_common + (both >> 1 & 1), heavy_extra + (new >> 1 & 1)
            title_common, title_extra = title_common + (both >> 2), title_extra + (new >> 2)
        for term in keys_of(index.unweighted, other):
            common, extra = common + (marks[term] & 1), extra + (~marks[term] & 1)
        point = _POINT * heavy_common / max(heavy + heavy_extra, 1)
        share = min(common / max(words + extra, 1), point)
        closest = max(closest, share)
        if title_common >= _SUBJECT_WORDS:
            either = titled + title_extra
            closest = max(closest, 1 - (either - title_common) / max(either - _SUBJECT_WORDS, 1))
    for i in range(len(own)):
        marks[own[i, KEY]] = 0
    for term in light:
        marks[term] = 0
    return closest


@inline
def _mark(index: Index, vertex: int, vector: Ints, rank: int) -> int:
    """A term's bits, or 0 for a number or a signature. Only the heaviest terms have flags."""
    flags = wide(index.term_flags[vertex, rank]) if rank < FLAGGED_TERMS else 0
    if vector[rank, VALUE] == SIGNATURE or flags & IS_NUMBER:
        return 0
    return _TITLE_WORD if flags & IS_TITLED else _HEAVY_WORD if rank < FLAGGED_TERMS else _WORD
