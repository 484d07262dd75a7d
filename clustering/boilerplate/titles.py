"""Cuts a title into its parts, of which some may name the outlet."""

import re
from collections.abc import Container

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from clustering.boilerplate.fingerprints import KEY_MASK
from clustering.model.documents import MAX_TITLE_LENGTH
from clustering.model.outlets import outlet_name

_DASHES, _BARS = r"\-\u2013\u2014\u2015~/\u00b7\u2022\u00bb", r"|\uff5c\u3010\u3011"
# The pattern opens with one set of characters, so that the search can skip ahead to them.
_SEPARATOR = re.compile(
    rf"""[{_DASHES}{_BARS}:\uff1a(\[_\uff0d] (?:
        (?<=\s[{_DASHES}]) [{_DASHES}]?\s
      | (?P<bar> (?<=[{_BARS}]) | (?<=\s:):\s | (?<=[\u3040-\u9fff]_) )
      | (?P<colon> (?<=:)\s | (?<=\uff1a) )
      | (?<=\s[(\[]) (?=[^()\[\]]+[)\]]$)
      | (?<=[\u3040-\u9fff][-\u2014\uff0d])  # Chinese and Japanese set no space around a dash.
    )""",
    re.VERBOSE,
)
_MAX_PARTS = 5
_STRIPPED = " -\u2013\u2014|\u3010"
_MAX_AFFIX = 6
"""An outlet's name and its address may differ by this many letters, as with `BBC News`."""
_MAX_EXCESS = 16
"""Characters. A part that is longer than the source and the site by more cannot name them."""


class Part(Struct, gc=False):
    start: int
    end: int
    separator: str | None
    """`bar`, `colon`, or None for a dash. It comes before the part, or after the first."""

    def key(self, title: str) -> int:
        return _key(title[self.start : self.end])


def parts_of(title: str) -> list[Part]:
    """No parts, if the title has no separator. A colon sets off only the first part."""
    if not (first := _SEPARATOR.search(title, 1, MAX_TITLE_LENGTH)):
        return []
    later = _SEPARATOR.finditer(title, first.end(), MAX_TITLE_LENGTH)
    cuts = [first, *[cut for cut in later if cut.lastgroup != "colon"][2 - _MAX_PARTS :]]
    parts, start, separator = [], 0, first.lastgroup
    for cut in cuts:
        parts.append(Part(start, cut.start(), separator))
        start, separator = cut.end(), cut.lastgroup
    return [*parts, Part(start, len(title), separator)]


def source_parts(title: str, parts: list[Part], source: str | None, url: str | None) -> list[Part]:
    """The first or the last parts, if they name the article's source or its site."""
    site = url and "/".join(url.split("/", 3)[:3])
    if not (names := {outlet_name(source), outlet_name(site)} - {""}):
        return []
    longest = max(len(source or ""), len(site or "")) + _MAX_EXCESS

    def spelt(start: int, end: int) -> str:
        return outlet_name(title[start:end]) if end - start <= longest else ""

    for place, part in enumerate(parts[1:], 1):
        if _is_among(spelt(part.start, len(title)), names):
            return parts[place:]
    if len(parts) > 2 and _is_among(spelt(parts[-2].start, parts[-2].end), names):
        return parts[-2:]
    return parts[:1] if spelt(0, parts[0].end) in names else []


def headline(title: str, leading: Container[int], trailing: Container[int]) -> str:
    """The title, less a first part whose key is `leading` and last parts that are `trailing`."""
    parts = parts_of(title)
    while len(parts) > 1 and ((key := parts[-1].key(title)) in trailing or key == _EMPTY):
        parts.pop()
    if len(parts) > 1 and parts[0].key(title) in leading:
        del parts[0]
    return (parts and title[parts[0].start : parts[-1].end].strip(_STRIPPED)) or title


def _is_among(spelt: str, names: set[str]) -> bool:
    for name in names:
        is_near = abs(len(name) - len(spelt)) <= _MAX_AFFIX and min(len(name), len(spelt)) > 2
        if name == spelt or (is_near and (name in spelt or spelt in name)):
            return True
    return False


def _key(text: str) -> int:
    return xxh3_64_intdigest("".join(text.casefold().split()).encode()) >> 1 & KEY_MASK


_EMPTY = _key("")
