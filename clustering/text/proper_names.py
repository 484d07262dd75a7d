"""Spells out a document's chief names whole, as its text has them, without titles or suffixes."""

import numpy as np

from clustering.native.kernel import Bytes, Ints, kernel, lean, wide
from clustering.text.bags import FIRST_WORD, GUESSED_NAME, KIND, NAME, SPELLING, Bags, Prose
from clustering.text.capitals import CAPITAL, DIGIT, LOWER, MUTE, OPENING
from clustering.text.lexicon import CENTIBELS, END, PART, UNLISTED
from clustering.text.name_parts import (
    AND,
    CASELESS,
    DISTINCTIVE,
    GENERIC,
    KIND_OF_PLACE,
    NO_PART,
    OF,
    OWNER,
    PARTICLE,
    PEOPLE,
    SUFFIX,
    TITLE,
)

NAMES = 6

_MOST_WORDS, _MOST_CASELESS_WORDS = 5, 3
_MOST_BYTES = 80
_CODE_CENTIBELS = 550
"""In a line of capitals, a rarer word that stands alone is mostly a code or a misprint."""
_KNOWN_CENTIBELS = 450
"""A word so common is guessed to be a name only if others have written it as one."""
_CASE_BIT = 0x20
_NONE = -1
_BAR, _SPACE, _HYPHEN, _NEWLINE, _POINT, _AMPERSAND, _OPENING_ANGLE, _S = b"| -\n.&<S"


def spelled(bags: Bags, heaviest: Ints) -> list[str]:
    """For each row of `heaviest`, the names that its terms are part of, with separators between.

    A row holds rows of `bags.terms`, the heaviest first, and is filled up with negative numbers.
    """
    return _spell(bags.terms, bags.prose, heaviest).tobytes().decode().split("\n")[:-1]


@kernel
def _spell(terms: Ints, prose: Prose, heaviest: Ints) -> Bytes:
    lines = np.empty(len(heaviest) * (NAMES * (_MOST_BYTES + 1) + 1), np.uint8)
    unspelled, cued = np.zeros(len(terms), np.uint8), np.zeros(len(terms), np.int32)
    return lines[: _fill(terms, prose, heaviest, unspelled, cued, lines)]


@lean
def _find_cued(prose: Prose, document: int, cued: Ints) -> None:
    """For each caseless term, note one more than the first place where a neighbour tells of it."""
    for cue in range(prose.bounds[2 * document + 2] - 1, prose.bounds[2 * document] - 1, -1):
        part = _part(prose, cue)
        if part >= TITLE:
            word = _beside(prose, cue, 2 * (part == TITLE) - 1)
            if word != _NONE and prose.rows[word] >= 0 and _part(prose, word) == CASELESS:
                cued[prose.rows[word]] = word + 1


@lean
def _fill(
    terms: Ints, prose: Prose, heaviest: Ints, unspelled: Bytes, cued: Ints, lines: Bytes
) -> int:
    """Write a line of names for each document, and return their length."""
    length = 0
    for document, rows in enumerate(heaviest):
        is_caseless = False
        for row in rows:
            if row >= 0:
                unspelled[row] = terms[row, KIND] in (NAME, GUESSED_NAME)
                is_caseless |= prose.meanings[terms[row, SPELLING], PART] == CASELESS
        if is_caseless:
            _find_cued(prose, document, cued)
        names = 0
        for row in rows:
            if row < 0 or names == NAMES:
                break
            if not unspelled[row]:
                continue
            word = wide(cued[row] - 1 if cued[row] else terms[row, FIRST_WORD])
            part = _part(prose, word)
            if part > PEOPLE or prose.cases[word] == LOWER or (part == CASELESS and not cued[row]):
                continue
            first, last = _extent(prose, unspelled, word)
            start, end = prose.spans[first, 0], prose.spans[last, 1]
            is_sure = terms[row, KIND] == NAME
            if end - start > _MOST_BYTES or not _is_name(prose, first, last, is_sure):
                continue
            for word in range(first, last + 1):
                if prose.rows[word] >= 0:
                    unspelled[prose.rows[word]] = 0
            lines[length] = _BAR
            length += names > 0
            for at in range(start, end):
                lines[length + at - start] = max(prose.text[at], _SPACE)
            length, names = length + end - start, names + 1
        lines[length] = _NEWLINE
        length += 1
    return length


@lean
def _extent(prose: Prose, unspelled: Bytes, word: int) -> tuple[int, int]:
    """The first and last words of the name that holds this one."""
    first = last = word
    most = _MOST_WORDS
    if _part(prose, word) == CASELESS:
        most = 1 if _part(prose, word + 1) == KIND_OF_PLACE else _MOST_CASELESS_WORDS
    for _ in range(most - 1):
        other = _continuation(prose, unspelled, first, wide(-1))
        if other == _NONE:
            other = _continuation(prose, unspelled, last, wide(1))
        if other == _NONE:
            break
        first, last = min(first, other), max(last, other)
    return first, last


