"""The live vertices' vectors, and the inverted index that finds those similar to a new vector."""

import numpy as np
from numpy.typing import NDArray

from clustering.graph.graph import Graph
from clustering.matching.background import Background
from clustering.native import lists
from clustering.native.bundles import Bundle
from clustering.native.instructions import prefetch
from clustering.native.kernel import (
    Bytes,
    Flags,
    Floats,
    Ints,
    Longs,
    grown,
    grown_fields,
    inline,
    kernel,
    wide,
)
from clustering.native.lists import KEY, LENGTH, START, VALUE, Lists, keys_of, length_of, pairs_of
from clustering.native.numbering import Numbering
from clustering.native.renumbering import Renumbering, extend_permutation
from clustering.recipe import MatchParams
from clustering.text.bags import MAX_TERMS
from clustering.text.weights import TERM_SCALE

SCORE_SCALE = TERM_SCALE * TERM_SCALE
"""The product of a vector with itself, which stands for a similarity of 1."""
LOW = (1 << 32) - 1
"""Masks the vertex in a key, `score << 32 | vertex`. Keys sort by score and then by arrival."""
SIGNATURE = -1
"""The stored weight of a term that is a hash of the embedding. It only finds candidates."""
UNIT = 1 << 12
"""The length that each embedding has in a sum of embeddings."""

_SIGNATURE_WEIGHT = TERM_SCALE // 6
"""A signature's weight in a search: a shared signature counts as a cosine of 1/36."""
_AHEAD = 4
"""How many vertices ahead a loop prefetches."""
_TERM_SLACK = 10_000
"""The fewest new terms between two sweeps of the term numbers, each of which reads them all."""
_BY_VERTEX = ("term_flags", "times", "near_duplicate", "norms", "embeddings")

TermFlags = NDArray[np.uint16]
"""16 bits for each weighted term of a vertex. From the lowest: the four IS_ flags, 4 bits of
rarity, 3 for the part of the text that first uses the term, and 5 for its place in the text."""

FLAGGED_TERMS = 32
"""How many of a vertex's terms have flags. They are 0 in format 1 and in the profile `paper`."""
IS_NAME, IS_CERTAIN, IS_TITLED, IS_NUMBER = 1, 2, 4, 8
"""IS_CERTAIN says that capitals decided IS_NAME. IS_TITLED says that the title has the term."""
RARITY_SHIFT, PART_SHIFT, PLACE_SHIFT = 4, 8, 11
RAREST, NO_PART, LAST_PLACE = 15, 7, 31
"""The largest value of each field. A term has NO_PART if only the title uses it."""
RARITY_STEP = 2 / 3
"""The unit of the stored rarity, which is minus the log of the share that usually has the term."""


class Scratch(Bundle):
    """Working arrays for kernels. All but `keys` are zero between kernels."""

    query: Ints
    """By term: its place and weight in the loaded query, as `load_query` packs them."""
    ranks: Bytes
    """By place in the loaded query, from 1: the rank of the term's weight, from 1."""
    marks: Bytes
    """A set of the low bits of terms."""
    products: Longs
    """By vertex: its product so far with the vector that is searched for."""
    keys: Longs
    """The result of `search`, and then the neighbours that the join chooses."""
    new_edges: Ints
    """By vertex: how many edges the running join has given it. The graph gets them afterwards."""
    new_neighbour: Ints
    """By vertex: the other end of the latest such edge that is a match, plus one."""
    has_new_roundup: Flags
    """By vertex: whether such an edge leads to a roundup, which needs the vertex in a story."""

    @staticmethod
    def empty() -> "Scratch":
        return Scratch(
            query=np.zeros(0, np.int32),
            ranks=np.zeros(MAX_TERMS + 1, np.uint8),
            marks=np.zeros(MAX_TERMS + 1, np.uint8),
            products=np.zeros(0, np.int64),
            keys=np.zeros(0, np.int64),
            new_edges=np.zeros(0, np.int32),
            new_neighbour=np.zeros(0, np.int32),
            has_new_roundup=np.zeros(0, np.bool_),
        )

    def with_capacity(self, vertices: int, terms: int) -> "Scratch":
        by_vertex = "products", "keys", "new_edges", "new_neighbour", "has_new_roundup"
        return self._replace(
            **grown_fields(self, terms, "query"), **grown_fields(self, vertices, *by_vertex)
        )


