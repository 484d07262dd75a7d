"""Every stretch of a text that may be a name, for search.

The names that are shown must be right, so `proper_names` keeps few. A search must miss none, so
this keeps all that is capitalised, with the small words that tie it together.
"""

import numpy as np

from clustering.native.kernel import Bytes, Longs, inline, kernel, wide, wrapping_product
from clustering.text.bags import Tokens
from clustering.text.capitals import CAPITAL, letter_case, letter_cases
from clustering.text.lexicon import END, HAS_DIGIT, IGNORED, PART, STEM
from clustering.text.name_parts import PARTICLE

MAX_BYTES = 8192
"""Of one document's mentions, which is room for some 500. Later ones are left out."""

_SHORT_WORD = 3
"""Bytes. A word this short may be an abbreviation, as `St.`, or tie two others, as `of`."""
_MAX_TYING_WORDS = 2
_MAX_GAP = 4
"""Bytes between two words of a name."""
_SLOTS = 1 << 9
"""In the table of what a document has listed. A collision only lists something twice."""
_MIXER = 0x2545F4914F6CDD1D
_BAR, _SPACE, _HYPHEN, _NEWLINE, _POINT = b"| -\n."
_ENDS_A_NAME = np.isin(np.arange(256), list(b',;:!?|"()[]<>'))
_IS_GAP = np.array([byte < 0x80 and not chr(byte).isalnum() for byte in range(256)])


def find_mentions(tokens: Tokens) -> list[str]:
    """For each document, those of its text, each once and with separators between."""
    lines = np.empty(len(tokens.text) + len(tokens.spans), np.uint8)
    length = _fill(tokens, letter_cases(), np.empty(_SLOTS, np.int64), lines)
    return lines[:length].tobytes().decode().split("\n")[:-1]


@kernel
def _fill(tokens: Tokens, cases: Bytes, listed: Longs, lines: Bytes) -> int:
    """Write a line for each document, and return their length. `listed` is scratch."""
    length = 0
    for document in range(len(tokens.bounds) // 2):
        word, stop = tokens.bounds[2 * document], tokens.bounds[2 * document + 1]
        line, listed[:] = length, 0
        while word < stop:
            if _is_capitalised(tokens, word, cases):
                first = word - _leads_a_name(tokens, word - 1)
                word = _last_word(tokens, word, stop, cases)
                start, end = wide(tokens.spans[first, 0]), wide(tokens.spans[word, 1])
                fits = length - line + end - start < MAX_BYTES
                if (
                    fits
                    and not _only_opens(tokens, word, first)
                    and _list(tokens, start, end, listed)
                ):
                    lines[length] = _BAR
                    length += length > line
                    for at in range(start, end):
                        lines[length + at - start] = max(tokens.text[at], _SPACE)
                    length += end - start
            word += 1
        lines[length] = _NEWLINE
        length += 1
    return length


@kernel
def _last_word(tokens: Tokens, first: int, stop: int, cases: Bytes) -> int:
    """Of the name that begins here, as in `Bank of the West`, `Kim Jong-un` or `Boeing 737`."""
    last = before = first
    tying = 0
    for word in range(first + 1, stop):
        spelling = tokens.spellings[word]
        if spelling == END:
            continue
        start, end = tokens.spans[word, 0], tokens.spans[word, 1]
        if not _are_adjacent(tokens, before, word):
            break
        is_attached = tokens.text[start - 1] == _HYPHEN or tokens.attributes[spelling, HAS_DIGIT]
        is_small = _is_no_term(tokens, word) or tokens.attributes[spelling, PART] == PARTICLE
        if _is_capitalised(tokens, word, cases) or (is_attached and not tying):
            last, tying = word, 0
        elif is_small and end - start <= _SHORT_WORD and tying < _MAX_TYING_WORDS:
            tying += 1
        else:
            break
        before = word
    return last


@inline
def _is_capitalised(tokens: Tokens, word: int, cases: Bytes) -> bool:
    """The second letter counts too, as in `iPhone`."""
    is_capital = letter_case(tokens.text, wide(tokens.spans[word, 0]), cases) == CAPITAL
    return bool((is_capital | _has_second_capital(tokens, word)) & (tokens.spellings[word] != END))


@inline
def _is_no_term(tokens: Tokens, word: int) -> bool:
    return bool(tokens.attributes[tokens.spellings[word], STEM] == IGNORED)


@inline
def _has_second_capital(tokens: Tokens, word: int) -> bool:
    return bool(0x41 <= tokens.text[tokens.spans[word, 0] + 1] <= 0x5A)


@inline
def _leads_a_name(tokens: Tokens, word: int) -> bool:
    """Whether this word in small letters belongs to the next, as in `al-Qaeda` or `de Blasio`."""
    if word < 0 or tokens.spellings[word] == END or not _are_adjacent(tokens, word, word + 1):
        return False
    is_particle = tokens.attributes[tokens.spellings[word], PART] == PARTICLE
    return bool(is_particle or tokens.text[tokens.spans[word, 1]] == _HYPHEN)


@inline
def _are_adjacent(tokens: Tokens, left: int, right: int) -> bool:
    start, end = tokens.spans[left, 1], tokens.spans[right, 0]
    may_abbreviate, is_parted = start - tokens.spans[left, 0] <= _SHORT_WORD, end - start > _MAX_GAP
    for at in range(start, min(end, start + _MAX_GAP)):
        byte = tokens.text[at]
        is_parted |= _ENDS_A_NAME[byte] or (byte == _POINT and not may_abbreviate)
    return not is_parted


@inline
def _only_opens(tokens: Tokens, word: int, first: int) -> bool:
    """Whether it is one word such as `The`, whose capital only opens a sentence."""
    opens = word == 0 or tokens.spellings[word - 1] == END
    is_plain = _is_no_term(tokens, word) and not _has_second_capital(tokens, word)
    return bool(word == first and opens and is_plain)


@kernel
def _list(tokens: Tokens, start: int, end: int, listed: Longs) -> bool:
    """Note these bytes, and each of their words, in `listed`. Returns whether they were new."""
    whole = part = wide(0)
    for at in range(start, end):
        byte = tokens.text[at]
        whole = wrapping_product(whole ^ wide(byte), _MIXER)
        if _IS_GAP[byte]:
            listed[part >> 40 & _SLOTS - 1] = part
        part = wrapping_product(part ^ wide(byte), _MIXER) * (not _IS_GAP[byte])
    is_new = listed[whole >> 40 & _SLOTS - 1] != whole
    listed[part >> 40 & _SLOTS - 1], listed[whole >> 40 & _SLOTS - 1] = part, whole
    return bool(is_new)
