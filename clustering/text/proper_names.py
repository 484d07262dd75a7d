"""Spells out a document's chief names whole, as its text has them."""

import numpy as np

from clustering.native.kernel import Bytes, Ints, inline, kernel, lean
from clustering.text.bags import FIRST_WORD, GUESSED_NAME, KIND, NAME, Bags, Prose
from clustering.text.capitals import CAPITAL, OPENING

NAMES = 6

_MOST_WORDS = 4
_MOST_BYTES = 80
_BAR, _SPACE, _HYPHEN, _NEWLINE = b"| -\n"


def spelled(bags: Bags, heaviest: Ints) -> list[str]:
    """For each row of `heaviest`, the names that its terms are part of, with separators between.

    A row holds rows of `bags.terms`, the heaviest first, and is filled up with negative numbers.
    """
    return _spell(bags.terms, bags.prose, heaviest).tobytes().decode().split("\n")[:-1]


@kernel
def _spell(terms: Ints, prose: Prose, heaviest: Ints) -> Bytes:
    lines = np.empty(len(heaviest) * (NAMES * (_MOST_BYTES + 1) + 1), np.uint8)
    return lines[: _fill(terms, prose, heaviest, np.zeros(len(terms), np.uint8), lines)]


@lean
def _fill(terms: Ints, prose: Prose, heaviest: Ints, unspelled: Bytes, lines: Bytes) -> int:
    """Write a line of names for each document, and return their length."""
    length = 0
    for rows in heaviest:
        for row in rows:
            if row >= 0:
                unspelled[row] = terms[row, KIND] in (NAME, GUESSED_NAME)
        names = 0
        for row in rows:
            if row < 0 or names == NAMES:
                break
            if not unspelled[row]:
                continue
            first, last = _extent(prose, unspelled, terms[row, FIRST_WORD])
            for word in range(first, last + 1):
                unspelled[prose.rows[word]] = 0
            start, end = prose.spans[first, 0], prose.spans[last, 1]
            if end - start <= _MOST_BYTES:
                lines[length] = _BAR
                length += names > 0
                for at in range(start, end):
                    lines[length + at - start] = prose.text[at]
                length, names = length + end - start, names + 1
        lines[length] = _NEWLINE
        length += 1
    return length


@inline
def _extent(prose: Prose, unspelled: Bytes, word: int) -> tuple[int, int]:
    """The first and last words of the name that holds this one."""
    first = last = word
    while last - first + 1 < _MOST_WORDS:
        if first and _goes_on(prose, unspelled, first - 1, first - 1):
            first -= 1
        elif _goes_on(prose, unspelled, last + 1, last):
            last += 1
        else:
            break
    return first, last


@inline
def _goes_on(prose: Prose, unspelled: Bytes, word: int, left: int) -> bool:
    """Whether a word belongs to the name beside it. `left` is the earlier of the two that meet."""
    row, end, start = prose.rows[word], prose.spans[left, 1], prose.spans[left + 1, 0]
    if row < 0 or start > end + 1 or (start > end and prose.text[end] not in (_SPACE, _HYPHEN)):
        return False
    if prose.cases[word] in (CAPITAL, OPENING):
        return True
    return bool(unspelled[row])
