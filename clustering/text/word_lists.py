"""The words that are listed here and not by a library: stop words, and false signs of a name."""

import re
from collections.abc import Sequence
from itertools import repeat

STOP_WORDS = frozenset(
    """
    about above across after afterwards again against ago all almost along already also although
    always am among an and another any anyone anything are aren around as at be became because
    become been before behind being below beside besides between beyond both but by can cannot
    could couldn did didn do does doesn doing don done down during each either else enough etc even
    ever every everyone everything except few for former from further get gets got had hadn has hasn
    have haven having he her here hers herself him himself his how however if in indeed into is isn
    it its itself just last latter least less ll made many may me meanwhile might more moreover most
    mostly much must my myself neither never nevertheless next no nobody none nor not nothing now of
    off often on once one only onto or other others otherwise our ours ourselves out over own per
    perhaps please rather re said same say saying says several shall she should shouldn since so
    some someone something sometimes still such than that the their theirs them themselves then
    there therefore these they this those though through throughout thus to together too toward
    towards under until up upon us ve very via was wasn we well were weren what whatever when
    whenever where whereas whether which while who whoever whole whom whose why will with within
    without would wouldn yet you your yours yourself
    """.split()  # noqa: SIM905
)

AGENCIES = frozenset(["afp", "ap", "dpa", "getty", "reuter", "reuters", "upi", "xinhua"])

_FUNCTION_WORDS = """
    the and of to that with from by for has have had are were been said its their his which after
    would this they it who
"""
FUNCTION_WORDS = _FUNCTION_WORDS.split()
"""Common words, of which no other language has more than a few. Detection takes up to 31."""

PLAIN, NO_NAME, ARTICLE, INFLECTED = range(4)
"""A word's role in telling names by their capitals. NO_NAME is always capitalised, as a month is.

In German every noun has a capital, but a name seldom follows an ARTICLE or an INFLECTED adjective.
"""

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
