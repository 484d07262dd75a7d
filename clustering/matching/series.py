"""Measures how far some vertices are one form, filled in with other numbers."""

import numpy as np

from clustering.matching.index import SIGNATURE, Index
from clustering.matching.traits import IS_NUMBER, IS_TITLED, TRAITS
from clustering.native.kernel import Ints, inline, lean, wide
from clustering.native.lists import KEY, VALUE, pairs_of

_WORD, _TITLE_WORD = 1, 3


@lean
def numeric_share(index: Index, vertices: Ints) -> float:
    """The share of their heaviest terms that are numbers."""
    numbers = terms = 0
    for vertex in vertices:
        for traits in index.traits[vertex]:
            numbers += traits & IS_NUMBER > 0
            terms += traits > 0
    return numbers / max(terms, 1)


@lean
def closest_wording(index: Index, vertex: int, others: Ints) -> float:
    """The greatest share of their combined words that the vertex and another both have.

    It is 1 if their titles have the same words, whatever their texts say.
    """
    marks, own = index.scratch.query, pairs_of(index.vectors, vertex)
    words = titled = 0
    for i in range(len(own)):
        mark = marks[own[i, KEY]] = _mark(index, vertex, own, i)
        words, titled = words + (mark & _WORD), titled + (mark == _TITLE_WORD)
    closest = 0.0
    for other in others:
        vector = pairs_of(index.vectors, other)
        common = theirs = title_common = title_theirs = 0
        for i in range(len(vector)):
            mark, own_mark = _mark(index, other, vector, i), marks[np.uint32(vector[i, KEY])]
            common, theirs = common + (mark & own_mark & _WORD), theirs + (mark & _WORD)
            title_common += mark & own_mark == _TITLE_WORD
            title_theirs += mark == _TITLE_WORD
        is_same_title = titled == title_common == title_theirs > 1
        closest = max(closest, 1.0 if is_same_title else common / max(words + theirs - common, 1))
    for i in range(len(own)):
        marks[own[i, KEY]] = 0
    return closest


@inline
def _mark(index: Index, vertex: int, vector: Ints, rank: int) -> int:
    """0 for what is no word. Only the heaviest terms are known to be numbers, or in the title."""
    traits = wide(index.traits[vertex, rank]) if rank < TRAITS else 0
    if vector[rank, VALUE] == SIGNATURE or traits & IS_NUMBER:
        return 0
    return _TITLE_WORD if traits & IS_TITLED else _WORD
