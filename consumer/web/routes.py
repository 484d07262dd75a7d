"""The API. Every answer comes from Redis, so any instance serves any stream."""

import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Annotated, Literal
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from starlette.convertors import PathConvertor, register_url_convertor

from clustering.model.rows import ClusterRow
from consumer.web.atom import MEDIA_TYPE, atom_feed
from consumer.web.edit_routes import Editing, edit_routes
from consumer.web.live import live_events, read_mark
from consumer.web.matches import MatchRequests
from consumer.web.openapi import Schemas
from consumer.web.pacing import Pacer
from consumer.web.parameters import (
    ClusterId,
    Cursor,
    Day,
    Language,
    Search,
    StatusFilter,
    StoryLimit,
    StorylineId,
    Stream,
    Times,
    refuse_unknown,
)
from consumer.web.snapshots import Snapshots
from state.queries import answers, timelines
from state.queries.articles import article_page
from state.queries.listings import SearchOrder, Stories
from state.queries.memberships import Explanation, explain
from state.queries.rankings import Order
from state.queries.reader import BadQuery, NotFound, Reader
from state.queries.snapshot import Snapshot
from state.queries.sources import Sources, find_sources
from state.search.criteria import Criteria

_FEED = {200: {"description": "An Atom feed.", "content": {MEDIA_TYPE: {}}}}
_MERGED = {308: {"description": "It has merged. `Location` names the survivor."}}


class _Anything(PathConvertor):
    regex = "(?s:.+)"  # a document's id may hold slashes, and even line breaks


register_url_convertor("anything", _Anything())


class Streams(msgspec.Struct):
    """The streams of this deployment."""

    streams: Annotated[list[str], answers.about("The names of their input topics.")]


