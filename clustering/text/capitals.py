"""Tells names from other terms by their capitals, where the writer's capitals mean something.

They mean nothing at the start of a sentence, in a sentence that is all capitals or in title case,
in a text without any, or in a script without case. Those leave a term unsure.
"""

import unicodedata
from functools import cache

import numpy as np

from clustering.native.kernel import Bytes, Ints, Longs, inline, lean, wide
from clustering.text.bags import (
    COMMON,
    FIRST_SENTENCE,
    FIRST_WORD,
    KIND,
    LAST_SENTENCE,
    NAME,
    NUMBER,
    SPELLING,
    UNSURE,
    Bags,
    Prose,
)
from clustering.text.lexicon import END, HAS_DIGIT, IGNORED, ROLE, STEM
from clustering.text.roles import ARTICLE, INFLECTED, NO_NAME, UNSPELLED

MUTE, LOWER, CAPITAL, OPENING, DIGIT = range(5)
"""The cases of a word. An opening capital may be a name's, and a mute one says nothing at all."""

_CASED = 0x2000
"""The scripts with case lie below this code point."""
_TITLE_CASE = 4
"""A sentence is in title case with over this many capitalised terms for each that is not."""
_NUMERIC = 1 << 30
_LONGEST_CREDIT = 6
_BAR, _SPACE, _HYPHEN = b"| -"


@cache
def _cases() -> Bytes:
    named = {"Ll": LOWER, "Lu": CAPITAL, "Lt": CAPITAL}
    cases = [named.get(unicodedata.category(chr(code)), MUTE) for code in range(_CASED)]
    return np.array([*cases, MUTE], np.uint8)


def read_usage(bags: Bags, words: Ints, bounds: Longs, meanings: Ints, rows: Ints) -> None:
    """Fill the prose, and each term's kind and places. `rows` is scratch, by stem."""
    _read_usage(bags.bounds, bags.terms, bags.prose, words, bounds, meanings, rows, _cases())


@lean
def _read_usage(
    bounds: Longs,
    terms: Ints,
    prose: Prose,
    words: Ints,
    word_bounds: Longs,
    meanings: Ints,
    rows: Ints,
    cases: Bytes,
) -> None:
    for document in range(len(bounds) - 1):
        start, title, end = word_bounds[2 * document : 2 * document + 3]
        for row in range(bounds[document], bounds[document + 1]):
            rows[meanings[terms[row, SPELLING], STEM]] = row + 1
            terms[row, KIND] = terms[row, LAST_SENTENCE] = 0
        has_capitals = False
        for word in range(start, end):
            spelling = np.uint32(words[word])
            stem = meanings[spelling, STEM]
            prose.rows[word] = rows[max(stem, 0)] * (stem != IGNORED) - 1
            case = _case(prose.text, wide(prose.spans[word, 0]), cases)
            role, is_number = meanings[spelling, ROLE], meanings[spelling, HAS_DIGIT]
            prose.cases[word] = (DIGIT if is_number else case) * (role not in (UNSPELLED, NO_NAME))
            has_capitals |= case == CAPITAL
        first, sentence, credit = start, 0, _credit(prose, words, title, end)
        for word in range(start, end):
            if words[word] == END:
                is_wrapped = has_capitals and first not in (start, title) and _wraps(prose, first)
                sentence += not (is_wrapped and prose.cases[first] != CAPITAL)
                _doubt(prose, words, meanings, first, min(word, credit), has_capitals, is_wrapped)
                _vote(terms, prose, first, word, sentence if word < title else 0)
                first = word + 1
        for word in range(end - 1, start - 1, -1):
            if prose.rows[word] >= 0:
                terms[np.uint32(prose.rows[word]), FIRST_WORD] = word
        for row in range(bounds[document], bounds[document + 1]):
            meaning = meanings[terms[row, SPELLING]]
            rows[meaning[STEM]] = 0
            terms[row, KIND] = _kind(terms[row, KIND], meaning[ROLE])


@inline
def _case(text: Bytes, at: int, cases: Bytes) -> int:
    """That of a word's first letter."""
    code = wide(text[at])
    if code >= 0xE0:
        code = (code & 0x1F) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F
    elif code >= 0x80:
        code = (code & 0x1F) << 6 | text[at + 1] & 0x3F
    return wide(cases[min(code, _CASED)])


@inline
def _credit(prose: Prose, words: Ints, title: int, end: int) -> int:
    """Where a few words close a title after a dash or a bar, or else the title's end.

    They name the outlet or the speaker and not the subject, so their capitals are taken away.
    """
    for word in range(end - 2, max(title + 2, end - 2 - _LONGEST_CREDIT), -1):
        at = prose.spans[word, 0] - 1
        is_spaced = prose.text[at] == _SPACE
        mark, before = prose.text[at - is_spaced], prose.text[at - is_spaced - 1]
        is_dash = (mark, before) == (_HYPHEN, _SPACE) or (before == 0x80 and mark in (0x93, 0x94))
        if words[word] != END and (mark == _BAR or (is_spaced and is_dash)):
            for credited in range(word, end):
                prose.cases[credited] = LOWER
            return word
    return end


@inline
def _wraps(prose: Prose, word: int) -> bool:
    """Whether only a line break stands between a small letter and this word."""
    at = prose.spans[word, 0]
    return bool(prose.text[at - 1] == 0x0A and 0x61 <= prose.text[at - 2] <= 0x7A)


@inline
def _doubt(
    prose: Prose,
    words: Ints,
    meanings: Ints,
    start: int,
    end: int,
    is_cased: bool,
    is_wrapped: bool,
) -> None:
    """Correct the cases of one sentence, where they are no evidence."""
    cases, lower, capital = prose.cases, 0, 0
    for word in range(start, end):
        lower += (cases[word] == LOWER) & (prose.rows[word] >= 0)
        capital += (cases[word] == CAPITAL) & (prose.rows[word] >= 0)
    if not is_cased or capital > _TITLE_CASE * lower:
        for word in range(start, end):
            if cases[word] == CAPITAL or (cases[word] == LOWER and not is_cased):
                cases[word] = MUTE
        return
    if start < end and cases[start] == CAPITAL and not is_wrapped:
        cases[start] = OPENING
    for word in range(start + 1, end):
        role = meanings[np.uint32(words[word - 1]), ROLE]
        if role >= ARTICLE and cases[word] == CAPITAL:
            if role == ARTICLE:
                cases[word] = LOWER
            elif role == INFLECTED and cases[word - 1] == LOWER:
                cases[word] = MUTE


@inline
def _vote(terms: Ints, prose: Prose, start: int, end: int, sentence: int) -> None:
    """Add up in KIND a sentence's capitals less its small letters, and note the terms' use."""
    for word in range(start, end):
        if prose.rows[word] >= 0:
            row, case = np.uint32(prose.rows[word]), prose.cases[word]
            votes = terms[row, KIND] + (case == CAPITAL) - (case == LOWER)
            terms[row, KIND] = _NUMERIC if case == DIGIT else votes
            last = terms[row, LAST_SENTENCE]
            terms[row, FIRST_SENTENCE] = terms[row, FIRST_SENTENCE] if last else sentence
            terms[row, LAST_SENTENCE] = max(last, sentence)


@inline
def _kind(votes: int, role: int) -> int:
    if votes > _NUMERIC // 2:
        return NUMBER
    if votes < 0 or role == NO_NAME:
        return COMMON
    return NAME if votes else UNSURE
