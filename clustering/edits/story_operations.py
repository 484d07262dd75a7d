"""Merges and splits stories and moves articles, keeping the graph and the tracker in step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from clustering.covers.catalogue import Cover
from clustering.edits.division import divide_articles
from clustering.edits.story_view import EXPIRED, StoryView
from clustering.graph.graph import around
from clustering.matching.corpus import Corpus
from clustering.matching.vertex_rows import inherited
from clustering.model.rows import WEIGHT_SCALE, ArticleRow, ProgressRow, Separation, VertexRow
from clustering.native.kernel import NO_INTS, Flags, Ints, Longs
from clustering.native.lists import KEY, LENGTH, VALUE
from clustering.stories.grouping import NO_MOVES, Assignment, Moves
from clustering.stories.joined_stars import JoinedStars
from clustering.tracking.tracker import StoryTracker


@dataclass
class StoryOperations:
    """Valid until the vertices are renumbered. It knows stories and articles as the view does."""

    tracker: StoryTracker
    view: StoryView
    corpus: Corpus
    cover: Cover
    grouping: JoinedStars
    progress: ProgressRow
    time: int = 0
    constrained_keys: dict[str, int] = field(default_factory=dict)
    """Each edited story's key in the grouping, when its constraints were last passed on."""
    separations: list[Separation] = field(default_factory=list)
    """The articles that have been given vertices of their own, since this was last cleared."""

    def movable(self, story: str) -> Ints:
        """The members, but for live roundups, which follow their neighbours."""
        members = self.view.members(story)
        return members[~self.are_roundups(members)]

    def are_roundups(self, articles: Ints) -> Flags:
        """An expired article is none."""
        vertices = self.view.vertices(articles)
        are_roundups: Flags = vertices != EXPIRED
        are_roundups[are_roundups] = self.corpus.graph.roundup[vertices[are_roundups]]
        return are_roundups

    def sides(self, articles: Ints, seeds: Longs) -> Longs:
        words, titles = self.view.articles.read(articles, "words", "title")
        times = self.view.articles["time"][articles]
        return divide_articles(titles, words, times, self.view.vertices(articles), seeds)

    def merge(self, stories: Iterable[str]) -> None:
        """At least one must be open. An ended story cannot merge, so its members are moved."""
        view, stories = self.view, list(dict.fromkeys(stories))
        ended = [story for story in stories if view.key(story) is None]
        first, *others = (story for story in stories if story not in ended)
        for other in others:
            keys = self._key(view.survivor(first)), self._key(other)
            self._follow(self.grouping.unite(self.corpus.graph, *keys))
        for story in ended:
            view.move_expired(view.members(story), story, view.survivor(first))

    def reopen(self, story: str) -> str:
        """Move an ended story's members to a new one, which can gain others in this batch."""
        key = self.grouping.new_story(self.corpus.graph)
        return self._move(self.view.members(story), story, key)

    def move(self, articles: Sequence[str], story: str | None) -> str:
        """Put articles in an open story or a new one, and in no other. Returns that story."""
        key = self.grouping.new_story(self.corpus.graph) if story is None else self._key(story)
        return self._move(self.view.articles.find(articles), None, key)

    def confine(self, article: str, story: str) -> None:
        """Make this the only story of an article, even of a roundup."""
        slots = self.view.articles.find([article])
        if self.view.vertices(slots)[0] == EXPIRED:
            self.view.move_expired(slots, None, story)
        elif self.are_roundups(slots)[0] or self.view.stories_of(article) != [story]:
            self.move([article], story)

    def split_off(self, story: str, vertices: Longs) -> str:
        """Cut these vertices from an open story. Returns the story of the rest."""
        theirs = self.view.vertices(members := self.movable(story))
        goes = np.isin(theirs, vertices)
        if 2 * goes.sum() > (theirs != EXPIRED).sum():
            goes |= theirs == EXPIRED  # Expired members stay with the id, as in any split.
        return self.split(story, members[goes])[1]

    def split(self, story: str, leaving: Ints, *, may_keep_id: bool = True) -> tuple[str, str]:
        """Cut an open story in two. Returns the story of those leaving, and that of the rest.

        The larger part keeps the id, unless `may_keep_id` is false.
        """
        members = self.movable(story)
        goes = np.isin(members, leaving)
        if goes.all() or not goes.any():
            return story, story
        self._separate(members[goes], self._key(story))
        is_live = self.view.vertices(members) != EXPIRED
        going, rest = ((is_live[part].sum(), part.sum()) for part in (goes, ~goes))
        keeps_id = may_keep_id and going > rest
        new_key = self.grouping.new_story(self.corpus.graph)
        new = self._move(members[goes != keeps_id], story, new_key)
        self.view.note_split(new, story)
        return (story, new) if keeps_id else (new, story)

    def share(self, article: str, stories: Sequence[str]) -> None:
        """Put a roundup or an expired article in these stories, as far as they can take it."""
        slots = self.view.articles.find([article])
        [vertex] = self.view.vertices(slots)
        if vertex == EXPIRED:
            self.view.share_expired(article, stories)
        elif self.are_roundups(slots)[0]:
            self._assign(vertex, [key for key in map(self.view.key, stories) if key is not None])

    def make_reprint(self, article: str, vertex: int) -> None:
        """Put a live article back on a vertex that it shared."""
        articles, holders = self.view.articles, self.tracker.vertex_articles
        [row], vertices = self.tracker.articles([article]), np.array([vertex], np.int32)
        original = holders.originals(vertices)
        if articles["arrival"][original[0]] > row.arrival:
            own = articles["own_vertex"][original[0]] or self.corpus.encoded(vertex)
            articles.write(original, own_vertex=own, centre=False)
        [own_vertex] = self.view.vertices(articles.find([article]))
        row.own_vertex, row.centre = row.own_vertex or self.corpus.encoded(own_vertex), False
        abandoned = self.tracker.admit([row], vertices, self.corpus.serials)
        holders.sort(vertex)
        self._remove(abandoned)

    def make_roundup(self, article: str, edges: Sequence[tuple[int, int]]) -> int:
        """Give a live article a roundup's vertex, with edges to these serials. Returns it."""
        [row], key = self.tracker.articles([article]), self._key(self.view.stories_of(article)[0])
        [own] = self.corpus.rows_of([row.vertex or 0])
        pairs = [(self.corpus.vertex_of(serial), weight) for serial, weight in edges]
        live = np.array([pair for pair in pairs if pair[KEY] is not None], np.int64).reshape(-1, 2)
        added, abandoned = self._insert(row, replace(own, roundup=True), live)
        self._assign(added[0], [key])
        self._remove(abandoned)
        return int(added[0])

    def _move(self, articles: Ints, source: str | None, key: int) -> str:
        """Expired articles leave only the `source`, if there is one."""
        self._separate(articles, key)
        vertices = self.view.vertices(articles)
        live = np.unique(vertices[vertices != EXPIRED]).astype(np.int32)
        self._place(live, key)
        story = self.view.story_at(key)
        self.view.move_expired(articles[vertices == EXPIRED], source, story)
        return story

    def _place(self, vertices: Ints, key: int) -> None:
        """Roundups follow these vertices, and keep their other stories whatever their edges say."""
        holders, graph = self.tracker.vertex_articles, self.corpus.graph
        sources = {*self._keys_of(holders.originals(vertices))}
        _, _, moved, (starts, keys) = self.grouping.place(graph, vertices, key)
        stories = Assignment(np.arange(len(vertices) + 1), np.full_like(vertices, key))
        self._follow(NO_MOVES._replace(vertices=vertices, memberships=stories))
        for at in np.flatnonzero(graph.roundup[moved]).tolist():
            if not len(holders.of(moved[at])):
                continue
            former = self._keys_of(holders.originals(moved[at : at + 1]))
            linked = [k for k in keys[starts[at] : starts[at + 1]].tolist() if k in (key, *former)]
            if not sources.isdisjoint(former):
                self._assign(
                    moved[at], [*linked, *(k for k in former if k not in (*linked, *sources))]
                )

    def _keys_of(self, articles: Ints) -> list[int]:
        tables = self.tracker.tables
        keys: list[int] = tables.memberships.counters["key"][tables.clusters_of(articles)].tolist()
        return keys

    def _separate(self, articles: Ints, key: int) -> None:
        """Give a vertex in this story to each article that could not otherwise move with the rest.

        A roundup follows its neighbours, and a reprint shares a vertex with its original.
        """
        articles = articles[self.view.vertices(articles) != EXPIRED]
        held, places, counts = np.unique(
            self.view.vertices(articles), return_inverse=True, return_counts=True
        )
        holders = self.tracker.vertex_articles.lists.spans[held, LENGTH]
        are_tied = (counts < holders) | self.corpus.graph.roundup[held]
        for article in self.view.articles["id"][articles[are_tied[places]]]:
            self._give_own_vertex(article, key)

    def _give_own_vertex(self, article: str, key: int) -> None:
        corpus, slots = self.corpus, self.view.articles.find([article])
        [row], [shared] = self.tracker.articles([article]), self.view.vertices(slots).tolist()
        [own] = corpus.rows_of([serial := row.vertex or 0])
        if row.own_vertex or self.tracker.vertex_articles.of(shared)[0] != slots[0]:
            own = inherited(own, row.own_vertex, row.title)
        edges, of_roundup = np.array([[shared, WEIGHT_SCALE]]), None
        if own.roundup:
            every = corpus.graph.edges.export(shared)
            serials, weights = corpus.serials[every[:, KEY]].tolist(), every[:, VALUE].tolist()
            of_roundup = tuple(zip(serials, weights, strict=True))
            edges = self.grouping.edges_into(corpus.graph, shared, key)
        originals = self.tracker.reprints.originals_around(article)
        self.separations.append(Separation(row.arrival, serial, originals, of_roundup))
        added, abandoned = self._insert(row, replace(own, roundup=False), edges)
        self._place(added, key)
        self._remove(abandoned)

    def _insert(self, row: ArticleRow, vertex: VertexRow, edges: Longs) -> tuple[Ints, Ints]:
        """Move an article to a new vertex. Returns that, and its old one if no other holds it."""
        corpus = self.corpus
        self.progress.arrivals += 1
        added = corpus.insert(replace(vertex, serial=self.progress.arrivals), edges)
        row.reprint_of, row.own_vertex, row.centre = None, b"", False
        abandoned = self.tracker.admit([row], added, corpus.serials)
        self.cover.update(corpus.graph, around(corpus.graph, added))
        return added, abandoned

    def _remove(self, vertices: Ints) -> None:
        if len(vertices):
            neighbours = self.corpus.remove(vertices)
            self.cover.update(self.corpus.graph, neighbours)
            self._follow(self.grouping.update(self.corpus.graph, neighbours, NO_INTS, vertices))

    def _assign(self, roundup: int, keys: Sequence[int]) -> None:
        if keys:
            stories = Assignment(np.array([0, len(keys)]), np.array(keys, np.int32))
            vertices = np.array([roundup], np.int32)
            self._follow(NO_MOVES._replace(vertices=vertices, memberships=stories))

    def _key(self, story: str) -> int:
        key = self.view.key(story)
        assert key is not None, f"{story} has ended"
        return key

    def _follow(self, moves: Moves) -> None:
        self.tracker.follow(moves, self.time)
