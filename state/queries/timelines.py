"""The top storylines, those that a search finds, and one with its stories and its volume."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from operator import attrgetter
from typing import Annotated

from msgspec import Struct
from msgspec.structs import asdict

from clustering.model.rows import NAME_SEPARATOR, ClusterRow, StorylineRow
from clustering.model.times import DAY
from state.indexes import entry_id, latest_time, story_time
from state.queries.answers import (
    Match,
    Next,
    Position,
    Status,
    Story,
    StorylineSummary,
    about,
    describe,
    describe_storyline,
    moment,
    wall_clock,
)
from state.queries.cursors import PageStart
from state.queries.reader import Reader
from state.queries.search import Found, MatchChunk
from state.search.criteria import Criteria

MOST_STORIES = 5000
"""A timeline is made from at most this many of a storyline's latest stories."""

CHUNK_SIZE = 500
"""How many matching articles a search ranks together. It reads the row of each one's story."""

_ROWS_AT_ONCE = 500
_LONGEST_STORY = 60
"""The most days over which a story's articles are spread, since one date may be wrong."""


class StorylineMatch(Match):
    """An article that a search has found, and its story."""

    cluster_id: Annotated[str, about("Its story in this storyline.")]


class ListedStoryline(StorylineSummary):
    """A storyline in a list."""

    match: Annotated[StorylineMatch | None, about("In a search: an article that matches.")]


class StorylineRanking(Position):
    """Storylines of several stories, best first."""

    storylines: Annotated[list[ListedStoryline], about("One page. It may be short, and yet go on.")]
    next: Next


class Volume(Struct):
    """A storyline's articles on one day. A story's are spread evenly from its first to its last."""

    day: Annotated[date, about("In UTC.")]
    articles: Annotated[int, about("Forgotten stories count on the first day of their period.")]


class Timeline(StorylineSummary):
    """A storyline with its stories."""

    stories: Annotated[list[Story], about("The largest that are remembered, in order of time.")]
    volume: Annotated[list[Volume], about("The days that have articles, in order.")]


def top_storylines(reader: Reader, limit: int, cursor: str = "") -> StorylineRanking:
    """The open ones, by their articles, halved per 3 days of silence."""
    position, skip = reader.position(), PageStart.of(cursor).skip
    ids = reader.best(reader.keys.by_volume, limit + 1, skip)
    rows = reader.storylines(ids[:limit])
    return StorylineRanking(
        **asdict(position),
        storylines=[describe_storyline(ListedStoryline, row, match=None) for row in rows],
        next=PageStart(0, skip + limit).cursor if len(ids) > limit else None,
    )


def search_storylines(
    reader: Reader, criteria: Criteria, limit: int, cursor: str = "", status: Status | None = None
) -> StorylineRanking:
    """Those that have a story which matches. Many such stories come before few."""
    position, start = reader.position(), PageStart.of(cursor)
    chunk = MatchChunk(reader, criteria, start, size=CHUNK_SIZE, level="storyline")
    matching: defaultdict[str, list[ClusterRow]] = defaultdict(list)
    for story in reader.clusters(chunk.ids):
        if story.is_in_storyline:
            matching[story.storyline or ""].append(story)
    rows = {row.id: row for row in reader.storylines([*matching])}
    closed = reader.story_counts([id for id in matching if id not in rows])
    sizes = {"open": {id: row.size for id, row in rows.items() if not row.into}, "closed": closed}
    several = {
        id for kind in sizes if status in (None, kind) for id, n in sizes[kind].items() if n > 1
    }
    ids = sorted(filter(several.__contains__, matching), key=lambda id: -len(matching[id]))
    end = start.skip + limit
    listed = []
    for id, (story, article, _, _) in _confirmed(
        chunk, [matching[id] for id in ids[start.skip : end]]
    ):
        row = rows.get(id) or _closed(id, stories_of(reader, id) or [story])
        match = StorylineMatch(article.id, article.title, story.id)
        listed.append(describe_storyline(ListedStoryline, row, match=match))
    following = chunk.place(end, len(ids))
    return StorylineRanking(
        **asdict(position), storylines=listed, next=following and following.cursor
    )


def _confirmed(chunk: MatchChunk, storylines: list[list[ClusterRow]]) -> list[tuple[str, Found]]:
    """For each list of a storyline's stories, the first that truly matches."""
    found = {one.story.storyline: one for one in chunk.confirmed([s[0] for s in storylines])}
    unchecked = [
        story for some in storylines if some[0].storyline not in found for story in some[1:]
    ]
    for one in chunk.confirmed(unchecked):
        found.setdefault(one.story.storyline, one)
    ids = (some[0].storyline or "" for some in storylines)
    return [(id, found[id]) for id in ids if id in found]


def survivor(reader: Reader, storyline_id: str) -> str:
    """The id itself, or that of the storyline that it has merged into: a call for each merge."""
    while (rows := reader.storylines([storyline_id])) and rows[0].into:
        storyline_id = rows[0].into
    return storyline_id


def timeline(reader: Reader, storyline_id: str, limit: int) -> Timeline:
    """With its `limit` largest stories. One that has closed is known only by those remembered."""
    stories, rows = stories_of(reader, storyline_id), reader.storylines([storyline_id])
    if not (rows or stories):
        raise reader.absence("There is no such storyline, or it ended too long ago.")
    row = rows[0] if rows else _closed(storyline_id, stories)
    largest = sorted(stories, key=attrgetter("size"), reverse=True)[:limit]
    return describe_storyline(
        Timeline,
        row,
        stories=[describe(Story, story) for story in sorted(largest, key=story_time)],
        volume=_volume(row, stories),
    )


def stories_of(reader: Reader, storyline_id: str) -> list[ClusterRow]:
    """The latest first."""
    ids = [*map(entry_id, reader.storyline_members(storyline_id, MOST_STORIES))]
    parts = (ids[start : start + _ROWS_AT_ONCE] for start in range(0, len(ids), _ROWS_AT_ONCE))
    return [row for part in parts for row in reader.clusters(part) if row.storyline == storyline_id]


def _closed(storyline_id: str, stories: Sequence[ClusterRow]) -> StorylineRow:
    largest = max(stories, key=attrgetter("size"))
    return StorylineRow(
        storyline_id,
        size=len(stories),
        articles=sum(story.size for story in stories),
        first_published_at=min(filter(None, (s.first_published_at for s in stories)), default=None),
        last_published_at=max(filter(None, (s.last_published_at for s in stories)), default=None),
        name=largest.headline,
        names=NAME_SEPARATOR.join(largest.names),
        keywords=" ".join(largest.keywords),
    )


def _volume(row: StorylineRow, stories: Sequence[ClusterRow]) -> list[Volume]:
    days: Counter[int] = Counter()
    now = wall_clock()
    for start, articles in row.past:
        if start is not None:
            days[start // DAY] += articles
    for story in stories:
        if story.last_time is not None:
            last = latest_time(story, now) // DAY
            span = min(max(last - story_time(story) // DAY, 0) + 1, _LONGEST_STORY)
            each, rest = divmod(story.size, span)
            days.update({last - span + 1 + n: each + (n < rest) for n in range(span)})
    return [Volume(moment(day * DAY).date(), n) for day, n in sorted(days.items()) if n]
