"""Finds a document's chief names in full, as its text has them, without titles or suffixes."""

import numpy as np

from clustering.native.kernel import Bytes, Ints, kernel, wide
from clustering.text.bags import FIRST_WORD, GUESSED_NAME, KIND, NAME, NO_WORD, UNSURE, Bags, Tokens
from clustering.text.capitals import CAPITAL, DIGIT, LOWER, NO_CASE, OPENING
from clustering.text.lexicon import CENTIBELS, END, PART, UNLISTED
from clustering.text.name_parts import (
    AND,
    CASELESS,
    DEMONYM,
    DISTINCTIVE,
    DOUBTFUL,
    GENERIC,
    KIND_OF_PLACE,
    LOCATIVE,
    NO_PART,
    OF,
    ORDINARY,
    PARTICLE,
    SUFFIX,
    TAKES_OF,
    TITLE,
)

NAMES = 6
"""The most names that a document keeps."""

_MAX_WORDS, _MAX_CASELESS_WORDS = 5, 3
_MAX_BYTES = 80
_CODE_CENTIBELS = 550
"""In a line of capitals, a rarer word that stands alone is mostly a code or a misprint."""
_KNOWN_CENTIBELS = 450
"""A capitalised word at a sentence's start stands as a name if it is at least this common."""
_ORDINARY_VOTES = 3
"""An ordinary word is a name by itself only if the stream gives it at least this many votes."""
_SHORT_CASELESS_BYTES = 12
"""A Tamil or Sinhala word of up to four characters is seldom a name by itself."""
_GUESSED, _SURE = 1, 2
"""In `pending`, how a term that is not yet listed is known for a name."""
_CASE_BIT = 0x20
_NONE = -1
_BAR, _SPACE, _HYPHEN, _NEWLINE, _POINT, _AMPERSAND, _OPENING_ANGLE, _S = b"| -\n.&<S"
_APOSTROPHE, _CURLY_APOSTROPHE_END = 0x27, 0x99


def find_names(bags: Bags, heaviest: Ints, votes: Ints) -> list[str]:
    """For each row of `heaviest`, the names that its terms are part of, with separators between.

    A row holds rows of `bags.terms`, the heaviest first, and is filled up with negative numbers.
    `votes` has for each term the live articles that take it for a name, less those that do not.
    """
    lines = _find_names(bags.terms, bags.tokens, heaviest, votes)
    return lines.tobytes().decode().split("\n")[:-1]


@kernel
def _find_names(terms: Ints, tokens: Tokens, heaviest: Ints, votes: Ints) -> Bytes:
    lines = np.empty(len(heaviest) * (NAMES * (_MAX_BYTES + 1) + 1), np.uint8)
    pending, cued = np.zeros(len(terms), np.uint8), np.zeros(len(terms), np.int32)
    for row in range(len(terms)):
        kind = terms[row, KIND]
        is_guessed = (kind == GUESSED_NAME) | ((kind == UNSURE) & (votes[row] > 0))
        pending[row] = _SURE * (kind == NAME) + _GUESSED * is_guessed
    return lines[: _fill(terms, tokens, heaviest, votes, pending, cued, lines)]


@kernel
def _find_cued(tokens: Tokens, document: int, cued: Ints) -> None:
    """For each term without case, note the first place where it is next to a cue, plus one."""
    for cue in range(tokens.bounds[2 * document + 2] - 1, tokens.bounds[2 * document] - 1, -1):
        part = _part(tokens, cue)
        if part >= TITLE:
            word = _beside(tokens, cue, 2 * (part == TITLE) - 1)
            if word != _NONE and tokens.rows[word] >= 0 and _part(tokens, word) == CASELESS:
                cued[tokens.rows[word]] = word + 1