def api_routes(
    open_reader: Callable[[str], Reader],
    streams: Callable[[], Sequence[str]],
    snapshots: Snapshots,
    schemas: Schemas,
    stopping: threading.Event,
    editing: Editing | None,
    matches: MatchRequests,
) -> APIRouter:
    router = APIRouter(
        prefix="/api/streams",
        tags=["Stories"],
        dependencies=[Depends(refuse_unknown)],
        default_response_class=Response,
    )
    responses = schemas.responses
    pacer = Pacer(longest_rest=1, patience=10)
    cached_reader, stories_of = cache(open_reader), cache(Stories)

    def reader_of(stream: str) -> Reader:
        if stream not in streams():
            raise NotFound(f"There is no stream named {stream}.")
        return cached_reader(stream)

    async def listing(
        stream: str, ask: Callable[..., answers.Ranking], *arguments: Hashable
    ) -> answers.Ranking:
        query = partial(ask, stories_of(reader_of(stream)), *arguments)
        return await pacer.shared((stream, ask, arguments), query)

    async def about_story(
        reader: Reader, cluster_id: str, ask: Callable[[ClusterRow], msgspec.Struct], link: str
    ) -> Response:
        """`link` is the request's address relative to itself, with `*` for the story's id."""

        def answer() -> Response:
            row = reader.survivor(cluster_id)
            if row is None:
                raise reader.absence("There is no such story, or it ended too long ago.")
            if row.id != cluster_id:
                return RedirectResponse(link.replace("*", quote(row.id), 1), 308)
            return _json(ask(row))

        return await pacer.run(answer)

    @router.get("", responses={code: responses(Streams)[code] for code in (200, 422)})
    async def list_streams() -> Response:
        """The name of every stream, whichever instance leads it."""
        return _json(Streams(sorted(streams())))

    @router.get("/{stream}", responses=responses(answers.Position))
    async def stream_position(stream: Stream) -> Response:
        """The stream's latest batch and its time."""
        return _json(await pacer.run(reader_of(stream).position))

    @router.get("/{stream}/stories", responses=responses(answers.Ranking))
    async def top_stories(
        stream: Stream,
        lang: Language,
        times: Times,
        order: Annotated[Order, Query(description="What to rank open stories by.")] = "breadth",
        day: Annotated[
            Day, Query(description="A day in UTC, in place of `since` and `until`.")
        ] = None,
        limit: StoryLimit = 20,
        cursor: Cursor = "",
    ) -> Response:
        """The top open stories, or the open and closed ones with most articles in a period."""
        if day and times:
            raise BadQuery("day: give either a day, or since and until")
        if times := times or Criteria(since=day, until=day):
            return _json(await listing(stream, Stories.top_of, times.period, limit, cursor, lang))
        return _json(await listing(stream, Stories.top, order, limit, cursor, lang))

    @router.get("/{stream}/search", responses=responses(answers.Ranking))
    async def search(
        stream: Stream,
        criteria: Search,
        status: StatusFilter = None,
        order: Annotated[SearchOrder, Query(description="Which first.")] = "relevance",
        limit: StoryLimit = 20,
        cursor: Cursor = "",
    ) -> Response:
        """Open and closed stories in which one article meets all the criteria."""
        reader_of(stream)
        if not criteria:
            raise BadQuery("q: give words to find, or a name, source, lang, since or until")
        return _json(await listing(stream, Stories.search, criteria, limit, cursor, order, status))

    @router.get("/{stream}/feed", responses=responses(answers.Ranking) | _FEED)
    async def feed(stream: Stream, criteria: Search, limit: StoryLimit = 50) -> Response:
        """A search as an Atom feed of stories, the one with the latest match first."""
        found = await listing(stream, Stories.search, criteria, limit, "", "recency")
        return Response(atom_feed(found, criteria), media_type=MEDIA_TYPE)

    @router.get("/{stream}/stories/{cluster_id}", responses=responses(answers.Detail) | _MERGED)
    async def one_story(stream: Stream, cluster_id: ClusterId) -> Response:
        """An open or closed story, with its coverage and the stories that it overlaps."""
        reader = reader_of(stream)
        return await about_story(reader, cluster_id, stories_of(reader).detail, "*")

    @router.get(
        "/{stream}/stories/{cluster_id}/articles",
        responses=responses(answers.ArticlePage) | _MERGED,
    )
    async def articles_of_a_story(
        request: Request,
        stream: Stream,
        cluster_id: ClusterId,
        criteria: Search,
        order: Annotated[Literal["newest", "oldest"], Query(description="Which first.")] = "newest",
        limit: Annotated[int, Query(ge=1, le=500, description="How many, up to 500.")] = 50,
        cursor: Cursor = "",
    ) -> Response:
        """A page of the story's articles, or of those that meet the criteria."""
        reader, is_newest = reader_of(stream), order == "newest"

        def ask(story: ClusterRow) -> answers.ArticlePage:
            return article_page(reader, story, limit, cursor, is_newest, criteria)

        link = f"../*/articles?{request.url.query}".removesuffix("?")
        return await about_story(reader, cluster_id, ask, link)

    @router.get("/{stream}/storylines", responses=responses(timelines.StorylineRanking))
    async def top_storylines(
        stream: Stream,
        criteria: Search,
        status: StatusFilter = None,
        limit: Annotated[int, Query(ge=1, le=100, description="How many, up to 100.")] = 20,
        cursor: Cursor = "",
    ) -> Response:
        """The open storylines of several stories, the largest and latest first.

        With criteria, the open and closed ones in which one article meets them all.
        """
        reader = reader_of(stream)
        if criteria:
            query = partial(timelines.search_storylines, reader, criteria, limit, cursor, status)
        elif status == "closed":
            raise BadQuery("status: closed storylines are only found by a search")
        else:
            query = partial(timelines.top_storylines, reader, limit, cursor)
        return _json(await pacer.shared(("storylines", query.args), query))

    @router.get(
        "/{stream}/storylines/{storyline_id}", responses=responses(timelines.Timeline) | _MERGED
    )
    async def one_storyline(
        request: Request,
        stream: Stream,
        storyline_id: StorylineId,
        limit: Annotated[
            int, Query(ge=1, le=timelines.MOST_STORIES, description="How many of its stories.")
        ] = 500,
    ) -> Response:
        """A storyline, with its stories in order of time and its articles on each day."""
        reader = reader_of(stream)

        def answer() -> Response:
            if (survivor := timelines.survivor(reader, storyline_id)) != storyline_id:
                link = f"{quote(survivor)}?{request.url.query}".removesuffix("?")
                return RedirectResponse(link, 308)
            return _json(timelines.timeline(reader, storyline_id, limit))

        return await pacer.run(answer)

    @router.get("/{stream}/sources", responses=responses(Sources))
    async def list_sources(
        stream: Stream,
        q: Annotated[str, Query(max_length=200, description="A part of the name.")] = "",
        limit: Annotated[int, Query(ge=1, le=100, description="How many, up to 100.")] = 20,
    ) -> Response:
        """The publishers that `source` can name."""
        return _json(await pacer.run(partial(find_sources, reader_of(stream), q, limit)))

    @router.post("/{stream}/match", **matches.description(schemas))
    async def match_a_text(stream: Stream, request: Request) -> Response:
        """The open stories that a document would join. It needs no token, and changes nothing."""
        reader_of(stream)
        return _json(await matches.answer(stream, request))

    @router.get("/{stream}/documents/{id:anything}", responses=responses(Explanation))
    async def stories_of_a_document(
        stream: Stream, id: Annotated[str, Path(description="The document's id, percent-encoded.")]
    ) -> Response:
        """The stories that hold a document, and why each does."""
        return _json(await pacer.run(partial(explain, reader_of(stream), id)))

    @router.get("/{stream}/live", responses=responses(answers.Changes, "text/event-stream"))
    async def live_changes(
        stream: Stream,
        criteria: Search,
        last_event_id: Annotated[
            str | None,
            Header(pattern=r"^([\w-]*:[0-9]{1,15})?$", description="The event to go on after."),
        ] = None,
    ) -> Response:
        """Server-sent `changes` events, and `unavailable` ones while Redis is not answering.

        With criteria, only the stories that they find.
        """
        events = live_events(reader_of(stream), pacer, read_mark(last_event_id), criteria, stopping)
        unbuffered = {"x-accel-buffering": "no"}  # or nginx holds events back
        return StreamingResponse(events, headers=unbuffered, media_type="text/event-stream")

    @router.get("/{stream}/snapshot", responses=responses(Snapshot))
    async def snapshot(stream: Stream) -> Response:
        """Every open story and storyline, whole, at one batch, and the offsets to go on from."""
        chunks = await snapshots.of(reader_of(stream).stream)
        return StreamingResponse(chunks, media_type="application/json")

    api = APIRouter()
    api.include_router(router)
    edits = edit_routes(reader_of, editing, schemas, pacer)
    api.include_router(edits, prefix=router.prefix, tags=router.tags)
    return api


def _json(answer: msgspec.Struct) -> Response:
    return Response(msgspec.json.encode(answer), media_type="application/json")
