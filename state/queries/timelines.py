"""The top storylines, and one storyline with its stories and its volume."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import asdict

from clustering.model.rows import NAME_SEPARATOR, ClusterRow, StorylineRow
from clustering.model.times import DAY
from state.lookups import entry_id, story_time
from state.queries.answers import (
    Story,
    StorylineRanking,
    StorylineSummary,
    Timeline,
    Volume,
    describe,
    describe_storyline,
    moment,
)
from state.queries.cursors import Place
from state.queries.reader import Reader

MOST_STORIES = 5000
"""A timeline is made of so many of a storyline's stories, the latest."""

_ROWS_AT_ONCE = 500
_LONGEST_STORY = 60
"""A story's articles are spread over so many days at most, since one date may be wrong."""


def top_storylines(reader: Reader, limit: int, cursor: str = "") -> StorylineRanking:
    position, skip = reader.position(), Place.of(cursor).skip
    ids = reader.best(reader.keys.by_volume, limit + 1, skip)
    rows = reader.storylines(ids[:limit])
    return StorylineRanking(
        **asdict(position),
        storylines=[describe_storyline(StorylineSummary, row) for row in rows],
        next=Place(0, skip + limit).cursor if len(ids) > limit else None,
    )


def survivor(reader: Reader, storyline_id: str) -> str:
    """The id itself, or that of the storyline that it has merged into: a call for each merge."""
    while (rows := reader.storylines([storyline_id])) and rows[0].into:
        storyline_id = rows[0].into
    return storyline_id


def timeline(reader: Reader, storyline_id: str, limit: int) -> Timeline:
    """With its `limit` largest stories. One that has closed is known only by those remembered."""
    ids = [*map(entry_id, reader.chapters(storyline_id, MOST_STORIES))]
    parts = (ids[start : start + _ROWS_AT_ONCE] for start in range(0, len(ids), _ROWS_AT_ONCE))
    stories = [row for part in parts for row in reader.clusters(part)]
    stories = [row for row in stories if row.storyline == storyline_id]
    rows = reader.storylines([storyline_id])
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
    for start, articles in row.past:
        if start is not None:
            days[start // DAY] += articles
    for story in stories:
        if story.last_time is not None:
            last = story.last_time // DAY
            span = min(last - story_time(story) // DAY + 1, _LONGEST_STORY)
            each, rest = divmod(story.size, span)
            days.update({last - span + 1 + n: each + (n < rest) for n in range(span)})
    return [Volume(moment(day * DAY).date(), n) for day, n in sorted(days.items()) if n]
