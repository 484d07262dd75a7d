"""An article's life: admitted, perhaps revised or retracted, expired, and at last forgotten."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from clustering.graph.graph import Graph
from clustering.matching.corpus import Corpus
from clustering.model.rows import WEIGHT_SCALE, ArticleRow, Bulk, Rows
from clustering.model.times import UNDATED
from clustering.model.updates import StoryMatch
from clustering.native import lists
from clustering.native.column_table import ABSENT, objects
from clustering.native.indexed_heap import IndexedHeap
from clustering.native.kernel import NO_INTS, Flags, Ints, Longs
from clustering.native.lists import KEY, VALUE
from clustering.native.renumbering import Renumbering
from clustering.native.sparse_set import add_all_to_set
from clustering.stories.grouping import Assignment, Moves
from clustering.tracking.erasure import Erasure
from clustering.tracking.forgotten import NO_CLUSTER, ForgottenArticles
from clustering.tracking.lifecycle import Lifecycle
from clustering.tracking.memberships import forget_all, place_all, revise_all
from clustering.tracking.redirects import Redirects
from clustering.tracking.reprints import Reprints
from clustering.tracking.tables import NO_VERTEX, OPEN, StoryTables
from clustering.tracking.vertex_articles import VertexArticles

_AMENDED: tuple[str, ...] = ("published_at", "time", "title", "headline", "url", "source", "digest")
_AMENDED += ("lang", "undated", "extra", "words", "names", "mentions")


class StoryTracker:
    """A method that takes articles off their vertices returns the vertices that are left empty."""

    def __init__(self, history: str, rows: Rows, bulk: Bulk) -> None:
        self.tables = StoryTables.restored(bulk.articles, [*filter(None, rows.clusters.values())])
        self._articles, self._progress = self.tables.articles, rows.progress
        self.clusters = Lifecycle(self.tables, history, rows.progress)
        self.vertex_articles = VertexArticles(self.tables)
        self.reprints, self._erasure = Reprints(self.tables), Erasure(self.tables)
        self.forgotten, self.redirects = ForgottenArticles(rows.learned), Redirects(rows.learned)
        self._live, self._expired = IndexedHeap(), IndexedHeap()
        slots = self._articles.slots()
        is_live = self._articles["vertex"][slots] != NO_VERTEX
        self._schedule(self._live, slots[is_live], "time")
        self._schedule(self._expired, slots[~is_live], "expired_at")

    @property
    def live(self) -> int:
        return len(self._live)

    @property
    def remembered(self) -> int:
        return len(self._expired)

    @property
    def open_clusters(self) -> int:
        return self.clusters.open_count

    def oldest_time(self) -> int | None:
        """The time of the live article that will expire first."""
        return time if self.live and (time := self._live.earliest()) != UNDATED else None

    def remembers_before(self, horizon: int) -> bool:
        return self._expired.earliest() < horizon or self.clusters.remembers_before(horizon)

    def digests(self, ids: list[str]) -> dict[str, int]:
        """By id, for the known ones among these. A forgotten article's digest is shortened."""
        slots = self._articles.find(ids)
        is_known = slots != ABSENT
        digests = self._articles["digest"][slots[is_known]].tolist()
        short = {id_: trace.digest for id_, trace in self.forgotten.traces(ids).items()}
        return short | dict(zip(compress(ids, is_known.tolist()), digests, strict=True))

    def forgotten_among(self, ids: list[str]) -> list[str]:
        """The ids among these that have no row, but that subscribers are known to hold."""
        if not self._progress.has_forgotten:
            return []
        traces, quoting = self.forgotten.traces(ids), self._erasure.quoting
        return [id_ for id_ in ids if id_ in traces or (quoting(id_) and id_ not in self._articles)]

    def articles(self, ids: Iterable[str] | None = None) -> list[ArticleRow]:
        """Copies of the rows of these articles, or else of all, in order of arrival."""
        slots = self._articles.slots() if ids is None else np.unique(self._articles.find(ids))
        slots = slots[slots != ABSENT]
        return self.tables.article_rows(self._by_arrival(slots)) if len(slots) else []

    def stories_at(self, edges: Ints, *, only_primary: bool) -> list[StoryMatch]:
        """The published stories that (vertex, weight) edges lead to, the closest first."""
        clusters, found = self.tables.clusters, dict[int, StoryMatch]()
        edges = edges[np.argsort(-edges[:, VALUE], kind="stable")]
        originals = self.vertex_articles.originals(edges[:, KEY].copy())
        for original, weight in zip(originals.tolist(), edges[:, VALUE].tolist(), strict=True):
            held = self.tables.memberships.clusters_of.keys(original)
            for slot in held[: 1 if only_primary else None].tolist():
                if clusters["version"][slot] and slot not in found:
                    similarity = round(weight / WEIGHT_SCALE, 3)
                    id_, headline = clusters["id"][slot], clusters["headline"][slot]
                    found[slot] = StoryMatch(id_, similarity, headline)
        return list(found.values())

    def is_expired_in_open_clusters(self, id_: str) -> bool:
        """Whether an article has expired, and all its clusters are still open."""
        [slot] = self._articles.find([id_])
        if slot == ABSENT or self._articles["vertex"][slot] != NO_VERTEX:
            return False
        statuses = self.tables.clusters["status"][self.tables.memberships.clusters_of.keys(slot)]
        return bool((statuses == OPEN).all())

    def start_batch(self) -> None:
        self.tables.start_batch()
        self.forgotten.start_batch()
        self.redirects.start_batch()

    def renumber(self, serials: Longs, graph: Graph) -> Assignment:
        """Attach the live articles to the vertices 0, 1, 2..., which have these serials.

        Marks the centres in the graph, and returns the keys of each vertex's clusters.
        """
        slots = self._articles.slots()
        live = self._by_arrival(slots[self._articles["vertex"][slots] != NO_VERTEX])
        vertices = np.searchsorted(serials, self._articles["vertex"][live]).astype(np.int32)
        self.vertex_articles = VertexArticles(self.tables)
        self.vertex_articles.hold(live, vertices, len(serials))
        originals = self.vertex_articles.originals(np.arange(len(serials), dtype=np.int32))
        if ABSENT in originals:
            raise ValueError("a vertex's row has no live article")
        graph.centre[: len(serials)] = self._articles["centre"][originals]
        return self.clusters.rekey(originals)

    def compact(self, vertices: Renumbering) -> Renumbering:
        """Follow the vertices to their new numbers. Returns the open clusters' new keys."""
        self.vertex_articles.renumber(vertices)
        return self.clusters.compact()

    def admit(self, rows: Sequence[ArticleRow], vertices: Ints, serials: Longs) -> Ints:
        """Make articles live on these vertices. A reprint goes into its original's clusters.

        `serials` are those of all vertices. A vertex that a revision has left stays in the graph
        for now, so that its edges lead the revision to the same cluster.
        """
        articles, orphaned = self._articles, NO_INTS
        slots, originals_of = (
            articles.find([row.id for row in rows]),
            self.vertex_articles.originals(vertices),
        )
        is_new = slots == ABSENT
        if has_revisions := not is_new.all():
            moves = is_new | (articles["vertex"][slots] != serials[vertices])
            self._revise_in_place(list(compress(rows, ~moves)), slots[~moves])
            rows, slots, vertices = list(compress(rows, moves)), slots[moves], vertices[moves]
            originals_of, is_new = originals_of[moves], is_new[moves]
        joins = originals_of != ABSENT
        starts, entries = lists.flatten(self.tables.memberships.clusters_of, originals_of[joins])
        if has_revisions:
            for row, slot in zip(compress(rows, ~is_new), slots[~is_new].tolist(), strict=True):
                row.revised_from = self._ended_clusters(slot) or articles["revised_from"][slot]
            revise_all(self.tables.memberships, slots[~is_new])
            orphaned = self._withdraw(
                slots[~is_new], articles["vertex"][slots[~is_new]] != NO_VERTEX
            )

        slots[is_new] = articles.claim([row.id for row in compress(rows, is_new)])
        self.tables.write_articles(slots, rows)
        articles.write(slots, vertex=serials[vertices])
        self._schedule(self._live, slots, "time")
        before = self.vertex_articles.hold(slots, vertices, len(serials))
        if (are_reprints := before != ABSENT).any():
            self.reprints.name(slots[are_reprints], before[are_reprints])
        if len(entries):
            place_all(
                self.tables.make_room(len(entries)), slots[joins], starts, entries[:, KEY].copy()
            )
        return self.vertex_articles.unheld(orphaned)

    def amend(self, revisions: Sequence[ArticleRow]) -> None:
        """Give articles their revisions' fields, and leave them in their clusters."""
        if not revisions:
            return
        slots = self._articles.find([row.id for row in revisions])
        for row, lang in zip(revisions, self._articles["lang"][slots], strict=True):
            row.lang = (
                row.lang or lang
            )  # A revision that is not read again has no language detected.
        starts, entries = lists.flatten(self.tables.memberships.clusters_of, slots)
        revise_all(self.tables.memberships, slots)
        self._remove_member(slots)
        self.tables.write_articles(slots, revisions, _AMENDED)
        place_all(self.tables.make_room(len(entries)), slots, starts, entries[:, KEY].copy())
        self._schedule(self._live, slots[self._articles["vertex"][slots] != NO_VERTEX], "time")

    def retime(self, id_: str, time: int) -> None:
        """Move a live article to another place in the window."""
        tables, slots = self.tables, self._articles.find([id_])
        tables.articles.write(slots, time=time)
        self._schedule(self._live, slots, "time")
        held = tables.memberships.clusters_of.keys(slots[0])
        tables.memberships.counters["knows_first_reports"][held] = False
        tables.clusters.write(held, last_time=np.maximum(tables.clusters["last_time"][held], time))

    def retract(self, ids: Sequence[str]) -> Ints:
        """Withdraw articles. An unknown id counts too, since subscribers may still hold it."""
        if not ids:
            return NO_INTS
        self.tables.retracted.update(ids)
        slots, traces = self._articles.find(ids), self.forgotten.traces(ids, erase=True)
        for id_, slot in zip(ids, slots.tolist(), strict=True):
            self._erasure.remove_id(id_, traces[id_].clusters if id_ in traces else ())
            if slot == ABSENT:
                self.reprints.promote_copy(id_)
        slots = slots[slots != ABSENT]
        orphaned = self._withdraw(slots, np.ones(len(slots), np.bool_))
        self._articles.drop(slots)
        return self.vertex_articles.unheld(orphaned)

    def take_expiring(self, horizon: int | None, capacity: int | None) -> Ints:
        """For `expire`: the articles from before the horizon, and the oldest over the capacity."""
        excess = 0 if capacity is None else self.live - capacity
        return self._live.take(UNDATED if horizon is None else horizon, excess)

    def expire(self, slots: Ints, time: int) -> Ints:
        self._articles.write(slots, expired_at=time)
        self._schedule(self._expired, slots, "expired_at")
        return self.vertex_articles.unheld(self.vertex_articles.release(slots))

    def follow(self, moves: Moves, time: int) -> None:
        self.clusters.follow(moves, self.vertex_articles, time)

    def settle(self, corpus: Corpus, time: int) -> Ints:
        """Give each vertex its new original's words, and close the clusters with no live member.

        Returns the clusters whose members have changed since the last call.
        """
        articles, (vertices, successors) = self._articles, self.vertex_articles.new_originals()
        if len(vertices):
            corpus.replace_terms(
                vertices,
                articles["own_vertex"][successors].tolist(),
                articles["title"][successors].tolist(),
            )
            articles.write(successors, own_vertex=b"")
        return self.clusters.settle(time)

    def store_marks(self, graph: Graph) -> None:
        self.vertex_articles.store_marks(graph.changed_centres.drain(), graph.centre)

    def forget(self, horizon: int, gone: Ints) -> bool:
        """Drop the articles that expired before the horizon, and the clusters that are `gone`.

        Returns whether any cluster must be labelled again. One that was never published keeps no
        trace of a forgotten member, and so must not quote it.
        """
        tables, holding, unpublished = self.tables, NO_INTS, NO_INTS
        if len(slots := self._expired.take(horizon)):
            starts, entries = lists.flatten(tables.memberships.clusters_of, slots)
            holding, members = entries[:, KEY], np.repeat(slots, np.diff(starts))
            is_published = tables.clusters["version"][holding] > 0
            births = np.where(is_published, tables.clusters["birth"][holding], NO_CLUSTER)
            ids, digests = self._articles["id"][members].tolist(), self._articles["digest"][members]
            self.forgotten.add(ids, digests, births)
            forget_all(tables.memberships, slots)
            self.reprints.drop(slots)
            self._articles.drop(slots)
            self._progress.has_forgotten = True
            if not is_published.all():
                self._erasure.unsettle(unpublished := np.setdiff1d(holding[~is_published], gone))
        if len(gone):
            self.redirects.forget(self.clusters.forget(gone))
        if len(gone) or len(holding):
            self._erasure.release(gone)
            self._erasure.note(np.fromiter({*holding.tolist()} - {*gone.tolist()}, np.int32))
        return len(unpublished) > 0

    def relabel(self, stories: Ints) -> None:
        """Have stories placed in storylines as if they were new, and open ones labelled again."""
        clusters = self.tables.clusters
        clusters.write(stories, storyline=None)
        clusters.write(stories := stories[clusters["status"][stories] == OPEN], described_size=0)
        add_all_to_set(self.tables.memberships.journal.to_settle, stories)

    def _revise_in_place(self, revisions: Sequence[ArticleRow], slots: Ints) -> None:
        """Take revisions that are so close to the old versions that they keep their vertices."""
        if revisions:
            self.amend(revisions)
            self._articles.write(slots, own_vertex=objects(row.own_vertex for row in revisions))
            vertices = self.vertex_articles.numbers[slots]
            self.vertex_articles.pass_to_reprints(
                vertices[self.vertex_articles.originals(vertices) == slots]
            )

    def _withdraw(self, slots: Ints, lose_copies: Flags) -> Ints:
        """Take articles out of their clusters, vertices and schedules.

        Returns the vertices that lost their originals.
        """
        articles = self._articles
        self._remove_member(slots)
        self._live.cancel(slots)
        self._expired.cancel(slots)
        self.reprints.drop(slots)
        leaving = set(articles["id"][slots])
        for id_, original in zip(
            articles["id"][slots[lose_copies]],
            articles["reprint_of"][slots[lose_copies]],
            strict=True,
        ):
            is_known = original in articles and original not in leaving
            self.reprints.promote_copy(id_, original if is_known else None)
        return self.vertex_articles.release(slots[articles["vertex"][slots] != NO_VERTEX])

    def _ended_clusters(self, slot: int) -> tuple[str, ...]:
        clusters, held = self.tables.clusters, self.tables.memberships.clusters_of.keys(slot)
        return tuple(clusters["id"][held[clusters["status"][held] != OPEN]])

    def _remove_member(self, slots: Ints) -> None:
        self._erasure.relabel_untraced()
        self.tables.remove_from_clusters(slots)

    def _schedule(self, heap: IndexedHeap, slots: Ints, field: str) -> None:
        articles = self._articles
        heap.schedule(slots, articles[field][slots], articles["arrival"][slots], articles.capacity)

    def _by_arrival(self, slots: Ints) -> Ints:
        return slots[np.argsort(self._articles["arrival"][slots])]
