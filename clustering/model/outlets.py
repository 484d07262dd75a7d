"""Tells who published an article, and when two sources are one outlet."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from xxhash import xxh32_intdigest

_ADDRESS = re.compile(r"(?:https?://)?((?:[\w-]+\.)+)([a-z]{2,8})(?:[/:?].*)?")
_HOST = re.compile(
    r"""\s* (?: (?:https?:)?//(?:[^/?#]*@)? | (?=[\w-]+\.[\w.-]+/) )  # The scheme may be missing.
        (?:www\.)? ( [\w.-]{0,252}\w | \[[0-9a-f:.]{2,45}\] )""",
    re.IGNORECASE | re.VERBOSE,
)
_EDITION = re.compile(r"www\d?|amp|mobile|edition|[a-z]{1,2}")
_PUNCTUATION = re.compile(r"[\W_]+")
_REGISTRIES = {"ac", "co", "com", "go", "gob", "gov", "ne", "net", "or", "org"}
"""The labels under which countries hand out names, as in bbc.co.uk.

The Public Suffix List has more, but keys are stored, so they must not change with a library.
"""


def source_or_host(source: str | None, url: str | None) -> str | None:
    """What an article counts under: its source, or else the host of its web address, if any.

    Rows and members keep `source` as given, so whatever counts or finds outlets asks here.
    """
    if source and not source.isspace():
        return source
    return found[1].lower() if url and (found := _HOST.match(url)) else None


@lru_cache(1 << 14)
def outlet(source: str | None) -> str:
    """One key for `Reuters`, `reuters ` and `www.reuters.com`. It is empty for no source.

    A country's suffix stays in it, since `abc.net.au`, `abc.es` and `abc.com` are unrelated.
    """
    return ".".join(filter(None, _name_and_suffix(source)))


@lru_cache(1 << 14)
def outlet_name(source: str | None) -> str:
    """What `Le Monde` and `lemonde.fr` have in common."""
    return _name_and_suffix(source)[0]


def answers_to(source: str | None, asked: str) -> bool:
    """A name finds its outlets in every country, and an address only the one."""
    is_address = _ADDRESS.fullmatch(_folded(asked))
    return outlet(source) == outlet(asked) if is_address else outlet_name(source) == outlet(asked)


def _name_and_suffix(source: str | None) -> tuple[str, str]:
    """The suffix is empty unless it is a country's."""
    name, suffix = _folded(source), ""
    if address := _ADDRESS.fullmatch(name):
        labels = address[1].split(".")[:-1]
        if len(address[2]) == 2:
            suffix = address[2]
            if len(labels) > 1 and labels[-1] in _REGISTRIES:
                suffix = f"{labels.pop()}.{suffix}"
        while len(labels) > 1 and _EDITION.fullmatch(labels[0]):
            del labels[0]
        name = "".join(labels)
    return _PUNCTUATION.sub("", name) or name, suffix


def _folded(source: str | None) -> str:
    return unicodedata.normalize("NFKC", source or "").casefold().strip()


@lru_cache(1 << 16)
def outlet_number(source: str | None) -> int:
    """A positive int32 that stands for the outlet in kernels, or 0 for no source."""
    return (xxh32_intdigest(name.encode()) >> 1 or 1) if (name := outlet(source)) else 0


def count_outlets(sources: Iterable[str | None]) -> int:
    return len(set(map(outlet, sources)) - {""})
