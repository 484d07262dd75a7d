"""What the routes take, described once."""

from datetime import date
from typing import Annotated

from fastapi import Depends, Path, Query
from pydantic import BeforeValidator

from clustering.text.languages import language_code
from state.queries.answers import Status
from state.search.criteria import Criteria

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


async def _criteria(
    lang: Language,
    q: Annotated[str, _text("Words that one article must all have. Quote a phrase.")] = "",
    name: Annotated[str, _text("A name that it must have, whole.")] = "",
    source: Annotated[str, _text("Its publisher, in any spelling that counts as one.")] = "",
    since: Annotated[Day, Query(description="The first day of its publication, in UTC.")] = None,
    until: Annotated[Day, Query(description="The last day of its publication, in UTC.")] = None,
) -> Criteria:
    return Criteria(q, name, source, lang, since, until)


Search = Annotated[Criteria, Depends(_criteria)]