class Index(Bundle):
    """Frequencies leave near-duplicates out, or a flood of rewrites would make its words common."""

    vectors: Lists
    """For each vertex, (term, weight) pairs: the heaviest first, and signatures last."""
    unweighted: Lists
    """For each vertex, the terms that were too light for its vector."""
    postings: Lists
    """For each term, the (vertex, weight) pairs of the vectors that have it, in vertex order."""
    frequency: Ints
    """For each term, the number of vertices that have it, weighted or not."""
    duplicate_frequency: Ints
    """For each term, the number of near-duplicates that have it, which keep its number in use."""
    document_count: Longs
    """Its one element is the number of vertices that `frequency` counts."""
    name_votes: Ints
    """For each term, the vectors whose text writes it as a name, less those whose text does not."""
    background: Background
    term_flags: TermFlags
    """By vertex and by rank in its vector."""
    times: Longs
    """For each vertex, the time from which its similarity to others decays."""
    near_duplicate: Flags
    norms: Floats
    """For each vertex, the length of its embedding."""
    embeddings: NDArray[np.int8]
    embedding_sum: Longs
    """If it is empty, the join stores embeddings but compares terms alone."""
    scratch: Scratch

    @staticmethod
    def empty(background: Background | None = None) -> "Index":
        return Index(
            vectors=Lists.empty(),
            unweighted=Lists.empty(width=1),
            postings=Lists.empty(),
            frequency=np.zeros(0, np.int32),
            duplicate_frequency=np.zeros(0, np.int32),
            document_count=np.zeros(1, np.int64),
            name_votes=np.zeros(0, np.int32),
            background=background or Background.of({}),
            term_flags=np.zeros((0, FLAGGED_TERMS), np.uint16),
            times=np.zeros(0, np.int64),
            near_duplicate=np.zeros(0, np.bool_),
            norms=np.zeros(0, np.float64),
            embeddings=np.zeros((0, 0), np.int8),
            embedding_sum=np.zeros(0, np.int64),
            scratch=Scratch.empty(),
        )

    def with_capacity(self, vertices: int, terms: int, stored: int, posted: int) -> "Index":
        """Fit `vertices` and `terms` in all, and more pairs: `stored` ones and `posted` ones."""
        return self._replace(
            vectors=self.vectors.with_capacity(vertices, stored, grows=False),
            unweighted=self.unweighted.with_capacity(vertices, stored, grows=False),
            postings=self.postings.with_capacity(terms, posted),
            scratch=self.scratch.with_capacity(vertices, terms),
            **grown_fields(self, terms, "frequency", "duplicate_frequency", "name_votes"),
            **grown_fields(self, vertices, *_BY_VERTEX),
        )

    def renumber(self, vertices: Renumbering) -> None:
        vertices.pack(self.vectors.spans, self.unweighted.spans)
        vertices.pack(*(getattr(self, name) for name in _BY_VERTEX))
        vertices.rename_keys(self.postings)


class TermNumbers:
    """Gives the hashes of terms their numbers in the index. No result may depend on a number."""

    def __init__(self) -> None:
        self.hashes: Ints = np.zeros(0, np.int32)
        """By number."""
        self.count = 0
        """Every number is below it."""
        self._order = Numbering()
        self._numbers: Ints = np.zeros(0, np.int32)  # By place in `_order`. Free numbers follow.
        self._sweep_at = _TERM_SLACK

    def number(self, hashes: Ints | Longs) -> Ints:
        places, firsts = self._order.number(hashes.astype(np.int64))
        self.count = max(self.count, len(self._order))
        self._numbers = extend_permutation(self._numbers, self.count)
        self.hashes = grown(self.hashes, self.count)
        numbers = self._numbers.take(places)
        self.hashes[numbers[firsts]] = hashes[firsts]
        return numbers

    def sweep(self, index: Index) -> None:
        """Free the numbers of the terms that no vertex has, once enough terms are new."""
        if len(self._order) < self._sweep_at:
            return
        numbers = self._numbers[: len(self._order)]
        are_used = (index.frequency | index.duplicate_frequency).take(numbers) != 0
        used = int(np.count_nonzero(are_used))
        if 8 * used < 7 * len(numbers):
            Renumbering.of(are_used).rotate(self._numbers)
            self._order = Numbering(used)
            self._order.number(self.hashes.take(self._numbers[:used]).astype(np.int64))
        self._sweep_at = len(self._order) + used // 4 + _TERM_SLACK