@kernel
def _fill(
    terms: Ints,
    tokens: Tokens,
    heaviest: Ints,
    votes: Ints,
    pending: Bytes,
    cued: Ints,
    lines: Bytes,
) -> int:
    """Write a line of names for each document, and return their length."""
    length = 0
    for document, rows in enumerate(heaviest):
        is_caseless = False
        for row in rows:
            if row >= 0 and terms[row, FIRST_WORD] != NO_WORD:
                is_caseless |= _part(tokens, wide(terms[row, FIRST_WORD])) == CASELESS
        if is_caseless:
            _find_cued(tokens, document, cued)
        names = 0
        for row in rows:
            if row < 0 or names == NAMES:
                break
            if not pending[row] or terms[row, FIRST_WORD] == NO_WORD:
                continue
            word = wide(cued[row] - 1 if cued[row] else terms[row, FIRST_WORD])
            part = _part(tokens, word)
            if (
                part > DEMONYM
                or tokens.cases[word] == LOWER
                or (part == CASELESS and not cued[row])
            ):
                continue
            first, last = _extent(tokens, pending, word)
            start, end = tokens.spans[first, 0], tokens.spans[last, 1]
            is_sure = terms[row, KIND] == NAME
            if end - start > _MAX_BYTES or _is_cut(tokens, first, last):
                continue
            is_lone = first == last and _part(tokens, last + 1) != SUFFIX
            needs_votes = is_lone or (part == ORDINARY and not is_sure)
            needs_votes &= not _follows_locative(tokens, first)
            if needs_votes and votes[row] < _ORDINARY_VOTES * (part == ORDINARY):
                continue
            if not _is_name(tokens, first, last, is_sure):
                continue
            for word in range(first, last + 1):
                if tokens.rows[word] >= 0:
                    pending[tokens.rows[word]] = 0
            lines[length] = _BAR
            length += names > 0
            for at in range(start, end):
                lines[length + at - start] = max(tokens.text[at], _SPACE)
            length, names = length + end - start, names + 1
        lines[length] = _NEWLINE
        length += 1
    return length


@kernel
def _extent(tokens: Tokens, pending: Bytes, word: int) -> tuple[int, int]:
    """The first and last words of the name that holds this one."""
    first = last = word
    most = _MAX_WORDS
    if _part(tokens, word) == CASELESS:
        most = 1 if _part(tokens, word + 1) == KIND_OF_PLACE else _MAX_CASELESS_WORDS
    for _ in range(most - 1):
        other = _continuation(tokens, pending, first, wide(-1))
        if other == _NONE:
            other = _continuation(tokens, pending, last, wide(1))
        if other == _NONE:
            break
        first, last = min(first, other), max(last, other)
    return first, last


@kernel
def _continuation(tokens: Tokens, pending: Bytes, word: int, step: int) -> int:
    """The next word of the same name, on one side."""
    other = _beside(tokens, word, step)
    if other == _NONE or tokens.rows[other] < 0:
        past = word + 2 * step
        if _is_possessive(tokens, min(word, past)):
            other = past
    if other == _NONE:
        return _NONE
    link = _part(tokens, other)
    if link in (PARTICLE, OF, AND):
        beyond = _beside(tokens, other, step)
        if beyond != _NONE and _links(link, tokens, min(word, beyond), max(word, beyond)):
            other = beyond
        elif link != PARTICLE or tokens.cases[other] == LOWER:
            return _NONE
    row, part = tokens.rows[other], _part(tokens, other)
    if part >= NO_PART or (part == CASELESS) != (_part(tokens, word) == CASELESS):
        return _NONE
    case, left = tokens.cases[other], min(word, other)
    if _part(tokens, left) == DOUBTFUL and not _is_hyphenated(tokens, left):  # mostly a title
        return _NONE
    if row < 0:
        is_particle = part == PARTICLE and case == CAPITAL
        return other if is_particle or _is_prefix(tokens, other) else _NONE
    if case == LOWER and step > 0 and _is_hyphenated(tokens, word):  # as in Moon Jae-hyun
        is_rare = tokens.attributes[tokens.spellings[other], CENTIBELS] > _CODE_CENTIBELS
        return other if is_rare and word and tokens.cases[word - 1] == CAPITAL else _NONE
    if case == NO_CASE and step < 0 and GENERIC <= part <= PARTICLE:  # as in NEW YORK
        return other if _is_capital(tokens, tokens.spans[other, 0]) else _NONE
    if part == ORDINARY and case in (NO_CASE, OPENING):
        return other if pending[row] == _SURE else _NONE
    is_shown = case == CAPITAL or (case == OPENING and part != DISTINCTIVE)
    return other if is_shown or (case != LOWER and pending[row]) else _NONE


