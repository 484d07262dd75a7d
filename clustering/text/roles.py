"""Words that make a capital letter mean less than it usually does."""

import re
from collections.abc import Sequence
from itertools import repeat

PLAIN, UNSPELLED, NO_NAME, ARTICLE, INFLECTED = range(5)
"""In German every noun has a capital, but a name seldom follows an article or an adjective."""

_ENGLISH = """
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    monday tuesday wednesday thursday friday saturday sunday mr mrs ms dr
"""
_GERMAN = """
    januar februar märz april mai juni juli august september oktober november dezember
    montag dienstag mittwoch donnerstag freitag samstag sonntag herr frau uhr prozent euro
"""
_GERMAN_ARTICLE = re.compile(
    r"d(er|ie|as|e[nms])|[aiu]m|zu[mr]|vom|beim|[ai]ns|(k?ein|[ms]ein|ihr|dies|jed|all)(e[mnrs]?)?"
)
_GERMAN_ADJECTIVE = re.compile(r"(?!.*[^s]ten?$|gegen|über|unter|ohne|zwischen|neben).{3,}e[mnrs]?")
_NO_NAMES = {
    "en": dict.fromkeys(_ENGLISH.split(), NO_NAME),
    "de": dict.fromkeys(_GERMAN.split(), NO_NAME),
}


def roles(words: Sequence[str], language: str) -> list[int]:
    """The role of each word, given in lower case."""
    listed = map(_NO_NAMES.get(language, {}).get, words, repeat(PLAIN))
    if language != "de":
        return list(listed)
    return [role or _german_role(word) for role, word in zip(listed, words, strict=True)]


def _german_role(word: str) -> int:
    if _GERMAN_ARTICLE.fullmatch(word) or word.isdigit():
        return ARTICLE
    return INFLECTED if _GERMAN_ADJECTIVE.fullmatch(word) else PLAIN
