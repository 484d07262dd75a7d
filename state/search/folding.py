"""Text as search sees it: words of any script, without case, accents or punctuation."""

import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

GAP, LETTER, DIGIT, UNSPACED, _SILENT, _UNSEEN = range(6)
"""The kinds of character. A word is a run of one kind, so `G20` and `G-20` are the same two."""

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_OPTIONAL_MARKS = ("COMBINING", "HEBREW", "ARABIC", "VARIATION")
"""Writers use these or not. The vowel signs of other scripts are part of the spelling."""
_VARIANTS = {"\u0131": "i", "\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643"}
_TATWEEL, _ZERO_WIDTH_SPACE = "\u0640", "\u200b"
_KIND_SHIFT = 24
_FORM = np.uint32((1 << _KIND_SHIFT) - 1)

_TABLE = np.full(sys.maxunicode + 1, _UNSEEN << _KIND_SHIFT, np.uint32)
"""For each character that has been met, its kind and its plain form."""


class Letters(NamedTuple):
    codes: NDArray[np.uint32]
    kinds: NDArray[np.uint8]
    ends: NDArray[np.intp]
    """Where each text ends. Its last character is a gap."""

    def breaks(self) -> NDArray[np.intp]:
        """The places at which another kind of character begins."""
        return np.flatnonzero(self.kinds[1:] != self.kinds[:-1]) + 1


def letters(texts: Iterable[str]) -> Letters:
    """Many texts at once, after one gap."""
    plain = [unicodedata.normalize("NFKC", text).casefold() for text in texts]
    ends = np.cumsum(np.fromiter(map(len, plain), np.intp, len(plain)) + 1) + 1
    given = np.frombuffer(f" {' '.join(plain)} ".encode("utf-32-le", "replace"), "<u4")
    entries = _TABLE.take(given)
    if entries.max() >> _KIND_SHIFT >= _SILENT:
        for code in np.unique(given[entries >> _KIND_SHIFT == _UNSEEN]).tolist():
            kind, form = _classify(chr(code))
            _TABLE[code] = kind << _KIND_SHIFT | ord(form)
        entries = _TABLE.take(given)
        silent = np.flatnonzero(entries >> _KIND_SHIFT == _SILENT)
        entries, ends = np.delete(entries, silent), ends - np.searchsorted(silent, ends)
    return Letters(entries & _FORM, (entries >> _KIND_SHIFT).astype(np.uint8), ends)


def fold_all(texts: Iterable[str]) -> list[str]:
    """Each text's words, with one space before and after each."""
    found = letters(texts)
    breaks = found.breaks()
    spaced = np.insert(found.codes, breaks, ord(" ")).astype("<u4").tobytes().decode("utf-32-le")
    ends = (found.ends + np.searchsorted(breaks, found.ends)).tolist()
    return [f" {' '.join(spaced[a:b].split())} " for a, b in zip([0, *ends], ends, strict=False)]


def is_unspaced(character: str) -> bool:
    """Whether its script writes words, or a word and its particles, with no space between."""
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def _classify(character: str) -> tuple[int, str]:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    is_invisible = category == "Cf" and character != _ZERO_WIDTH_SPACE
    is_optional = category[0] == "M" and name.startswith(_OPTIONAL_MARKS)
    if is_invisible or is_optional or character == _TATWEEL:
        return _SILENT, " "
    if category == "Nd":
        return DIGIT, str(unicodedata.decimal(character))
    if category[0] not in "LMN" or "APOSTROPHE" in name:
        return GAP, " "
    if is_unspaced(character):
        return UNSPACED, character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and all(_classify(mark)[0] == _SILENT for mark in marks):
        return _classify(base)
    with suppress(KeyError):  # Unicode does not take a stroke, as in Łódź, for an accent.
        character = unicodedata.lookup(name.partition(" WITH ")[0])
    return LETTER, _VARIANTS.get(character, character)