@kernel
def _links(link: int, tokens: Tokens, left: int, right: int) -> bool:
    """As in `Ursula von Leyen`, `Bank of Japan` and `Food and Drug`, but not `Iran and Iraq`."""
    if link == PARTICLE:
        return bool(tokens.cases[right] == CAPITAL and _part(tokens, left) == DISTINCTIVE)
    if link == OF:
        is_capital = tokens.cases[left] == CAPITAL
        return _part(tokens, left) == TAKES_OF or (is_capital and _part(tokens, left) == ORDINARY)
    are_generic = _is_common(tokens, left) and _is_common(tokens, right)
    return are_generic and (
        not left or tokens.cases[left - 1] != CAPITAL or tokens.rows[left - 1] < 0
    )


@kernel
def _beside(tokens: Tokens, word: int, step: int) -> int:
    """The word on one side, past an initial or a wrapped line, unless other marks part them."""
    other, text, spans = word + step, tokens.text, tokens.spans
    if not 0 <= other + step < len(spans):
        return _NONE
    if 0 <= other + 2 * step < len(spans) and _is_initial(tokens, min(other, other + step)):
        past = other + 2 * step
        is_spaced = spans[min(word, past), 1] + 4 == spans[max(word, past), 0]
        return past if is_spaced and tokens.spellings[past] != END else _NONE
    if tokens.spellings[other] == END:
        other += step
        if text[spans[other - step, 0]] != _NEWLINE or tokens.cases[max(word, other)] != CAPITAL:
            return _NONE
    end, start = spans[min(word, other), 1], spans[max(word, other), 0]
    if _is_prefix(tokens, min(word, other)):
        return other
    if start == end + 3:
        return other if text[end + 1] == _AMPERSAND else _NONE
    is_near = start == end or (start == end + 1 and text[end] in (_SPACE, _HYPHEN, _NEWLINE))
    return other if is_near and tokens.spellings[other] != END else _NONE


@kernel
def _is_possessive(tokens: Tokens, word: int) -> bool:
    """Whether `'s` ties this word to the next, as in `People's Party` but not `Iran's Army`."""
    if not 0 <= word < len(tokens.spans) - 3:
        return False
    (start, end), after = tokens.spans[word + 1], tokens.spans[word + 2, 0]
    if end != start + 1 or after != end + 1 or tokens.text[start] != _S + _CASE_BIT:
        return False
    if tokens.text[start - 1] == _SPACE or not _is_capital(tokens, after):
        return False
    if _part(tokens, word) == GENERIC or (
        _is_common(tokens, word) and _is_common(tokens, word + 2)
    ):
        return True
    are_capitals = tokens.cases[word] == CAPITAL and tokens.cases[word + 2] == CAPITAL
    ends_name = _part(tokens, word + 2) == ORDINARY and tokens.cases[word + 3] != CAPITAL
    return bool(are_capitals and ends_name)


@kernel
def _is_prefix(tokens: Tokens, word: int) -> bool:
    """Whether this is a capital that an apostrophe ties to a name, as in `O'Neill`."""
    start, end = tokens.spans[word]
    if end != start + 1 or not _is_capital(tokens, start) or tokens.cases[word + 1] != CAPITAL:
        return False
    gap = tokens.spans[word + 1, 0] - end
    is_curly = gap == 3 and tokens.text[end + 2] == _CURLY_APOSTROPHE_END
    return bool(is_curly or (gap == 1 and tokens.text[end] == _APOSTROPHE))


@kernel
def _follows_locative(tokens: Tokens, word: int) -> bool:
    return word > 0 and _part(tokens, word - 1) == LOCATIVE


