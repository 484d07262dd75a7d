"""Tells when two sources are one outlet."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_ADDRESS = re.compile(r"(?:https?://)?((?:[\w-]+\.)+)([a-z]{2,8})(?:[/:?].*)?")
_EDITION = re.compile(r"www\d?|amp|mobile|edition|[a-z]{1,2}")
_PUNCTUATION = re.compile(r"[\W_]+")
_REGISTRIES = {"ac", "co", "com", "gov", "ne", "net", "or", "org"}
"""The labels under which countries hand out names, as in bbc.co.uk."""


@lru_cache(1 << 14)
def outlet(source: str | None) -> str:
    """One key for `Reuters`, `reuters ` and `www.reuters.com`. It is empty for no source."""
    name = unicodedata.normalize("NFKC", source or "").casefold().strip()
    if address := _ADDRESS.fullmatch(name):
        labels = address[1].split(".")[:-1]
        if len(labels) > 1 and len(address[2]) == 2 and labels[-1] in _REGISTRIES:
            labels.pop()
        while len(labels) > 1 and _EDITION.fullmatch(labels[0]):
            del labels[0]
        name = "".join(labels)
    return _PUNCTUATION.sub("", name) or name


def count_outlets(sources: Iterable[str | None]) -> int:
    return len(set(map(outlet, sources)) - {""})
