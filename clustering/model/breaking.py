"""How fast a story is gaining independent sources.

Each outlet but the first counts 1 when its first article of its own appears, and half as much with
every HALF_LIFE after. A story keeps that sum as its surge, which orders stories at any time.
"""

HALF_LIFE = 3_600_000
NO_SURGE = 0.0


def breaking(surge: float, sources: int, time: int) -> float:
    """`surge` is the time, in half-lives since the epoch, at which the sum is down to 1."""
    if surge == NO_SURGE:
        return 0.0
    # A clock that has gone back would count an outlet more than once.
    return round(float(min(2 ** min(surge - time / HALF_LIFE, 64), max(sources - 1, 0))), 3)
