"""Folds both kinds of event into stories and storylines, as any subscriber would."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from clustering.model.events import Event, StorylineEvent
from clustering.model.table import Story, Table


class Storyline(Struct, gc=False):
    storyline_id: str
    status: Literal["open", "closed"]
    size: int
    """Its number of stories."""
    articles: int
    name: str
    names: list[str]
    keywords: list[str]
    first_published_at: datetime | None
    last_published_at: datetime | None
    stories: list[str]
    """Their ids, in order of time."""
    edited: bool = False


class Chronicle:
    """It needs each cluster's and each storyline's events in order, but no order between them."""

    def __init__(self) -> None:
        self._table = Table()
        self._latest: dict[str, StorylineEvent] = {}
        self._homes: dict[str, tuple[int, str]] = {}
        """By story, the last batch that added it to a storyline, and to which."""

    def fold(self, events: Iterable[Event], storyline_events: Iterable[StorylineEvent]) -> None:
        for event in events:
            self._table.fold(event)
        for change in storyline_events:
            self._latest[change.storyline_id], home = change, (change.batch, change.storyline_id)
            for chapter in change.added:
                if self._homes.setdefault(chapter.id, home) < home:
                    self._homes[chapter.id] = home

    def stories(self) -> list[Story]:
        """As the table has them, but each in the storyline that it is in after every merge."""
        stories = self._table.stories()
        for story in stories:
            _, id_ = self._homes.get(story.cluster_id, (0, story.storyline_id))
            while id_ in self._latest and (into := self._latest[id_].into):
                id_ = into
            story.storyline_id = id_
        return stories

    def storylines(self, stories: Iterable[Story] | None = None) -> list[Storyline]:
        """The one with most articles first. Pass the result of `stories`, if it is at hand.

        One that closed before an article of it was withdrawn could not be named afresh, and so
        goes by its largest story.
        """
        held: defaultdict[str, list[Story]] = defaultdict(list)
        for story in self.stories() if stories is None else stories:
            held[story.storyline_id].append(story)
        storylines, erased_in = [], self._table.erased_in
        for id_, members in held.items():
            event = self._latest.get(id_)
            if event and event.type != "closed":
                storylines.append(_storyline(id_, "open", event, members))
            else:
                erased = max(erased_in.get(story.cluster_id, 0) for story in members)
                sound = event if event and erased <= event.batch else None
                storylines.append(_storyline(id_, "closed", sound, members))
        return sorted(storylines, key=lambda storyline: -storyline.articles)


def _storyline(
    id_: str, status: Literal["open", "closed"], event: StorylineEvent | None, stories: list[Story]
) -> Storyline:
    largest = max(stories, key=lambda story: story.size)
    dated = [story for story in stories if story.first_published_at]
    dated.sort(key=attrgetter("first_published_at"))
    return Storyline(
        id_,
        status,
        len(stories),
        len({member.id for story in stories for member in story.members}),
        event.name if event else largest.headline,
        event.names if event else largest.names,
        event.keywords if event else largest.keywords,
        dated[0].first_published_at if dated else None,
        max(filter(None, (story.last_published_at for story in stories)), default=None),
        [story.cluster_id for story in (*dated, *(s for s in stories if not s.first_published_at))],
        bool(event and event.edited),
    )
