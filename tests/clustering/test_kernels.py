"""The branch-free kernels agree with their obvious twins."""

import random
import re

import numpy as np
import pytest

from clustering.native.growable import Scratchpad
from clustering.native.kernel import keep_largest, rank_largest
from clustering.text.scanner import SENTENCE_END, add_seeds, scan

PIECES = [
    *"abAB12,.!? -\né\u2019港口",
    "\U00020000",
    "\U0001f600",
    "harbourmaster",
    "HARBOURMASTER",
]
HAN = "港口\U00020000"
TOKEN = re.compile(rf"(?:[a-zA-Zé\d]|(?<=\d)[.,](?=\d))+|[{HAN}]+|[.!?\n]")


def plain_words(field):
    """A sentence's end is an empty word."""
    for token in TOKEN.findall(field + "\n"):
        if token[0] in HAN:
            yield from (token[i : i + 2] for i in range(max(len(token) - 1, 1)))
        else:
            yield token.strip(".!?\n")


@pytest.mark.parametrize("seed", range(5))
def test_the_scanner_finds_the_words_that_a_pattern_does(seed):
    rng = random.Random(seed)
    fields = ["".join(rng.choices(PIECES, k=rng.randrange(40))) for _ in range(200)]
    seeds = np.arange(len(fields)) % 2 + 1
    text, spans, keys, bounds, _ = scan([field.encode() for field in fields], Scratchpad())
    add_seeds(keys, bounds, seeds)
    words = [text[start:end].decode() for start, end in spans]
    key_of = {}
    for i, field in enumerate(fields):
        assert words[bounds[i] : bounds[i + 1]] == list(plain_words(field))
        for place in range(bounds[i], bounds[i + 1]):
            word = words[place] and (words[place].lower(), seeds[i])
            assert key_of.setdefault(word, keys[place]) == keys[place]
    assert key_of[""] == SENTENCE_END
    assert len(set(key_of.values())) == len(key_of)


@pytest.mark.parametrize("limit", [1, 7, 40])
def test_the_largest_keys_are_those_that_sorting_gives(limit):
    rng = random.Random(limit)
    for count in range(100):
        keys = [rng.randrange(5) << 32 | place for place in rng.sample(range(count), count)]
        largest = sorted(keys, reverse=True)[:limit]
        kept, ranked = np.array(keys, np.int64), np.array(keys, np.int64)
        assert kept[: keep_largest(kept, limit)].tolist() == [k for k in keys if k in largest]
        assert ranked[: rank_largest(ranked, limit)].tolist() == largest
