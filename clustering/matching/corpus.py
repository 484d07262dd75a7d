"""The live vertices: adds articles to the index and the graph, removes them, and stores them."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.graph import graph
from clustering.graph.graph import OUTLET_HASHES, Graph
from clustering.matching.background import Background
from clustering.matching.cross_language import CrossLanguage
from clustering.matching.index import (
    SIGNATURE,
    Index,
    TermNumbers,
    post_all,
    reserve_postings,
    store_all,
    stored,
    unpost,
    unstore,
)
from clustering.matching.join import Arrivals, Matcher, join
from clustering.matching.respelling import may_be_respelt, respelt
from clustering.matching.scorer import load_scorer
from clustering.matching.vertex_rows import WORDS, VertexColumns, VertexTexts, inherited, live_edges
from clustering.model.rows import Bulk, Rows, VertexRow
from clustering.native import lists
from clustering.native.kernel import Ints, Longs, grown, union
from clustering.native.lists import KEY, VALUE, Lists
from clustering.native.read_ahead import ahead
from clustering.native.renumbering import Renumbering
from clustering.native.sparse_set import SparseSet, add_all_to_set
from clustering.recipe import Recipe
from clustering.text.bags import FIRST_SENTENCE, HASH, MAX_TERMS, Bags
from clustering.text.proper_names import find_names
from clustering.text.signatures import norms, signatures
from clustering.text.topic_vectors import WIDTH, TopicTables, find_topic_vectors

_SLACK = 1000
"""The unused vertex numbers that are always tolerated, so that a small corpus seldom compacts."""
_CHUNK = 100_000
"""The vertices whose edges a restore inserts at a time, which bounds its extra memory."""


class Joined(NamedTuple):
    """What adding some articles did."""

    vertices: Ints
    """For each article, its vertex. A reprint has its original's."""
    added: Ints
    """The new vertices."""
    changed: Ints
    """The vertices whose edges changed, the new ones among them."""
    words: list[str]
    """For each article, `VertexRow.words` of its own text."""
    names: list[str]
    """For each article, `VertexRow.names` of its own text."""
    own_vertices: dict[int, bytes]
    """By each reprint's serial, the encoded row that its own vertex would have had."""

    @staticmethod
    def together(runs: list["Joined"]) -> "Joined":
        if len(runs) == 1:
            return runs[0]
        vertices, added, changed, words, names, own_vertices = zip(*runs, strict=True)
        return Joined(
            np.concatenate(vertices),
            np.concatenate(added),
            union(*changed),
            list(chain.from_iterable(words)),
            list(chain.from_iterable(names)),
            dict(ChainMap(*own_vertices)),
        )


