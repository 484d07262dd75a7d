"""Measures how far some vertices are one form, filled in with other numbers."""

import numpy as np

from clustering.matching.index import SIGNATURE, Index
from clustering.matching.traits import IS_NUMBER, TRAITS
from clustering.native.kernel import Ints, inline, lean
from clustering.native.lists import KEY, VALUE, pairs_of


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
    """The greatest share of their combined words that the vertex and another both have."""
    marks, own = index.scratch.query, pairs_of(index.vectors, vertex)
    words = 0
    for i in range(len(own)):
        marks[own[i, KEY]] = _is_word(index, vertex, own, i)
        words += marks[own[i, KEY]]
    closest = 0.0
    for other in others:
        vector, common, theirs = pairs_of(index.vectors, other), 0, 0
        for i in range(len(vector)):
            common += marks[np.uint32(vector[i, KEY])]
            theirs += _is_word(index, other, vector, i)
        closest = max(closest, common / max(words + theirs - common, 1))
    for i in range(len(own)):
        marks[own[i, KEY]] = 0
    return closest


@inline
def _is_word(index: Index, vertex: int, vector: Ints, rank: int) -> bool:
    """Only the heaviest terms are known to be numbers."""
    is_number = rank < TRAITS and index.traits[vertex, rank] & IS_NUMBER > 0
    return bool(vector[rank, VALUE] != SIGNATURE and not is_number)
