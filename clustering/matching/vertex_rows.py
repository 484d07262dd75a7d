"""Converts between stored vertex rows and the arrays that the corpus keeps."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.matching.index import FLAGGED_TERMS, TermFlags
from clustering.model.rows import VertexRow
from clustering.model.table import borne_out
from clustering.model.times import UNDATED
from clustering.native.growable import lengthen_objects
from clustering.native.kernel import Bytes, Flags, Ints, Longs, grown, kernel
from clustering.native.lists import KEY, VALUE, Lists, length_of, pairs_of, prefetch_range
from clustering.native.renumbering import Renumbering, extend_permutation
from clustering.text.topic_vectors import AS_BYTES, WIDTH

Ragged = tuple[Longs, Ints]
"""Bounds, and the pairs that they divide."""

WORDS = 10
"""How many of a vertex's terms keep their spelling, to serve as keywords."""

_PAIR_BYTES = 8
_FLAG_BYTES = 2 * FLAGGED_TERMS
_AHEAD = 8
"""How many vertices ahead `live_edges` prefetches."""
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(VertexRow).decode


class VertexColumns(NamedTuple):
    """The fields of `VertexRow`, each for many vertices."""

    serials: list[int]
    edges: Ragged
    words: list[str]
    terms: Ragged
    times: Longs
    embeddings: NDArray[np.int8]
    roundup: Flags
    near_duplicate: Flags
    term_flags: TermFlags
    names: list[str]
    topic_vectors: Ints
    languages: list[str]
    outlets: Bytes

    @staticmethod
    def of(rows: Sequence[VertexRow]) -> "VertexColumns":
        embeddings = np.frombuffer(b"".join([row.embedding for row in rows]), np.int8)
        flags = b"".join([row.term_flags.ljust(_FLAG_BYTES, b"\0") for row in rows])
        topic_vectors = np.array([row.topic_vector for row in rows], AS_BYTES)
        return VertexColumns(
            serials=[row.serial for row in rows],
            edges=_to_ragged([row.edges for row in rows]),
            words=[row.words for row in rows],
            terms=_to_ragged([row.terms for row in rows]),
            times=np.array([UNDATED if row.time is None else row.time for row in rows], np.int64),
            embeddings=embeddings.reshape(len(rows), -1),
            roundup=np.array([row.roundup for row in rows], np.bool_),
            near_duplicate=np.array([row.near_duplicate for row in rows], np.bool_),
            term_flags=np.frombuffer(flags, "<u2").reshape(-1, FLAGGED_TERMS),
            names=[row.names for row in rows],
            topic_vectors=topic_vectors[:, None].view("<i4"),
            languages=[row.lang for row in rows],
            outlets=np.array([row.outlet for row in rows], np.uint8),
        )

    def rows(self) -> list[VertexRow]:
        columns = (
            self.serials,
            _to_bytes(self.edges),
            self.words,
            _to_bytes(self.terms),
            [None if time == UNDATED else time for time in self.times.tolist()],
            map(bytes, self.embeddings) if self.embeddings.size else [b""] * len(self.serials),
            self.roundup.tolist(),
            self.near_duplicate.tolist(),
            # NumPy drops the trailing zeros of these byte strings, which makes the rows smaller.
            self.term_flags.astype("<u2").view(f"S{_FLAG_BYTES}").ravel().tolist(),
            self.names,
            self.topic_vectors.view(AS_BYTES).ravel().tolist(),
            self.languages,
            self.outlets.tolist(),
        )
        return list(map(VertexRow, *columns))

    def encoded(self) -> dict[int, bytes]:
        """By serial, each row as a reprint keeps it, without the serial and the time."""
        count = len(self.serials)
        rows = self._replace(serials=[0] * count, times=np.full(count, UNDATED)).rows()
        return dict(zip(self.serials, map(_encode, rows), strict=True))


class VertexTexts:
    """The fields of each vertex that only labelling reads: words, names and topic vector.

    They are bulky, so a renumbering moves only each vertex's index into them.
    """

    def __init__(self) -> None:
        self._places: Ints = np.zeros(0, np.int32)
        self._texts = {"words": np.zeros(0, object), "names": np.zeros(0, object)}
        self._topic_vectors: Ints = np.zeros((0, WIDTH), np.int32)

    def reserve(self, vertices: int) -> None:
        self._places = extend_permutation(self._places, vertices)
        self._topic_vectors = grown(self._topic_vectors, vertices)
        lengthen_objects(self._texts, len(self._topic_vectors))

    def write(
        self, vertices: Ints, words: Sequence[str], names: Sequence[str], topic_vectors: Ints
    ) -> None:
        places = self._places[vertices]
        self._texts["words"][places], self._texts["names"][places] = words, names
        self._topic_vectors[places] = topic_vectors

    def words(self, vertices: Ints) -> list[str]:
        words: list[str] = self._texts["words"][self._places[vertices]].tolist()
        return words

    def names(self, vertices: Ints) -> list[str]:
        names: list[str] = self._texts["names"][self._places[vertices]].tolist()
        return names

    def topic_vectors(self, vertices: Ints) -> Ints:
        return self._topic_vectors.take(self._places[vertices], axis=0)

    def renumber(self, vertices: Renumbering) -> None:
        vertices.rotate(self._places)


def inherited(row: VertexRow, own_vertex: bytes, title: str) -> VertexRow:
    """A vertex's row once a reprint, which kept `own_vertex`, has become its original."""
    if not own_vertex:  # A reprint from format 1 kept only its title.
        return replace(row, words=" ".join(borne_out(row.words.split(), {"": title})), names="")
    own = _decode(own_vertex)
    if len(own.embedding) != len(row.embedding):
        own.embedding = bytes(len(row.embedding))
    return replace(
        own,
        serial=row.serial,
        time=row.time,
        roundup=row.roundup,
        near_duplicate=row.near_duplicate,
        outlet=row.outlet,
    )


@kernel
def live_edges(row_edges: Lists, serials: Longs, vertices: Ints) -> Ints:
    """These vertices' stored edges as (later, earlier, weight), less those to removed vertices."""
    most = count = 0
    for vertex in vertices:
        most += length_of(row_edges, vertex)
    edges = np.empty((most, 3), np.int32)
    for i, vertex in enumerate(vertices):
        prefetch_range(row_edges, vertices[min(i + _AHEAD, len(vertices) - 1)], 0, _AHEAD)
        pairs = pairs_of(row_edges, vertex)
        for j in range(len(pairs)):
            # A binary search. Two numbers are never further apart than their serials.
            wanted, span = serials[vertex] - pairs[j, KEY], min(pairs[j, KEY], vertex)
            earlier = vertex - span
            while span > 1:
                earlier += span // 2 * (serials[earlier + span // 2] <= wanted)
                span -= span // 2
            edges[count, 0], edges[count, 1], edges[count, 2] = vertex, earlier, pairs[j, VALUE]
            count += serials[earlier] == wanted
    return edges[:count]


def _to_ragged(parts: list[bytes]) -> Ragged:
    pairs = np.frombuffer(bytearray().join(parts), "<i4").reshape(-1, 2)
    return np.cumsum([0, *map(len, parts)]) // _PAIR_BYTES, pairs


def _to_bytes(ragged: Ragged) -> list[bytes]:
    bounds, pairs = ragged
    whole = pairs.astype("<i4", copy=False).tobytes()
    return [whole[start:end] for start, end in pairwise((bounds * _PAIR_BYTES).tolist())]