@lean
def _continuation(prose: Prose, unspelled: Bytes, word: int, step: int) -> int:
    """The next word of the same name, on one side."""
    other = _beside(prose, word, step)
    if other == _NONE:
        return _NONE
    link = _part(prose, other)
    if link in (PARTICLE, OF, AND):
        beyond = _beside(prose, other, step)
        if beyond != _NONE and _links(link, prose, min(word, beyond), max(word, beyond)):
            other = beyond
        elif link != PARTICLE or prose.cases[other] == LOWER:
            return _NONE
    row, part = prose.rows[other], _part(prose, other)
    if part >= NO_PART or (part == CASELESS) != (_part(prose, word) == CASELESS):
        return _NONE
    if row < 0:
        return other if part == PARTICLE else _NONE
    case = prose.cases[other]
    if case == MUTE and step < 0 and GENERIC <= part <= PEOPLE:  # as in NEW YORK
        return other if _is_capital(prose, prose.spans[other, 0]) else _NONE
    return other if case in (CAPITAL, OPENING) or (case != LOWER and unspelled[row]) else _NONE


@lean
def _links(link: int, prose: Prose, left: int, right: int) -> bool:
    """As in `Ursula von Leyen`, `Bank of Japan` and `Food and Drug`, but not `Iran and Iraq`."""
    if link == PARTICLE:
        return bool(prose.cases[right] == CAPITAL and _part(prose, left) == DISTINCTIVE)
    if link == OF:
        return _part(prose, left) == OWNER
    are_generic = _part(prose, left) == GENERIC and _part(prose, right) == GENERIC
    return are_generic and (
        not left or prose.cases[left - 1] != CAPITAL or prose.rows[left - 1] < 0
    )


@lean
def _beside(prose: Prose, word: int, step: int) -> int:
    """The word on one side, past an initial or a wrapped line, unless other marks part them."""
    other, text, spans = word + step, prose.text, prose.spans
    if not 0 <= other + step < len(spans):
        return _NONE
    if 0 <= other + 2 * step < len(spans) and _is_initial(prose, min(other, other + step)):
        past = other + 2 * step
        is_spaced = spans[min(word, past), 1] + 4 == spans[max(word, past), 0]
        return past if is_spaced and prose.spellings[past] != END else _NONE
    if prose.spellings[other] == END:
        other += step
        if text[spans[other - step, 0]] != _NEWLINE or prose.cases[max(word, other)] != CAPITAL:
            return _NONE
    end, start = spans[min(word, other), 1], spans[max(word, other), 0]
    if start == end + 3:
        return other if text[end + 1] == _AMPERSAND else _NONE
    is_near = start == end or (start == end + 1 and text[end] in (_SPACE, _HYPHEN, _NEWLINE))
    return other if is_near and prose.spellings[other] != END else _NONE


@lean
def _is_initial(prose: Prose, word: int) -> bool:
    start, end = prose.spans[word]
    return bool(end == start + 1 and _is_capital(prose, start) and prose.text[end] == _POINT)


@lean
def _is_capital(prose: Prose, at: int) -> bool:
    return bool(0x41 <= prose.text[at] <= 0x5A)


@lean
def _is_name(prose: Prose, first: int, last: int, is_sure: bool) -> bool:
    """It is no people, lone generic word or ticker. `is_sure` if its capitals have told of it."""
    start = prose.spans[first, 0]
    if _part(prose, last) == PEOPLE or 0x61 <= prose.text[start] <= 0x7A:
        return False
    is_ticker = prose.text[start - 1] == _OPENING_ANGLE
    if first == last and (is_ticker or _part(prose, first) > CASELESS):
        return False
    if _part(prose, first) == CASELESS or _part(prose, last + 1) == SUFFIX:
        return True
    if first == last:
        return is_sure or _stands_alone(prose, first)
    for word in range(first, last + 1):  # In a headline's capitals, such a word is mostly its verb.
        if prose.cases[word] == MUTE and prose.text[prose.spans[word, 1] - 1] == _S:
            return False
    return True


@lean
def _stands_alone(prose: Prose, word: int) -> bool:
    """Whether a guess at a name is no code, figure's label or word that just opens a sentence."""
    case, rarity = prose.cases[word], prose.meanings[prose.spellings[word], CENTIBELS]
    ending = prose.spans[word, 1] - 1
    if case not in (MUTE, OPENING):
        return True
    if DIGIT in (prose.cases[max(word - 1, 0)], prose.cases[word + 1]):
        return False
    if case == MUTE:
        return bool(rarity <= _CODE_CENTIBELS or not _is_capital(prose, ending))
    is_plural = prose.text[ending] == _S + _CASE_BIT
    return bool(rarity <= _KNOWN_CENTIBELS or (rarity == UNLISTED and not is_plural))


@lean
def _part(prose: Prose, word: int) -> int:
    return wide(prose.meanings[prose.spellings[word], PART])
