"""The story tracker as edits see it, with merges followed.

Stories are known by their ids. One article is known by its id, and many by their slots.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from clustering.native import lists
from clustering.native.column_table import ABSENT, objects
from clustering.native.kernel import Flags, Ints, Longs
from clustering.native.lists import KEY
from clustering.native.sparse_set import add_all_to_set
from clustering.tracking.memberships import place_all
from clustering.tracking.tables import NO_VERTEX, OPEN
from clustering.tracking.tracker import StoryTracker

EXPIRED = -1
"""The vertex of an article that has none."""


class StoryView:
    """Valid until the vertices are renumbered."""

    def __init__(self, tracker: StoryTracker) -> None:
        self._tables, self._clusters = tracker.tables, tracker.clusters
        self._holders, self.articles = tracker.vertex_articles, tracker.tables.articles

    def knows(self, article: str) -> bool:
        return article in self.articles

    def has_story(self, story: str) -> bool:
        return story in self._tables.clusters

    def stories_of(self, article: str) -> list[str]:
        """The primary one first."""
        clusters = self._tables.memberships.clusters_of.keys(self.articles.slot(article))
        return list(dict.fromkeys(map(self.survivor, self._tables.clusters["id"][clusters])))

    def survivor(self, story: str) -> str:
        return self._tables.clusters.survivor(story)

    def successor(self, story: str) -> str:
        """As `survivor`, but a story that an undoing has restored leads to its new id."""
        clusters = self._tables.clusters
        while (slot := self._slot(story)) != ABSENT:
            following = clusters["restored_as"][slot], clusters["into"][slot]
            if not (known := [id_ for id_ in following if id_ in clusters]):
                break
            story = known[0]
        return story

    def key(self, story: str | None) -> int | None:
        """The grouping's number for a story, or None unless the story is open."""
        slot = self._slot(story)
        if slot == ABSENT or self._tables.clusters["status"][slot] != OPEN:
            return None
        return int(self._tables.memberships.counters["key"][slot])

    def may_change(self, story: str) -> bool:
        """Whether it is open, or has an event in this batch all the same."""
        has_lost = self._tables.memberships.journal.to_settle.place[self._slot(story)]
        return self.key(story) is not None or bool(has_lost)

    def story_at(self, key: int) -> str:
        slot = self._clusters.slot_for(key)
        story: str = self._tables.clusters["id"][slot]
        return story

    def field(self, story: str, name: str) -> str | None:
        """One of the optional texts of a story's row."""
        value: str | None = self._tables.clusters[name][self._slot(story)]
        return value

    def vertices(self, articles: Ints) -> Longs:
        vertices = np.full(len(articles), EXPIRED)
        are_live = self.articles["vertex"][articles] != NO_VERTEX
        vertices[are_live] = self._holders.numbers[articles[are_live]]
        return vertices

    def members(self, story: str) -> Ints:
        """In order of arrival, with those that stayed behind in the clusters merged into it."""
        held = self._tables.memberships.members
        slots = np.unique(lists.flatten(held, self._family(story))[1][:, KEY])
        return slots[np.argsort(self.articles["arrival"][slots])]

    def are_shared(self, articles: Ints) -> Flags:
        """Which of the articles are in several clusters."""
        counts: Longs = self._tables.memberships.clusters_of.spans[articles, lists.LENGTH]
        return counts > 1

    def move_expired(self, expired: Ints, source: str | None, target: str) -> None:
        """Take expired articles to the target, from the source or else from all their stories."""
        if not len(expired):
            return
        starts, entries = lists.flatten(self._tables.memberships.clusters_of, expired)
        if source is None:
            starts, clusters = np.arange(len(starts)), entries[starts[:-1], KEY]
            clusters[~np.isin(clusters, self._family(target))] = self._slot(target)
        else:
            clusters = entries[:, KEY].copy()
            clusters[np.isin(clusters, self._family(source))] = self._slot(target)
        place_all(self._tables.make_room(len(clusters)), expired, starts, clusters)

    def share_expired(self, article: str, stories: Sequence[str]) -> None:
        """Put an expired article in these stories, as far as they are open or hold it already."""
        slots, ids = self.articles.find([article]), self._tables.clusters["id"]
        held = {self.survivor(ids[slot]): slot for slot in self._tables.clusters_of(slots)[::-1]}
        held |= {story: self._slot(story) for story in stories if self.key(story) is not None}
        clusters = [held[story] for story in stories if story in held]
        primary, statuses = self._tables.clusters_of(slots)[0], self._tables.clusters["status"]
        # An ended cluster cannot tell subscribers that a member is now primary, or is no longer.
        if (
            not clusters
            or statuses[clusters[0]] != OPEN
            or (primary in clusters and statuses[primary] != OPEN)
        ):
            clusters = list(dict.fromkeys([primary, *clusters]))
        memberships, bounds = self._tables.make_room(len(clusters)), np.array([0, len(clusters)])
        place_all(memberships, slots, bounds, np.array(clusters, np.int32))

    def note_split(self, story: str, origin: str) -> None:
        if self._tables.clusters["version"][self._slot(origin)]:
            self._tables.clusters.write(self._slots(story), split_from=origin)

    def note_restored(self, story: str, successor: str) -> None:
        self._tables.clusters.write(self._slots(story), restored_as=successor)

    def note_rearranged(self, stories: Iterable[str]) -> None:
        self._tables.rearranged.update(map(self._slot, stories))

    def restore_lead(self, story: str, lead: int) -> None:
        """Have a story labelled again, with this member as its lead."""
        self._tables.restored_leads[self._slot(story)] = lead
        self._tables.clusters.write(self._slots(story), described_size=0)
        add_all_to_set(self._tables.memberships.journal.to_settle, self._slots(story))

    def retitled(self) -> list[str]:
        """The stories whose headline is an edit's."""
        clusters = self._tables.clusters
        return list(clusters["id"][np.flatnonzero(clusters["retitled"])])

    def moved(self) -> Iterable[str]:
        """The articles whose memberships this batch has touched."""
        ids: list[str] = self._tables.articles["id"][
            self._tables.memberships.journal.articles.members()
        ].tolist()
        return ids

    def merged(self) -> list[str]:
        """The clusters that have merged into others since the last call."""
        merged, self._tables.merged = self._tables.merged, []
        return merged

    def label(
        self, story: str, edits: tuple[str, ...] | None, is_edited: bool, headline: str | None
    ) -> None:
        """Write a story's edits, and an edit's headline. With no `headline`, it gets its own back.

        An ended story stays as it was published, unless it has an event in this batch anyway or
        loses an edit's headline. The story tracker must be settled.
        """
        tables, clusters, slot = self._tables, self._tables.clusters, self._slot(story)
        if slot == ABSENT:
            return
        slots = np.array([slot], np.int32)
        journal, former = tables.memberships.journal.clusters, clusters["headline"][slot]
        loses_headline = clusters["retitled"][slot] and headline != former
        if not (clusters["status"][slot] == OPEN or journal.place[slot] or loses_headline):
            clusters.write(slots, edits=objects([edits]))
            return
        text = headline or former
        if headline is None and clusters["retitled"][slot]:
            lead = tables.articles.find(clusters["lead"][slots])
            text = "" if lead[0] == ABSENT else tables.headlines(lead)[0]
        if (is_edited, text) != (clusters["edited"][slot], former):
            tables.relabelled.add(slot)
            if loses_headline:
                tables.retitled.add(slot)
            add_all_to_set(journal, slots)
        marks = {"edited": is_edited, "headline": text, "retitled": headline is not None}
        if edits != clusters["edits"][slot] or any(clusters[f][slot] != marks[f] for f in marks):
            clusters.write(slots, edits=objects([edits]), **marks)

    def _slot(self, story: str | None) -> int:
        return self._tables.clusters.slot(story)

    def _slots(self, story: str) -> Ints:
        return self._tables.clusters.find([story])

    def _family(self, story: str) -> Ints:
        return self._tables.clusters.find(self._clusters.with_absorbed(story))
