"""Folds events into the table of stories, as docs/events.md tells subscribers to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct, json, structs

from clustering.model.events import Event, Member
from clustering.model.merges import survivor
from clustering.model.outlets import count_outlets, source_or_host
from clustering.model.rows import ArticleRow
from clustering.model.times import to_datetime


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
    names: list[str] = []
    languages: dict[str, int] = {}
    routine: bool = False
    edited: bool = False
    storyline_id: str = ""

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
    lang: str | None
    undated: bool
    extra: dict[str, Any] | None


def borne_out(keywords: Iterable[str], titles: Mapping[str, str]) -> dict[str, str]:
    """The keywords that are words of these titles, each with the id of the first that has it."""
    holders: dict[str, str] = {}
    for id_, title in titles.items():
        holders = dict.fromkeys(re.findall(r"\w+", title.casefold()), id_) | holders
    return {word: holders[word] for word in keywords if word in holders}


def member_of(article: ArticleRow, primary: bool) -> Member:
    return Member(
        id=article.id,
        primary=primary,
        title=article.title,
        url=article.url,
        source=article.source,
        published_at=to_datetime(article.published_at),
        reprint_of=article.reprint_of,
        lang=article.lang,
        undated=article.undated,
        extra=json.decode(article.extra) if article.extra else None,
    )


def count_sources(members: Iterable[Member]) -> int:
    return count_outlets(source_or_host(member.source, member.url) for member in members)


def count_languages(members: Iterable[Member]) -> dict[str, int]:
    """The commonest first, and then by code. A Counter would be slow for so few."""
    counts: dict[str, int] = {}
    for member in members:
        if member.lang:
            counts[member.lang] = counts.get(member.lang, 0) + 1
    return counts if len(counts) < 2 else dict(sorted(counts.items(), key=lambda c: (-c[1], c[0])))


class Table:
    """It needs each cluster's events in order, but no order between clusters."""

    def __init__(self) -> None:
        self._latest: dict[str, Event] = {}
        self._members: defaultdict[str, dict[str, Member]] = defaultdict(dict)
        self._into: dict[str, str] = {}
        self._closed: set[str] = set()
        self._added_in: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """By cluster and member, the batch that last added it."""
        self._withdrawn_in: dict[str, int] = {}
        self.erased_in: dict[str, int] = {}
        """By cluster, the last batch that took back an article, or the headline of an edit."""

    def assume(self, cluster: str, member: Member) -> None:
        """Start from a member whose event may have been deleted."""
        self._members[cluster][member.id], self._added_in[cluster][member.id] = member, 0

    def fold(self, event: Event) -> None:
        name = event.cluster_id
        self._latest[name] = event
        members, added_in = self._members[name], self._added_in[name]
        for gone in event.removed:
            members.pop(gone, None)
            added_in.pop(gone, None)
        for member in event.added:
            members[member.id] = member
            added_in[member.id] = event.batch
        for gone in event.withdrawn:
            self._withdrawn_in[gone] = max(event.batch, self._withdrawn_in.get(gone, 0))
        if event.retracted or name in self._closed:
            self.erased_in[name] = event.batch
        if event.into:
            self._into[name] = event.into
        elif event.type == "closed":
            self._closed.add(name)

    def clusters(self) -> Iterator[tuple[str, Event | None, dict[str, Member]]]:
        """Each cluster's id, latest event and members, with merges not followed."""
        self.erase()
        return ((name, self._latest.get(name), held) for name, held in self._members.items())

    def stories(self) -> list[Story]:
        """Every cluster with members, largest first. Those left in a merged one follow `into`."""
        self.erase()
        inherited: defaultdict[str, list[Member]] = defaultdict(list)
        for name in self._into:
            if self._members[name]:
                inherited[survivor(name, self._into.get)] += self._members[name].values()
        stories = [
            self._story(event, inherited.get(name))
            for name, event in self._latest.items()
            if name not in self._into and (self._members[name] or name in inherited)
        ]
        return sorted(stories, key=attrgetter("size"), reverse=True)

    def erase(self) -> None:
        """Take withdrawn articles out of clusters for which no event will come any more."""
        withdrawn = self._withdrawn_in
        for name, members in self._members.items() if withdrawn else ():
            for gone in members.keys() & withdrawn.keys():
                if self._added_in[name][gone] < withdrawn[gone]:
                    del members[gone], self._added_in[name][gone]
                    self.erased_in[name] = max(withdrawn[gone], self.erased_in.get(name, 0))
                    if name in self._latest:
                        self._latest[name] = _without(self._latest[name], members)

    def _story(self, event: Event, inherited: list[Member] | None) -> Story:
        name = event.cluster_id
        members = self._members[name]
        story = Story(
            name,
            "closed" if name in self._closed else "open",
            len(members),
            event.headline or title_of(event.lead, members),
            event.keywords,
            event.lead,
            event.sources,
            event.first_published_at,
            event.last_published_at,
            list(members.values()),
            event.names,
            count_languages(members.values()),
            event.routine,
            event.edited,
            event.storyline_id,
        )
        return _with_members(story, inherited) if inherited else story


def title_of(lead: str | None, members: Mapping[str, Member]) -> str:
    return members[lead].title if lead and lead in members else ""


def _without(event: Event, members: Mapping[str, Member]) -> Event:
    """The event with one member less, and only those labels that the remaining titles contain."""
    titles = {member.id: member.title for member in members.values()}
    lead = event.lead if event.lead in titles else next(reversed(titles), None)
    return structs.replace(
        event,
        size=event.size - 1,
        lead=lead,
        headline=event.headline if lead == event.lead and not event.edited else "",
        keywords=list(borne_out(event.keywords, titles)),
        names=[name for name in event.names if any(name in title for title in titles.values())],
        sources=count_sources(members.values()),
        added=[],
    )


def _with_members(story: Story, inherited: list[Member]) -> Story:
    members: dict[str, Member] = {}
    for member in (*inherited, *story.members):
        if member.primary or member.id not in members:
            members[member.id] = member
    dates = [member.published_at for member in members.values() if member.published_at]
    return structs.replace(
        story,
        size=len(members),
        sources=count_sources(members.values()),
        first_published_at=min(dates, default=None),
        last_published_at=max(dates, default=None),
        members=list(members.values()),
        languages=count_languages(members.values()),
    )
