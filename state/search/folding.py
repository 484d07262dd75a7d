"""Text as search sees it: words of any script, without case, accents or punctuation."""

import sys
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.text.normalisation import lower_case, plain_form

GAP, LETTER, DIGIT, UNSPACED, _SILENT, _UNSEEN = range(6)
"""The kinds of character. A word is a run of one kind, so `G20` and `G-20` are the same two."""

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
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
    plain = list(map(lower_case, texts))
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
    """A query has no language, so no language keeps its own letters here."""
    if not (form := plain_form(character)):
        return _SILENT, " "
    category = unicodedata.category(character)
    if category == "Nd":
        return DIGIT, form
    if category[0] not in "LMN" or "APOSTROPHE" in unicodedata.name(character, ""):
        return GAP, " "
    return UNSPACED if is_unspaced(character) else LETTER, form
