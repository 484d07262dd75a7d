"""Finds open stories by the words of their headlines and keywords.

An index of words would slow every batch. Instead Redis reads the stories' texts, best story
first, a short stretch at a time, until it has found enough.
"""

import re
from collections.abc import Iterator

from state.lookups import fold
from state.queries.reader import Reader

REACH = 50_000
"""How far down a ranking a search goes."""

_STRETCH = 1000
_SHORTEST_PREFIX = 3
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_LETTER = rf"[^\W_{_UNSPACED}]"

# Lua knows only ASCII's letters, so it rules out most stories and Python decides on the rest.
_CONTAINING = """
local ids = redis.call('ZREVRANGE', KEYS[1], ARGV[1], ARGV[2])
if #ids == 0 then return false end
local found = {}
for i, text in ipairs(redis.call('HMGET', KEYS[2], unpack(ids))) do
    local at = 3
    while text and ARGV[at] and text:find(ARGV[at], 1, true) and text:find(ARGV[at + 1]) do
        at = at + 2
    end
    if not ARGV[at] then found[#found + 1] = {ids[i], text} end
end
return found
"""


def matching(reader: Reader, ranking: str, text: str) -> Iterator[str]:
    """The stories with every word, whole or, from three letters on, as the start of a word."""
    words = sorted(set(_WORD.findall(fold(text))), key=len, reverse=True)
    patterns = [_pattern(word) for word in words]
    sieve = [part for word in words for part in (word, _lua_pattern(word))]
    keys = [ranking, reader.keys.words]
    for start in range(0, REACH if words else 0, _STRETCH):
        found = reader.run(_CONTAINING, keys, [start, start + _STRETCH - 1, *sieve])
        if found is None:
            return
        for id, story in found:
            if all(pattern.search(story.decode()) for pattern in patterns):
                yield id.decode()


def _lua_pattern(word: str) -> str:
    if not word.isascii():
        return word
    return f"%f[%w]{word}%f[%W]" if len(word) < _SHORTEST_PREFIX else f"%f[%w]{word}"


def _pattern(word: str) -> re.Pattern[str]:
    if not re.match(_LETTER, word):
        return re.compile(word)
    end = f"(?!{_LETTER})" if len(word) < _SHORTEST_PREFIX else ""
    return re.compile(f"(?<!{_LETTER}){word}{end}")
