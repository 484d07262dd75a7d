"""Folds both kinds of event into stories and storylines, as any subscriber would."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from operator import attrgetter
from typing import Literal

from msgspec import Struct, structs

from clustering.model.events import Event, StorylineEvent
from clustering.model.merges import survivor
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
            for member in change.added:
                if self._homes.setdefault(member.id, home) < home:
                    self._homes[member.id] = home

    def stories(self) -> list[Story]:
        """As the table has them, but each in the storyline that it is in after every merge."""
        stories = self._table.stories()
        merged_into = {id_: event.into for id_, event in self._latest.items() if event.into}
        for story in stories:
            _, id_ = self._homes.get(story.cluster_id, (0, story.storyline_id))
            story.storyline_id = survivor(id_, merged_into.get)
        return stories

    def storylines(self, stories: Iterable[Story] | None = None) -> list[Storyline]:
        """The one with most articles first. Pass the result of `stories`, if it is at hand."""
        self.erase()
        held: defaultdict[str, list[Story]] = defaultdict(list)
        for story in self.stories() if stories is None else stories:
            held[story.storyline_id].append(story)
        storylines = [_storyline(id_, self._latest.get(id_), some) for id_, some in held.items()]
        return sorted(storylines, key=lambda storyline: -storyline.articles)

    def erase(self) -> None:
        """Drop what has been taken back from the stories and storylines that get no more events."""
        self._table.erase()
        for story, batch in self._table.erased_in.items():
            event = self._latest.get(self._homes.get(story, (0, ""))[1])
            if event and event.type == "closed" and event.batch < batch:
                self._unname(event)

    def take_back(self, names: Collection[str | None]) -> None:
        """Drop the names that undone edits gave to storylines which have ended since."""
        for event in self._latest.values() if names else ():
            if event.type in ("merged", "closed") and event.name in names:
                self._unname(event)

    def _unname(self, event: StorylineEvent) -> None:
        self._latest[event.storyline_id] = structs.replace(event, name="", names=[], keywords=[])


def _storyline(id_: str, event: StorylineEvent | None, stories: list[Story]) -> Storyline:
    """A storyline whose name was erased takes the labels of its largest story."""
    named = event if event and event.name else None
    largest = max(stories, key=lambda story: story.size)
    dated = [story for story in stories if story.first_published_at]
    dated.sort(key=attrgetter("first_published_at"))
    return Storyline(
        id_,
        "open" if event and event.type != "closed" else "closed",
        len(stories),
        len({member.id for story in stories for member in story.members}),
        named.name if named else largest.headline,
        named.names if named else largest.names,
        named.keywords if named else largest.keywords,
        dated[0].first_published_at if dated else None,
        max(filter(None, (story.last_published_at for story in stories)), default=None),
        [story.cluster_id for story in (*dated, *(s for s in stories if not s.first_published_at))],
        bool(named and named.edited),
    )
