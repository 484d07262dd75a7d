"""The types that queries return, except those that only one module uses.

The descriptions become the HTTP API's reference.
"""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, overload

from msgspec import Meta, Struct

from clustering.model.events import Member
from clustering.model.rows import ArticleRow, ClusterRow, StorylineRow, split_names
from clustering.model.table import member_of
from clustering.model.times import to_datetime, to_time

Status = Literal["open", "closed"]


def about(description: str) -> Meta:
    return Meta(description=description)


Next = Annotated[str | None, about("The `cursor` of the next page, if there is one.")]


class Position(Struct):
    """How far a stream has come."""

    stream: Annotated[str, about("The input topic.")]
    history: Annotated[str | None, about("Changes when the stream is rebuilt.")]
    batch: Annotated[int, about("The latest batch in Redis; 0 before the first.")]
    time: Annotated[datetime | None, about("The stream's event time.")]
    open_stories: Annotated[int, about("How many stories are open.")]
    founded: Annotated[int, about("How many clusters have been founded, published or not.")]
    reading: Annotated[bool, about("False if no leader has heard from Kafka for 10 seconds.")]

    @property
    def now(self) -> int:
        """The stream's time in milliseconds, as rows store it."""
        return round(self.time.timestamp() * 1000) if self.time else 0


class Story(Struct):
    """A cluster, as its latest event describes it."""

    cluster_id: Annotated[str, about("Opaque, and never reused.")]
    status: Annotated[Literal["open", "merged", "closed"], about("Only an open story can grow.")]
    version: Annotated[int, about("That of its latest event.")]
    size: Annotated[int, about("The number of members that its events leave it.")]
    headline: Annotated[str, about("The lead's title, less its outlet's name.")]
    keywords: Annotated[list[str], about("The most telling words, best first.")]
    names: Annotated[list[str], about("Its main people, places and organisations, best first.")]
    lead: Annotated[str | None, about("The id of the most representative member.")]
    sources: Annotated[int, about("The number of distinct publishers.")]
    languages: Annotated[dict[str, int], about("The number of members with each `lang`.")]
    first_published_at: Annotated[datetime | None, about("The earliest article's time.")]
    last_published_at: Annotated[datetime | None, about("The latest article's time.")]
    into: Annotated[str | None, about("If it has merged: the surviving story.")]
    split_from: Annotated[str | None, about("The story that it broke away from.")]
    routine: Annotated[bool, about("A series such as a daily forecast, or a table of figures.")]
    edited: Annotated[bool, about("True while an edit shapes it.")]
    storyline_id: Annotated[str | None, about("Its storyline; null for a moment after an upgrade.")]


AnyStory = TypeVar("AnyStory", bound=Story)


class StorylineSummary(Struct):
    """A storyline, as its latest event describes it."""

    storyline_id: Annotated[str, about("Opaque, and never reused.")]
    status: Annotated[Status, about("Only an open storyline can gain stories.")]
    version: Annotated[int, about("That of its latest event; 0 once it has closed.")]
    size: Annotated[int, about("The number of stories that its events leave it.")]
    articles: Annotated[int, about("The sum of its stories' sizes.")]
    name: Annotated[str, about("What its stories share, or its chief story's headline.")]
    names: Annotated[list[str], about("Its main people, places and organisations, best first.")]
    keywords: Annotated[list[str], about("Its other telling words, best first.")]
    first_published_at: Annotated[datetime | None, about("The earliest article's time.")]
    last_published_at: Annotated[datetime | None, about("The latest article's time.")]
    split_from: Annotated[str | None, about("The storyline that it broke away from.")]
    edited: Annotated[bool, about("True while an edit shapes it.")]


AnyStoryline = TypeVar("AnyStoryline", bound=StorylineSummary)


class Source(Struct):
    """A publisher, and how many of the articles it has."""

    name: Annotated[str, about("One of the ways in which its articles spell it.")]
    articles: Annotated[int, about("How many, reprints included.")]


class Step(Struct):
    """How many articles a story had at a time."""

    time: Annotated[datetime, about("That of an article.")]
    articles: Annotated[int, about("The listed articles up to that one.")]


class Match(Struct):
    """An article that a search has found."""

    id: Annotated[str, about("The document's id.")]
    title: Annotated[str, about("Its title.")]


class Period(Struct):
    """A story within the period that was asked for."""

    headline: Annotated[str, about("One that was published in it.")]
    articles: Annotated[int, about("How many were published in it.")]
    sources: Annotated[int, about("The number of distinct publishers among those.")]


