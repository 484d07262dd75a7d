"""An article's life: admitted, perhaps revised or retracted, expired, and at last forgotten."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from clustering.graph.graph import Graph
from clustering.ledger import storage
from clustering.ledger.books import NO_VERTEX, OPEN, Books
from clustering.ledger.clusters import Clusters
from clustering.ledger.description import describe
from clustering.ledger.holders import Holders
from clustering.ledger.publisher import Occasion, close_all, publish
from clustering.ledger.seating import forget_all, note, place_all, revise_all
from clustering.matching.corpus import Corpus
from clustering.model.events import Event
from clustering.model.recipe import Describing
from clustering.model.rows import ArticleRow, ClusterRow, Rows
from clustering.model.times import UNDATED
from clustering.native import lists
from clustering.native.agenda import Agenda
from clustering.native.kernel import Ints, Longs
from clustering.native.lists import KEY
from clustering.native.register import ABSENT, Register
from clustering.native.roster import enrol_all
from clustering.stories.contract import Memberships, Moves

_AMENDED = ("published_at", "time", "title", "headline", "url", "source", "digest")
_NOTHING: Ints = np.zeros(0, np.int32)


class Ledger:
    """Methods that take articles off their vertices return the vertices that nothing holds now."""

    def __init__(self, history: str, rows: Rows, rules: Describing) -> None:
        articles, clusters = rows.articles.values(), rows.clusters.values()
        self._books = storage.restore([*filter(None, articles)], [*filter(None, clusters)])
        self._articles, self._rules = self._books.articles, rules
        self._clusters = Clusters(self._books, history, rows.progress)
        self._holders = Holders(self._books)
        self._live, self._expired = Agenda(), Agenda()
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
        return self._clusters.open_count

    def oldest_time(self) -> int | None:
        """The earliest place in the window that a live article has."""
        return time if self.live and (time := self._live.earliest()) != UNDATED else None

    def remembers_before(self, horizon: int) -> bool:
        return self._expired.earliest() < horizon or self._clusters.remembers_before(horizon)

    def digests(self, ids: list[str]) -> dict[str, int]:
        """For those of the ids that are live or remembered."""
        known = list(filter(self._articles.__contains__, ids))
        digests = self._articles["digest"][self._articles.find(known)].tolist() if known else []
        return dict(zip(known, digests, strict=True))

    def articles(self, ids: Iterable[str] | None = None) -> list[ArticleRow]:
        """Copies of the rows of those that are known, or else of all, in order of arrival."""
        slots = self._articles.slots() if ids is None else np.unique(self._articles.find(ids))
        slots = slots[slots != ABSENT]
        return storage.article_rows(self._books, self._by_arrival(slots)) if len(slots) else []

    def rests_in_open_clusters(self, id_: str) -> bool:
        """Whether it has expired, and all its clusters go on."""
        [slot] = self._articles.find([id_])
        if slot == ABSENT or self._articles["vertex"][slot] != NO_VERTEX:
            return False
        statuses = self._books.clusters["status"][self._books.seating.seats.keys(slot)]
        return bool((statuses == OPEN).all())

    def start_batch(self) -> None:
        self._books.start_batch()

    def renumber(self, serials: Longs, graph: Graph) -> Memberships:
        """Take these as the vertices 0, 1, 2... Marks their centres, and returns their keys."""
        slots = self._articles.slots()
        live = self._by_arrival(slots[self._articles["vertex"][slots] != NO_VERTEX])
        vertices = np.searchsorted(serials, self._articles["vertex"][live]).astype(np.int32)
        self._holders = Holders(self._books)
        self._holders.hold(live, vertices, len(serials))
        originals = self._holders.originals(np.arange(len(serials), dtype=np.int32))
        graph.centre[: len(serials)] = self._articles["centre"][originals]
        return self._clusters.rekey(originals)

    def admit(self, rows: Sequence[ArticleRow], vertices: Ints, serials: Longs) -> Ints:
        """Make articles live on these vertices, a reprint in its original's clusters.

        `serials` are those of all vertices. One that a revision has left stays in the graph for
        now, so that the revision can find its way to the same cluster.
        """
        articles = self._articles
        slots = articles.find([row.id for row in rows])
        kin = self._holders.originals(vertices)
        is_new = slots == ABSENT
        if not is_new.all():
            moves = is_new | (articles["vertex"][slots] != serials[vertices])
            self.amend(list(compress(rows, ~moves)))
            rows, slots, vertices = list(compress(rows, moves)), slots[moves], vertices[moves]
            kin, is_new = kin[moves], is_new[moves]
        joins, revised, bereft = kin != ABSENT, slots[~is_new], _NOTHING
        starts, seats = lists.flatten(self._books.seating.seats, kin[joins])
        if len(revised):
            revise_all(self._books.seating, revised)
            bereft = self._withdraw(revised)
        slots[is_new] = articles.claim([row.id for row in compress(rows, is_new)])
        storage.write_articles(self._books, slots, rows)
        articles.write(slots, vertex=serials[vertices])
        self._schedule(self._live, slots, "time")
        originals = self._holders.hold(slots, vertices, len(serials))
        self._name_originals(slots[originals != slots], originals[originals != slots])
        place_all(self._books.make_room(len(seats)), slots[joins], starts, seats[:, KEY].copy())
        return self._hand_on(bereft)

    def amend(self, revisions: Sequence[ArticleRow]) -> None:
        """Give articles their revisions' fields, and leave them where they are."""
        if not revisions:
            return
        slots = self._articles.find([row.id for row in revisions])
        starts, seats = lists.flatten(self._books.seating.seats, slots)
        revise_all(self._books.seating, slots)
        self._unseat(slots)
        storage.write_articles(self._books, slots, revisions, _AMENDED)
        place_all(self._books.make_room(len(seats)), slots, starts, seats[:, KEY].copy())
        self._schedule(self._live, slots[self._articles["vertex"][slots] != NO_VERTEX], "time")

    def retime(self, id_: str, time: int) -> None:
        """Move a live article later in the window."""
        books, slots = self._books, self._articles.find([id_])
        note(books.seating, int(slots[0]))
        books.articles.write(slots, time=time)
        self._schedule(self._live, slots, "time")
        held = books.seating.seats.keys(slots[0])
        books.clusters.write(held, last_time=np.maximum(books.clusters["last_time"][held], time))
        enrol_all(books.seating.journal.clusters, held)

    def retract(self, ids: Sequence[str]) -> Ints:
        if not ids:
            return _NOTHING
        slots = self._articles.find(ids)
        self._books.retracted.update(ids)
        bereft = self._withdraw(slots)
        self._articles.drop(slots)
        return self._hand_on(bereft)

    def expire(self, horizon: int | None, capacity: int | None, time: int) -> Ints:
        """Expire the articles from before the horizon, and the oldest beyond the capacity."""
        excess = 0 if capacity is None else self.live - capacity
        if not len(slots := self._live.take(UNDATED if horizon is None else horizon, excess)):
            return _NOTHING
        self._articles.write(slots, expired_at=time)
        self._schedule(self._expired, slots, "expired_at")
        bereft = self._holders.release(slots)
        unheld: Ints = bereft[self._holders.originals(bereft) == ABSENT]
        return unheld

    def follow(self, moves: Moves, time: int) -> None:
        self._clusters.follow(moves, self._holders, time)

    def settle(self, corpus: Corpus, time: int) -> None:
        """Close or describe afresh the clusters whose members have changed."""
        if len(self._books.seating.journal.unsettled.members()):
            describe(self._books, self._clusters.settle(time), self._holders, corpus, self._rules)

    def store_marks(self, graph: Graph) -> None:
        self._holders.store_marks(graph.remarked.drain(), graph.centre)

    def publish(self, occasion: Occasion, min_size: int) -> list[Event]:
        return publish(self._books, occasion, min_size)

    def close_all(self, occasion: Occasion, time: int | None) -> list[Event]:
        return close_all(self._books, occasion, time)

    def forget(self, horizon: int) -> None:
        """Drop the articles that expired, and the clusters that ended, before the horizon."""
        if len(slots := self._expired.take(horizon)):
            forget_all(self._books.seating, slots)
            self._articles.drop(slots)
        self._clusters.forget(horizon)

    def rows(
        self, *, changed: bool
    ) -> tuple[dict[str, ArticleRow | None], dict[str, ClusterRow | None]]:
        """All of them, or those that this batch changed."""

        def collect(register: Register, rows_at: Callable[[Books, Ints], list[Any]]) -> Any:
            slots, dropped = register.changes() if changed else (register.slots(), [])
            return {row.id: row for row in rows_at(self._books, slots)} | dict.fromkeys(dropped)

        books = self._books
        return collect(books.articles, storage.article_rows), collect(
            books.clusters, storage.cluster_rows
        )

    def _withdraw(self, slots: Ints) -> Ints:
        """Take articles out of everything. Returns the vertices that lost their originals."""
        self._unseat(slots)
        self._live.cancel(slots)
        self._expired.cancel(slots)
        return self._holders.release(slots[self._articles["vertex"][slots] != NO_VERTEX])

    def _unseat(self, slots: Ints) -> None:
        place_all(self._books.seating, slots, np.zeros(len(slots) + 1, np.int64), _NOTHING)

    def _name_originals(self, reprints: Ints, originals: Ints) -> None:
        if not len(reprints):
            return
        articles, names = self._articles, []
        for reprint in reprints.tolist():
            note(self._books.seating, reprint)
        for own, original, root in zip(
            articles["id"][reprints],
            articles["id"][originals],
            articles["reprint_of"][originals],
            strict=True,
        ):
            name = root if root in articles else original
            names.append(None if name == own else name)
        articles.write(reprints, reprint_of=names)

    def _hand_on(self, bereft: Ints) -> Ints:
        """A withdrawn original's oldest reprint takes its place."""
        if not len(bereft):
            return bereft
        is_held = self._holders.originals(bereft) != ABSENT
        for vertex in bereft[is_held].tolist():
            holders = self._holders.of(vertex)
            revise_all(self._books.seating, holders)
            self._articles.write(holders, reprint_of=self._articles["id"][holders[0]])
            self._articles.write(holders[:1], reprint_of=None)
        unheld: Ints = bereft[~is_held]
        return unheld

    def _schedule(self, agenda: Agenda, slots: Ints, field: str) -> None:
        articles = self._articles
        agenda.schedule(
            slots, articles[field][slots], articles["arrival"][slots], articles.capacity
        )

    def _by_arrival(self, slots: Ints) -> Ints:
        return slots[np.argsort(self._articles["arrival"][slots])]
