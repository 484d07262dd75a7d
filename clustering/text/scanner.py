"""Cuts UTF-8 text into words, each known by a hash of its bytes."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from clustering.native.growable import Scratchpad
from clustering.native.kernel import Bytes, Ints, Longs, inline, kernel, wide, wrapping_product

SENTENCE_END = 0
"""The key that stands between sentences."""

_GAP, _LETTER, _UNSPACED, _STOP = 0, 1, 2, 3
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul, whose words are spaced but carry their particles
    (0xF900, 0xFAFF),  # more Han
)
_PLANE = 0x10000
_STOPS = "\n.!?|\u0589\u061f\u06d4\u0964\u104b\u1362\u17d4\u2026\u3002\uff01\uff1f\uff5c"
QUOTES = "'\"\u2019"
JOINERS = (
    "\u00ad\u180e\u200c\u200d\u200e\u200f\u2060\ufeff"  # invisible
    "\u00b7\u055b\u055c\u055e\u05f3\u05f4\u0640"  # Catalan, Armenian, Hebrew and Arabic
)
"""Optional marks within a word, which do not cut it."""
_BYTE_KINDS = np.array(
    [
        _STOP if byte > 0x7F or chr(byte) in f"{_STOPS}{QUOTES}," else chr(byte).isalnum()
        for byte in range(256)
    ],
    np.uint8,
)
"""By byte: a letter, a gap, or _STOP where the whole character must be looked at."""
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)] + [-1], np.int64)
_MARGIN = bytes(8)
"""Padding, so that kernels may read a little beyond either end of the text."""
_CASE_BITS = 0x2020202020202020
_MIXER = 0x2545F4914F6CDD1D


class Scan(NamedTuple):
    text: bytes
    spans: Ints
    """Each word's start and end in the text."""
    keys: Longs
    """Each word's key, which does not depend on ASCII case."""
    bounds: Longs
    """The field `i` has the words from `bounds[i]` up to `bounds[i + 1]`."""
    offsets: Longs
    """The field `i` has the bytes from `offsets[i]` up to `offsets[i + 1]`, with a line break."""


def scan(fields: Sequence[bytes], scratch: Scratchpad) -> Scan:
    """Each field ends a sentence. In a script without spaces, each two characters are a word."""
    text = b"\n".join([_MARGIN + fields[0], *fields[1:], _MARGIN] if fields else [_MARGIN])
    kinds = _kinds(0x80 if text.isascii() else 2 * _PLANE if b"\xf0" in text else _PLANE)
    cuts = scratch.numbers(2 * len(text))
    spans = cuts[: _cut(np.frombuffer(text, np.uint8), kinds, cuts)].reshape(-1, 2).copy()
    eights: Longs = np.ndarray(len(text) - 7, "<i8", text, strides=(1,))
    ends = np.cumsum(np.fromiter(map(len, fields), np.int64, len(fields)) + 1) + len(_MARGIN)
    keys, bounds = np.empty(len(spans), np.int64), np.zeros(len(ends) + 1, np.int64)
    _hash(eights, ends, spans, keys, bounds)
    return Scan(text, spans, keys, bounds, np.concatenate(([len(_MARGIN)], ends)))


@kernel
def add_seeds(keys: Longs, bounds: Longs, seeds: Longs) -> None:
    """Mix each field's seed into its words' `keys`, so that languages share no spelling."""
    for field, seed in enumerate(seeds):
        own = keys[bounds[field] : bounds[field + 1]]
        for at in range(len(own)):
            own[at] ^= seed * (own[at] != SENTENCE_END)


@cache
def _kinds(characters: int) -> Bytes:
    categories = "".join(map(unicodedata.category, map(chr, range(characters))))[::2]
    kinds = np.isin(np.frombuffer(categories.encode(), np.uint8), list(b"LMN")).astype(np.uint8)
    for first, last in _UNSPACED_SCRIPTS:
        kinds[first : last + 1] *= _UNSPACED
    kinds[0xFE00:0xFE10] = _GAP  # variation selectors
    for marks, kind in ((_STOPS, _STOP), (JOINERS, _LETTER)):
        kinds[[code for code in map(ord, marks) if code < characters]] = kind
    return kinds