class Summary(Story):
    """A story and how it is covered."""

    listed: Annotated[int, about("How many articles its pages hold. `Detail` says why not `size`.")]
    listed_sources: Annotated[int, about("The number of distinct publishers among those.")]
    breadth: Annotated[float, about("Its sources, each halved per 12 hours of silence.")]
    breaking: Annotated[float, about("The independent sources gained, each halved per hour since.")]
    headlines: Annotated[dict[str, str], about("A headline in each of its languages.")]
    top_sources: Annotated[list[Source], about("The 12 most active, the most active first.")]
    growth: Annotated[list[Step], about("From its first article to its latest.")]
    match: Annotated[Match | None, about("In a search: an article that matches.")]
    storyline: Annotated[StorylineSummary | None, about("Its storyline, if it is one of several.")]
    edited_at: Annotated[datetime | None, about("When an edit of it was last made or undone.")]
    period: Annotated[Period | None, about("Among the top stories of a period: its part in that.")]


class Ranking(Position):
    """Stories, best first."""

    stories: Annotated[list[Summary], about("One page. It may be short, and yet have a `next`.")]
    next: Next


class Overlap(Struct):
    """Another story that has some of the same articles."""

    story: Annotated[Story, about("The other story.")]
    shared: Annotated[int, about("How many articles both list.")]


class Revision(Match):
    """An article that was revised after its story had ended, and so had to leave it."""

    cluster_id: Annotated[str, about("The story that it is in now.")]


class Candidate(Struct):
    """Another story that may tell the same event."""

    story: Annotated[Story, about("The other story.")]
    shared: Annotated[list[str], about("The keywords and names that both have.")]


class Candidates(Struct):
    """The stories that one is likeliest to belong with."""

    cluster_id: Annotated[str, about("The story that was asked about, or its survivor.")]
    candidates: Annotated[list[Candidate], about("Up to five, the likeliest first.")]


class Detail(Summary):
    """A story and its neighbours."""

    inherited: Annotated[
        int, about("Listed but not in `size`: they had expired when their story merged into this.")
    ]
    forgotten: Annotated[int, about("In `size` but not listed: older than the retention period.")]
    all_sources: Annotated[list[Source], about("Every one, the most active first.")]
    overlaps: Annotated[list[Overlap], about("Every one, the closest first.")]
    revised: Annotated[list[Revision], about("The latest 50 that have left it so.")]


class ArticlePage(Struct):
    """Some of a story's articles, in order of time."""

    cluster_id: Annotated[str, about("The story.")]
    articles: Annotated[
        list[Member], about("One page. With criteria it may be short, and yet go on.")
    ]
    originals: Annotated[
        list[Member], about("The story's articles on other pages that this page's reprints copy.")
    ]
    shared: Annotated[dict[str, list[str]], about("By an article's id, its other stories' ids.")]
    next: Next


class Changes(Position):
    """The stories that have changed since an earlier batch, each as it is now."""

    stories: Annotated[list[Story], about("The latest change first.")]
    complete: Annotated[bool, about("If false, some are left out: query afresh.")]


@overload
def moment(time: int) -> datetime: ...
@overload
def moment(time: None) -> None: ...
def moment(time: int | None) -> datetime | None:
    return to_datetime(time)


def describe(shape: type[AnyStory], row: ClusterRow, **more: Any) -> AnyStory:
    """A cluster's row as a `Story`, or as one of its kinds that has `more` fields."""
    return shape(**_shared_names(Story, row), cluster_id=row.id, storyline_id=row.storyline, **more)


def describe_storyline(shape: type[AnyStoryline], row: StorylineRow, **more: Any) -> AnyStoryline:
    """A row with no version stands for a storyline that has closed."""
    lists = {"names": split_names(row.names), "keywords": row.keywords.split()}
    status: Status = "open" if row.version else "closed"
    fields: dict[str, Any] = _shared_names(StorylineSummary, row) | lists
    return shape(**fields, storyline_id=row.id, status=status, **more)


def _shared_names(shape: type[Struct], row: ClusterRow | StorylineRow) -> dict[str, Any]:
    """The fields that an answer and a row both have, as the answer has them."""
    fields = {name: getattr(row, name) for name in _shared_fields(shape, type(row))}
    for name in ("first_published_at", "last_published_at"):
        fields[name] = moment(fields[name])
    return fields


@cache
def _shared_fields(shape: type[Struct], row_type: type[Struct]) -> set[str]:
    return set(shape.__struct_fields__).intersection(row_type.__struct_fields__)


def member(article: ArticleRow, family: Collection[str]) -> Member:
    """`family` has the ids of the story and of the clusters that have left it members."""
    return member_of(article, article.clusters[0] in family)


def wall_clock() -> int:
    return to_time(datetime.now(UTC))
