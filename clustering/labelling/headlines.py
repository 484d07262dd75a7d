"""Tells a plain news headline from an opinion piece's, a live blog's, a question or a fragment."""

# ruff: noqa: RUF001

import re
from functools import lru_cache

_GENRES = (
    r"opinions?|op-ed|comment(?:ary|isfree)?|editorial|column(?:ist)?s?|analysis|viewpoint|letters?"
    r"|explain(?:er|ed)|q&a|factbox|timeline|podcast|video|watch|photos|in pictures|review"
    r"|live|live[ -]?(?:blog|updates?|news|ticker|stream)|as it happened|latest updates"
    r"|meinung|kommentar|kolumne|analyse|newsblog|tribune|édito(?:rial)?|chronique|(?:en )?direct"
    r"|opinión|análisis|en (?:directo|vivo)|opinione|editoriale|diretta|opinião|ao vivo|opinie"
    r"|yorum|canlı|мнение|онлайн|رأي|مباشر|社论|评论|直播|社説|사설"
)
_GENRE = re.compile(_GENRES, re.I)
# As one pattern, these three would take twice as long.
_LEADING_LABEL = re.compile(rf"\W*(?:{_GENRES})\s*(?:[:：|\])】]|[-–—]\s)", re.I)
_TRAILING_LABEL = re.compile(rf"[-–—|:(\[]\s*(?:{_GENRES})\W*$", re.I)
_LIVE_LABEL = re.compile(r"\blive(?: blog| updates?)?:", re.I)
_QUESTION = re.compile("[?¿？؟]")
_MUSING = re.compile(r"\W*(?:why|how|what|i|my|we|here['’]s)\b", re.I)
_DEPENDENT = re.compile(
    r"\W*(?:(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those|But|And|However|Meanwhile)\b"
    r"(?!-)|The (?:[\w-]+ ){1,2}(?:comes?|came|follow(?:s|ed)?)\b)"
)
"""The start of a sentence that refers to an earlier one."""
_CUT_ENDINGS = ("…", "...", "…]", "...]", ",", " a", " an", " the", " and", " of")
_SHORTEST = 20
_LONGEST = 160
"""Characters. A longer title takes over two lines of a list."""


@lru_cache(1 << 12)
def plainness(title: str, url: str | None) -> float:
    """1 for a plain statement of news, and less for each sign of anything else."""
    has_genre = (
        _LEADING_LABEL.match(title)
        or _TRAILING_LABEL.search(title)
        or (":" in title and _LIVE_LABEL.search(title))
        or (url and any(map(_is_genre, url.split("/")[1:-1])))
    )
    score = 0.3 if has_genre else 1.0
    score *= 0.4 if _QUESTION.search(title) else 1.0
    first_word = title.partition(" ")[0]
    score *= 0.3 if first_word[:1].islower() and first_word.islower() else 1.0
    score *= 0.4 if title.endswith(_CUT_ENDINGS) else 1.0
    score *= 0.4 if _DEPENDENT.match(title) else 1.0
    score *= 0.8 if len(title) > _LONGEST else 1.0
    is_musing = _MUSING.match(title) or title.endswith("!")
    return score * (0.7 if is_musing or len(title.encode()) < _SHORTEST else 1.0)


@lru_cache(1 << 12)
def _is_genre(section: str) -> bool:
    return bool(_GENRE.fullmatch(section))
