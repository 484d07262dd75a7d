"""Where a page starts, and the text that stands for it."""

import base64
import re
from typing import NamedTuple, Self

from state.queries.reader import BadQuery

_PLACE = re.compile(r"([0-9]{1,15})-([0-9]{1,6})(?:-([0-9]{1,15}))?(e?)")
_REFUSAL = "cursor: it must be the `next` of an earlier page"


class PageStart(NamedTuple):
    """Where a page starts in a list of stories, which is read and ranked a chunk at a time."""

    chunk: int = 0
    skip: int = 0
    reach: int = 0
    """In a search, how far back the chunk goes, once that is known."""
    is_latest: bool = True
    """In a search, whether this is the chunk of the latest matches."""

    @classmethod
    def of(cls, cursor: str | None) -> Self:
        if not (numbers := _PLACE.fullmatch(cursor or "0-0")):
            raise BadQuery(_REFUSAL)
        chunk, skip, reach, earlier = numbers.groups("0")
        return cls(int(chunk), int(skip), int(reach), not earlier)

    @property
    def cursor(self) -> str:
        numbers = f"{self.chunk}-{self.skip}-{self.reach}".removesuffix("-0")
        return numbers if self.is_latest else f"{numbers}e"


FIRST_PAGE = PageStart()


def article_cursor(place: str) -> str:
    """A place in time, so it holds as articles arrive, and across a merge."""
    return base64.urlsafe_b64encode(place[1:].encode()).decode()


def read_article_cursor(cursor: str | None) -> str:
    try:
        return f" {base64.b64decode(cursor, b'-_', validate=True).decode()}" if cursor else ""
    except ValueError:
        raise BadQuery(_REFUSAL) from None
