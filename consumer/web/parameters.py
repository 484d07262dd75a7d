"""What the routes take, described once."""

from collections.abc import Iterator
from datetime import date
from difflib import get_close_matches
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.dependencies.models import Dependant
from pydantic import BeforeValidator

from clustering.decoding.bad_records import excerpt
from clustering.text.languages import language_code
from state.queries.answers import Status
from state.queries.reader import BadQuery
from state.search.criteria import Criteria, read_bound
from state.search.expressions import MalformedQuery

_BLANK_IS_ABSENT = BeforeValidator(lambda value: value or None)


def _text(description: str) -> object:
    return Query(max_length=200, description=description)


Stream = Annotated[str, Path(description="The input topic.")]
ClusterId = Annotated[str, Path(description="A merged story redirects to its survivor.")]
StorylineId = Annotated[str, Path(description="A merged storyline redirects to its survivor.")]
StoryLimit = Annotated[int, Query(ge=1, le=100, description="How many stories, up to 100.")]
Cursor = Annotated[str, Query(description="The `next` of the page before; empty for the first.")]
StatusFilter = Annotated[Status | None, Query(description="Only those that are so.")]
Day = Annotated[date | None, _BLANK_IS_ABSENT]


async def _language(
    lang: Annotated[str, _text("Only articles in this language, and headlines in it.")] = "",
) -> str:
    return language_code(lang)


Language = Annotated[str, Depends(_language)]


async def _period(
    since: Annotated[str, _text("Published from this day in UTC, or this time with a zone.")] = "",
    until: Annotated[str, _text("Published up to the end of this day, or before this time.")] = "",
) -> Criteria:
    return Criteria(since=_bound("since", since), until=_bound("until", until))


def _bound(name: str, text: str) -> date | None:
    try:
        return read_bound(text)
    except ValueError as error:
        raise BadQuery(f"{name}: {error}") from None


Times = Annotated[Criteria, Depends(_period)]


async def _criteria(
    lang: Language,
    times: Times,
    q: Annotated[
        str, Query(description="What one article must have: words, `OR`, `-word`, quotes, `( )`.")
    ] = "",
    name: Annotated[str, _text("A name that it must have, whole.")] = "",
    source: Annotated[str, _text("Its publisher's name, or the address of its site.")] = "",
) -> Criteria:
    criteria = Criteria(q, name, source, lang, times.since, times.until)
    try:
        criteria.expression  # noqa: B018
    except MalformedQuery as error:
        raise BadQuery(f"q: {error}") from None
    return criteria


Search = Annotated[Criteria, Depends(_criteria)]


async def bounded_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > limit:
            raise HTTPException(413, f"The body is larger than {limit:,} bytes.")
    return bytes(body)


async def refuse_unknown(request: Request) -> None:
    """FastAPI ignores a parameter that a route lacks, so the answer would pass for filtered."""
    known = sorted(set(_query_names(request.scope["route"].dependant)))
    for name in request.query_params:
        if name not in known:
            typed = name[:100].lower()
            nearest = [*filter(typed.startswith, known), *get_close_matches(typed, known, 1)]
            guess = f"; the nearest is `{nearest[0]}`" if nearest else ""
            listed = ", ".join(f"`{one}`" for one in known) or "none"
            raise BadQuery(
                f"This route has no parameter {excerpt(name)}{guess}. It takes {listed}."
            )


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _query_names(inner)
