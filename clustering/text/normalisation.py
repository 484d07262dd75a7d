"""Gives one form to the spellings of a word, for matching and for search."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

import numpy as np

from clustering.text.package_data import wordfreq_data

DOTLESS_I_LANGUAGES = frozenset(["az", "tr"])
"""In these, the capital I belongs to the dotless i."""

_OPTIONAL_MARKS = ("COMBINING", "HEBREW", "ARABIC", "VARIATION")
"""Writers use these or not. The vowel signs of other scripts are part of the spelling."""
_VARIANTS = {"\u0131": "i", "\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643"}
_DROPPED = -1
_TATWEEL, _ZERO_WIDTH_SPACE = "\u0640", "\u200b"

_MARKED_CYRILLIC = "\u0439\u0452-\u052f"
_MARKED_LATIN = "\u00c0-\u036f\u1e00-\u1eff"
_OWN_LETTERS = {
    **dict.fromkeys(["vi", "yo"], _MARKED_LATIN),
    **dict.fromkeys(["da", "nb", "nn", "no"], "åø"),
    **dict.fromkeys(["fi", "sv"], "åäö"),
    "es": "ñ",
    "et": "äõöü",
    "fa": "\u06a9\u06cc",
    "ja": "\u3400-\u9fff",
}
"""By language, a character class of the letters whose plain form would make another word."""


def lower_case(text: str, code: str = "") -> str:
    """The text as it is spelt, without case or compatibility characters such as ligatures."""
    text = unicodedata.normalize("NFKC", text)
    if code in DOTLESS_I_LANGUAGES:
        text = text.replace("I", "\u0131")
    return text.replace("\u0130", "i").casefold()


def plain_spelling(text: str, code: str) -> str:
    """Lower-case text with each character in its plain form, but for the language's own letters."""
    if text.isascii():
        return text
    own = re.compile(f"[{_MARKED_CYRILLIC}{_OWN_LETTERS.get(code, '')}]")
    # `str.translate` would look each character up in a dict, which is slow on long texts.
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    forms = np.bincount(codes)
    for point in np.flatnonzero(forms).tolist():
        form = chr(point) if own.match(chr(point)) else plain_form(chr(point))
        forms[point] = ord(form) if form else _DROPPED
    plain = forms.take(codes)
    return str(plain[plain != _DROPPED].astype("<u4").data, "utf-32-le")


@cache
def plain_form(character: str) -> str:
    """A character without its accents, and in Simplified Chinese. An optional one gives ""."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    is_invisible = category == "Cf" and character != _ZERO_WIDTH_SPACE
    is_optional = category[0] == "M" and name.startswith(_OPTIONAL_MARKS)
    if is_invisible or is_optional or character == _TATWEEL:
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if name.startswith("CJK"):
        return _simplified().get(ord(character), character)
    if category[0] != "L" or name.startswith(("HIRAGANA", "KATAKANA")):
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and not any(map(plain_form, marks)):
        return plain_form(base)
    with suppress(KeyError):  # Unicode does not take a stroke, as in Łódź, for an accent.
        character = unicodedata.lookup(name.partition(" WITH ")[0])
    return _VARIANTS.get(character, character)


@cache
def _simplified() -> dict[int, str]:
    """By Traditional character. wordfreq's table takes two steps for a few."""
    table: dict[int, str] = wordfreq_data("_chinese_mapping")
    return {code: simpler.translate(table) for code, simpler in table.items()}
