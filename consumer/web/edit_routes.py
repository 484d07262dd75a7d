"""The routes that list edits and, for whoever has the token, pass them on to Kafka."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, NamedTuple

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec.structs import replace

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import decode_edit, read_name
from clustering.model.documents import MAX_SOURCE_LENGTH
from clustering.model.edits import MAX_EDIT_BYTES, MAX_NAMED, Edit, EditState, Submission, new_id
from consumer.web.openapi import Schemas
from consumer.web.pacing import Pacer
from consumer.web.parameters import ClusterId, StorylineId, Stream, refuse_unknown
from consumer.web.refusals import UNAVAILABLE
from state.queries.answers import Candidates, about
from state.queries.divisions import Division, story_division, storyline_division
from state.queries.edits import (
    DescribedEdit,
    by_articles,
    check_seen,
    described,
    edits_of,
    find_edit,
    find_storyline,
    is_taken,
)
from state.queries.merge_candidates import merge_candidates
from state.queries.reader import BadQuery, Reader

EditId = Annotated[str, Path(max_length=1024, description="The edit's id, percent-encoded.")]
Named = Annotated[
    list[str], Query(max_length=100, description="An id of this side. Repeat it for more.")
]

_NO_STORY = "There is no such story, or it ended too long ago."
_WRITES = {
    202: {"description": "Kafka has it. It waits for an article, or for the stream's leader."},
    401: {"description": "The token is missing or wrong."},
    403: {"description": "No token is configured, or another site's page made the request."},
    409: {"description": "Something in `seen` is no longer where it was seen."},
}


class Editing(NamedTuple):
    token: str
    send: Callable[[str, Submission], tuple[int, int]]
    """Takes a stream, and an edit or an undoing. Returns the record's partition and offset."""


class _Seen(msgspec.Struct):
    seen: Annotated[dict[str, str], msgspec.Meta(max_length=MAX_NAMED)] = {}


class Edits(msgspec.Struct):
    """Edits, the newest first."""

    writable: Annotated[bool, about("Whether this instance takes edits, given its token.")]
    authorised: Annotated[bool, about("Whether this request had the right token.")]
    edits: Annotated[list[DescribedEdit], about("Each with what has become of it.")]


class Outcome(msgspec.Struct):
    """What has become of a write."""

    id: Annotated[str, about("The edit's id.")]
    status: Annotated[str, about("The edit's; `undone`; or `sent`, if no leader has shown it yet.")]
    stories: Annotated[list[str], about("The ids of the stories that it has shaped.")] = []
    reason: Annotated[str | None, about("Why an undoing left the stories as they are.")] = None


