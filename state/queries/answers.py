"""What queries return. The descriptions become the HTTP API's reference."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, TypeVar, overload

from msgspec import Meta, Struct

from clustering.model.events import Member
from clustering.model.rows import ArticleRow, ClusterRow

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Reason = Literal["alone", "reprint", "linked", "indirect", "expired"]


class Position(Struct):
    """How far a stream has come."""

    stream: Annotated[str, Meta(description="The input topic.")]
    history: Annotated[str | None, Meta(description="Changes when the stream is rebuilt.")]
    batch: Annotated[int, Meta(description="The latest batch in Redis; 0 before the first.")]
    time: Annotated[datetime | None, Meta(description="The stream's event time.")]
    open_stories: int


class Story(Struct):
    """A cluster, as its latest event describes it."""

    cluster_id: str
    status: Literal["open", "merged", "closed"]
    version: int
    size: int
    headline: str
    keywords: list[str]
    lead: str | None
    sources: int
    first_published_at: datetime | None
    last_published_at: datetime | None
    into: str | None
    split_from: str | None


AnyStory = TypeVar("AnyStory", bound=Story)


class Source(Struct):
    """A publisher, and how many of a story's latest articles it has."""

    name: str
    articles: int


class Step(Struct):
    """How many articles a story had at a time."""

    time: datetime
    articles: int


class Summary(Story):
    """A story and how it is covered."""

    breadth: Annotated[float, Meta(description="Its sources, each halved per 12 hours of silence.")]
    top_sources: Annotated[list[Source], Meta(description="The most active first.")]
    growth: Annotated[list[Step], Meta(description="From its first article to its latest.")]


class Ranking(Position):
    """Open stories, best first."""

    stories: list[Summary]


class Overlap(Struct):
    """Another story that has some of the same articles."""

    story: Story
    shared: Annotated[int, Meta(description="How many of the latest articles it shares.")]


class Detail(Summary):
    """A story and its neighbours."""

    overlaps: list[Overlap]


class ArticlePage(Struct):
    """Some of a story's articles, in order of time."""

    cluster_id: str
    articles: list[Member]
    next: Annotated[str | None, Meta(description="The `cursor` of the next page, if there is one.")]


class Link(Struct):
    """An edge of the graph, to another article of the story."""

    id: str
    title: str
    similarity: Annotated[float, Meta(description="The edge's weight, from 0 to 1.")]


class Membership(Struct):
    """Why a document is in a story."""

    story: Story
    primary: bool
    reason: Annotated[
        Reason,
        Meta(
            description="`alone`: it is the only article. `reprint`: it copies another. `linked`: "
            "see `links`. `indirect`: no edge joins it to the articles nearest in time. "
            "`expired`: it has left the window, and its edges are gone."
        ),
    ]
    links: Annotated[list[Link], Meta(description="Its strongest edges into the story.")]
    shared_words: Annotated[list[str], Meta(description="Its words that the story has too.")]


class Explanation(Struct):
    """A document and its stories."""

    id: str
    title: str
    url: str | None
    source: str | None
    published_at: datetime | None
    reprint_of: Annotated[str | None, Meta(description="The document that it copies.")]
    live: Annotated[bool, Meta(description="Whether it is still inside the window.")]
    centre: Annotated[bool, Meta(description="Whether it is the centre of a star.")]
    words: Annotated[list[str], Meta(description="Its heaviest terms, heaviest first.")]
    stories: Annotated[list[Membership], Meta(description="The primary one first.")]


class Changes(Position):
    """The stories that have changed since an earlier batch, each as it is now."""

    stories: list[Story]
    complete: Annotated[bool, Meta(description="If false, some are left out: query afresh.")]


class Offset(Struct):
    """Where to go on reading one partition of the output topic."""

    partition: int
    offset: int


class WholeStory(Story):
    """A story with every member."""

    members: list[Member]


class Snapshot(Position):
    """The open stories at one batch, and where the events of later batches begin."""

    topic: Annotated[str, Meta(description="The output topic.")]
    offsets: Annotated[list[Offset], Meta(description="Where the events of later batches begin.")]
    stories: list[WholeStory]


@overload
def moment(time: int) -> datetime: ...
@overload
def moment(time: None) -> None: ...
def moment(time: int | None) -> datetime | None:
    return None if time is None else _EPOCH + timedelta(milliseconds=time)


def describe(shape: type[AnyStory], row: ClusterRow, **more: object) -> AnyStory:
    """A cluster's row as a `Story`, or as one of its kinds that has `more` fields."""
    return shape(
        cluster_id=row.id,
        status=row.status,
        version=row.version,
        size=row.size,
        headline=row.headline,
        keywords=row.keywords,
        lead=row.lead,
        sources=row.sources,
        first_published_at=moment(row.first_published_at),
        last_published_at=moment(row.last_published_at),
        into=row.into,
        split_from=row.split_from,
        **more,
    )


def member(article: ArticleRow, cluster_id: str) -> Member:
    return Member(
        id=article.id,
        primary=article.clusters[0] == cluster_id,
        title=article.title,
        url=article.url,
        source=article.source,
        published_at=moment(article.published_at),
        reprint_of=article.reprint_of,
    )
