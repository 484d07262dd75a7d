"""Dividing a story by its articles' words."""

import random

import numpy as np
import pytest

from clustering.edits.division import FREE, divide_articles


@pytest.mark.parametrize("seed", range(8))
def test_a_few_foreign_articles_take_no_large_part_of_a_story(seed):
    rng, words = random.Random(seed), [f"word{n}" for n in range(48)]
    own = [rng.sample(words[:40], 10) for _ in range(200)]
    foreign = [rng.sample(words[:40], 5) + rng.sample(words[40:], 5) for _ in range(4)]
    texts = [" ".join(text) for text in own + foreign]
    seeds = np.full(len(texts), FREE)
    seeds[0], seeds[-1] = 0, 1
    times, vertices = np.zeros_like(seeds), np.arange(len(texts))
    sides = divide_articles([""] * len(texts), texts, times, vertices, seeds)
    assert not sides[: len(own)].any()
    assert sides[len(own) :].sum() > 1
