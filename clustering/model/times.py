"""Inside the engine and its rows, times are milliseconds since the epoch."""

from datetime import UTC, datetime, timedelta

HOUR = 3_600_000
DAY = 24 * HOUR
UNDATED = -(1 << 62)
"""Stands for None in an array of times."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST, _LATEST = -62_135_510_400_000, 253_402_214_400_000  # a day inside datetime's range


def milliseconds(span: timedelta) -> int:
    return span // _MILLISECOND


def to_time(moment: datetime) -> int:
    time = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // _MILLISECOND
    return time if _EARLIEST < time < _LATEST else max(_EARLIEST, min(time, _LATEST))


def to_datetime(time: int | None) -> datetime | None:
    return None if time is None else EPOCH + time * _MILLISECOND


def believable(published_at: int | None, now: int | None) -> int | None:
    """A date as the window takes it: never after now, and unknown if it is over a day ahead."""
    if published_at is None or now is None or published_at <= now:
        return published_at
    return now if published_at <= now + DAY else None
