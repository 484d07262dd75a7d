"""Seeded streams of news-like documents, as long as need be.

Background words follow English's own frequencies. A story has names of its own and shares a topic's
words with others, so stories link up into one giant component. It draws articles in proportion to
how many it has had lately, which makes bursts and a long tail. One article in twelve is a reprint.
"""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice, product

import numpy as np
from msgspec.structs import replace

from clustering.model.documents import Document, Retraction
from clustering.text.languages import language

START = datetime(2020, 1, 1, tzinfo=UTC)

_CHUNK = 2000
_WORDS, _TITLE = 150, 8
_NEW_STORY, _REPRINT = 0.2, 1 / 12
_SHARES = [0.09, 0.09, 0.2, 0.02, 0.6]  # names, story words, topic words, numbers, background
_TOPICS = 300
_KEY_FACTS = 50
"""A breaking report opens with this many of the story's own words."""
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou", "klmnrt")]


def news_stream(count, seed=0, per_day=100_000, breaking=range(0), dimensions=0):
    """Yields documents in time order. Those numbered in `breaking` all tell one story."""
    return islice(_endless(np.random.default_rng(seed), seed, per_day, breaking, dimensions), count)


def turning_over(count):
    """Three default windows long, with a tenth revised and a hundredth retracted."""
    coin, documents = random.Random(1), list(news_stream(count, seed=1, per_day=count // 21))
    for number, document in enumerate(documents):
        yield document
        earlier = documents[max(0, number - coin.randrange(count // 20))]
        if number % 10 == 0:
            yield replace(earlier, text=f"{earlier.text} Updated at {number}.")
        elif number % 100 == 1:
            yield Retraction(earlier.id)


def _endless(rng, seed, per_day, breaking, dimensions):
    writer = _Writer(rng, seed)
    recent = np.arange(1, max(per_day // 25, _CHUNK) + 1)
    next_story, number = len(recent) + 1, 0
    while True:
        stories = recent[rng.integers(len(recent), size=_CHUNK)]
        is_new = rng.random(_CHUNK) < _NEW_STORY
        stories[is_new] = next_story + np.arange(is_new.sum())
        next_story += is_new.sum()
        recent = np.concatenate([recent[_CHUNK:], stories])
        stories[[number + i in breaking for i in range(_CHUNK)]] = 0
        texts, sources = writer.write(stories), rng.zipf(1.3, _CHUNK) % 500
        vectors = writer.embed(stories, dimensions) if dimensions else [None] * _CHUNK
        for words, source, vector in zip(texts, sources, vectors, strict=True):
            yield Document(
                id=f"s{seed}-{number}",
                title=" ".join(words[:_TITLE]),
                text=" ".join(words[_TITLE:]) + ".",
                published_at=START + timedelta(days=number / per_day),
                url=f"https://paper{source}.example/{number}",
                source=f"Paper {source}",
                vector=vector,
            )
            number += 1


class _Writer:
    def __init__(self, rng, seed):
        self._rng, self._seed = rng, seed
        known = {word: c for word, c in language("en").centibels.items() if word.isalpha()}
        self._common = np.array([word for word in known if word.isascii()], object)
        shares = 10 ** (np.array([known[word] for word in self._common]) / -100)
        self._background = rng.choice(self._common, 1 << 20, p=shares / shares.sum())
        self._syllables = np.array(_SYLLABLES, object)
        self._numbers = np.array([str(number) for number in range(10_000)], object)

    def write(self, stories):
        """The words of an article on each story."""
        rng, shape = self._rng, (len(stories), _WORDS)
        kind = rng.choice(len(_SHARES), shape, p=_SHARES)
        is_key_fact = (stories[:, None] == 0) & (np.arange(_WORDS) < _KEY_FACTS)
        kind[is_key_fact] %= 2
        story = np.broadcast_to(stories[:, None], shape)
        skew = rng.random(shape) ** 2
        words = self._background[rng.integers(len(self._background), size=shape)]

        name = self._scramble(story[kind == 0], skew[kind == 0] * 8)
        parts = (self._syllables[(name >> shift) % len(_SYLLABLES)] for shift in (0, 10, 20))
        words[kind == 0] = next(parts) + next(parts) + next(parts)
        own = self._scramble(story[kind == 1], 10 + skew[kind == 1] * 30)
        words[kind == 1] = self._common[500 + own % 15_000]
        topical = self._scramble(-1 - self._topic(story[kind == 2]), skew[kind == 2] * 24)
        words[kind == 2] = self._common[300 + topical % 8_000]
        words[kind == 3] = self._numbers[(skew[kind == 3] ** 2 * 10_000).astype(np.int64)]

        for row in np.flatnonzero(rng.random(len(stories)) < _REPRINT):
            original = rng.integers(row + 1)
            if (stories[original] == 0) == (stories[row] == 0):
                words[row, 2:] = words[original, 2:]
        return words.tolist()

    def embed(self, stories, dimensions):
        """Vectors with a cosine of 0.7 within a story, and 0.25 within a topic."""
        axes = np.random.default_rng(self._seed).normal(size=(4096, dimensions))
        parts = (self._topic(stories), *(self._scramble(stories, rank) for rank in (60, 61)))
        noise = np.random.default_rng(stories).normal(size=(len(stories), dimensions))
        return (sum(axes[part % len(axes)] for part in parts) + 1.1 * noise).tolist()

    def _topic(self, stories):
        return ((self._scramble(stories, 50) % 1000 / 1000) ** 3 * _TOPICS).astype(np.int64)

    def _scramble(self, owner, rank):
        """A fixed, random-looking number for each rank of each story or topic."""
        mixed = (owner * 1000 + np.int64(rank) + self._seed * 10**12) * 0x2545F4914F6CDD1D
        return (mixed ^ mixed >> 29) * 0x1B03738712FAD5C9 >> 20 & (1 << 40) - 1