@inline
def size_of(index: Index, vertex: int) -> int:
    return length_of(index.vectors, vertex) + length_of(index.unweighted, vertex)


@inline
def can_take_edge(index: Index, graph: Graph, vertex: int, params: MatchParams) -> bool:
    degree = length_of(graph.edges, vertex) + index.scratch.new_edges[vertex]
    return bool(degree < params.max_degree)


@kernel
def search(index: Index, vector: Ints, params: MatchParams) -> int:
    """Put the key of each candidate in `scratch.keys`, and return how many there are.

    Only the latest postings of each term are read, so a score may fall short of the true product.
    """
    products, keys, postings = index.scratch.products, index.scratch.keys, index.postings
    min_product = int(params.candidate_share * params.beta * SCORE_SCALE)
    for rank in range(len(vector)):
        wanted = _postings_to_read(postings, vector, rank, params)
        if wanted and params.for_news:
            length = length_of(postings, vector[rank, KEY])
            lists.prefetch_range(postings, vector[rank, KEY], length - wanted, length)
    met = 0
    for rank in range(len(vector)):
        wanted = _postings_to_read(postings, vector, rank, params)
        if not wanted:
            continue
        weight = _posted_weight(vector[rank, VALUE])
        pairs = pairs_of(postings, vector[rank, KEY])
        latest = pairs[len(pairs) - wanted :]
        for i in range(len(latest)):
            vertex = latest[i, KEY]
            product = products[vertex]
            keys[met] = vertex
            met += product == 0
            products[vertex] = product + weight * latest[i, VALUE]
    count = 0
    for i in range(met):
        vertex = keys[i]
        product = products[vertex]
        products[vertex] = 0
        keys[count] = product << 32 | vertex
        count += product >= min_product
    return count


@kernel
def _postings_to_read(postings: Lists, vector: Ints, rank: int, params: MatchParams) -> int:
    """None for a term that is both light and common, as it would cost much and find little."""
    if not vector[rank, VALUE]:
        return 0
    length = length_of(postings, vector[rank, KEY])
    is_light = rank >= params.leading_terms and vector[rank, VALUE] != SIGNATURE
    return 0 if is_light and 2 * length > params.max_postings else min(length, params.max_postings)


@inline
def _posted_weight(weight: int) -> int:
    return wide(_SIGNATURE_WEIGHT if weight == SIGNATURE else weight)


@kernel
def store(index: Index, vertex: int, vector: Ints) -> None:
    """Keep a vertex's terms, given in the order: weighted, unweighted, signatures."""
    light = 0
    for i in range(len(vector)):
        light += not vector[i, VALUE]
    lists.allocate(index.vectors, vertex, len(vector) - light)
    lists.allocate(index.unweighted, vertex, light)
    pairs, terms, light = pairs_of(index.vectors, vertex), keys_of(index.unweighted, vertex), 0
    for i in range(len(vector)):
        if vector[i, VALUE]:
            pairs[i - light, KEY], pairs[i - light, VALUE] = vector[i, KEY], vector[i, VALUE]
        else:
            terms[light], light = vector[i, KEY], light + 1


@kernel
def store_all(index: Index, vertices: Ints, bounds: Longs, pairs: Ints) -> None:
    for i, vertex in enumerate(vertices):
        coming = vertices[min(i + _AHEAD, len(vertices) - 1)]
        prefetch(index.vectors.spans, coming)
        prefetch(index.unweighted.spans, coming)
        store(index, wide(vertex), pairs[bounds[i] : bounds[i + 1]])


