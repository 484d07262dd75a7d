"""Caches what is known of each spelling, so that Python analyses a word only once."""

import re
from itertools import repeat
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from clustering.native.kernel import Bytes, Ints, grown, kernel
from clustering.native.numbering import Numbering
from clustering.native.strings import BREAK, Letters, append_word, as_letters, as_strings, end_line
from clustering.text.languages import language
from clustering.text.name_parts import name_parts
from clustering.text.normalisation import lower_case, plain_spelling
from clustering.text.scanner import JOINERS, QUOTES, SENTENCE_END
from clustering.text.word_lists import AGENCIES, roles

STEM, HASH, CENTIBELS, HAS_DIGIT, ROLE, PART = range(6)
IGNORED = -1
"""The stem of a word that is no term."""
END, BLANK = 0, 1
"""The spelling numbers of a sentence's end, and of a word that was dropped as boilerplate."""

UNLISTED = 650
"""The centibels of a word that the language's list lacks."""
_LONGEST = 40
"""Characters. A longer word is no term."""
_LONGEST_SPELLING = 9 * _LONGEST
"""Bytes. Normalising joins up to three characters of three bytes into one."""
_EXPANDED = re.compile(f"^.{{{_LONGEST_SPELLING + 1},}}", re.MULTILINE)
"""A word that normalising has made too long, as one ligature can become 18 characters."""
_INNER_MARKS = re.compile(f"[{JOINERS}{QUOTES}]")
_FIRST_UNSPACED = "\u0e00"
"""From this letter on, a script may have words of a single letter that mean something."""
_X = ord("x")


class Spellings(NamedTuple):
    """The words that a lexicon has met, in lower case."""

    letters: Letters
    spans: Ints
    """By number, each word's start and end among the letters."""
    used: int

    @staticmethod
    def empty() -> "Spellings":
        return Spellings(np.zeros(0, np.uint32), np.zeros((0, 2), np.int32), 0)

    def with_words(self, numbers: Ints, lines: str) -> "Spellings":
        """These spellings and new ones. `lines` has a word for each of the `numbers`."""
        new = as_letters([lines])
        letters = grown(self.letters, self.used + len(new))
        letters[self.used : self.used + len(new)] = new
        ends, spans = self.used + np.flatnonzero(new == BREAK), grown(self.spans, numbers[-1] + 1)
        spans[numbers, 0], spans[numbers, 1] = np.append(self.used, ends[:-1] + 1), ends
        return Spellings(letters, spans, self.used + len(new))

    def written(self, numbers: Ints, rows: Ints) -> list[str]:
        """For each line of `rows`, the words `numbers[row]`. Negative rows pad it."""
        # Copies are contiguous, so the kernel is compiled for one layout only.
        return as_strings(_written(self, numbers.copy(), rows.copy()))


class Lexicon:
    """Numbers spellings. It is a cache: nothing that outlives a batch depends on its numbers."""

    def __init__(self, *, keep_numbers: bool) -> None:
        self.attributes = np.array([[IGNORED, 0, 0, 0, 0, 0]] * 2, np.int32)
        """For each spelling: its STEM's number and HASH, CENTIBELS, HAS_DIGIT, ROLE and PART."""
        self.words = Spellings.empty()
        self.stems = Numbering()
        self.spellings = Numbering()
        self.spellings.number(np.array([SENTENCE_END, SENTENCE_END + 1], np.int64))
        self._keep_numbers = keep_numbers

    def learn(self, numbers: Ints, text: Bytes, spans: Ints, code: str) -> None:
        """Analyse spellings of one language that have just been numbered, at `spans` of `text`."""
        known = language(code)
        lines = lower_case(str(_as_lines(text, spans).data, "utf-8"), code)
        lines = _EXPANDED.sub("x" * (_LONGEST + 1), lines)
        written, bare = lines.split("\n"), _INNER_MARKS.sub("", lines)
        words = written if len(bare) == len(lines) else bare.split("\n")
        plain = plain_spelling(lines, code)
        usual = known.usual_spellings(written, plain.split("\n"))
        hashes = _stem_hashes(usual, code)

        letters = as_letters([_INNER_MARKS.sub("", plain)]).view("<U1")
        ends = np.flatnonzero(letters == "\n")
        starts = np.append(0, ends[:-1] + 1)
        lengths, initials = ends - starts, letters[starts]
        ignored = (lengths == 0) | (lengths > _LONGEST)
        ignored |= (lengths == 1) & (initials < _FIRST_UNSPACED) & np.strings.isalpha(initials)
        ignored |= np.fromiter(map(known.stop_words.__contains__, usual), np.bool_, len(words))
        ignored |= np.fromiter(map(AGENCIES.__contains__, words), np.bool_, len(words))
        if not self._keep_numbers:
            ignored |= np.strings.isdigit(initials)

        attributes = np.empty((len(words), 6), np.int32)
        attributes[:, STEM] = np.where(
            ignored, IGNORED, self.stems.number(hashes.astype(np.int64))[0]
        )
        attributes[:, HASH] = hashes
        attributes[:, CENTIBELS] = list(map(known.centibels.get, usual, repeat(UNLISTED)))
        attributes[:, HAS_DIGIT] = np.logical_or.reduceat(np.strings.isdecimal(letters), starts)
        attributes[:, ROLE] = roles(words, code)
        attributes[:, PART] = name_parts(words, code)
        self.attributes = grown(self.attributes, len(self.spellings))
        self.attributes[numbers] = attributes
        self.words = self.words.with_words(numbers, lines)


def term_hashes(lines: str, code: str) -> Ints:
    """The term of each word of one language. The words are in lower case, one on each line."""
    plain = plain_spelling(lines, code).split("\n")
    return _stem_hashes(language(code).usual_spellings(lines.split("\n"), plain), code)


def _stem_hashes(words: list[str], code: str) -> Ints:
    stems = language(code).stem(_INNER_MARKS.sub("", "\n".join(words)).split("\n"))
    terms = plain_spelling("\n".join(stems), code).encode().split(b"\n")
    return np.fromiter(map(xxh32_intdigest, terms), np.uint32, len(words)).view(np.int32)


@kernel
def _as_lines(text: Bytes, spans: Ints) -> Bytes:
    """The words at `spans`, with line breaks between them.

    A word that is too long becomes a row of x, as normalising and stemming take quadratic time.
    """
    most = length = 0
    for i in range(len(spans)):
        most += spans[i, 1] - spans[i, 0] + 1
    lines = np.empty(most, np.uint8)
    for i in range(len(spans)):
        start, end = spans[i]
        is_too_long = end - start > _LONGEST_SPELLING
        for at in range(start, start + _LONGEST + 1 if is_too_long else end):
            lines[length] = _X if is_too_long else text[at]
            length += 1
        lines[length] = BREAK
        length += 1
    return lines[: length - 1]


@kernel
def _written(spellings: Spellings, numbers: Ints, rows: Ints) -> Letters:
    spans, most = spellings.spans, len(rows)
    for some in rows:
        for row in some:
            most += spans[numbers[row], 1] - spans[numbers[row], 0] + 1 if row >= 0 else 0
    lines, length = np.empty(most, np.uint32), 0
    for some in rows:
        start = length
        for row in some:
            if row >= 0:
                word = spellings.letters[spans[numbers[row], 0] : spans[numbers[row], 1]]
                length = append_word(lines, length, word)
        length = end_line(lines, start, length)
    return lines[:length]