@inline
def _character(text: Bytes, at: int, kinds: Bytes) -> tuple[int, int]:
    """The kind and the width of the character that starts here."""
    lead = wide(text[at])
    if lead < 0x80:
        return wide(kinds[lead]), 1
    if lead < 0xE0:
        return wide(kinds[(lead & 0x1F) << 6 | text[at + 1] & 0x3F]), 2
    if lead < 0xF0:
        code = (lead & 0x0F) << 12 | wide(text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F
        return wide(kinds[code]), 3
    if lead == 0xF0 and text[at + 1] < 0xA0:
        code = wide(text[at + 1] & 0x3F) << 12 | wide(text[at + 2] & 0x3F) << 6
        code |= text[at + 3] & 0x3F
        return wide(kinds[code]), 4
    return _UNSPACED if lead == 0xF0 else _GAP, 4


@kernel
def _cut(text: Bytes, kinds: Bytes, cuts: Ints) -> int:
    """Fill `cuts` with each word's start and end, and an empty word for each sentence's end.

    Returns the number of cuts. ASCII words take no branch, as one misprediction would cost more
    than all their bytes.
    """
    at = count = in_word = 0
    while at < len(text):
        kind, width = wide(_BYTE_KINDS[text[at]]), 1
        if kind > _LETTER:
            kind, width = _character(text, at, kinds)
            kind = _LETTER if _within_word(text, at, width) else kind
            if kind > _LETTER:
                cuts[count] = end = at
                count += in_word
                if kind == _UNSPACED:
                    next_kind, next_width = _character(text, at + width, kinds)
                    end += width + next_width * (next_kind == _UNSPACED)
                if kind == _STOP or not count or cuts[count - 1] < end:
                    cuts[count], cuts[count + 1] = at, end
                    count += 2
                kind = in_word = _GAP
        cuts[count] = at
        count += kind ^ in_word
        in_word = kind
        at += width
    return count


@kernel
def _hash(eights: Longs, ends: Longs, spans: Ints, keys: Longs, bounds: Longs) -> None:
    """Fill `keys` and `bounds`. `eights[i]` is the text's eight bytes from `i` on."""
    word = 0
    for field in range(len(ends)):
        while word < len(spans) and spans[word, 0] < ends[field]:
            at, end = wide(spans[word, 0]), wide(spans[word, 1])
            key = _MIXER if at < end else SENTENCE_END
            while at < end:
                eight = eights[at]
                folded = eight | ~eight >> 2 & _CASE_BITS
                key = wrapping_product(key ^ folded & _FIRST_BYTES[min(end - at, 8)], _MIXER)
                key = wrapping_product(key ^ key >> 32 & 0xFFFFFFFF, _MIXER)
                at += 8
            keys[word] = key ^ key >> 32 & 0xFFFFFFFF
            word += 1
        bounds[field + 1] = word


@inline
def _within_word(text: Bytes, at: int, width: int) -> bool:
    """Whether this is the point or comma of a number, or a quote in a Cyrillic or Hebrew word."""
    if text[at] == 0x2E or text[at] == 0x2C:
        return bool(0x30 <= text[at - 1] <= 0x39 and 0x30 <= text[at + 1] <= 0x39)
    if width == 2 or (width > 2 and not (text[at] == 0xE2 and text[at + 2] == 0x99)):
        return False
    before, after = text[at - 2], text[at + width]
    if before == 0xD7 and after == 0xD7:
        return bool(width > 1 or text[at] == 0x22 or text[at] == 0x27)
    return bool(before | 1 == 0xD1 and after | 1 == 0xD1 and (width > 1 or text[at] == 0x27))