@kernel
def _is_common(tokens: Tokens, word: int) -> bool:
    return _part(tokens, word) in (ORDINARY, GENERIC)


@kernel
def _is_hyphenated(tokens: Tokens, word: int) -> bool:
    """Whether a hyphen ties this word to the next."""
    end = tokens.spans[word, 1]
    return bool(tokens.text[end] == _HYPHEN and tokens.spans[word + 1, 0] == end + 1)


@kernel
def _is_cut(tokens: Tokens, first: int, last: int) -> bool:
    """Whether a capitalised word that was left out seems to belong to the same name."""
    spans = tokens.spans
    if first and _is_hyphenated(tokens, first - 1) and _is_capital(tokens, spans[first - 1, 0]):
        return True
    after = _beside(tokens, last, wide(1))
    if after == _NONE or _part(tokens, after) >= TITLE or spans[after, 1] == spans[after, 0] + 1:
        return False
    if _follows_locative(tokens, first) and not _is_hyphenated(tokens, last):
        return False
    is_tied = _is_hyphenated(tokens, last) or _part(tokens, after) == NO_PART
    return bool(
        tokens.cases[after] == CAPITAL or (is_tied and _is_capital(tokens, spans[after, 0]))
    )


@kernel
def _is_initial(tokens: Tokens, word: int) -> bool:
    start, end = tokens.spans[word]
    return bool(end == start + 1 and _is_capital(tokens, start) and tokens.text[end] == _POINT)


@kernel
def _is_capital(tokens: Tokens, at: int) -> bool:
    return bool(0x41 <= tokens.text[at] <= 0x5A)


@kernel
def _is_name(tokens: Tokens, first: int, last: int, is_sure: bool) -> bool:
    """Whether it is no demonym, lone generic word or ticker. `is_sure` if capitals showed it."""
    start = tokens.spans[first, 0]
    if _part(tokens, last) == DEMONYM or 0x61 <= tokens.text[start] <= 0x7A:
        return False
    end = tokens.spans[last, 1]
    if tokens.text[end - 1] == _S + _CASE_BIT and _is_capital(tokens, end - 2):  # as in TVs
        return False
    is_ticker = tokens.text[start - 1] == _OPENING_ANGLE
    if first == last and (is_ticker or _part(tokens, first) >= GENERIC):
        return False
    if _part(tokens, last + 1) == SUFFIX:
        return True
    if _part(tokens, first) == CASELESS:
        is_long = end - start > _SHORT_CASELESS_BYTES
        return bool(first < last or (is_long and _part(tokens, last + 1) == KIND_OF_PLACE))
    is_surname = _part(tokens, first) == DISTINCTIVE and not _is_hyphenated(tokens, last - 1)
    if _part(tokens, first) == DOUBTFUL or (_part(tokens, last) == DOUBTFUL and not is_surname):
        return _follows_locative(tokens, first)
    if first == last:
        return is_sure or _stands_alone(tokens, first)
    for word in range(first, last + 1):  # In a headline's capitals, such a word is mostly its verb.
        if tokens.cases[word] == NO_CASE and tokens.text[tokens.spans[word, 1] - 1] == _S:
            return False
    return True


@kernel
def _stands_alone(tokens: Tokens, word: int) -> bool:
    """Whether a guess at a name is no code, figure's label or word that just opens a sentence."""
    case, rarity = tokens.cases[word], tokens.attributes[tokens.spellings[word], CENTIBELS]
    ending = tokens.spans[word, 1] - 1
    if case not in (NO_CASE, OPENING):
        return True
    if DIGIT in (tokens.cases[max(word - 1, 0)], tokens.cases[word + 1]):
        return False
    if case == NO_CASE:
        return bool(rarity <= _CODE_CENTIBELS or not _is_capital(tokens, ending))
    is_plural = tokens.text[ending] == _S + _CASE_BIT
    return bool(rarity <= _KNOWN_CENTIBELS or (rarity == UNLISTED and not is_plural))


@kernel
def _part(tokens: Tokens, word: int) -> int:
    return wide(tokens.attributes[tokens.spellings[word], PART])
