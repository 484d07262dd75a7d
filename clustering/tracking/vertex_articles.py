"""Which live articles hold each vertex. The oldest is its original, and the others are reprints."""

import numpy as np

from clustering.model.times import UNDATED
from clustering.native import lists
from clustering.native.column_table import ABSENT, TableArrays, edit
from clustering.native.kernel import NO_INTS, Flags, Ints, Longs, grown, kernel, union, wide
from clustering.native.lists import KEY, Lists, length_of, pairs_of
from clustering.native.renumbering import Renumbering
from clustering.native.sparse_set import add_to_set
from clustering.tracking.memberships import Memberships, place
from clustering.tracking.tables import NO_VERTEX, StoryTables


class VertexArticles:
    def __init__(self, tables: StoryTables) -> None:
        self._tables = tables
        self.lists = Lists.empty()
        """For each vertex, its articles in order of arrival."""
        self.numbers = NO_INTS
        """For each live article, its vertex."""
        self._unmarked: list[Ints] = []
        self._handed_on: list[Ints] = []

    def hold(self, articles: Ints, vertices: Ints, count: int) -> Ints:
        """Put articles on their vertices, of which there are `count` in all.

        Returns, for each article, the one that came before it on its vertex, or ABSENT.
        """
        self.lists = self.lists.with_capacity(count, len(articles))
        self.numbers = grown(self.numbers, self._tables.articles.capacity)
        self.numbers[articles] = vertices
        return _hold(self.lists, articles, vertices)

    def renumber(self, vertices: Renumbering) -> None:
        vertices.pack(self.lists.spans)
        vertices.rename(self.numbers)

    def release(self, articles: Ints) -> Ints:
        """Take live articles off their vertices. Returns the vertices that lost their originals."""
        self._tables.articles.write(articles, own_vertex=b"")
        vertices = _release(self._tables.memberships, self.lists, articles, self.numbers[articles])
        self.pass_to_reprints(vertices := union(vertices))
        return vertices

    def sort(self, vertex: int) -> None:
        """Restore the order of arrival, after an old article was put back on the vertex."""
        held = self.lists.export(vertex)
        order = np.argsort(self._tables.articles["arrival"][held[:, KEY]])
        held[:] = held[order]
        if order[0]:
            self.pass_to_reprints(np.array([vertex], np.int32))

    def pass_to_reprints(self, vertices: Ints) -> None:
        """Note that these vertices have another original, or a revised one."""
        self._handed_on.append(vertices)
        self._unmarked.append(vertices)

    def new_originals(self) -> tuple[Ints, Ints]:
        """The vertices whose original has changed since the last call, and their new originals."""
        if not self._handed_on:
            return NO_INTS, NO_INTS
        vertices = union(*self._handed_on)
        self._handed_on.clear()
        successors = self.originals(vertices)
        return vertices[successors != ABSENT], successors[successors != ABSENT]

    def unheld(self, vertices: Ints) -> Ints:
        return vertices[self.originals(vertices) == ABSENT] if len(vertices) else vertices

    def originals(self, vertices: Ints) -> Ints:
        """ABSENT for a vertex that nothing holds."""
        return _originals(self.lists, vertices)

    def of(self, vertex: int) -> Ints:
        return self.lists.keys(vertex)

    def place(self, vertices: Ints, starts: Longs, clusters: Ints) -> None:
        """Put every article of each vertex in that vertex's clusters. The rest is as in
        `place_all`.
        """
        entries = _entries_needed(self.lists, vertices, starts)
        _place(self._tables.make_room(entries), self.lists, vertices, starts, clusters)

    def store_marks(self, changed_centres: Ints, centre: Flags) -> None:
        """Store each vertex's centre mark in its original's row, the smaller of the two rows."""
        for vertices in filter(len, (changed_centres, *self._unmarked)):
            _store_marks(self._tables.articles.arrays, self.lists, vertices, centre)
        self._unmarked.clear()


@kernel
def _hold(holders: Lists, articles: Ints, vertices: Ints) -> Ints:
    before = np.empty(len(articles), np.int32)
    for i, article in enumerate(articles):
        held = pairs_of(holders, vertices[i])
        before[i] = held[len(held) - 1, KEY] if len(held) else ABSENT
        lists.append(holders, wide(vertices[i]), wide(article), wide(0))
    return before


@kernel
def _originals(holders: Lists, vertices: Ints) -> Ints:
    originals = np.empty(len(vertices), np.int32)
    for i, vertex in enumerate(vertices):
        is_held = vertex < len(holders.spans) and length_of(holders, vertex) > 0
        originals[i] = pairs_of(holders, vertex)[0, KEY] if is_held else ABSENT
    return originals


@kernel
def _release(memberships: Memberships, holders: Lists, articles: Ints, vertices: Ints) -> Ints:
    orphaned = np.empty(len(articles), np.int32)
    count = 0
    for i, article in enumerate(articles):
        orphaned[count] = vertices[i]
        count += pairs_of(holders, vertices[i])[0, KEY] == article
        lists.discard(holders, vertices[i], article)
        row = edit(memberships.articles, article)
        row.vertex, row.centre = NO_VERTEX, False
        if row.expired_at != UNDATED:
            entries = pairs_of(memberships.clusters_of, article)
            for j in range(len(entries)):
                memberships.counters.live[entries[j, KEY]] -= 1
                if not memberships.counters.live[entries[j, KEY]]:
                    add_to_set(memberships.journal.to_settle, entries[j, KEY])
    return orphaned[:count]


@kernel
def _entries_needed(holders: Lists, vertices: Ints, starts: Longs) -> int:
    entries = 0
    for i, vertex in enumerate(vertices):
        entries += length_of(holders, vertex) * (starts[i + 1] - starts[i])
    return entries


@kernel
def _place(
    memberships: Memberships, holders: Lists, vertices: Ints, starts: Longs, clusters: Ints
) -> None:
    for i, vertex in enumerate(vertices):
        articles = pairs_of(holders, vertex)
        for j in range(len(articles)):
            place(memberships, wide(articles[j, KEY]), clusters[starts[i] : starts[i + 1]])


@kernel
def _store_marks(arrays: TableArrays, holders: Lists, vertices: Ints, centre: Flags) -> None:
    for vertex in vertices:
        articles = pairs_of(holders, vertex)
        if len(articles) and arrays.rows.centre[articles[0, KEY]] != centre[vertex]:
            edit(arrays, articles[0, KEY]).centre = centre[vertex]
