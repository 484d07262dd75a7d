"""Remembers what each spelling means, so that Python looks at a word only once."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

import numpy as np
from xxhash import xxh32_intdigest

from clustering.native.kernel import Ints, grown
from clustering.native.numbering import Numbering
from clustering.text.english import AGENCIES
from clustering.text.languages import language
from clustering.text.name_parts import name_parts
from clustering.text.roles import UNSPELLED, roles
from clustering.text.scanner import JOINERS, QUOTES, SENTENCE_END
from clustering.text.spellings import Spellings

STEM, HASH, CENTIBELS, HAS_DIGIT, ROLE, PART = range(6)
IGNORED = -1
"""The stem of a word that is no term."""
END, BLANK = 0, 1
"""The numbers of the mark between sentences, and of what takes the place of a dropped word."""

UNLISTED = 650
"""The centibels of a word that the language's list lacks."""
_LONGEST = 40
"""Characters. A longer word is no term."""
_LONGEST_SPELLING = 9 * _LONGEST
"""Bytes. Normalising joins up to three characters of three bytes into one."""
_INNER_MARKS = re.compile(f"[{JOINERS}{QUOTES}]")
_DIGIT = re.compile(r"\d")
_STAND_IN, _STAND_IN_CENTIBELS = re.compile("0\u01c2([0-9a-f]{8})"), 450
_TOO_LONG = b"x" * (_LONGEST + 1)


class Lexicon:
    """Numbers spellings. It is a cache: nothing that outlives a batch depends on its numbers."""

    def __init__(self, *, keep_numbers: bool) -> None:
        self.meanings = np.array([[IGNORED, 0, 0, 0, 0, 0]] * 2, np.int32)
        """For each spelling: its STEM's number and HASH, CENTIBELS, HAS_DIGIT, ROLE and PART."""
        self.words = Spellings.empty()
        self.stems = Numbering()
        self.spellings = Numbering()
        self.spellings.number(np.array([SENTENCE_END, SENTENCE_END + 1], np.int64))
        self._keep_numbers = keep_numbers

    def learn(self, numbers: Ints, spellings: Sequence[bytes], code: str) -> None:
        """Give meanings to spellings of one language that have just been numbered."""
        known = language(code)
        lines = _normalised(spellings)
        written, bare = lines.split("\n"), _INNER_MARKS.sub("", lines)
        words = written if len(bare) == len(lines) else bare.split("\n")
        stems = map(str.encode, known.stem(words))
        hashes = np.fromiter(map(xxh32_intdigest, stems), np.int64, len(words))
        centibels = list(map(known.centibels.get, written, repeat(UNLISTED)))
        their_roles = roles(words, code)
        for place, word in enumerate(words if "\u01c2" in lines else []):
            if term := _STAND_IN.fullmatch(word):
                hashes[place], centibels[place] = int(term[1], 16), _STAND_IN_CENTIBELS
                their_roles[place] = UNSPELLED
        ignored = np.array(
            [
                not word
                or spelt in known.stop_words
                or word in AGENCIES
                or len(word) > _LONGEST
                or (len(word) == 1 and word < "\u0e00" and word.isalpha())
                for word, spelt in zip(words, written, strict=True)
            ]
        )
        if not self._keep_numbers:
            ignored |= [word[:1].isdigit() for word in words]
        meanings = np.empty((len(words), 6), np.int32)
        meanings[:, STEM] = np.where(ignored, IGNORED, self.stems.number(hashes)[0])
        meanings[:, HASH] = hashes.astype(np.int32)
        meanings[:, CENTIBELS] = centibels
        meanings[:, HAS_DIGIT] = [not w.isalpha() and bool(_DIGIT.search(w)) for w in words]
        meanings[:, ROLE] = their_roles
        meanings[:, PART] = name_parts(words, code)
        self.meanings = grown(self.meanings, len(self.spellings))
        self.meanings[numbers] = meanings
        self.words = self.words.with_words(numbers, lines)


def stand_in(term: int) -> str:
    """A word for a term of which only the hash is known. Like a number, it is never a keyword."""
    return f"0\u01c2{term & 0xFFFFFFFF:08x}"


def _normalised(spellings: Sequence[bytes]) -> str:
    """One word stands for all that are too long: normalising and stemming take quadratic time."""
    lines = b"\n".join([s if len(s) <= _LONGEST_SPELLING else _TOO_LONG for s in spellings])
    return unicodedata.normalize("NFKC", lines.decode()).casefold()
