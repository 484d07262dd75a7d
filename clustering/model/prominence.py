"""How high a story stands on a board."""

import math

from clustering.model.times import HOUR

HALF_LIFE = 12 * HOUR

_ROUTINE = 1 << 20
"""Half-lives by which a routine series falls behind: more than lie between any two dates."""


def decay(age: int) -> float:
    return float(0.5 ** (max(age, 0) / HALF_LIFE))


def chorus(articles: float, sources: float) -> float:
    """The voices of so many outlets: ten articles each make 3.3. With none, each article is one."""
    return sources * (1 + math.log(articles / sources)) if articles > sources > 0 else articles


def standing(voices: float, time: int, routine: bool) -> float:
    """A score that orders stories as their fading voices do, whatever the time is now.

    `voices` are as of `time`, that of the story's latest article.
    """
    return math.log2(voices or 1e-9) + time / HALF_LIFE - _ROUTINE * routine
