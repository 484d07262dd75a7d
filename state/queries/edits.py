"""The edits of a stream, and what became of one that was just sent."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from typing import Annotated

from msgspec.structs import asdict, replace

from clustering.model.edits import Edit, EditState, Level
from clustering.model.rows import ClusterRow, EditRow, StorylineRow
from state.codec import decode_edit_row
from state.head import CHECKPOINT_FIELDS, decode_checkpoint
from state.indexes import entry_id
from state.queries.answers import Match, about, moment
from state.queries.reader import Reader, Stale
from state.queries.timelines import survivor

_PATIENCE = 3.0
_PAUSE = 0.02
_LATEST = 20
_LATEST_STORIES = 200
_SHOWN = 4


class NamedArticle(Match):
    """An article that an edit names."""

    cluster_id: Annotated[str, about("The story that it is in now.")]


class DescribedEdit(EditState, kw_only=True):
    """An edit, with what it names as that is now."""

    articles: Annotated[list[NamedArticle], about("Its first few articles, and its last.")]
    headlines: Annotated[dict[str, str], about("By id, those of its first few `stories`.")]


def find_edit(reader: Reader, id: str, *, undone: bool = False) -> EditState | None:
    """With `undone`, it finds one that has been undone too, as does `edits_of`."""
    return next(iter(_states(reader.edits([id]), undone)), None)


def edits_of(
    reader: Reader, story: ClusterRow | StorylineRow | None, *, undone: bool = False
) -> list[EditState]:
    """The latest edits of a story or storyline, or else all the stream's, newest first."""
    if story:
        return _states(reader.edits(story.edits or ()), undone)
    return _states(map(decode_edit_row, reader.whole(reader.keys.edits).values()), undone)


def described(reader: Reader, edits: Sequence[EditState]) -> list[DescribedEdit]:
    """Titles are looked up, and never kept with an edit, so none outlasts its article."""
    named = [[*dict.fromkeys([*one.documents[:_SHOWN], *one.documents[-1:]])] for one in edits]
    articles = {one.id: one for one in reader.articles([*{*chain.from_iterable(named)}])}
    homes = reader.survivors(one.clusters[0] for one in articles.values())
    stories = reader.clusters([*{id for one in edits for id in one.stories[:_SHOWN]}])
    headlines = {story.id: story.headline for story in stories if story.headline}
    return [
        DescribedEdit(
            **asdict(edit),
            articles=[
                NamedArticle(one.id, one.headline or one.title, homes[one.clusters[0]])
                for one in filter(None, map(articles.get, ids))
            ],
            headlines={id: headlines[id] for id in edit.stories[:_SHOWN] if id in headlines},
        )
        for edit, ids in zip(edits, named, strict=True)
    ]


def last_edited(reader: Reader, stories: Sequence[ClusterRow]) -> dict[str, datetime]:
    """By story, when the latest of its edits was made or undone."""
    rows = reader.edits([*{id for story in stories for id in story.edits or ()}])
    times = {row.edit.id: row.undone_at or row.at or 0 for row in rows}
    latest = {
        one.id: max((times.get(id, 0) for id in one.edits or ()), default=0) for one in stories
    }
    return {id: moment(time) for id, time in latest.items() if time}


def check_seen(reader: Reader, seen: Mapping[str, str], level: Level) -> None:
    """Raises Stale unless each id is still in the story or storyline that it was seen in."""
    articles = {one.id: one for one in reader.articles([*seen])}
    for id, place in seen.items():
        held = articles[id].clusters if id in articles else [id]
        stories = [story for story in map(reader.survivor, held) if story]
        places = [story.id if level == "story" else story.storyline for story in stories]
        if place not in (places or [survivor(reader, id)] * (level == "storyline")):
            title = articles[id].title if id in articles else stories and stories[0].headline
            what = f"“{title}” is now in another {level}" if title else "one of them has gone"
            raise Stale(f"Nothing was changed, since {what}. Look again.")


def find_storyline(reader: Reader, id: str) -> StorylineRow | None:
    """The storyline, or the one that it has merged into, if that is open."""
    return next(iter(reader.storylines([survivor(reader, id)])), None)


def by_articles(reader: Reader, edit: Edit) -> Edit:
    """The edit with an article in the place of each story or storyline that it names.

    Naming a storyline sets the edit's level. A story with no article left keeps its own id.
    """
    known, named = {article.id for article in reader.articles(edit.documents)}, []
    for id in edit.documents:
        story = None if id in known else reader.survivor(id)
        if not (id in known or story) and (story := _largest_story(reader, id)):
            edit = replace(edit, level="storyline")
        named.append((_representative(reader, story) or story.id) if story else id)
    return replace(edit, documents=tuple(named))


def is_taken(reader: Reader, partition: int, offset: int) -> bool:
    """Waits a few seconds for Redis to show the batch that took this record of the edits' topic."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        stored = decode_checkpoint(*reader.values("head", CHECKPOINT_FIELDS))
        if stored and sum(stored.head.edits_read.offsets[partition : partition + 1]) > offset:
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE)


def _representative(reader: Reader, story: ClusterRow) -> str | None:
    """Its lead, or else a late member that is in no other story."""
    latest = map(entry_id, reader.members([story.id], _LATEST, "", backwards=True))
    articles = reader.articles([*filter(None, [story.lead]), *latest])
    own = (one.id for one in articles if one.clusters == (story.id,))
    return next(own, articles[0].id if articles else None)


def _largest_story(reader: Reader, storyline: str) -> ClusterRow | None:
    """The largest of its latest stories."""
    entries = reader.storyline_members(survivor(reader, storyline), _LATEST_STORIES)
    return max(reader.clusters([*map(entry_id, entries)]), key=attrgetter("size"), default=None)


def _states(rows: Iterable[EditRow], undone: bool) -> list[EditState]:
    wanted = (row for row in rows if undone or row.status != "undone")
    return [row.state() for row in sorted(wanted, key=attrgetter("serial"), reverse=True)]
