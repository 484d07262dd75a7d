"""Durations as people type them."""

from datetime import timedelta

SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}


def spell(value: object) -> str:
    """A setting's value as one would type it."""
    if value is None:
        return "none"
    if not isinstance(value, timedelta):
        return str(value)
    for unit in "dhms":
        if not value % timedelta(seconds=SECONDS[unit]):
            return f"{value // timedelta(seconds=SECONDS[unit])}{unit}"
    return f"{value // timedelta(milliseconds=1)}ms"
