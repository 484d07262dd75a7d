"""Takes a batch's articles from text to vertices, stars and stories, and expires the old ones."""

from collections.abc import Sequence
from contextlib import closing
from copy import copy
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.boilerplate.reader import Reader, Reading
from clustering.boilerplate.removal import Boilerplate
from clustering.edits.editor import Editor
from clustering.edits.story_operations import StoryOperations
from clustering.edits.story_view import StoryView
from clustering.intake.admission import Admission
from clustering.intake.embeddings import Embeddings
from clustering.intake.second_reading import second_reading
from clustering.intake.timeline import Arrival, Timeline, cut
from clustering.labelling.labeller import Labeller
from clustering.matching.corpus import Corpus, Joined
from clustering.model.documents import Document, Record
from clustering.model.outlets import outlet_number, source_or_host
from clustering.model.rows import RECIPE, WEIGHT_SCALE, Rows
from clustering.model.settings import EngineSettings
from clustering.model.updates import StoryMatch, Update
from clustering.native.kernel import NO_INTS, Ints
from clustering.native.read_ahead import ahead
from clustering.native.sparse_set import SparseSet, add_all_to_set
from clustering.ranking.routine import mark_routines
from clustering.recipe import Recipe
from clustering.stories.algorithm_choice import cover_and_grouping
from clustering.stories.joined_stars import JoinedStars
from clustering.text.bags import Bags
from clustering.text.languages import language_code
from clustering.tracking.tracker import StoryTracker

_RUN_ARTICLES = 250
"""One run is joined while the next is read. At this size its arrays stay in the CPU's cache."""
_RUN_CHARACTERS = 800_000
"""Long texts make shorter runs, for the same reason."""
_MIN_ARTICLES_FOR_THREAD = 100
"""With fewer in a batch, a second thread costs more than it saves."""


class _Run(NamedTuple):
    """Articles that are read together. It has all that the reading thread needs of the stream."""

    arrivals: list[Arrival]
    serial: int
    """The first article's."""
    time: int
    """The event time of the run's step."""


def _runs(step: list[Arrival], time: int) -> list[_Run]:
    time = max(time, step[0].article.time or time)
    return [
        _Run(run, run[0].article.arrival, time) for run in cut(step, _RUN_ARTICLES, _RUN_CHARACTERS)
    ]


