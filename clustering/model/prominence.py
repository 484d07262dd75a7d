"""How high a story ranks in a list."""

import math

from clustering.model.times import HOUR

HALF_LIFE = 12 * HOUR

_ROUTINE = 1 << 20
"""Half-lives by which a routine series falls behind: more than lie between any two dates."""


def decay(age: int) -> float:
    return float(0.5 ** (max(age, 0) / HALF_LIFE))


def coverage_weight(articles: float, sources: float) -> float:
    """Each source weighs 1, or 2 if it has four articles, and never 3.

    So one outlet cannot outweigh three, yet a wire with a single source still ranks by articles.
    With no sources, each article is 1.
    """
    return sources * (3 - 2 * math.sqrt(sources / articles)) if articles > sources > 0 else articles


def rank_score(weight: float, time: int, routine: bool) -> float:
    """A score that orders stories as their decaying weights do, whatever the time is now.

    `weight` is as of `time`, that of the story's latest article.
    """
    return math.log2(weight or 1e-9) + time / HALF_LIFE - _ROUTINE * routine
