"""Merges and splits stories and moves articles, keeping the graph and the tracker in step."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from clustering.covers.catalogue import Cover
from clustering.edits.division import TitleVectors
from clustering.edits.story_view import StoryMember, StoryView
from clustering.graph.graph import around
from clustering.matching.corpus import Corpus
from clustering.matching.vertex_rows import inherited
from clustering.model.rows import WEIGHT_SCALE, ProgressRow
from clustering.native.kernel import NO_INTS, Longs
from clustering.stories.division import FIRST, SECOND, divide
from clustering.stories.grouping import Moves
from clustering.stories.joined_stars import JoinedStars
from clustering.tracking.tracker import StoryTracker


@dataclass
class StoryOperations:
    """Valid until the vertices are renumbered. Stories and articles are known by their ids."""

    tracker: StoryTracker
    view: StoryView
    corpus: Corpus
    cover: Cover
    grouping: JoinedStars
    progress: ProgressRow
    time: int = 0
    constrained_keys: dict[str, int] = field(default_factory=dict)
    """Each edited story's key in the grouping, when its constraints were last passed on."""

    def merge(self, stories: Iterable[str]) -> None:
        """At least one must be open. An ended story cannot merge, so its members are moved."""
        view, stories = self.view, list(dict.fromkeys(stories))
        ended = [story for story in stories if view.key(story) is None]
        first, *others = (story for story in stories if story not in ended)
        for other in others:
            keys = self._key(view.survivor(first)), self._key(other)
            self._follow(self.grouping.unite(self.corpus.graph, *keys))
        for story in ended:
            view.move_expired(
                [member.id for member in view.members(story)], story, view.survivor(first)
            )

    def move_article(self, article: str, story: str | None) -> str:
        """Put an article in an open story or a new one, and in no other. Returns that story."""
        key = self.grouping.new_story(self.corpus.graph) if story is None else self._key(story)
        if (vertex := self.view.vertex(article)) is None:
            self.view.move_expired([article], None, self.view.story_at(key))
        elif self.corpus.graph.roundup[vertex] or len(self.view.articles_at(vertex)) > 1:
            self._give_own_vertex(article, key)
        else:
            self._follow(self.grouping.place(self.corpus.graph, np.array([vertex], np.int32), key))
        return self.view.story_at(key)

    def confine(self, article: str, story: str) -> None:
        """Make this the only story of an article, even of a roundup."""
        if (vertex := self.view.vertex(article)) is None:
            self.view.move_expired([article], None, story)
        elif self.corpus.graph.roundup[vertex] or self.view.stories_of(article) != [story]:
            self.move_article(article, story)

    def split_if_loose(self, story: str) -> None:
        """Let an open story fall into the pieces that only an edit held together."""
        self._follow(self.grouping.review(self.corpus.graph, self._key(story)))

    def split_off(self, story: str, vertices: Longs) -> str:
        """Cut these vertices from an open story. Returns the story of the rest."""
        members, leaving = self._members(story), set(vertices.tolist())
        live = [member for member in members if member.vertex is not None]
        ids = {member.id for member in live if member.vertex in leaving}
        if 2 * len(ids) > len(live):  # Expired members stay with the id, as in any split.
            ids.update(member.id for member in members if member.vertex is None)
        return self.split(story, ids)[1]

    def sides(self, story: str, first: Collection[str], second: Collection[str]) -> dict[str, int]:
        """For each member, FIRST or SECOND: the group of articles that it is closer to.

        Edges decide where they connect it to a group. Titles decide for the expired members, and
        for each piece of the graph that has no edge to either group.
        """
        members = self._members(story)
        given = {member.id: FIRST for member in members if member.id in first}
        given |= {member.id: SECOND for member in members if member.id in second}
        pieces = self._pieces(members, given)
        sides = {id_: piece for id_, piece in pieces.items() if piece <= SECOND} | given
        if not (loose := [member.id for member in members if member.id not in sides]):
            return sides
        groups = [[id_ for id_ in sides if sides[id_] == side] for side in (FIRST, SECOND)]
        margins = _title_vectors(members).margins(loose, *groups)
        by_piece: defaultdict[int | str, float] = defaultdict(float)
        for id_ in loose:
            by_piece[pieces.get(id_, id_)] += margins[id_]
        for id_ in loose:
            margin = by_piece[pieces.get(id_, id_)] or len(groups[0]) - len(groups[1])
            sides[id_] = FIRST if margin > 0 else SECOND
        return sides

    def split(self, story: str, leaving: Collection[str]) -> tuple[str, str]:
        """Cut an open story in two. Returns the story of those leaving, and that of the rest."""
        view, old_key, members = self.view, self._key(story), self._members(story)
        if all(member.id in leaving for member in members):
            return story, story
        if self._separate_reprints(members, leaving, old_key):
            members = self._members(story)
        going = [member for member in members if member.id in leaving]
        rest = [member for member in members if member.id not in leaving]

        # The larger part keeps the id, and the other moves to a new story.
        graph, keeps_id = self.corpus.graph, _live_and_total(going) > _live_and_total(rest)
        moving, new_key = rest if keeps_id else going, self.grouping.new_story(graph)
        vertices = sorted({member.vertex for member in moving if member.vertex is not None})
        self._follow(self.grouping.place(graph, np.array(vertices, np.int32), new_key, old_key))
        keys = (old_key, new_key) if keeps_id else (new_key, old_key)
        stories = view.story_at(keys[0]), view.story_at(keys[1])
        for part, target in zip((going, rest), stories, strict=True):
            if target != story:
                view.move_expired([one.id for one in part if one.vertex is None], story, target)
        return stories

    def _separate_reprints(
        self, members: Sequence[StoryMember], leaving: Collection[str], key: int
    ) -> bool:
        """Give a vertex to each reprint that parts from its original. Returns whether any share."""
        counts = Counter(member.vertex for member in members)
        sharing = [
            (m.id, m.vertex) for m in members if m.vertex is not None and counts[m.vertex] > 1
        ]
        for id_, vertex in sharing:
            if (id_ in leaving) != (self.view.articles_at(vertex)[0] in leaving):
                self._give_own_vertex(id_, key)
        return bool(sharing)

    def _members(self, story: str) -> list[StoryMember]:
        """A live roundup is left out, as it follows its neighbours."""
        roundup = self.corpus.graph.roundup
        return [s for s in self.view.members(story) if s.vertex is None or not roundup[s.vertex]]

    def _pieces(self, members: Sequence[StoryMember], given: Mapping[str, int]) -> dict[str, int]:
        """Each live member's side by edges, or the number of its unconnected piece.

        A side with no live member is seeded with the live one whose title is closest.
        """
        live = {member.id: member.vertex for member in members if member.vertex is not None}
        seeds = {live[id_]: given[id_] for id_ in reversed(live) if id_ in given}
        for side in (FIRST, SECOND):
            if not any(id_ in live for id_ in given if given[id_] == side):
                own = [id_ for id_ in given if given[id_] == side]
                others = [id_ for id_ in given if given[id_] != side]
                free = [id_ for id_ in live if live[id_] not in seeds]
                margins = _title_vectors(members).margins(free, own, others)
                if free and margins[closest := max(free, key=margins.__getitem__)] > 0:
                    seeds[live[closest]] = side
        pieces = divide(self.corpus.graph, dict.fromkeys(live.values(), 0) | seeds)
        return {id_: pieces[vertex] for id_, vertex in live.items()}

    def _give_own_vertex(self, article: str, key: int) -> None:
        """Give an article a vertex of its own in a story, so that it can move alone.

        A reprint and its original share a vertex, and a roundup follows its neighbours.
        """
        corpus, shared = self.corpus, self.view.vertex(article)
        [row] = self.tracker.articles([article])
        assert row.vertex
        assert shared is not None
        [own] = corpus.rows_of([row.vertex])
        if row.own_vertex or self.view.articles_at(shared)[0] != article:
            own = inherited(own, row.own_vertex, row.title)
        edges = np.array([[shared, WEIGHT_SCALE]])
        if own.roundup:
            edges = self.grouping.edges_into(corpus.graph, shared, key)
        self.progress.arrivals += 1
        added = corpus.insert(replace(own, serial=self.progress.arrivals, roundup=False), edges)
        row.reprint_of, row.own_vertex, row.centre = None, b"", False
        abandoned = self.tracker.admit([row], added, corpus.serials)
        self.cover.update(corpus.graph, around(corpus.graph, added))
        self._follow(self.grouping.place(corpus.graph, added, key))
        if len(abandoned):
            neighbours = corpus.remove(abandoned)
            self.cover.update(corpus.graph, neighbours)
            self._follow(self.grouping.update(corpus.graph, neighbours, NO_INTS, abandoned))

    def _key(self, story: str) -> int:
        key = self.view.key(story)
        assert key is not None, f"{story} has ended"
        return key

    def _follow(self, moves: Moves) -> None:
        self.tracker.follow(moves, self.time)


def _title_vectors(members: Iterable[StoryMember]) -> TitleVectors:
    return TitleVectors({member.id: member.title for member in members})


def _live_and_total(members: Sequence[StoryMember]) -> tuple[int, int]:
    return sum(member.vertex is not None for member in members), len(members)