class Pipeline:
    """Owns the corpus and its clustering, and reports every change of them to the tracker."""

    def __init__(
        self,
        settings: EngineSettings,
        recipe: Recipe,
        rows: Rows,
        tracker: StoryTracker,
        timeline: Timeline,
        editor: Editor,
        corpus: Corpus,
    ) -> None:
        self._settings, self._recipe, self._progress = settings, recipe, rows.progress
        self._tracker, self._timeline, self._editor = tracker, timeline, editor
        self._reader = Reader(settings, recipe, rows)
        self._labeller = Labeller(tracker, recipe.labels)
        self._unlabelled = SparseSet.empty()
        self._late: list[tuple[str, Boilerplate]] = []  # Boilerplate found in earlier articles.
        self._embeddings = Embeddings(settings, rows.progress)
        self._adopt(corpus)

    def start_batch(self, records: Sequence[Record]) -> dict[int, str]:
        """Returns, by place, the reasons why some of the records can have no embedding."""
        refusals = self._embeddings.refusals(records)
        self._reader.fingerprints.start_batch()
        self.corpus.start_batch()
        if self.corpus.dimensions != self._dimensions:
            self.corpus.reset_embeddings(self._dimensions)
        elif self.corpus.is_sparse:
            self._compact()
        if self._progress.recipe < RECIPE:
            self._respell()
        return refusals

    def retract(self, admission: Admission, update: Update) -> None:
        """Erase the retracted articles, and what was learned from those about to be revised.

        A forgotten article cannot be revised in place, so it is withdrawn and then added.
        """
        if admission.retractions:
            self._editor.erase(admission.retractions)
        self._reader.fingerprints.withdraw([*admission.retractions, *admission.arrivals])
        replaced = self._tracker.forgotten_among(list(admission.arrivals))
        self._withdraw(self._tracker.retract([*admission.retractions, *replaced]), update)
        if replaced:  # Once they are back, a label that quotes an old version would look sound.
            self.label(update)

    def end_batch(self, horizon: int) -> None:
        """Forget what was learned before the horizon, and put the centres' marks in their rows."""
        self._reader.fingerprints.forget(horizon)
        self._tracker.store_marks(self.corpus.graph)

    def learned(self, *, changed: bool) -> dict[str, bytes | None]:
        return self._reader.fingerprints.rows(changed=changed) | self.corpus.learned(
            changed=changed
        )

    def add(self, steps: list[list[Arrival]], update: Update) -> None:
        """Read, join and cluster each step in turn. Text is read ahead on a second thread."""
        runs = [_runs(step, self._timeline.time) for step in steps]
        every = list(chain.from_iterable(runs))
        readings = (self._read(run) for run in every)
        if sum(map(len, steps)) >= _MIN_ARTICLES_FOR_THREAD and len(every) > 1:
            readings = ahead(readings)
        with closing(readings):
            for step, its_runs in zip(steps, runs, strict=True):
                self.expire(step[0].article.time, update)
                self._renumber_arrivals(step)
                joined = []
                for run in its_runs:
                    with update.timing("analyse"):
                        reading = next(readings)
                    reading.apply([arrival.article for arrival in run.arrivals])
                    self._late += reading.late
                    joined.append(self._join(run.arrivals, reading.bags, reading.documents, update))
                self._place(step, Joined.together(joined), update)

    def match(self, arrival: Arrival) -> list[StoryMatch]:
        """Add an article as far as finding its stories, and take it back."""
        _, document, article = arrival
        corpus, embeddings = self.corpus, Embeddings(self._settings, copy(self._progress))
        if not corpus.live:
            return []
        if fault := embeddings.fault(document):
            raise ValueError(fault)
        reading = self._reader.peek(document, article)
        reading.apply([article])
        vectors = embeddings.embed(reading.documents, [article.lang or ""])
        with corpus.trial():
            joined = self._add_to_corpus([arrival], reading.bags, vectors)
            [vertex] = joined.vertices.tolist()
            edges = np.array([[vertex, WEIGHT_SCALE]], np.int32)  # A reprint's, to its original.
            if len(joined.added):
                is_joined = self._grouping.would_join(corpus.graph, vertex, joined.changed)
                edges = corpus.graph.edges.export(vertex)[is_joined]
        return self._tracker.stories_at(edges, only_primary=len(joined.added) > 0)

    def read_again(self, update: Update) -> None:
        """Cluster anew the earlier articles in which this batch has found boilerplate."""
        late, self._late = self._late, []
        with update.timing("analyse"):
            again = second_reading(late, self._reader, self._tracker, self.corpus, self._progress)
        if again:
            step, bags = again
            documents = [arrival.document for arrival in step]
            self._place(step, self._join(step, bags, documents, update), update)

    def _withdraw(self, vertices: Ints, update: Update) -> None:
        """Remove vertices, and review the stories that they may have held together."""
        if len(neighbours := self._remove(vertices, update)):
            self._recluster(neighbours, NO_INTS, NO_INTS, update)
        self.settle(update)

    def expire(self, time: int | None, update: Update) -> None:
        timeline = self._timeline
        timeline.time = timeline.time if time is None else max(timeline.time, time)
        tracker = self._tracker
        expiring = tracker.take_expiring(timeline.horizon(time), self._settings.max_documents)
        if len(expiring):
            self.label(update, among=tracker.tables.clusters_of(expiring))
            with update.timing("events"):
                vertices = tracker.expire(expiring, timeline.time)
            self._remove(vertices, update)
        self.settle(update)

    def settle(self, update: Update) -> None:
        """End the stories that have no live member left, and note which need new labels."""
        with update.timing("events"):
            if len(changed := self._tracker.settle(self.corpus, self._timeline.time)):
                self._unlabelled = self._unlabelled.with_capacity(
                    self._tracker.tables.clusters.capacity
                )
                add_all_to_set(self._unlabelled, changed)

    def label(self, update: Update, among: Ints | None = None) -> None:
        """Label the stories that have changed, or those `among` them that are losing vectors."""
        stories, tracker = self._unlabelled.drain(), self._tracker
        if among is not None and len(stories):
            is_due = np.isin(stories, among)
            add_all_to_set(self._unlabelled, stories[~is_due])
            stories = stories[is_due]
        if len(stories):
            with update.timing("events"):
                self._labeller.describe(stories, self.corpus)
                mark_routines(tracker, stories, self.corpus, self._recipe.routine)

    def _renumber_arrivals(self, step: list[Arrival]) -> None:
        """Serials must ascend, and an edit may have added a vertex since the step was numbered."""
        if self.corpus.serials[-1:].sum() >= step[0].article.arrival:
            for _, _, article in step:
                article.arrival = self._progress.arrivals = self._progress.arrivals + 1

    def _read(self, run: _Run) -> Reading:
        _, documents, articles = zip(*run.arrivals, strict=True)
        return self._reader.read(documents, articles, run.serial, run.time)

    def _join(
        self, run: list[Arrival], bags: Bags, documents: Sequence[Document], update: Update
    ) -> Joined:
        with update.timing("analyse"):
            embeddings = self._embeddings.embed(documents, [one.article.lang or "" for one in run])
        with update.timing("join"):
            joined = self._add_to_corpus(run, bags, embeddings)
            if (watermark := self._progress.watermark) is not None:
                dates = np.minimum([arrival.date for arrival in run], watermark)
                self.corpus.refresh(joined.vertices, dates)  # A reprint is news of its original.
        return joined

    def _add_to_corpus(
        self, run: list[Arrival], bags: Bags, embeddings: NDArray[np.int8]
    ) -> Joined:
        dates, _, articles = zip(*run, strict=True)
        serials, languages = [one.arrival for one in articles], [one.lang or "" for one in articles]
        outlets = [  # An article with no outlet counts as one of its own.
            outlet_number(source_or_host(one.source, one.url)) or one.digest >> 1
            for one in articles
        ]
        return self.corpus.add(serials, bags, np.array(dates), embeddings, languages, outlets)

    def _place(self, step: list[Arrival], joined: Joined, update: Update) -> None:
        """Enter joined articles in the tracker, and find their stories."""
        articles, corpus = [arrival.article for arrival in step], self.corpus
        vertices, added, changed, all_words, all_names, own_vertices = joined
        with update.timing("events"):
            for article, words, names in zip(articles, all_words, all_names, strict=True):
                article.words, article.names = words, names
                article.own_vertex = own_vertices.get(article.arrival, b"")
            superseded = self._tracker.admit(articles, vertices, corpus.serials)
        if len(added):
            self._recluster(changed, added, NO_INTS, update)
        named = self._editor.named_among(articles)
        self._editor.put_back(named, self._timeline.time)
        self._withdraw(superseded, update)
        if named:
            self._editor.apply_waiting(named, self._timeline.time)
        if self._editor.store and (self._editor.split_stories(self._timeline.time) or named):
            self.settle(update)

    def _remove(self, vertices: Ints, update: Update) -> Ints:
        if not len(vertices):
            return NO_INTS
        with update.timing("join"):
            neighbours = self.corpus.remove(vertices)
        self._recluster(neighbours, NO_INTS, vertices, update)
        return neighbours

    def _recluster(self, changed: Ints, added: Ints, removed: Ints, update: Update) -> None:
        graph = self.corpus.graph
        if len(added) or len(removed):
            with update.timing("cover"):
                update.region += self._cover.update(graph, changed)
        with update.timing("stories"):
            moves = self._grouping.update(graph, changed, added, removed)
        with update.timing("events"):
            self._tracker.follow(moves, self._timeline.time)

    def _respell(self) -> None:
        """So that the vertices of an earlier release go on drawing articles."""
        self._progress.recipe = RECIPE
        if self.corpus.live:
            vertices = np.flatnonzero(self.corpus.graph.alive).astype(np.int32)
            originals = self._tracker.vertex_articles.originals(vertices)
            usual = language_code(self._settings.language)
            codes = self._tracker.tables.articles["lang"][originals]
            self.corpus.respell([code or usual for code in codes])

    def _compact(self) -> None:
        """Renumber the vertices. Only the default algorithm can follow; others are loaded anew."""
        vertices = self.corpus.compact()
        if isinstance(self._grouping, JoinedStars) and self._settings.algorithm == "icsd":
            self._grouping.renumber(self.corpus.graph, vertices, self._tracker.compact(vertices))
            self._give_editor_a_view()
        else:
            self._adopt(self.corpus)

    def _adopt(self, corpus: Corpus) -> None:
        """Go on with a corpus whose vertices have just been numbered."""
        self.corpus = corpus
        self._cover, self._grouping = cover_and_grouping(self._settings, self._recipe.stories)
        memberships = self._tracker.renumber(corpus.serials, corpus.graph)
        if corpus.live:
            self._cover.load(corpus.graph, np.arange(corpus.live, dtype=np.int32))
            self._grouping.load(corpus.graph, memberships)
        self._give_editor_a_view()

    def _give_editor_a_view(self) -> None:
        view, operations = StoryView(self._tracker), None
        if isinstance(self._grouping, JoinedStars):
            operations = StoryOperations(
                self._tracker, view, self.corpus, self._cover, self._grouping, self._progress
            )
        self._editor.adopt(view, operations)

    @property
    def _dimensions(self) -> int:
        return self._progress.dimensions or 0
