"""The engine: records go in, and events and changed rows come out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from msgspec import structs

from clustering.edits.editor import Editor
from clustering.edits.storyline_editor import StorylineEditor
from clustering.intake.admission import admit, article_of
from clustering.intake.embeddings import embedder
from clustering.intake.timeline import Arrival, Timeline
from clustering.labelling.samples import latest_by_outlet
from clustering.matching.background import Background
from clustering.matching.corpus import Corpus
from clustering.model.documents import Document, Record, Retraction, named_ids
from clustering.model.edits import Edit, Submission
from clustering.model.rows import Bulk, EditRow, Rows
from clustering.model.settings import EngineSettings
from clustering.model.times import DAY, UNDATED, believable, milliseconds, to_datetime
from clustering.model.updates import Sizes, StoryMatch, Update
from clustering.native.gc_pause import collector_paused
from clustering.native.renumbering import Renumbering
from clustering.pipeline import Pipeline
from clustering.publisher import Publisher
from clustering.recipe import Recipe
from clustering.storylines.tracker import StorylineTracker
from clustering.tracking.event_versions import BatchStamp
from clustering.tracking.tracker import StoryTracker

__all__ = ["Engine", "Sizes", "Update", "warm_up"]


class Engine:
    """One stream's graph and clusters. It reads no clock, and serves one thread at a time.

    Given the `rows` of another engine, which it takes over, it goes on exactly as that one would.
    The articles and vertices may be given separately, still encoded, in `bulk`.
    """

    @collector_paused()
    def __init__(
        self,
        settings: EngineSettings,
        stream: str = "news",
        history: str = "story",
        rows: Rows | None = None,
        recipe: Recipe | None = None,
        bulk: Bulk | None = None,
    ) -> None:
        rows = rows or Rows()
        bulk = bulk or Bulk.of(rows)
        self.settings = settings
        recipe = recipe or Recipe.of(settings)
        self._stream = stream
        self._window = milliseconds(settings.window) if settings.window else None
        self._progress = rows.progress
        with ThreadPoolExecutor(1, "restore") as aside:  # Kernels release the interpreter lock.
            corpus = aside.submit(Corpus.restored, recipe, rows, bulk)
            self._tracker = tracker = StoryTracker(history, rows, bulk)
            self._storylines = StorylineTracker(
                tracker.tables, history, rows, self._window or 0, recipe.storylines
            )
        self._timeline = Timeline(rows.progress, self._window, self._tracker)
        self._editor = Editor(rows.edits)
        editor = StorylineEditor(self._storylines.table, self._editor.store, self._editor.refuse)
        self._publisher = Publisher(tracker.tables, self._storylines, editor)
        self._pipeline = Pipeline(
            settings, recipe, rows, self._tracker, self._timeline, self._editor, corpus.result()
        )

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
        tracker, timeline, editor = self._tracker, self._timeline, self._editor
        update, pipeline = self._start_batch(), self._pipeline
        refusals = pipeline.start_batch(records)
        with update.timing("analyse"):
            admission = admit(records, tracker.digests(named_ids(records)), refusals)
            arrivals = timeline.schedule(admission, now, idle)

        editor.start_batch(update, now)
        if edits:
            editor.submit(edits, timeline.time)
            pipeline.settle(update)
        pipeline.retract(admission, update)
        pipeline.add(timeline.steps(timeline.without_corrections(arrivals)), update)
        pipeline.read_again(update)
        timeline.time = timeline.clock.current(now)
        pipeline.expire(self._progress.watermark, update)
        pipeline.label(update)

        with update.timing("events"):
            editor.finish_batch(give_up_before)
        stamp = self._stamp(timeline.time)
        self._publisher.publish_stories(update, stamp, self.settings.min_size)
        self._forget(timeline.time - milliseconds(self.settings.retention), update)
        self._publisher.publish_storylines(update, stamp, tracker.live)
        update.unchanged, update.unmatched = admission.unchanged, admission.unmatched
        update.rejected = admission.rejected
        update.applied = len(records) - update.unchanged - len(update.rejected)
        return update

    def match(self, document: Document, now: int | None = None) -> list[StoryMatch]:
        """The open stories that the document would join, the closest first. Nothing changes.

        Raises ValueError with the reason for which `apply` would refuse the document.
        """
        article = article_of(document)
        date = believable(article.published_at, now)
        article.time = self._progress.watermark if date is None else date
        article.arrival = self._progress.arrivals + 1
        date = UNDATED if article.time is None else article.time
        return self._pipeline.match(Arrival(date, document, article))

    def due(self, idle: int) -> bool:
        """Whether an empty batch after `idle` milliseconds would expire, forget or publish."""
        watermark, oldest = self._timeline.clock.after(idle, None), self._tracker.oldest_time()
        if self._storylines.due(UNDATED if watermark is None else watermark):
            return True
        if watermark is None:
            return False
        if oldest is not None and self._window and oldest < watermark - self._window:
            return True
        return self._tracker.remembers_before(watermark - milliseconds(self.settings.retention))

    def rows(self) -> Rows:
        """The whole state. Its `progress` is the engine's own, and changes with the next batch."""
        return self._rows(changed=False)

    def has_waiting_edits(self) -> bool:
        return self._editor.store.counts["waiting"] > 0

    def has_overdue_edits(self, give_up_before: int | None) -> bool:
        return bool(self._editor.overdue(give_up_before))

    def edits(self) -> list[EditRow]:
        """Oldest first."""
        return self._editor.store.listed()

    def sizes(self) -> Sizes:
        tracker, corpus = self._tracker, self._pipeline.corpus
        window, watermark, oldest = self._window, self._progress.watermark, tracker.oldest_time()
        if tracker.live == self.settings.max_documents and oldest and watermark:
            window = watermark - oldest
        return Sizes(
            live=tracker.live,
            remembered=tracker.remembered,
            vertices=corpus.live,
            edges=corpus.graph.edge_count,
            centres=corpus.graph.centre_count,
            open_clusters=tracker.open_clusters,
            open_storylines=self._storylines.table.open,
            dormant_storylines=self._storylines.table.dormant,
            edits={s: n for s, n in self._editor.store.counts.items() if s != "undone"},
            effective_window=window,
            watermark=watermark,
        )

    def _start_batch(self) -> Update:
        self._progress.batch += 1
        self._tracker.start_batch()
        if len(unplaced := self._storylines.start_batch()):
            self._tracker.relabel(unplaced)
        return Update(self._progress.batch, partial(self._rows, changed=True))

    def _forget(self, horizon: int, update: Update) -> None:
        """Drop what ended before the horizon, except for the stories that storylines still need."""
        tracker = self._tracker
        with update.timing("events"):
            if len(stories := tracker.clusters.take_ended_before(horizon)):
                are_kept = self._storylines.forget(stories)
                tracker.clusters.postpone(stories[are_kept], horizon)
                stories = stories[~are_kept]
            needs_labels = tracker.forget(horizon, stories)
            self._editor.forget(tracker.tables.clusters["id"][stories].tolist())
        if needs_labels:
            self._pipeline.settle(update)
            self._pipeline.label(update)
        with update.timing("events"):
            self._pipeline.end_batch(horizon - (self._window or 0))

    def _stamp(self, time: int) -> BatchStamp:
        moment = to_datetime(time)
        assert moment
        return BatchStamp(self._stream, self._progress.batch, moment)

    @collector_paused()
    def _rows(self, *, changed: bool) -> Rows:
        tables = self._tracker.tables
        articles = tables.articles.keyed_rows(tables.article_rows, changed=changed)
        clusters = tables.clusters.keyed_rows(changed=changed)
        vertices = self._pipeline.corpus.rows(changed=changed)
        learned = self._pipeline.learned(changed=changed)
        learned |= self._tracker.forgotten.rows(changed=changed)
        learned |= self._tracker.redirects.rows(changed=changed)
        edits = self._editor.store.rows(changed=changed)
        storylines = self._storylines.table.storylines.keyed_rows(changed=changed)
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
    copies = [structs.replace(documents[0], id=str(n)) for n in range(3)]
    engine.apply([*documents[2:], *copies]).rows  # noqa: B018
    engine.match(structs.replace(documents[1], title="ferry strike ends"))
    engine.apply([Retraction(texts[0]), Retraction(texts[1])])
    Engine(settings, rows=engine.rows())
    pair = texts[2], texts[3]
    edits = [Edit("1", "together", pair), Edit("2", "apart", pair)]
    edits.append(Edit("3", "together", pair, level="storyline"))
    sequel = structs.replace(documents[2], id="sequel", title=f"{texts[2]} again")
    other = structs.replace(documents[3], id="other", title="meteor")
    engine.apply([sequel, other], edits=[Submission(edit.id, edit) for edit in edits])
    for days in (2, 2, 400):
        engine.apply([], idle=days * DAY)
    engine.apply([Retraction(texts[3])])  # By now it is forgotten.
    Renumbering.of(np.zeros(0, np.bool_)).rename(np.zeros(0, np.int32))
    latest_by_outlet(np.zeros(0, np.int64), 1)
    Background.of({}).add(np.zeros(0, np.int32), documents=0, last_serial=0, live=0)
