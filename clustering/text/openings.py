"""Takes the first words of a text, to stand for the title that it lacks."""

import re

from clustering.text.markup import plain_text

_SHORTEST = 40
"""Bytes. A shorter sentence seldom tells the news, so the next one is taken too."""
_LONGEST = 260
"""Characters. Most first sentences of news end within this."""
_CUT_LENGTH = 120
"""The characters that are kept of a longer sentence."""
_CLOSERS = r"[\"')\u00bb\u2019\u201c\u201d\u300d]*+"
_SPACED_STOPS = r"[.!?\u0589\u061f\u06d4\u0964\u104b\u1362\u17d4]"
_STOP = re.compile(rf"{_SPACED_STOPS}{_CLOSERS}(?= )|[\u3002\uff01\uff1f]{_CLOSERS}")
_LONGEST_ABBREVIATION = 4
"""Letters, as in "Prof"."""


def opening(text: str) -> str:
    """The first sentence, or its start and an ellipsis if it is too long."""
    start = " ".join(plain_text(text)[: 4 * _LONGEST].split())
    for stop in _STOP.finditer(start, 0, _LONGEST + 1):
        sentence, rest = start[: stop.end()], start[stop.end() :].lstrip()
        is_abbreviated = stop[0] == "." and _may_be_abbreviated(sentence[:-1].rpartition(" ")[2])
        if len(sentence.encode()) >= _SHORTEST and not (is_abbreviated or rest[:1].islower()):
            return sentence
    if len(start) <= _LONGEST:
        return start
    return (start[:_CUT_LENGTH].rpartition(" ")[0] or start[:_CUT_LENGTH]) + "…"


def _may_be_abbreviated(word: str) -> bool:
    """As are "Gov", "U.S", "v" and the ordinal "3". A wrong yes only makes the opening longer."""
    is_short_name = len(word) <= _LONGEST_ABBREVIATION and not word.islower() and word.isalpha()
    return is_short_name or "." in word or len(word) <= 2
