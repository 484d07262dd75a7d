"""A story's centroid: the mean of its latest members' topic vectors. Storylines compare these."""

import numpy as np
from numpy.typing import NDArray

from clustering.matching.corpus import Corpus
from clustering.matching.index import Index
from clustering.native.kernel import Flags, Ints, Longs, kernel, wide
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.text.topic_vectors import AS_BYTES, MAX_AVERAGED, UNIT, WIDTH, packed, weighted_mean
from clustering.text.weights import TERM_SCALE

_LIKELY_NAMES = 6


def story_centroids(
    corpus: Corpus, bounds: Longs, vertices: Ints, quoted: list[int], room: Longs
) -> NDArray[np.bytes_]:
    """One for each sample that `bounds` cut out of the vertices.

    A centroid takes its terms only from the vertices at the places in `quoted`, so that erasing
    what a story quotes erases its centroid too.
    """
    topic_vectors = corpus.texts.topic_vectors(vertices)
    if corpus.has_topic_vectors:
        _fill_in(corpus.index, corpus.hashes, vertices, topic_vectors)
    are_quoted = np.zeros(len(vertices), np.bool_)
    are_quoted[quoted] = True
    centroids = np.empty((len(bounds) - 1, WIDTH), np.int32)
    ones = np.ones((2, MAX_AVERAGED), np.int32)
    _blend_samples(bounds, topic_vectors, are_quoted, ones, room, centroids)
    return centroids.view(AS_BYTES).ravel()


@kernel
def _fill_in(index: Index, hashes: Ints, vertices: Ints, topic_vectors: Ints) -> None:
    """A vertex from format 1 has no topic vector, so its heaviest terms stand in for one."""
    for row, vertex in enumerate(vertices):
        vector = pairs_of(index.vectors, vertex)
        if not topic_vectors[row, 0] and not index.term_flags[vertex, 0]:
            for rank in range(min(WIDTH, len(vector))):
                weight = vector[rank, VALUE] * UNIT // TERM_SCALE
                if weight > 0:
                    is_name = rank < _LIKELY_NAMES
                    topic_vectors[row, rank] = packed(hashes[vector[rank, KEY]], is_name, weight)


@kernel
def _blend_samples(
    bounds: Longs, topic_vectors: Ints, are_quoted: Flags, ones: Ints, room: Longs, centroids: Ints
) -> None:
    rows, masses = ones[0], ones[1]
    for sample in range(len(centroids)):
        count = vouching = 0
        for is_quoted in (True, False):
            for row in range(bounds[sample], bounds[sample + 1]):
                if are_quoted[row] == is_quoted and count < MAX_AVERAGED:
                    rows[count] = row
                    count, vouching = count + 1, vouching + is_quoted
        weighted_mean(topic_vectors, rows[:count], masses, wide(vouching), room, centroids[sample])
