"""The engine: records go in, and events and changed rows come out."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from msgspec import structs

from clustering.editing.editor import Editor
from clustering.editing.workbench import Workbench
from clustering.furniture.proofreader import Proofreader
from clustering.intake.admission import admit
from clustering.intake.mending import second_readings
from clustering.intake.semantics import Semantics, embedder
from clustering.intake.timeline import Arrival, Timeline
from clustering.ledger.ledger import Ledger
from clustering.ledger.publisher import Occasion
from clustering.matching.corpus import Corpus
from clustering.model.documents import Document, Record, Retraction
from clustering.model.edits import Submission
from clustering.model.recipe import Recipe
from clustering.model.rows import EditRow, Rows
from clustering.model.settings import EngineSettings
from clustering.model.times import DAY, UNDATED, milliseconds, to_datetime
from clustering.model.updates import Sizes, Update
from clustering.native.collector import collector_paused
from clustering.native.kernel import Ints
from clustering.stories.joined_stars import JoinedStars
from clustering.stories.pairing import cover_and_grouping
from clustering.storylines.weaver import Weaver
from clustering.text.bags import Bags

__all__ = ["Engine", "Sizes", "Update", "warm_up"]

_NOTHING: Ints = np.zeros(0, np.int32)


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
        self._reader = Proofreader(settings, self._recipe, rows)
        self._semantics = Semantics(settings, rows.progress)
        self._ledger = Ledger(history, rows, self._recipe)
        self._weaver = Weaver(
            self._ledger.books, history, rows, self._window or 0, self._recipe.weaving
        )
        self._timeline = Timeline(rows.progress, self._window, self._ledger)
        self._editor = Editor(rows.edits)
        self._adopt(Corpus.restored(self._recipe, self._dimensions, rows))

    @collector_paused()
    def apply(
        self,
        records: Sequence[Record],
        now: int | None = None,
        idle: int = 0,
        edits: Sequence[Submission] = (),
        give_up_before: int | None = None,
    ) -> Update:
        """Take one batch. A bad record is reported in the update, and raises nothing.

        `now` is the wall clock, beyond which no date is believed, and `idle` is how long the input
        has been empty since the last batch. Both are in milliseconds. Edits that have waited for
        their articles since `give_up_before`, by the same clock, are refused.
        """
        ledger, timeline, editor = self._ledger, self._timeline, self._editor
        refusals = self._semantics.refusals(records)
        update = self._start_batch()
        with update.timing("analyse"):
            admission = admit(records, ledger.digests([record.id for record in records]), refusals)
            arrivals = timeline.schedule(admission, now, idle)

        editor.start_batch(update, now)
        if edits:
            editor.submit(edits, timeline.time)
            self._settle(update)
        if admission.retractions:
            editor.erase(admission.retractions)
        self._reader.dossiers.withdraw([*admission.retractions, *admission.arrivals])
        self._withdraw(ledger.retract(list(admission.retractions)), update)
        for step in timeline.steps(timeline.without_corrections(arrivals)):
            self._expire(step[0].article.time, update)
            self._add(step, update)
        self._mend(update)
        timeline.time = timeline.clock.reading(now)
        self._expire(self._progress.watermark, update)

        with update.timing("events"):
            editor.conclude(give_up_before)
        self._publish(timeline.time, update)
        update.unchanged, update.unmatched = admission.unchanged, admission.unmatched
        update.rejected = admission.rejected
        update.applied = len(records) - update.unchanged - len(update.rejected)
        return update

    def due(self, idle: int) -> bool:
        """Whether an empty batch after so long would expire, forget or publish anything."""
        watermark, oldest = self._timeline.clock.after(idle, None), self._ledger.oldest_time()
        if self._weaver.due(UNDATED if watermark is None else watermark):
            return True
        if watermark is None:
            return False
        if oldest is not None and self._window and oldest < watermark - self._window:
            return True
        return self._ledger.remembers_before(watermark - milliseconds(self.settings.retention))

    def rows(self) -> Rows:
        """The whole state. Its `progress` is the engine's own, and changes with the next batch."""
        return self._rows(changed=False)

    def has_overdue_edits(self, give_up_before: int | None) -> bool:
        return bool(self._editor.overdue(give_up_before))

    def edits(self) -> list[EditRow]:
        """Oldest first."""
        return self._editor.docket.listed()

    def sizes(self) -> Sizes:
        ledger, corpus = self._ledger, self._corpus
        window, watermark, oldest = self._window, self._progress.watermark, ledger.oldest_time()
        if ledger.live == self.settings.max_documents and oldest and watermark:
            window = watermark - oldest
        return Sizes(
            live=ledger.live,
            remembered=ledger.remembered,
            vertices=corpus.live,
            edges=corpus.graph.edge_count,
            centres=corpus.graph.centre_count,
            open_clusters=ledger.open_clusters,
            open_storylines=self._weaver.open,
            dormant_storylines=self._weaver.dormant,
            effective_window=window,
            watermark=watermark,
        )

    @property
    def _dimensions(self) -> int:
        return self._progress.dimensions or 0

    def _start_batch(self) -> Update:
        self._progress.batch += 1
        self._ledger.start_batch()
        self._weaver.start_batch()
        self._reader.dossiers.start_batch()
        self._corpus.start_batch()
        if not self._corpus.suits(self._dimensions):
            self._adopt(self._corpus.renumbered(self._dimensions))
        return Update(self._progress.batch, partial(self._rows, changed=True))

    def _adopt(self, corpus: Corpus) -> None:
        """Go on with a corpus whose vertices have just been numbered."""
        self._corpus = corpus
        self._cover, self._grouping = cover_and_grouping(self.settings, self._recipe.bonding)
        memberships = self._ledger.renumber(corpus.serials, corpus.graph)
        if corpus.live:
            self._cover.load(corpus.graph, np.arange(corpus.live, dtype=np.int32))
            self._grouping.load(corpus.graph, memberships)
        view, bench = self._ledger.shaping(), None
        if isinstance(self._grouping, JoinedStars):
            bench = Workbench(
                self._ledger, view, corpus, self._cover, self._grouping, self._progress
            )
        self._editor.adopt(view, bench)

    def _add(self, step: list[Arrival], update: Update) -> None:
        _, documents, articles = zip(*step, strict=True)
        if self._corpus.serials[-1:].sum() >= articles[0].arrival:  # An edit has made a vertex.
            for article in articles:
                article.arrival = self._progress.arrivals = self._progress.arrivals + 1
        with update.timing("analyse"):
            bags, cleaned = self._reader.read(documents, articles, self._timeline.time)
        self._join(step, bags, cleaned, update)

    def _mend(self, update: Update) -> None:
        """Part the articles that were joined by what has since proved to be furniture."""
        with update.timing("analyse"):
            step = second_readings(self._reader, self._ledger, self._corpus, self._progress)
        if documents := [arrival.document for arrival in step]:
            self._join(step, self._reader.read_again(documents), documents, update)

    def _join(
        self, step: list[Arrival], bags: Bags, documents: Sequence[Document], update: Update
    ) -> None:
        dates, _, articles = zip(*step, strict=True)
        corpus = self._corpus
        with update.timing("analyse"):
            languages = [article.lang or "" for article in articles]
            embeddings = self._semantics.embed(documents, languages)
        with update.timing("join"):
            arrivals = [article.arrival for article in articles]
            vertices, added, changed, spares = corpus.add(
                arrivals, bags, np.array(dates), embeddings, languages
            )
            if self._progress.watermark is not None:  # A reprint is news of its original.
                corpus.refresh(vertices, np.minimum(dates, self._progress.watermark))
        with update.timing("events"):
            for article, words, names in zip(articles, *corpus.wording(len(articles)), strict=True):
                article.words, article.names = words, names
                article.spare = spares.get(article.arrival, b"")
            superseded = self._ledger.admit(articles, vertices, corpus.serials)
        if len(added):
            self._recluster(changed, added, _NOTHING, update)
        named = self._editor.named_among(articles)
        self._editor.hold(named, self._timeline.time)
        self._withdraw(superseded, update)
        if named:
            self._editor.admit(named, self._timeline.time)
        if self._editor.docket and (self._editor.review(self._timeline.time) or named):
            self._settle(update)

    def _withdraw(self, vertices: Ints, update: Update) -> None:
        if len(bereaved := self._remove(vertices, update)):
            self._recluster(bereaved, _NOTHING, _NOTHING, update)
        self._settle(update)

    def _expire(self, time: int | None, update: Update) -> None:
        timeline = self._timeline
        timeline.time = timeline.time if time is None else max(timeline.time, time)
        with update.timing("events"):
            vertices = self._ledger.expire(
                timeline.horizon(time), self.settings.max_documents, timeline.time
            )
        self._remove(vertices, update)
        self._settle(update)

    def _remove(self, vertices: Ints, update: Update) -> Ints:
        if not len(vertices):
            return _NOTHING
        with update.timing("join"):
            bereaved = self._corpus.remove(vertices)
        self._recluster(bereaved, _NOTHING, vertices, update)
        return bereaved

    def _recluster(self, changed: Ints, added: Ints, removed: Ints, update: Update) -> None:
        graph = self._corpus.graph
        if len(added) or len(removed):
            with update.timing("cover"):
                update.region += self._cover.update(graph, changed)
        with update.timing("stories"):
            moves = self._grouping.update(graph, changed, added, removed)
        with update.timing("events"):
            self._ledger.follow(moves, self._timeline.time)

    def _settle(self, update: Update) -> None:
        with update.timing("events"):
            self._ledger.settle(self._corpus, self._timeline.time)

    def _publish(self, time: int, update: Update) -> None:
        ledger, weaver, occasion = self._ledger, self._weaver, self._occasion(time)
        with update.timing("events"):
            update.events = ledger.publish(occasion, self.settings.min_size)
        with update.timing("storylines"):
            weaver.weave(update.events, occasion, time)
        with update.timing("events"):
            horizon = time - milliseconds(self.settings.retention)
            self._editor.forget(ledger.forget(horizon, weaver.keeps))
            self._reader.dossiers.forget(horizon - (self._window or 0))
            ledger.store_marks(self._corpus.graph)
        with update.timing("storylines"):
            update.storyline_events = weaver.publish(occasion, time, ledger.live)

    def _occasion(self, time: int) -> Occasion:
        moment = to_datetime(time)
        assert moment
        return Occasion(self._stream, self._progress.batch, moment)

    def _rows(self, *, changed: bool) -> Rows:
        articles, clusters = self._ledger.rows(changed=changed)
        vertices = self._corpus.rows(changed=changed)
        learned = self._reader.dossiers.rows(changed=changed)
        learned |= self._corpus.learned(changed=changed)
        edits = self._editor.docket.rows(changed=changed)
        storylines = self._weaver.rows(changed=changed)
        return Rows(self._progress, articles, vertices, clusters, learned, edits, storylines)


def warm_up(settings: EngineSettings) -> None:
    """Compile or load the kernels and the model. Raises ValueError if the settings cannot work."""
    if settings.embeds and settings.model:
        embedder(settings.model)
    engine, day = (
        Engine(replace(settings, window=timedelta(1), retention=timedelta(0))),
        datetime(2000, 1, 1),
    )
    texts = ["harbour ferry strike", "ferry strike talks", "strike talks fail", "comet"]
    documents = [Document(text, text, "", day, vector=[1.0, len(text)]) for text in texts]
    engine.apply(documents[:2])
    copy = structs.replace(documents[0], id="copy")
    engine.apply([*documents[2:], copy]).rows  # noqa: B018
    engine.apply([Retraction(texts[0]), Retraction(texts[1])])
    Engine(settings, rows=engine.rows())
    for _ in range(2):
        engine.apply([], idle=2 * DAY)