class Corpus:
    """A vertex has a serial for life, and a number that lasts until the next `compact`.

    Both rise with arrival. Rows use serials, and kernels use numbers.
    """

    def __init__(self, recipe: Recipe, dimensions: int, background: Background) -> None:
        self.graph, self.index, self.texts = Graph.empty(), Index.empty(background), VertexTexts()
        self.matcher = Matcher.of(recipe, load_scorer(recipe.scorer))
        self.live, self.has_topic_vectors = 0, recipe.matching.for_news
        self._recipe, self._params = recipe, recipe.matching
        self._topic_tables = TopicTables.of(recipe.topics)
        self._terms = TermNumbers()
        self._serials: Longs = np.zeros(0, np.int64)
        self._row_edges = Lists.empty()  # For each vertex, the pairs of `VertexRow.edges`.
        self._changed = SparseSet.empty()  # The vertices whose rows this batch has changed.
        self._numbered = 0  # The numbers given out, to reprints and removed vertices too.
        self._before_batch = 0  # The numbers given out before this batch.
        self._in_background = 0  # The live vertices that the background has passed.
        self._is_background_changed = False
        self.reset_embeddings(dimensions)

    @staticmethod
    def restored(recipe: Recipe, rows: Rows, bulk: Bulk) -> "Corpus":
        background = Background.of(rows.learned)
        corpus = Corpus(recipe, rows.progress.dimensions or 0, background)
        with closing(ahead(map(VertexColumns.of, bulk.vertices))) as chunks:
            corpus._load(bulk.serials, chunks)
        corpus._in_background = int(corpus.serials.searchsorted(background.last_serial, "right"))
        return corpus

    @property
    def serials(self) -> Longs:
        """By vertex."""
        return self._serials[: self._numbered]

    @property
    def hashes(self) -> Ints:
        """By term."""
        return self._terms.hashes

    @property
    def dimensions(self) -> int:
        return int(self.index.embeddings.shape[1])

    @property
    def is_sparse(self) -> bool:
        """Whether enough vertex numbers are unused for `compact` to be due."""
        return self._numbered > self.live + self.live // 6 + _SLACK

    def start_batch(self) -> None:
        self._changed.drain()
        self._before_batch, self._is_background_changed = self._numbered, False
        if not self.is_sparse:  # A sweep and a compaction in one batch would make a longer pause.
            self._terms.sweep(self.index)

    def add(
        self,
        serials: Sequence[int],
        bags: Bags,
        times: Longs,
        embeddings: NDArray[np.int8],
        languages: Sequence[str] = (),
        outlets: Sequence[int] | int = 0,
    ) -> Joined:
        """Join articles to the live vertices and to each other. Their serials must ascend.

        `outlets` has a hash of each one's outlet.
        """
        first, for_news = self._numbered, self._params.for_news
        new = self._arrivals(bags, times, embeddings)
        own = self._number(serials)
        pairs = len(new.terms) + new.signatures.size
        self._reserve(pairs, pairs)
        self.graph.outlet[own] = np.remainder(outlets, OUTLET_HASHES)
        sentences = bags.terms[:, FIRST_SENTENCE].max(initial=0) if for_news else 0
        self.matcher = self.matcher.with_capacity(sentences)

        vertices, heaviest, edges = join(self.index, self.graph, new, first, self.matcher)
        added = own[vertices == own]
        self._cross_language.set_languages(self.index, own, languages)
        self.graph, edges = self._cross_language.extend(self.index, self.graph, added, edges)

        words = bags.written(heaviest[:, :WORDS])
        votes = self.index.name_votes[new.terms]
        names = find_names(bags, heaviest, votes) if for_news else [""] * len(heaviest)
        self.texts.write(own, words, names, self._find_topic_vectors(bags, new.terms))
        later, earlier, weights = edges.T
        add_all_to_set(self._changed, earlier[self.graph.roundup[earlier]])
        row_edges = np.column_stack([self._serials[later] - self._serials[earlier], weights])
        bounds = np.searchsorted(later, np.arange(first, self._numbered + 1))
        self._set_row_edges(own, bounds, row_edges.astype(np.int32))
        own_vertices = self._take_reprints(own[vertices != own])
        self._add_to_graph(added, edges)
        return Joined(vertices, added, graph.around(self.graph, added), words, names, own_vertices)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Takes back whatever `add` does within the block."""
        first, live, changed = self._numbered, self.live, self._changed.members().copy()
        roundups = self.graph.roundup[:first].copy()
        self._terms.sweep(self.index)  # No batch may come to do it.
        try:
            yield
        finally:
            own = np.arange(first, self._numbered, dtype=np.int32)
            self._take_out(own[self.graph.alive[own]])
            self._numbered, self.live, self.graph.roundup[:first] = first, live, roundups
            self._changed.drain()
            add_all_to_set(self._changed, changed)

    def refresh(self, vertices: Ints, times: Longs) -> None:
        """Let these vertices' similarity decay from their reprints' times, if much later."""
        is_late = times > self.index.times[vertices] + self._params.refresh_after
        np.maximum.at(self.index.times, vertices[is_late], times[is_late])
        add_all_to_set(self._changed, vertices[is_late])

    def insert(self, row: VertexRow, edges: Longs) -> Ints:
        """Add a vertex, whose serial is above all others, with these (neighbour, weight) edges."""
        pairs = np.column_stack([row.serial - self._serials[edges[:, KEY]], edges[:, VALUE]])
        row = replace(row, edges=pairs.astype("<i4").tobytes())
        self._load([row.serial], [VertexColumns.of([row])])
        return np.array([self._numbered - 1], np.int32)

    def replace_terms(self, vertices: Ints, own_vertices: list[bytes], titles: list[str]) -> None:
        """Give vertices the terms and words of their new originals. Their edges stay."""
        self._rewrite(list(map(inherited, self._export(vertices).rows(), own_vertices, titles)))

    def respell(self, languages: Sequence[str]) -> None:
        """Bring an earlier recipe's terms up to date. `languages` has each live vertex's."""
        vertices = self._alive()
        are_due = list(map(may_be_respelt, self.texts.words(vertices), languages))
        if any(are_due):
            rows = self._export(vertices[are_due]).rows()
            if changed := respelt(rows, list(compress(languages, are_due))):
                self._rewrite(changed)

    def remove(self, vertices: Ints) -> Ints:
        """Returns their surviving neighbours."""
        if self._params.for_news:
            self._update_background(vertices)
        self.live -= len(vertices)
        add_all_to_set(self._changed, vertices)
        return self._take_out(vertices)

    def compact(self) -> Renumbering:
        """Renumber the live vertices from 0, in place. Call it only at the start of a batch."""
        vertices = Renumbering.of(self.graph.alive[: self._numbered])
        for part in (self.graph, self.index, self._cross_language, self.texts):
            part.renumber(vertices)
        vertices.pack(self._serials, self._row_edges.spans)
        self._before_batch = self._numbered = self.live
        return vertices

    def reset_embeddings(self, dimensions: int) -> None:
        """Take embeddings of another length from now on. The live vertices get zeros."""
        summed = 0 if self._recipe.cross_language else dimensions
        self.index = self.index._replace(
            embeddings=np.zeros((len(self.index.times), dimensions), np.int8),
            norms=np.ones(len(self.index.times)),
            embedding_sum=np.zeros(summed, np.int64),
        )
        self._cross_language = CrossLanguage(self._recipe, self.index)
        add_all_to_set(self._changed, self._alive())

    def rows(self, *, changed: bool) -> dict[int, VertexRow | None]:
        """All of them, or those that this batch changed."""
        vertices = self._changed.members() if changed else self._alive()
        is_alive = self.graph.alive[vertices]
        gone = self._serials[vertices[~is_alive & (vertices < self._before_batch)]]
        written = self._export(vertices[is_alive]).rows() if is_alive.any() else []
        return dict.fromkeys(gone.tolist()) | {row.serial: row for row in written}

    def rows_of(self, serials: Sequence[int]) -> list[VertexRow]:
        return self._export(np.searchsorted(self.serials, serials).astype(np.int32)).rows()

    def encoded(self, vertex: int) -> bytes:
        """As a reprint keeps its own vertex."""
        [row] = self._export(np.array([vertex], np.int32)).encoded().values()
        return row

    def vertex_of(self, serial: int) -> int | None:
        """None unless it is live."""
        vertex = int(self.serials.searchsorted(serial))
        is_live = serial in self.serials[vertex : vertex + 1] and self.graph.alive[vertex]
        return vertex if is_live else None

    def learned(self, *, changed: bool) -> dict[str, bytes | None]:
        return self.index.background.rows() if self._is_background_changed or not changed else {}

    def _take_out(self, vertices: Ints) -> Ints:
        self._unpost(vertices)
        lists.clear_all(self._row_edges, vertices)
        return graph.remove(self.graph, vertices)

    def _rewrite(self, rows: list[VertexRow]) -> None:
        """Store live vertices anew, all but their edges."""
        columns = VertexColumns.of(rows)
        vertices = self.serials.searchsorted(columns.serials).astype(np.int32)
        self._unpost(vertices)
        self._store(vertices, columns)
        self._reserve(0, len(columns.terms[1]))
        self._post(vertices)
        add_all_to_set(self._changed, vertices)

    def _alive(self) -> Ints:
        return np.flatnonzero(self.graph.alive).astype(np.int32)

    def _arrivals(self, bags: Bags, times: Longs, embeddings: NDArray[np.int8]) -> Arrivals:
        terms = self._terms.number(bags.terms[:, HASH])
        hashes = signatures(embeddings[:, : len(self.index.embedding_sum)])
        numbers = self._terms.number(hashes.ravel()).reshape(hashes.shape)
        lengths = norms(embeddings)
        return Arrivals(bags.bounds, bags.terms, terms, times, embeddings, lengths, numbers)

    def _number(self, serials: Sequence[int] | Longs) -> Ints:
        """Give serials the next vertex numbers, and grow all that is by vertex but the index."""
        first = self._numbered
        count = self._numbered = first + len(serials)
        self.texts.reserve(count)
        self.graph = self.graph.with_capacity(count, 0)
        self._changed = self._changed.with_capacity(count)
        self._serials = grown(self._serials, count)
        self._serials[first:count] = serials
        return np.arange(first, count, dtype=np.int32)

    def _reserve(self, stored: int, posted: int) -> None:
        self.index = self.index.with_capacity(self._numbered, self._terms.count, stored, posted)

    def _find_topic_vectors(self, bags: Bags, terms: Ints) -> Ints:
        topic_vectors = np.zeros((len(bags.bounds) - 1, WIDTH), np.int32)
        if self._params.for_news:
            votes, keys = self.index.name_votes, np.empty(MAX_TERMS, np.int64)
            find_topic_vectors(
                bags.bounds, bags.terms, terms, votes, self._topic_tables, keys, topic_vectors
            )
        return topic_vectors

    def _set_row_edges(self, vertices: Ints, bounds: Longs, pairs: Ints) -> None:
        self._row_edges = self._row_edges.with_capacity(self._numbered, len(pairs), grows=False)
        lists.fill(self._row_edges, vertices, bounds, pairs)

    def _take_reprints(self, reprints: Ints) -> dict[int, bytes]:
        """Take what the join stored for reprints out of the index, as `Joined.own_vertices`."""
        if not len(reprints):
            return {}
        own_vertices = self._export(reprints).encoded()
        unstore(self.index, reprints)
        return own_vertices

    def _add_to_graph(self, added: Ints, edges: Ints) -> None:
        self.live += len(added)
        add_all_to_set(self._changed, added)
        self.graph = self.graph.with_capacity(self._numbered, len(edges))
        graph.insert(self.graph, added, edges)

    def _update_background(self, leaving: Ints) -> None:
        """Count the oldest uncounted vertices in the background, if these leave few counted."""
        background, serials = self.index.background, self.serials
        first = int(np.searchsorted(serials, background.last_serial, "right"))
        alive = self.graph.alive[: len(serials)]
        if len(due := background.due(alive, first, self._in_background, self.live, leaving)):
            sample = background.sample(due[~self.index.near_duplicate[due]])
            _, terms = stored(self.index, sample, self.hashes)
            hashes = terms[terms[:, VALUE] != SIGNATURE, KEY]
            background.add(hashes, len(sample), int(serials[due[-1]]), self.live)
            self._is_background_changed = True
        self._in_background += len(due) - int((serials[leaving] <= background.last_serial).sum())

    def _export(self, vertices: Ints) -> VertexColumns:
        return VertexColumns(
            serials=self._serials[vertices].tolist(),
            edges=lists.flatten(self._row_edges, vertices),
            words=self.texts.words(vertices),
            terms=stored(self.index, vertices, self.hashes),
            times=self.index.times[vertices],
            embeddings=self.index.embeddings[vertices],
            roundup=self.graph.roundup[vertices],
            near_duplicate=self.index.near_duplicate[vertices],
            term_flags=self.index.term_flags[vertices],
            names=self.texts.names(vertices),
            topic_vectors=self.texts.topic_vectors(vertices),
            languages=self._cross_language.languages(vertices),
            outlets=self.graph.outlet[vertices],
        )

    def _load(self, serials: Sequence[int] | Longs, chunks: Iterable[VertexColumns]) -> None:
        """Add exported vertices, in any order. Their `serials` ascend from above all others."""
        if not len(added := self._number(serials)):
            return
        pairs = self.index.vectors.held
        for chunk in chunks:
            vertices = self.serials.searchsorted(chunk.serials).astype(np.int32)
            self._set_row_edges(vertices, *chunk.edges)
            self._store(vertices, chunk)
        if self.live:
            self._reserve(0, self.index.vectors.held - pairs)
        else:
            postings = self.index.postings.with_capacity(0, self.index.vectors.held, grows=False)
            self.index = self.index._replace(postings=postings)
            reserve_postings(self.index, added)
        with ThreadPoolExecutor(1, "post") as thread:
            posted = thread.submit(self._post, added)
            for some in np.split(added, range(_CHUNK, len(added), _CHUNK)):
                self._add_to_graph(some, live_edges(self._row_edges, self._serials, some))
        posted.result()

    def _store(self, vertices: Ints, columns: VertexColumns) -> None:
        """Store all of the columns but the edges under these vertices. Mutates `columns.terms`."""
        bounds, terms = columns.terms
        terms[:, KEY] = self._terms.number(terms[:, KEY])
        self._reserve(len(terms), 0)
        index = self.index
        index.times[vertices], self.graph.roundup[vertices] = columns.times, columns.roundup
        index.near_duplicate[vertices], index.norms[vertices] = columns.near_duplicate, 1
        index.term_flags[vertices] = columns.term_flags
        self.graph.outlet[vertices] = columns.outlets
        if columns.embeddings.shape[1] == self.dimensions:
            index.embeddings[vertices] = columns.embeddings
            index.norms[vertices] = norms(columns.embeddings)
        store_all(index, vertices, bounds, terms)
        self._cross_language.set_languages(index, vertices, columns.languages)
        self.texts.write(vertices, columns.words, columns.names, columns.topic_vectors)

    def _post(self, vertices: Ints) -> None:
        post_all(self.index, vertices)
        self._cross_language.post(self.index, vertices, self._row_edges)

    def _unpost(self, vertices: Ints) -> None:
        self._cross_language.unpost(self.index, vertices)
        unpost(self.index, vertices)
