"""What a search asks of an article."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from clustering.model.outlets import answers_to
from clustering.model.times import DAY, EPOCH, to_time
from state.search.expressions import Expression, holds, joined, needle, parse
from state.search.folding import fold_all

ALL_TIME = range(-(1 << 48), 1 << 48)
"""Milliseconds. It holds every date."""

_SEPARATOR = " \u01c1\u01c1 "
"""Stops a phrase from matching across two parts. It is made of letters, so folding keeps it."""
_BOUND = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]([\d:.,]+)(?:(Z)|([-+ ][\d:]+)))?", re.IGNORECASE)


def read_bound(text: str) -> date | None:
    """A day, or a time with its zone, for `since` or `until`. Raises ValueError."""
    if not text:
        return None
    if not (parts := _BOUND.fullmatch(text.strip())):
        raise ValueError("give a day, or a time with its zone, as in 2027-01-03T06:00+01:00")
    day, time, utc, offset = parts.groups()
    if not time:
        return date.fromisoformat(day)
    # In an address, a plus sign that was not escaped arrives as a space.
    return datetime.fromisoformat(f"{day}T{time}{'Z' if utc else offset.replace(' ', '+')}")


@dataclass(frozen=True)
class Criteria:
    """An article matches if it meets all that are given, and a story if one member does."""

    q: str = ""
    name: str = ""
    source: str = ""
    lang: str = ""
    since: date | None = None
    until: date | None = None
    """A day in UTC is included, and a time is not."""

    def __bool__(self) -> bool:
        return self != Criteria()

    @cached_property
    def expression(self) -> Expression | None:
        """What the text must meet. Raises MalformedQuery."""
        name = needle(self.name, is_whole=True) if self.name else None
        return joined("AND", name, parse(self.q))

    @property
    def is_wordless(self) -> bool:
        """Whether it asks for text in which there is nothing to look for, such as `***`."""
        return bool(self.q or self.name) and not self.expression

    @cached_property
    def period(self) -> range:
        """In milliseconds."""
        start = _time(self.since, days_later=0) if self.since else ALL_TIME.start
        return range(start, _time(self.until, days_later=1) if self.until else ALL_TIME.stop)

    def admits(self, source: str | None, lang: str | None, time: int) -> bool:
        return (
            time in self.period
            and self.lang in ("", lang)
            and (not self.source or answers_to(source, self.source))
        )

    def found_in(self, texts: Sequence[Iterable[str]]) -> list[bool]:
        """Whether each text meets the query. A phrase must lie within one of a text's parts."""
        if not (expression := self.expression):
            return [not self.is_wordless] * len(texts)
        return [holds(expression, text) for text in fold_all(map(_SEPARATOR.join, texts))]


def _time(bound: date, days_later: int) -> int:
    if isinstance(bound, datetime):
        return to_time(bound)
    return ((bound - EPOCH.date()).days + days_later) * DAY
