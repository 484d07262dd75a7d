"""The live vertices: their vectors, the index over them, and the graph between them."""

from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.graph import graph
from clustering.graph.graph import Graph
from clustering.matching import posting
from clustering.matching.background import Background
from clustering.matching.bridges import Bridges
from clustering.matching.gists import gists_of, improvise
from clustering.matching.index import SIGNATURE, Index
from clustering.matching.join import Arrivals, Room, Trace, join
from clustering.matching.links import links_of
from clustering.matching.scorer import shipped
from clustering.matching.summaries import WORDS, Summaries, summarise
from clustering.matching.terms import Terms
from clustering.matching.vertices import Vertices, inherited, spare
from clustering.matching.wordings import Wordings
from clustering.model.rows import Bulk, Rows, VertexRow
from clustering.native import lists
from clustering.native.kernel import Ints, Longs, grown, union
from clustering.native.lists import KEY, VALUE, Lists
from clustering.native.overlap import ahead
from clustering.native.renumbering import Renumbering
from clustering.native.roster import Roster, enrol_all
from clustering.recipe import Describing, Recipe
from clustering.text.bags import FIRST_SENTENCE, HASH, MAX_TERMS, Bags
from clustering.text.proper_names import spelled
from clustering.text.signatures import norms, signatures
from clustering.text.themes import AS_BYTES, WIDTH, Curves, blender, find_themes
from clustering.text.weights import Scales

_SLACK = 1000
_CHUNK = 100_000
"""So many vertices make arrays large enough for the allocator to give back when they are freed."""


class Joined(NamedTuple):
    vertices: Ints
    """Each document's, which for a reprint is its original's."""
    added: Ints
    changed: Ints
    """All whose edges changed."""
    spares: dict[int, bytes]
    """By serial, what each reprint's own vertex would have held."""

    @staticmethod
    def together(runs: list["Joined"]) -> "Joined":
        if len(runs) == 1:
            return runs[0]
        vertices, added, changed, spares = zip(*runs, strict=True)
        return Joined(
            np.concatenate(vertices),
            np.concatenate(added),
            union(*changed),
            dict(ChainMap(*spares)),
        )