def edit_routes(
    reader_of: Callable[[str], Reader], editing: Editing | None, schemas: Schemas, pacer: Pacer
) -> APIRouter:
    async def authorise(request: Request) -> None:
        if request.method != "GET":
            _authorise(editing, request)

    checks = [Depends(authorise), Depends(refuse_unknown)]
    router = APIRouter(prefix="/{stream}", dependencies=checks, default_response_class=Response)
    responses = schemas.responses
    outcomes = responses(Outcome) | _WRITES

    def write(stream: str, made: Submission, seen: Mapping[str, str] | None = None) -> Response:
        assert editing
        reader, outcome, edit = reader_of(stream), Outcome(made.id, "sent"), made.edit
        if edit and seen:
            check_seen(reader, seen, edit.level)
        with suppress(*UNAVAILABLE):  # An edit that names articles needs no Redis.
            edit = edit and by_articles(reader, edit)
        if edit and len(set(edit.documents)) < len(edit.documents):
            raise BadQuery(f"These are one {edit.level} already.")
        place = editing.send(stream, replace(made, edit=edit))
        with suppress(*UNAVAILABLE):
            if is_taken(reader, *place):
                outcome.status = "sent" if edit else "undone"
                if state := find_edit(reader, made.id, undone=True):
                    outcome = Outcome(made.id, state.status, state.stories, state.reason)
        if outcome.status == "refused":
            raise BadQuery(f"The edit was refused: {outcome.reason}.")
        return _json(outcome, 202 if outcome.status in ("sent", "waiting") else 200)

    @router.get("/edits", responses=responses(Edits))
    async def list_edits(
        request: Request,
        stream: Stream,
        story: Annotated[
            str, Query(description="Only the latest 50 of this story or storyline.")
        ] = "",
        limit: Annotated[int, Query(ge=0, le=10_000, description="How many, up to 10,000.")] = 100,
        undone: Annotated[bool, Query(description="Also those that have been undone.")] = False,
    ) -> Response:
        """Who has changed what."""
        reader = reader_of(stream)

        def answer() -> Edits:
            row = reader.survivor(story) or find_storyline(reader, story) if story else None
            if story and not row:
                raise reader.absence(_NO_STORY)
            edits = edits_of(reader, row, undone=undone)[:limit] if limit else []
            return Edits(bool(editing), _has_token(editing, request), described(reader, edits))

        return _json(await pacer.run(answer))

    @router.get("/edits/{id:anything}", responses=responses(EditState))
    async def one_edit(stream: Stream, id: EditId) -> Response:
        """An edit, and what has become of it."""
        reader = reader_of(stream)

        def answer() -> EditState:
            if state := find_edit(reader, id):
                return state
            raise reader.absence("There is no such edit, or it was undone or has lapsed.")

        return _json(await pacer.run(answer))

    @router.post("/edits", openapi_extra=schemas.body(Edit), responses=outcomes)
    async def make_an_edit(stream: Stream, request: Request) -> Response:
        """Needs the token. The `id` may be left out, and a story or storyline may be named.

        With `seen`, an object from ids to the story or storyline that each was seen in, the edit is
        refused if any has moved since.
        """
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_EDIT_BYTES:
                break
        try:
            edit = decode_edit(body, default_id=new_id())
            seen = msgspec.json.decode(body, type=_Seen).seen
        except (BadRecord, msgspec.ValidationError) as reason:
            raise BadQuery(str(reason)) from None
        return await run_in_threadpool(write, stream, Submission(edit.id, edit), seen)

    @router.delete("/edits/{id:anything}", responses=outcomes)
    async def undo_an_edit(
        stream: Stream,
        id: EditId,
        by: Annotated[str, Query(max_length=MAX_SOURCE_LENGTH, description="Who undoes it.")] = "",
    ) -> Response:
        """Needs the token. An unknown id changes nothing."""
        return await run_in_threadpool(write, stream, Submission(id, None, by=read_name(by)))

    @router.get("/stories/{cluster_id}/candidates", responses=responses(Candidates))
    async def candidates_for_a_merge(
        stream: Stream, cluster_id: Annotated[str, Path(description="The story's id.")]
    ) -> Response:
        """The open stories that this one is likeliest to belong with."""
        reader = reader_of(stream)

        def answer() -> Candidates:
            if row := reader.survivor(cluster_id):
                return merge_candidates(reader, row)
            raise reader.absence(_NO_STORY)

        return _json(await pacer.shared((stream, merge_candidates, cluster_id), answer))

    @router.get("/stories/{cluster_id}/division", responses=responses(Division))
    async def preview_a_division(
        stream: Stream, cluster_id: ClusterId, first: Named, second: Named
    ) -> Response:
        """The two stories that `apart` would make of this one, given articles of each."""
        reader = reader_of(stream)

        def answer() -> Division:
            if row := reader.survivor(cluster_id):
                return story_division(reader, row, first, second)
            raise reader.absence(_NO_STORY)

        return _json(await pacer.run(answer))

    @router.get("/storylines/{storyline_id}/division", responses=responses(Division))
    async def preview_a_division_of_a_storyline(
        stream: Stream, storyline_id: StorylineId, first: Named, second: Named
    ) -> Response:
        """The two storylines that `apart` would make of this one, given stories of each."""
        query = partial(storyline_division, reader_of(stream), storyline_id, first, second)
        return _json(await pacer.run(query))

    return router


def _authorise(editing: Editing | None, request: Request) -> None:
    """No browser adds the header by itself, and no other site's page is allowed to add it."""
    if not editing:
        raise HTTPException(403, "This server is read-only. Start it with STARWIRE_EDIT_TOKEN.")
    if _is_foreign(request):
        raise HTTPException(403, "Edits cannot be made from another site's page.")
    if not _has_token(editing, request):
        is_sent = request.headers.get("authorization", "").partition(" ")[2]
        words = "The token is wrong." if is_sent else "Send the token as `Authorization: Bearer`."
        raise HTTPException(401, words, {"www-authenticate": "Bearer"})


def _has_token(editing: Editing | None, request: Request) -> bool:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if not editing or scheme.lower() != "bearer":
        return False
    return secrets.compare_digest(token.strip().encode("latin-1"), editing.token.encode())


def _is_foreign(request: Request) -> bool:
    """A proxy may rewrite `Host`, so the browser's own word counts first."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _json(answer: msgspec.Struct, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, media_type="application/json")
