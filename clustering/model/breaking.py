"""How fast a story is gaining independent sources.

Each outlet but the first adds 1 when it publishes its first own article, and that halves with every
HALF_LIFE. Outlets that publish together on the hour or half hour add only the square root of their
number: they mostly had the story beforehand, as when the embargo on a product lifts.

A story stores the sum as its surge: the time at which the sum will be down to 1. Surges thus order
stories without being updated as time passes.
"""

HALF_LIFE = 3_600_000
NO_SURGE = 0.0


def breaking(surge: float, sources: int, time: int) -> float:
    """The sum at a time. `surge` is in half-lives since the epoch."""
    if surge == NO_SURGE:
        return 0.0
    # A clock that has gone back would count an outlet more than once.
    return round(float(min(2 ** min(surge - time / HALF_LIFE, 64), max(sources - 1, 0))), 3)
