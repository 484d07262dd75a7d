"""The engine: records go in, and events and changed rows come out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from clustering.intake import timeline
from clustering.intake.admission import admit
from clustering.intake.clock import Clock
from clustering.intake.semantics import Semantics, embedder
from clustering.intake.timeline import Arrival
from clustering.ledger.description import describe
from clustering.ledger.ledger import Ledger
from clustering.ledger.publisher import Occasion, announce, publish
from clustering.matching.corpus import Corpus
from clustering.matching.vertices import Vertices
from clustering.model.documents import Document, Record, Retraction
from clustering.model.events import Event
from clustering.model.recipe import Recipe
from clustering.model.rows import Rows
from clustering.model.settings import EngineSettings
from clustering.model.times import milliseconds, to_datetime
from clustering.model.updates import Sizes, Update
from clustering.native.collector import collector_paused
from clustering.native.kernel import Ints
from clustering.stories.pairing import cover_and_grouping
from clustering.text.analyser import Analyser

__all__ = ["Engine", "Sizes", "Update", "warm_up"]

_NOTHING: Ints = np.zeros(0, np.int32)
_CHUNK = 100_000
"""So many vertices make arrays large enough for the allocator to give back when they are freed."""


class Engine:
    """One stream's graph and clusters. It reads no clock, and serves one thread at a time.

    Given the `rows` of another engine, which it takes over, it goes on exactly as that one would.
    """

    @collector_paused()
    def __init__(
        self,
        settings: EngineSettings,
        stream: str = "news",
        history: str = "story",
        rows: Rows | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        rows = rows or Rows()
        self.settings = settings
        self._recipe = recipe or Recipe.of(settings)
        self._stream = stream
        self._window = milliseconds(settings.window) if settings.window else None
        self._progress = rows.progress
        self._clock = Clock(rows.progress, self._window)
        self._analyser = Analyser(settings.language, self._recipe.weighting, rows.progress)
        self._semantics = Semantics(settings, rows.progress)
        self._ledger = Ledger(history, rows)
        self._time = 0  # The event time that the batch has reached.
        stored = sorted(filter(None, rows.vertices.values()), key=lambda row: row.serial)
        originals = self._ledger.articles.originals
        centres = [originals[row.serial].centre for row in stored]
        self._load(map(Vertices.of, _in_chunks(stored)), centres)

    @collector_paused()
    def apply(self, records: Sequence[Record], now: int | None = None, idle: int = 0) -> Update:
        """Take one batch. A bad record is reported in the update, and raises nothing.

        `now` is the wall clock, beyond which no date is believed, and `idle` is how long the input
        has been empty since the last batch. Both are in milliseconds.
        """
        progress, ledger = self._progress, self._ledger
        refusals = self._semantics.refusals(records, is_first=not progress.arrivals)
        update = self._start_batch()
        with update.timing("analyse"):
            admission = admit(records, ledger.articles.by_id, refusals)
            previous = progress.watermark
            progress.watermark = self._clock.after(idle, now)
            arrivals = list(admission.arrivals.values())
            ordered = timeline.schedule(arrivals, self._clock, progress, ledger, now)
        final = self._clock.reading(now)
        self._time = final if previous is None else previous
        if previous is None and ordered:
            self._time = min(final, ordered[0].article.time or final)

        self._withdraw(ledger.retract(list(admission.retractions.values())), update)
        for step in timeline.steps(self._without_corrections(ordered), self._window):
            self._expire(step[0].article.time, update)
            self._add(step, update)
        self._time = final
        self._expire(progress.watermark, update)

        with update.timing("events"):
            update.events = publish(ledger, self._occasion(final), self.settings.min_size)
            ledger.forget(final - milliseconds(self.settings.retention))
        update.unchanged, update.unmatched = admission.unchanged, admission.unmatched
        update.rejected = admission.rejected
        update.applied = len(records) - update.unchanged - len(update.rejected)
        return update

    def close_all(self, now: int | None = None) -> Update:
        """The last batch before a rebuild. It needs only the progress and cluster rows."""
        update = self._start_batch()
        occasion = self._occasion(self._clock.reading(now))
        for cluster in self._ledger.clusters.by_id.values():
            if cluster.row.status == "open" and cluster.row.version:
                cluster.row.status, cluster.row.ended_at = "closed", self._progress.watermark
                self._ledger.journal.clusters[cluster.row.id] = cluster
                event: Event = announce(cluster.row, "closed", occasion)
                event.reason = "rebuilt"
                update.events.append(event)
        return update

    def due(self, idle: int) -> bool:
        """Whether an empty batch after so long would expire or forget anything."""
        watermark = self._clock.after(idle, None)
        if watermark is None:
            return False
        oldest = self._ledger.articles.oldest()
        if oldest and self._window and (oldest.time or 0) < watermark - self._window:
            return True
        return self._ledger.remembers_before(watermark - milliseconds(self.settings.retention))

    def rows(self) -> Rows:
        """The whole state. The rows are the engine's own, and change with its next batch."""
        self._store_marks()
        vertices = self._corpus.export(self._corpus.alive()).rows()
        return Rows(
            self._progress,
            dict(self._ledger.articles.by_id),
            {row.serial: row for row in vertices},
            {name: cluster.row for name, cluster in self._ledger.clusters.by_id.items()},
        )

    def sizes(self) -> Sizes:
        articles, graph = self._ledger.articles, self._corpus.graph
        window, watermark, oldest = self._window, self._progress.watermark, articles.oldest()
        if articles.live == self.settings.max_documents and oldest and oldest.time and watermark:
            window = watermark - oldest.time
        return Sizes(
            live=articles.live,
            remembered=len(articles.by_id) - articles.live,
            vertices=self._corpus.live,
            edges=graph.edge_count,
            centres=int(np.count_nonzero(graph.centre)),
            open_clusters=self._ledger.clusters.open_count,
            effective_window=window,
            watermark=watermark,
        )

    def _start_batch(self) -> Update:
        self._progress.batch += 1
        self._ledger.start_batch()
        self._corpus.refreshed.clear()
        if not self._corpus.suits(self._progress.dimensions or 0):
            self._store_marks()
            alive = self._corpus.alive()
            centres = self._corpus.graph.centre[alive].tolist()
            self._corpus.dismantle()  # Two whole corpuss are never held at once.
            chunks = list(map(self._corpus.export, _in_chunks(alive)))
            self._load((chunks.pop(0) for _ in range(len(chunks))), centres)
        collect = partial(self._changed_rows, len(self._corpus.serials), self._progress.arrivals)
        return Update(self._progress.batch, collect)

    def _load(self, chunks: Iterable[Vertices], centres: list[bool]) -> None:
        """Number the live vertices afresh, which reclaims the room of those that left."""
        self._corpus = corpus = Corpus(self._recipe, self._progress.dimensions or 0)
        for chunk in chunks:
            corpus.load(chunk)
        corpus.graph.centre[: len(centres)] = centres
        self._marked = corpus.graph.centre.copy()
        memberships = self._ledger.clusters.rekey(corpus.serials)
        self._cover, self._grouping = cover_and_grouping(self.settings, self._recipe.bonding)
        if centres:
            self._cover.load(corpus.graph, corpus.alive())
            self._grouping.load(corpus.graph, memberships)

    def _without_corrections(self, arrivals: list[Arrival]) -> list[Arrival]:
        """Amend in place the revisions that stay outside the window, in clusters that are open."""
        ledger, rest = self._ledger, []
        if self._window is None or self._progress.watermark is None:
            return arrivals
        horizon = self._progress.watermark - self._window
        for arrival in arrivals:
            former = arrival.date < horizon and ledger.articles.by_id.get(arrival.article.id)
            if former and former.vertex is None and ledger.is_in_open_clusters(former):
                ledger.amend(former, arrival.article)
            else:
                rest.append(arrival)
        return rest

    def _add(self, step: list[Arrival], update: Update) -> None:
        dates, documents, articles = zip(*step, strict=True)
        corpus = self._corpus
        with update.timing("analyse"):
            bags, embeddings = self._analyser.analyse(documents), self._semantics.embed(documents)
        with update.timing("join"):
            arrivals = [article.arrival for article in articles]
            vertices, added, changed = corpus.add(arrivals, bags, np.array(dates), embeddings)
            if self._progress.watermark is not None:  # A reprint is news of its original.
                corpus.refresh(vertices, np.minimum(dates, self._progress.watermark))
        with update.timing("events"):
            serials = map(corpus.serials.__getitem__, vertices.tolist())
            superseded = self._ledger.admit(zip(articles, serials, strict=True))
        if len(added):
            self._recluster(changed, added, _NOTHING, update)
        self._withdraw(self._ledger.withdraw(superseded), update)

    def _withdraw(self, serials: list[int], update: Update) -> None:
        if len(bereaved := self._remove(serials, update)):
            self._recluster(bereaved, _NOTHING, _NOTHING, update)
        self._settle(update)

    def _expire(self, time: int | None, update: Update) -> None:
        horizon = None if time is None or self._window is None else time - self._window
        self._time = self._time if time is None else max(self._time, time)
        with update.timing("events"):
            serials = self._ledger.expire(horizon, self.settings.max_documents, self._time)
        self._remove(serials, update)
        self._settle(update)

    def _remove(self, serials: list[int], update: Update) -> Ints:
        if not serials:
            return _NOTHING
        self._ledger.journal.removed_serials += serials
        with update.timing("join"):
            removed = np.sort(self._corpus.numbers(serials))
            bereaved = self._corpus.remove(removed)
        self._recluster(bereaved, _NOTHING, removed, update)
        return bereaved

    def _recluster(self, changed: Ints, added: Ints, removed: Ints, update: Update) -> None:
        graph = self._corpus.graph
        if len(added) or len(removed):
            with update.timing("cover"):
                update.region += self._cover.update(graph, changed)
        with update.timing("stories"):
            moves = self._grouping.update(graph, changed, added, removed)
        with update.timing("events"):
            self._ledger.clusters.follow(moves, self._corpus.serials, self._time)

    def _settle(self, update: Update) -> None:
        if self._ledger.clusters.unsettled:
            with update.timing("events"):
                describe(self._ledger.clusters.settle(self._time), self._ledger, self._corpus)

    def _occasion(self, time: int) -> Occasion:
        moment = to_datetime(time)
        assert moment
        return Occasion(self._stream, self._progress.batch, moment)

    def _changed_rows(self, first_vertex: int, last_old_serial: int) -> Rows:
        ledger, corpus = self._ledger, self._corpus
        journal, articles, clusters = ledger.journal, ledger.articles.by_id, ledger.clusters.by_id
        names = [*journal.before, *self._store_marks()]
        rows = Rows(self._progress, dict(zip(names, map(articles.get, names), strict=True)))
        rows.vertices = dict.fromkeys(s for s in journal.removed_serials if s <= last_old_serial)
        refreshed = [vertex for vertex in corpus.refreshed if corpus.graph.alive[vertex]]
        if len(written := np.append(corpus.alive(first_vertex), np.array(refreshed, np.int32))):
            rows.vertices |= {row.serial: row for row in corpus.export(written).rows()}
        rows.clusters = {
            name: cluster.row if name in clusters else None
            for name, cluster in journal.clusters.items()
        }
        return rows

    def _store_marks(self) -> list[str]:
        """Copy changed centre marks to the article rows. Returns those rows' ids."""
        corpus, originals = self._corpus, self._ledger.articles.originals
        centre = corpus.graph.centre
        if len(self._marked) < len(centre):
            self._marked = np.pad(self._marked, (0, len(centre) - len(self._marked)))
        changed = np.flatnonzero(self._marked != centre)
        self._marked[changed] = centre[changed]
        changed = changed[corpus.graph.alive[changed]]
        names = []
        for vertex, mark in zip(changed.tolist(), centre[changed].tolist(), strict=True):
            article = originals[corpus.serials[vertex]]
            article.centre = mark
            names.append(article.id)
        return names


def _in_chunks(vertices: Sequence[Any] | Ints) -> Iterator[Any]:
    return (vertices[start : start + _CHUNK] for start in range(0, len(vertices), _CHUNK))


def warm_up(settings: EngineSettings) -> None:
    """Compile or load the kernels and the model. Raises ValueError if the settings cannot work."""
    if settings.profile == "semantic" and settings.model:
        embedder(settings.model)
    engine = Engine(settings)
    texts = ["harbour ferry strike", "ferry strike talks", "strike talks fail", "comet"]
    documents = [Document(text, text, vector=[1.0, len(text)]) for text in texts]
    engine.apply(documents[:2])
    engine.apply([*documents[2:], Retraction(texts[1])]).rows  # noqa: B018
    Engine(settings, rows=engine.rows())
