"""The ways in which feeds, databases and people write a time."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache, partial
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from clustering.decoding.bad_records import BadRecord, excerpt

DateOrder = Literal["dmy", "mdy", "ymd"]
Orders = frozenset[DateOrder]

ANY_ORDER: Orders = frozenset(get_args(DateOrder))
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_LONGEST = 100
_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_COMPACT = re.compile(r"((?:19|20)\d{6})((?:\d\d){0,3}|\d{9})(?:\.0)?", re.ASCII)
_NUMERIC = re.compile(r"(?<![\w:./+-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)", re.ASCII)
# As spreadsheets and feeds write a time, which can be read far faster than by dateutil.
_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d) +(\d\d?)(:\d\d(?::\d\d)?)(?: ?([AP])M)?", re.ASCII)
_MAIL = re.compile(r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (GMT|[+-]\d{4})")
# dateutil reads GMT+2 as POSIX does, two hours behind; everyone else means ahead.
_OFFSET_PREFIX = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
_ZONE_COMMENT = re.compile(r"(?<=\d) \([A-Za-z ]{6,}\)$")
_BRACKETED_ZONE = re.compile(r"(?:[+-]\d\d:?\d\d )?\(([A-Z]+)\)$")
# The zones of RFC 2822, and those others whose abbreviation news means one thing by.
_ZONE_HOURS = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "z": 0},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"SAST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13},
}
_ZONE_CITIES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_FIRST = {"dmy": "the day", "mdy": "the month", "ymd": "the year"}


class AmbiguousDate(BadRecord):
    """The date can be read in each of `orders`, to different days."""

    def __init__(self, message: str, orders: list[DateOrder]) -> None:
        super().__init__(message)
        self.orders = orders


def parse_time(value: object, orders: Orders = ANY_ORDER) -> datetime:
    """A time in UTC, which is also the zone of one that names none. Raises BadRecord."""
    try:
        time = _parse(value, orders)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except BadRecord:
        raise
    except (ValueError, ArithmeticError):
        raise BadRecord(
            f"published_at {excerpt(value)} is not a date; "
            "write it in ISO 8601, as 2027-01-31T09:30:00Z"
        ) from None


def orders_fitting(text: str, orders: Orders) -> Orders:
    """Those of `orders` that are left by a date such as 31/01/2027. Any other leaves them all."""
    found = _NUMERIC.search(text[:_LONGEST])
    return frozenset(_readings(found.groups(), orders)) or orders if found else orders


def _parse(value: object, orders: Orders) -> datetime:
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        raise ValueError
    text = str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError
    if isinstance(value, float) or _NUMBER.fullmatch(text):
        if isinstance(value, str) and len(text) in (4, 6):
            raise ValueError  # a year alone, a month, or a day in any order
        return _from_digits(text) or _from_epoch(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _MAIL.fullmatch(text):
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text)
    if found := _NUMERIC.search(text):
        text = f"{text[: found.start()]}{_day(text, found.groups(), orders)}{text[found.end() :]}"
    if (clock := _CLOCK.fullmatch(text)) and not (clock[4] and int(clock[2]) > 12):
        hour = int(clock[2]) % 12 + 12 * (clock[4] == "P") if clock[4] else int(clock[2])
        return datetime.fromisoformat(f"{clock[1]}T{hour:02}{clock[3]}")
    return _from_words(text)


def _from_digits(text: str) -> datetime | None:
    """20261109, with or without the hour, minute, second and millisecond."""
    found = _COMPACT.fullmatch(text)
    # Ten digits are also an epoch time, which they are taken for unless it is yet to come.
    if not found or (len(found[2]) == 2 and _from_epoch(float(text)).year <= _next_year()):
        return None
    try:
        return datetime.fromisoformat(f"{found[1]}T{found[2][:6]:0<6}.{found[2][6:]:0<3}")
    except ValueError:
        return None


def _from_epoch(count: float) -> datetime:
    """Seconds, or else milli-, micro- or nanoseconds: the first to fall before the year 5000."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if abs(count) < 1e11 * per_second:
            return EPOCH + timedelta(seconds=count / per_second)
    raise ValueError


def _day(text: str, parts: tuple[str, ...], orders: Orders) -> date:
    readings = _readings(parts, orders)
    if len(set(readings.values())) > 1:
        firsts = " or ".join(_FIRST[order] for order in readings)
        message = f"published_at {excerpt(text)} is ambiguous: it could have {firsts} first"
        raise AmbiguousDate(message, list(readings))
    if readings:
        return next(iter(readings.values()))
    if _readings(parts, ANY_ORDER):
        known = " or ".join(sorted(orders))
        raise BadRecord(f"published_at {excerpt(text)} is not in the order of the others, {known}")
    raise ValueError


@lru_cache(maxsize=4096)
def _readings(parts: tuple[str, ...], orders: Orders) -> dict[DateOrder, date]:
    """The day that three numbers and their separator name, in each order that gives one."""
    first, separator, second, third = parts
    numbers: dict[DateOrder, tuple[str, str, str]] = {
        "dmy": (third, second, first),
        "mdy": (third, first, second),
    }
    if len(first) == len(third) == 2:
        numbers["ymd"] = first, second, third
    readings: dict[DateOrder, date] = {}
    for order, (year, month, day) in numbers.items():
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        with suppress(ValueError):
            if order in orders:
                readings[order] = date(century + int(year), int(month), int(day))
    if separator == "." and "dmy" in readings:
        readings.pop("mdy", None)
    if len(readings) > 1 and "ymd" in readings and readings["ymd"].year > _next_year():
        del readings["ymd"]
    return readings


def _next_year() -> int:
    return datetime.now(UTC).year + 1


@lru_cache(maxsize=4096)
def _from_words(text: str) -> datetime:
    from dateutil.parser import parse

    text = _OFFSET_PREFIX.sub(" ", _ZONE_COMMENT.sub("", text))
    if zone := _BRACKETED_ZONE.search(text):
        text = text[: zone.start()] + (zone[0].rpartition("(")[0] or zone[1])
    read = partial(parse, text, tzinfos=_zone)
    time = read(default=datetime(1904, 12, 28))
    # dateutil fills what is missing from the default, so a second one exposes a partial date.
    doubtful = time.year == 1904 or time.month == 12 or time.day == 28
    if doubtful and read(default=datetime(1908, 10, 27)) != time:
        raise ValueError
    return time


def _zone(name: str | None, offset: int | None) -> int | tzinfo:
    if offset is not None or name is None:
        return offset or 0
    if name in _ZONE_CITIES:
        return ZoneInfo(f"America/{_ZONE_CITIES[name]}")
    if name not in _ZONE_HOURS:
        raise BadRecord(f"published_at has the unclear zone {name!r}; use an offset such as +05:30")
    return _ZONE_HOURS[name] * 3600
