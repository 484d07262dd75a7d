"""Tells names from other terms by their capitals, where the writer's capitals mean something.

They mean nothing at the start of a sentence, in a sentence that is all capitals or in title case,
in a text without any, or in a script without case. Those leave a term unsure.
"""

import unicodedata
from functools import cache

import numpy as np

from clustering.native.kernel import Bytes, Ints, Longs, inline, kernel, wide
from clustering.text.bags import (
    COMMON,
    FIRST_SENTENCE,
    FIRST_WORD,
    KIND,
    LAST_SENTENCE,
    NAME,
    NUMBER,
    SPELLING,
    Tokens,
)
from clustering.text.lexicon import END, HAS_DIGIT, ROLE
from clustering.text.word_lists import ARTICLE, INFLECTED, NO_NAME

NO_CASE, LOWER, CAPITAL, OPENING, DIGIT = range(5)
"""The cases of a word. OPENING is a capital that starts a sentence, and NO_CASE is no evidence."""

_CASED = 0x2000
"""The scripts with case lie below this code point."""
_TITLE_CASE = 4
"""A sentence is in title case with over this many capitalised terms for each that is not."""
_NUMERIC = 1 << 30
_VOTES = np.array([0, -1, 1, 0, _NUMERIC])
"""By case, the vote that one use gives for a term being a name."""
_LONGEST_CREDIT = 6
"""The most words that can credit an outlet or a speaker at the end of a title."""
_BAR, _SPACE, _HYPHEN = b"| -"


@cache
def letter_cases() -> Bytes:
    named = {"Ll": LOWER, "Lu": CAPITAL, "Lt": CAPITAL}
    cases = [named.get(unicodedata.category(chr(code)), NO_CASE) for code in range(_CASED)]
    return np.array([*cases, NO_CASE], np.uint8)


@kernel
def note_usage(
    tokens: Tokens,
    document: int,
    base: int,
    terms: Ints,
    votes: Longs,
    last_sentences: Longs,
    cases: Bytes,
) -> None:
    """Fill the cases of a document's words, and the kinds and sentences of its `terms`.

    `votes` and `last_sentences` are scratch, by place in the bag from 1. Other words share place 0.
    """
    start, title, end = tokens.bounds[2 * document : 2 * document + 3]
    for place in range(len(terms) + 1):
        votes[place] = last_sentences[place] = 0
    first, sentence, met, credit = start, 0, 0, _credit(tokens, title, end)
    has_capitals, has_articles = _note_cases(tokens, start, credit, cases)
    for word in range(start, end):
        if tokens.spellings[word] != END:
            continue
        is_wrapped = has_capitals and first not in (start, title) and _wraps(tokens, first)
        sentence += not (is_wrapped and tokens.cases[first] != CAPITAL)
        if (
            _discount_capitals(tokens, first, min(word, credit), has_capitals, is_wrapped)
            and has_articles
        ):
            _discount_nouns(tokens, first, min(word, credit))
        number, rows = sentence * (word < title), tokens.rows[first:word]
        for at, case in enumerate(tokens.cases[first:word]):
            place = max(rows[at] - base + 1, 0)
            votes[place] += _VOTES[case]
            last_sentences[place] = max(last_sentences[place], number)
        while met < len(terms) and terms[met, FIRST_WORD] < word:
            terms[met, FIRST_SENTENCE] = number
            met += 1
        first = word + 1
    for place in range(len(terms)):
        role = tokens.attributes[terms[place, SPELLING], ROLE]
        terms[place, KIND] = _kind(votes[place + 1], role)
        terms[place, LAST_SENTENCE] = last_sentences[place + 1]


@inline
def _note_cases(tokens: Tokens, start: int, end: int, cases: Bytes) -> tuple[bool, bool]:
    """Returns whether any of these words has a capital, and whether any is an article."""
    spans, noted, seen, roles = tokens.spans[start:end], tokens.cases[start:end], 0, 0
    for at, spelling in enumerate(tokens.spellings[start:end]):
        case, attribute = (
            letter_case(tokens.text, spans[at, 0], cases),
            tokens.attributes[spelling],
        )
        noted[at] = max(case, DIGIT * attribute[HAS_DIGIT]) * (attribute[ROLE] != NO_NAME)
        seen, roles = seen | 1 << case, roles | 1 << attribute[ROLE]
    return bool(seen >> CAPITAL & 1), roles >> ARTICLE > 0


@inline
def letter_case(text: Bytes, at: int, cases: Bytes) -> int:
    """The case of a word's first letter."""
    code = wide(text[at])
    if code >= 0xE0:
        code = (code & 0x1F) << 12 | wide(text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F
    elif code >= 0x80:
        code = (code & 0x1F) << 6 | text[at + 1] & 0x3F
    return wide(cases[min(code, _CASED)])


@inline
def _credit(tokens: Tokens, title: int, end: int) -> int:
    """The start of a few words that close a title after a dash or a bar, or else the title's end.

    Such words name the outlet or a speaker and not the subject, so they are noted as LOWER.
    """
    for word in range(end - 2, max(title + 2, end - 2 - _LONGEST_CREDIT), -1):
        at = tokens.spans[word, 0] - 1
        is_spaced = tokens.text[at] == _SPACE
        mark, before = tokens.text[at - is_spaced], tokens.text[at - is_spaced - 1]
        is_dash = (mark, before) == (_HYPHEN, _SPACE) or (before == 0x80 and mark in (0x93, 0x94))
        if tokens.spellings[word] != END and (mark == _BAR or (is_spaced and is_dash)):
            for credited in range(word, end):
                tokens.cases[credited] = LOWER
            return word
    return end


@inline
def _wraps(tokens: Tokens, word: int) -> bool:
    """Whether only a line break stands between a small letter and this word."""
    at = tokens.spans[word, 0]
    return bool(tokens.text[at - 1] == 0x0A and 0x61 <= tokens.text[at - 2] <= 0x7A)


@inline
def _discount_capitals(
    tokens: Tokens, start: int, end: int, is_cased: bool, is_wrapped: bool
) -> bool:
    """Discount those of a sentence's cases that are no evidence. Returns whether any remain."""
    cases, rows, balance = tokens.cases[start:end], tokens.rows[start:end], 0
    for at, case in enumerate(cases):
        balance += ((case == CAPITAL) - _TITLE_CASE * (case == LOWER)) * (rows[at] >= 0)
    if not is_cased or balance > 0:
        for at, case in enumerate(cases):
            if case == CAPITAL or (case == LOWER and not is_cased):
                cases[at] = NO_CASE
        return False
    if len(cases) and cases[0] == CAPITAL and not is_wrapped:
        cases[0] = OPENING
    return True


@inline
def _discount_nouns(tokens: Tokens, start: int, end: int) -> None:
    """In German, a capital after an article or an adjective is a noun's."""
    cases = tokens.cases
    for word in range(start + 1, end):
        role = tokens.attributes[tokens.spellings[word - 1], ROLE]
        if role >= ARTICLE and cases[word] == CAPITAL:
            if role == ARTICLE:
                cases[word] = LOWER
            elif role == INFLECTED and cases[word - 1] == LOWER:
                cases[word] = NO_CASE


@inline
def _kind(votes: int, role: int) -> int:
    is_common = (votes < 0) | (role == NO_NAME)
    kind = COMMON * is_common + NAME * ((votes > 0) > is_common)
    return NUMBER if votes > _NUMERIC // 2 else kind