@kernel
def stored(index: Index, vertices: Ints, hashes: Ints) -> tuple[Longs, Ints]:
    """The `bounds` and `pairs` that `store_all` took, with each term's hash for its number."""
    bounds = np.zeros(len(vertices) + 1, np.int64)
    for i, vertex in enumerate(vertices):
        bounds[i + 1] = bounds[i] + size_of(index, vertex)
    whole = np.zeros((bounds[-1], 2), np.int32)
    for i, vertex in enumerate(vertices):
        pairs, light = pairs_of(index.vectors, vertex), keys_of(index.unweighted, vertex)
        weighted = 0
        for rank in range(len(pairs)):
            weighted += pairs[rank, VALUE] > 0
            at = bounds[i] + rank + len(light) * (pairs[rank, VALUE] == SIGNATURE)
            whole[at, KEY], whole[at, VALUE] = hashes[pairs[rank, KEY]], pairs[rank, VALUE]
        for at, term in enumerate(light, bounds[i] + weighted):
            whole[at, KEY] = hashes[term]
    return bounds, whole


@kernel
def unstore(index: Index, vertices: Ints) -> None:
    lists.clear_all(index.vectors, vertices)
    lists.clear_all(index.unweighted, vertices)


@kernel
def post(index: Index, vertex: int) -> None:
    """Add a stored vertex to the postings and the statistics. Its other fields must be set."""
    vector = pairs_of(index.vectors, vertex)
    _add_to_statistics(index, vertex, wide(1))
    for i in range(len(vector)):
        lists.insert(index.postings, wide(vector[i, KEY]), vertex, _posted_weight(vector[i, VALUE]))


@kernel
def post_all(index: Index, vertices: Ints) -> None:
    for i, vertex in enumerate(vertices):
        _prefetch_postings(index, vertices[i:], True)
        post(index, wide(vertex))


@kernel
def reserve_postings(index: Index, vertices: Ints) -> None:
    """Size empty postings for these vertices, so that no list moves during a restore."""
    counts = index.scratch.query
    for i, vertex in enumerate(vertices):
        coming = vertices[min(i + _AHEAD, len(vertices) - 1)]
        lists.prefetch_range(index.vectors, coming, 0, FLAGGED_TERMS)
        vector = pairs_of(index.vectors, vertex)
        for rank in range(len(vector)):
            counts[vector[rank, KEY]] += 1
    for term in range(len(counts)):
        if counts[term]:
            lists.reserve(index.postings, term, counts[term])
            counts[term] = 0


@kernel
def unpost(index: Index, vertices: Ints) -> None:
    """Undo `post` and `store`."""
    for i, vertex in enumerate(vertices):
        _prefetch_postings(index, vertices[i:], False)
        vector = pairs_of(index.vectors, vertex)
        for rank in range(len(vector)):
            lists.discard(index.postings, vector[rank, KEY], vertex)
        _add_to_statistics(index, wide(vertex), wide(-1))
    unstore(index, vertices)


@kernel
def _prefetch_postings(index: Index, coming: Ints, at_end: bool) -> None:
    """Prefetch for the next vertices, in stages: terms, then spans, then one end of each list."""
    if len(coming) > _AHEAD:
        last = coming[_AHEAD]
        lists.prefetch_range(index.vectors, last, 0, FLAGGED_TERMS)
        lists.prefetch_range(index.unweighted, last, 0, length_of(index.unweighted, last))
        later, sooner = pairs_of(index.vectors, coming[2]), pairs_of(index.vectors, coming[1])
        for rank in range(len(later)):
            prefetch(index.postings.spans, later[rank, KEY])
        for rank in range(len(sooner)):
            span = index.postings.spans[sooner[rank, KEY]]
            prefetch(index.postings.pool, span[START] + span[LENGTH] * at_end)


@kernel
def _add_to_statistics(index: Index, vertex: int, sign: int) -> None:
    is_counted = not index.near_duplicate[vertex]
    index.document_count[0] += sign * is_counted
    frequency = index.frequency if is_counted else index.duplicate_frequency
    vector = pairs_of(index.vectors, vertex)
    for term in keys_of(index.unweighted, vertex):
        frequency[term] += sign
    for rank in range(len(vector)):
        frequency[vector[rank, KEY]] += sign
        if rank < FLAGGED_TERMS:
            flags = wide(index.term_flags[vertex, rank])
            vote = (flags & IS_CERTAIN > 0) * (2 * (flags & IS_NAME) - 1)
            index.name_votes[vector[rank, KEY]] += sign * vote
    if len(index.embedding_sum) and is_counted:
        scale = sign * UNIT / index.norms[vertex]
        for i in range(len(index.embedding_sum)):
            index.embedding_sum[i] += int(index.embeddings[vertex, i] * scale)