class Corpus:
    """A vertex has a serial for life, and a number that lasts until the corpus is compacted.

    Both rise with arrival.
    """

    def __init__(self, recipe: Recipe, dimensions: int, background: Background) -> None:
        self.graph = Graph.empty()
        self.index = Index.empty(dimensions, background)
        self._bridges = Bridges(recipe, dimensions)
        if recipe.bridging:  # Without a sum, the join stores embeddings and goes by words alone.
            self.index = self.index._replace(embedding_sum=self.index.embedding_sum[:0])
        self.scorer, self.trace = shipped(), Trace.of(1, recipe.matching)
        self._room = Room.of(recipe.matching)
        self._has_learned = False  # Whether this batch has changed the background.
        self._counted = 0  # The live vertices that have had their turn in the background.
        self._wordings = Wordings()
        self._numbered = 0
        self._curves, self._blender = Curves.of(recipe.theming), blender()
        self.live = 0
        self._recipe, self.dimensions = recipe, dimensions
        self._changed = Roster.empty()  # The vertices whose rows this batch has changed.
        self._stored = 0  # The vertices from before this batch.
        self._rules, self._scales = recipe.matching, Scales.of(recipe.weighting)
        self._roundups = recipe.roundups
        self._serials: Longs = np.zeros(0, np.int64)
        self._chosen = Lists.empty()  # For each vertex, its edges as its row has them.
        self._terms = Terms()

    @staticmethod
    def restored(recipe: Recipe, rows: Rows, bulk: Bulk) -> "Corpus":
        corpus = Corpus(recipe, rows.progress.dimensions or 0, Background.of(rows.learned))
        with closing(ahead(map(Vertices.of, bulk.vertices))) as chunks:
            corpus._load(bulk.serials, chunks)
        return corpus

    def renumbered(self, dimensions: int) -> "Corpus":
        """The live vertices in a new corpus. This one is used up, so that two are never held."""
        alive, corpus = self._alive(), Corpus(self._recipe, dimensions, self.index.background)
        is_resized = self.dimensions != dimensions
        self.graph = Graph.empty()._replace(roundup=self.graph.roundup)
        self.index = self.index._replace(postings=Lists.empty())
        parts = (alive[start : start + _CHUNK] for start in range(0, len(alive), _CHUNK))
        chunks = list(map(self._export, parts))
        self.index = Index.empty()
        corpus._load(self._serials[alive], (chunks.pop() for _ in range(len(chunks))))
        corpus.start_batch()
        if is_resized:  # Their embeddings are lost, and their rows must say so.
            enrol_all(corpus._changed, corpus._alive())
        return corpus

    def compact(self) -> Renumbering:
        """Close the gaps that vertices have left, at the start of a batch."""
        vertices = Renumbering.of(self.graph.alive[: self._numbered])
        for part in (self.graph, self.index, self._bridges, self._wordings):
            part.renumber(vertices)
        vertices.pack(self._serials, self._chosen.spans)
        self._stored = self._numbered = self.live
        return vertices

    @property
    def serials(self) -> Longs:
        """By vertex."""
        return self._serials[: self._numbered]

    @property
    def hashes(self) -> Ints:
        """By term."""
        return self._terms.hashes

    def start_batch(self) -> None:
        self._changed.drain()
        self._has_learned = False
        self._stored = self._numbered
        if not self.is_sparse:  # Both in one batch would make a longer pause.
            self._terms.sweep(self.index)

    def add(
        self,
        serials: Sequence[int],
        bags: Bags,
        times: Longs,
        embeddings: NDArray[np.int8],
        languages: Sequence[str] = (),
    ) -> Joined:
        first = self._numbered
        terms = self._terms.number(bags.terms[:, HASH])
        hashes = signatures(embeddings[:, : len(self.index.embedding_sum)])
        marks = self._terms.number(hashes.ravel()).reshape(hashes.shape)
        own = self._enrol(serials)
        self._make_room(len(terms) + marks.size, len(terms) + marks.size)
        new = Arrivals(bags.bounds, bags.terms, terms, times, embeddings, norms(embeddings), marks)
        sentences = bags.terms[:, FIRST_SENTENCE].max(initial=0) if self._rules.for_news else 0
        self._room = self._room.with_room(self._numbered, sentences)
        vertices, heaviest, edges = join(
            self.index,
            self.graph,
            new,
            first,
            self._room,
            self.trace,
            self.scorer,
            self._scales,
            self._rules,
            self._roundups,
        )
        names = spelled(bags, heaviest) if self._rules.for_news else [""] * len(heaviest)
        words = bags.written(heaviest[:, :WORDS])
        self._wordings.write(own, words, names, self._find_themes(bags, terms))
        added = own[vertices == own]
        self._bridges.note(self.index, own, languages)
        self.graph, edges = self._bridges.extend(self.index, self.graph, added, edges)
        later, earlier, weights = edges.T
        enrol_all(self._changed, earlier[self.graph.roundup[earlier]])
        chosen = np.column_stack([self._serials[later] - self._serials[earlier], weights])
        bounds = np.searchsorted(later, np.arange(first, self._numbered + 1))
        self._remember_edges(own, bounds, chosen.astype(np.int32))
        spares = self._spares(own[vertices != own])
        self._insert(added, edges)
        return Joined(vertices, added, graph.around(self.graph, added), spares)

    def wording(self, count: int) -> tuple[list[str], list[str]]:
        """The words and the names of the latest documents that were added."""
        latest = np.arange(self._numbered - count, self._numbered, dtype=np.int32)
        return self._wordings.words(latest), self._wordings.names(latest)

    def insert(self, row: VertexRow, edges: Longs) -> Ints:
        """Add a vertex, whose serial is above all others, with these (neighbour, weight) edges."""
        chosen = np.column_stack([row.serial - self._serials[edges[:, KEY]], edges[:, 1]])
        self._load(
            [row.serial], [Vertices.of([replace(row, edges=chosen.astype("<i4").tobytes())])]
        )
        return np.array([self._numbered - 1], np.int32)

    def reword(self, vertices: Ints, spares: list[bytes], titles: list[str]) -> None:
        """Give vertices the words of their new originals. Their edges stay."""
        rows = list(map(inherited, self._export(vertices).rows(), spares, titles))
        self._unpost(vertices)
        self._store(vertices, reworded := Vertices.of(rows))
        self._make_room(0, len(reworded.terms[1]))
        self._post(vertices)
        enrol_all(self._changed, vertices)

    def refresh(self, vertices: Ints, times: Longs) -> None:
        """Let similarity decay from these times, where they are hours later than a vertex's own."""
        is_late = times > self.index.times[vertices] + self._rules.stale
        np.maximum.at(self.index.times, vertices[is_late], times[is_late])
        enrol_all(self._changed, vertices[is_late])

    def remove(self, vertices: Ints) -> Ints:
        """Returns their surviving neighbours."""
        if self._rules.for_news:
            self._learn_before(vertices)
        self.live -= len(vertices)
        enrol_all(self._changed, vertices)
        self._unpost(vertices)
        lists.clear_all(self._chosen, vertices)
        return graph.remove(self.graph, vertices)

    @property
    def is_sparse(self) -> bool:
        """Whether too much room is lost to the vertices that have left."""
        return self._numbered > self.live + self.live // 6 + _SLACK

    def summarise(self, bounds: Longs, vertices: Ints, rules: Describing) -> Summaries:
        words = self._wordings.words(vertices)
        return summarise(self.index, self.graph.roundup, words, bounds, vertices, rules)

    def gists(self, bounds: Longs, vertices: Ints, quoted: list[int]) -> NDArray[np.bytes_]:
        """For each sample that `bounds` cut out of the vertices, some of which are `quoted`."""
        themes, are_quoted = self._wordings.themes(vertices), np.zeros(len(vertices), np.bool_)
        are_quoted[quoted] = True
        if self._rules.for_news:
            improvise(self.index, self._terms.hashes, vertices, themes)
        return gists_of(bounds, themes, are_quoted, self._blender).view(AS_BYTES).ravel()

    def rows(self, *, changed: bool) -> dict[int, VertexRow | None]:
        """All of them, or those that this batch changed."""
        vertices = self._changed.members() if changed else self._alive()
        is_alive = self.graph.alive[vertices]
        gone = self._serials[vertices[~is_alive & (vertices < self._stored)]]
        written = self._export(vertices[is_alive]).rows() if is_alive.any() else []
        return dict.fromkeys(gone.tolist()) | {row.serial: row for row in written}

    def rows_of(self, serials: Sequence[int]) -> list[VertexRow]:
        return self._export(np.searchsorted(self.serials, serials).astype(np.int32)).rows()

    def learned(self, *, changed: bool) -> dict[str, bytes | None]:
        return self.index.background.rows() if self._has_learned or not changed else {}

    def _alive(self) -> Ints:
        return np.flatnonzero(self.graph.alive).astype(np.int32)

    def _export(self, vertices: Ints) -> Vertices:
        return Vertices(
            self._serials[vertices].tolist(),
            lists.flatten(self._chosen, vertices),
            self._wordings.words(vertices),
            posting.stored(self.index, vertices, self.hashes),
            self.index.times[vertices],
            self.index.embeddings[vertices],
            self.graph.roundup[vertices],
            self.index.echo[vertices],
            self.index.traits[vertices],
            self._wordings.names(vertices),
            self._wordings.themes(vertices),
            self._bridges.languages(vertices),
        )

    def _load(self, serials: Sequence[int] | Longs, chunks: Iterable[Vertices]) -> None:
        """Add exported vertices, in any order, whose `serials` ascend from above all others."""
        if not len(added := self._enrol(serials)):
            return
        self._counted += bisect_right(serials, self.index.background.last_serial)
        pairs = self.index.vectors.held
        for chunk in chunks:
            numbers = self.serials.searchsorted(chunk.serials).astype(np.int32)
            self._remember_edges(numbers, *chunk.edges)
            self._store(numbers, chunk)
        if self.live:
            self._make_room(0, self.index.vectors.held - pairs)
        else:
            postings = self.index.postings.with_room(0, self.index.vectors.held, grows=False)
            self.index = self.index._replace(postings=postings)
            posting.reserve_postings(self.index, added)
        with ThreadPoolExecutor(1, "post") as aside:
            posted = aside.submit(self._post, added)
            for some in np.split(added, range(_CHUNK, len(added), _CHUNK)):
                self._insert(some, links_of(self._chosen, self._serials, some))
        posted.result()

    def _store(self, numbers: Ints, vertices: Vertices) -> None:
        """Put all that rows hold, but for edges, under these numbers. Mutates `vertices`."""
        bounds, terms = vertices.terms
        terms[:, KEY] = self._terms.number(terms[:, KEY])
        self._make_room(len(terms), 0)
        known = self.index
        known.times[numbers], self.graph.roundup[numbers] = vertices.times, vertices.roundup
        known.echo[numbers], known.norms[numbers] = vertices.echo, 1
        known.traits[numbers] = vertices.traits
        if vertices.embeddings.shape[1] == self.dimensions:
            known.embeddings[numbers], known.norms[numbers] = (
                vertices.embeddings,
                norms(vertices.embeddings),
            )
        posting.store_all(known, numbers, bounds, terms)
        self._bridges.note(known, numbers, vertices.languages)
        self._wordings.write(numbers, vertices.words, vertices.names, vertices.themes)

    def _post(self, vertices: Ints) -> None:
        posting.post_all(self.index, vertices)
        self._bridges.post(self.index, vertices, self._chosen)

    def _find_themes(self, bags: Bags, terms: Ints) -> Ints:
        themes = np.zeros((len(bags.bounds) - 1, WIDTH), np.int32)
        if self._rules.for_news:
            votes, keys = self.index.name_votes, np.empty(MAX_TERMS, np.int64)
            find_themes(bags.bounds, bags.terms, terms, votes, self._curves, keys, themes)
        return themes

    def _unpost(self, vertices: Ints) -> None:
        self._bridges.unpost(self.index, vertices)
        posting.unpost(self.index, vertices)

    def _spares(self, reprints: Ints) -> dict[int, bytes]:
        if not len(reprints):
            return {}
        rows = self._export(reprints).rows()
        posting.unstore(self.index, reprints)
        return {row.serial: spare(row) for row in rows}

    def _learn_before(self, leaving: Ints) -> None:
        background, serials = self.index.background, self.serials
        first = int(np.searchsorted(serials, background.last_serial, "right"))
        alive = self.graph.alive[: len(serials)]
        if len(due := background.due(alive, first, self._counted, self.live, leaving)):
            sample = background.sample(due[~self.index.echo[due]])
            _, terms = posting.stored(self.index, sample, self.hashes)
            hashes = terms[terms[:, VALUE] != SIGNATURE, KEY]
            background.add(hashes, len(sample), int(serials[due[-1]]), self.live)
            self._has_learned = True
        self._counted += len(due) - int((serials[leaving] <= background.last_serial).sum())

    def _make_room(self, stored: int, posted: int) -> None:
        self.index = self.index.with_room(self._numbered, self._terms.count, stored, posted)

    def _enrol(self, serials: Sequence[int] | Longs) -> Ints:
        """Number new vertices, and make room for them outside the index."""
        first = self._numbered
        count = self._numbered = first + len(serials)
        self._wordings.make_room(count)
        self.graph = self.graph.with_room(count, 0)
        self._changed, self._serials = self._changed.with_room(count), grown(self._serials, count)
        self._serials[first:count] = serials
        return np.arange(first, count, dtype=np.int32)

    def _remember_edges(self, vertices: Ints, bounds: Longs, chosen: Ints) -> None:
        self._chosen = self._chosen.with_room(self._numbered, len(chosen), grows=False)
        lists.fill(self._chosen, vertices, bounds, chosen)

    def _insert(self, added: Ints, edges: Ints) -> None:
        self.live += len(added)
        enrol_all(self._changed, added)
        self.graph = self.graph.with_room(self._numbered, len(edges))
        graph.insert(self.graph, added, edges)
