"""For samples of vertices: how typical each vertex is, and the words that weigh most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.labelling.headlines import plainness
from clustering.labelling.keywords import keywords
from clustering.labelling.sums import rank_terms, unpacked
from clustering.labelling.weights import Samples
from clustering.matching.index import Index
from clustering.matching.vertex_rows import WORDS
from clustering.native.kernel import Flags, Floats, Ints, Longs, kernel, wide
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.recipe import LabelParams

_OFF_TOPIC = 0.7
"""The factor for a title with none of the story's keywords, such as a prompt to read on."""


class Summaries(NamedTuple):
    """Vertices are given by their places among all that were sampled."""

    bounds: Longs
    fits: Floats
    """For each vertex, how close it is to its sample's sum, with less for older vertices."""
    keywords: list[str]
    """Separated by spaces."""
    donors: Ints
    """For each sample, the vertices that spell its keywords, and then -1."""


def summarise(
    index: Index, roundup: Flags, words: Sequence[str], samples: Samples, params: LabelParams
) -> Summaries:
    """`words` has each sampled vertex's spellings."""
    bounds, vertices, freshness, weights, _ = samples
    fits, terms = _summarise(index, roundup, bounds, vertices, freshness, weights, params)
    return Summaries(bounds, fits, *keywords(words, bounds, terms))


def best_headlines(
    summaries: Summaries, titles: Sequence[str], urls: Sequence[str | None], params: LabelParams
) -> list[int]:
    """For each sample, a typical article whose title is plain news and has the keywords."""
    fits, bounds = summaries.fits.tolist(), summaries.bounds.tolist()
    chosen: list[int] = bounds[:-1]
    for sample in (summaries.bounds[1:] > summaries.bounds[:-1] + 1).nonzero()[0].tolist():
        words, most = summaries.keywords[sample].split(), 0.0
        places = sorted(range(*bounds[sample : sample + 2]), key=fits.__getitem__, reverse=True)
        for place in places[: params.headline_candidates]:
            if fits[place] * (1 + params.keyword_bonus * len(words)) <= most:
                break
            title = titles[place]
            found = sum(map(title.casefold().__contains__, words))
            fit = fits[place] * (1 + params.keyword_bonus * found if found else _OFF_TOPIC)
            if fit > most and (fit := fit * plainness(title, urls[place])) > most:
                chosen[sample], most = place, fit
    return chosen


@kernel
def _summarise(
    index: Index,
    roundup: Flags,
    bounds: Longs,
    vertices: Ints,
    freshness: Floats,
    weights: Floats,
    params: LabelParams,
) -> tuple[Floats, Ints]:
    """Each vertex's closeness to its sample's sum, and each sum's heaviest terms.

    A term is given as a vertex's place and the term's rank in that vertex; the rank is -1 past the
    last term. A roundup counts for very little.
    """
    total = index.scratch.query
    fits = np.ones(len(vertices))
    spelled = np.full((len(bounds) - 1, WORDS, 2), -1, np.int32)
    keys = np.empty((params.sample_size + 1) * WORDS, np.int64)
    for group in range(len(spelled)):
        sample = vertices[bounds[group] : bounds[group + 1]]
        if len(sample) == 1:
            for rank in range(WORDS):
                spelled[group, rank, 0], spelled[group, rank, 1] = 0, rank
            continue
        start = bounds[group]
        for place, vertex in enumerate(sample):
            vector, share = (
                pairs_of(index.vectors, vertex),
                weights[start + place] / (1 + 7 * roundup[vertex]),
            )
            for i in range(len(vector)):
                total[vector[i, KEY]] += int(max(vector[i, VALUE], 0) * share)
        for place, vertex in enumerate(sample):
            vector, product = pairs_of(index.vectors, vertex), 0
            for i in range(len(vector)):
                product += wide(total[vector[i, KEY]]) * max(vector[i, VALUE], 0)
            fits[start + place] = product * freshness[start + place] ** 0.5 * (not roundup[vertex])
        for i in range(rank_terms(index, sample, WORDS, keys)):
            _, spelled[group, i, 0], spelled[group, i, 1] = unpacked(keys[i], WORDS)
        for vertex in sample:
            vector = pairs_of(index.vectors, vertex)
            for i in range(len(vector)):
                total[vector[i, KEY]] = 0
    return fits, spelled
