"""Takes a document over HTTP, and answers with the stories that it would join."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
from fastapi import Request

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.decoder import FieldDecoder
from clustering.model.documents import Document
from clustering.model.updates import StoryMatch
from consumer.web.openapi import Schemas
from consumer.web.pacing import Pacer
from consumer.web.parameters import bounded_body
from state.queries.answers import about
from state.queries.reader import BadQuery

MAX_BYTES = 256 << 10

Matcher = Callable[[str, Document], list[StoryMatch]]
"""Asks a stream's engine. Raises Busy if none answers, or ValueError for a bad document."""


class Text(msgspec.Struct):
    """A document of up to 256 KiB. It may have any field that one on the input topic has."""

    title: Annotated[str, about("The headline.")] = ""
    text: Annotated[str, about("The body, or a part of it.")] = ""


class Matches(msgspec.Struct):
    """The open stories that a document would join."""

    stories: Annotated[list[StoryMatch], about("The closest first. Empty if it would begin one.")]


class MatchRequests:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        # It has a queue of its own, as it waits for the engine to finish a batch.
        self._pacer = Pacer(longest_rest=1, patience=10)

    def description(self, schemas: Schemas) -> dict[str, Any]:
        too_large = {413: {"description": "The body is too large."}}
        responses = schemas.responses(Matches) | too_large
        return {"responses": responses, "openapi_extra": schemas.body(Text)}

    async def answer(self, stream: str, request: Request) -> Matches:
        body = await bounded_body(request, MAX_BYTES)
        return await self._pacer.run(partial(self._match, stream, body))

    def _match(self, stream: str, body: bytes) -> Matches:
        try:
            document = FieldDecoder().from_object(msgspec.json.decode(body))
            if not isinstance(document, Document):
                raise BadRecord("a retraction has no text to match")
            return Matches(self._matcher(stream, document))
        except (BadRecord, ValueError, RecursionError) as reason:
            raise BadQuery(str(reason)) from None
