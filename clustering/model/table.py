"""Folds events into the table of stories, as any subscriber would."""

from collections import defaultdict
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from clustering.model.events import Event, Member
from clustering.model.outlets import count_outlets


class Story(Struct, gc=False):
    cluster_id: str
    status: Literal["open", "closed"]
    size: int
    headline: str
    keywords: list[str]
    lead: str | None
    sources: int
    first_published_at: datetime | None
    last_published_at: datetime | None
    members: list[Member]

    def memberships(self) -> list["Membership"]:
        return [Membership(self.cluster_id, *structs.astuple(member)) for member in self.members]


class Membership(Struct, gc=False):
    """A story's id, and then the fields of one of its members."""

    cluster_id: str
    id: str
    primary: bool
    title: str
    url: str | None
    source: str | None
    published_at: datetime | None
    reprint_of: str | None


class Table:
    """It needs each cluster's events in order, but no order between clusters."""

    def __init__(self) -> None:
        self._latest: dict[str, Event] = {}
        self._members: defaultdict[str, dict[str, Member]] = defaultdict(dict)
        self._into: dict[str, str] = {}
        self._closed: set[str] = set()

    def fold(self, event: Event) -> None:
        name = event.cluster_id
        self._latest[name] = event
        members = self._members[name]
        for gone in event.removed:
            members.pop(gone, None)
        for member in event.added:
            members[member.id] = member
        if event.into:
            self._into[name] = event.into
        elif event.type == "closed":
            self._closed.add(name)

    def stories(self) -> list[Story]:
        """Every cluster with members, largest first. Those left in a merged one follow `into`."""
        inherited: defaultdict[str, list[Member]] = defaultdict(list)
        for name in self._into:
            if self._members[name]:
                inherited[self._survivor(name)] += self._members[name].values()
        stories = [
            self._story(event, inherited.get(name))
            for name, event in self._latest.items()
            if name not in self._into and (self._members[name] or name in inherited)
        ]
        return sorted(stories, key=lambda story: -story.size)

    def _survivor(self, name: str) -> str:
        while name in self._into:
            name = self._into[name]
        return name

    def _story(self, event: Event, inherited: list[Member] | None) -> Story:
        name = event.cluster_id
        members = self._members[name]
        story = Story(
            name,
            "closed" if name in self._closed else "open",
            len(members),
            event.headline,
            event.keywords,
            event.lead,
            event.sources,
            event.first_published_at,
            event.last_published_at,
            list(members.values()),
        )
        return _with_members(story, inherited) if inherited else story


def _with_members(story: Story, inherited: list[Member]) -> Story:
    members: dict[str, Member] = {}
    for member in (*inherited, *story.members):
        if member.primary or member.id not in members:
            members[member.id] = member
    dates = [member.published_at for member in members.values() if member.published_at]
    return structs.replace(
        story,
        size=len(members),
        sources=count_outlets(member.source for member in members.values()),
        first_published_at=min(dates, default=None),
        last_published_at=max(dates, default=None),
        members=list(members.values()),
    )
