"""The pairs that the engine compares in a dataset, with their features and their truth."""

from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from clustering.matching.background import Background
from clustering.matching.corpus import Corpus
from clustering.matching.index import LOW
from clustering.matching.join import join
from clustering.model.rows import ProgressRow
from clustering.model.settings import EngineSettings
from clustering.model.times import HOUR, to_time
from clustering.recipe import UNLIMITED, Recipe
from clustering.text.analyser import Analyser
from clustering.text.signatures import quantised

_PAIRS = 15_000
"""The pairs that are drawn from a dataset of weight 1."""
_BATCH = 200
"""The most articles between two expiries."""
_NEARBY = 4 * HOUR
"""The two periods' shares of an overlaid stream are counted within this time of an article."""


class Pairs(NamedTuple):
    features: np.ndarray
    is_same: np.ndarray
    """They have one label."""
    cross_odds: np.ndarray
    """In overlaid periods, the odds that a pair of unrelated documents is from both; else 0."""


def pairs_in(dataset):
    """A sample, in which close pairs and those of a document with few candidates are favoured."""
    *columns, odds = map(
        np.concatenate, zip(*(_compared(s, dataset) for s in dataset.streams), strict=True)
    )
    rng = np.random.default_rng(0)
    sample = rng.choice(len(odds), int(_PAIRS * dataset.weight), p=odds / odds.sum())
    return Pairs(*(column[sample].astype(np.float32) for column in columns))


def _compared(stream, dataset):
    documents, labels = zip(*stream, strict=True)
    numbers = {None: -1}
    labels = np.array([numbers.setdefault(label, len(numbers) - 1) for label in labels])
    times = np.maximum.accumulate(
        [to_time(d.published_at) if d.published_at else 0 for d in documents]
    )
    later, earlier, features = _shortlists(documents, times)
    is_known, cross_odds = (labels[later] >= 0) & (labels[earlier] >= 0), np.zeros(len(later))
    if dataset.is_overlaid:
        in_second = np.cumsum([0, *labels])
        start = np.searchsorted(times, times[earlier] - _NEARBY)
        stop = np.clip(np.searchsorted(times, times[earlier] + _NEARBY), start, later)
        later_period = in_second[stop] - in_second[start]
        cross_odds = ((later_period + 1) / (stop - start - later_period + 1)) ** (
            1 - 2 * labels[later]
        )
        is_known = (cross_odds > 0.3) & (cross_odds < 3.3)
    odds = is_known * np.minimum(np.exp(features[:, 0]), 0.5) / np.sqrt(np.bincount(later)[later])
    return features, labels[later] == labels[earlier], cross_odds, odds


def _shortlists(documents, times):
    """(later, earlier, features) of every shortlisted pair, all of which are scored here."""
    recipe = Recipe.of(EngineSettings())
    params = recipe.matching
    recipe = recipe._replace(
        matching=params._replace(max_misses=UNLIMITED, max_edges=params.max_candidates),
        roundups=recipe.roundups._replace(max_cohesion=0.0),  # No text is cut into parts.
    )
    embeddings = quantised(np.array([document.vector or () for document in documents]))
    analyser = Analyser("en", recipe.weighting, ProgressRow())
    corpus, window = Corpus(recipe, embeddings.shape[1], Background.of({})), params.max_gap
    found, start, expired = [], 0, 0
    while start < len(documents):
        stop = min(start + _BATCH, np.searchsorted(times, times[start] + window // 8, "right"))
        horizon = np.searchsorted(times, times[start] - window)
        if len(leaving := np.flatnonzero(corpus.graph.alive[expired:horizon])):
            corpus.remove((expired + leaving).astype(np.int32))
        bags = analyser.count(analyser.tokenise(documents[start:stop]))
        with patch("clustering.matching.corpus.join", partial(_join_singly, found)):
            corpus.add(range(start + 1, stop + 1), bags, times[start:stop], embeddings[start:stop])
        start, expired = stop, horizon
    return map(np.concatenate, zip(*found, strict=True))


def _join_singly(found, index, graph, new, first, matcher):
    """Join one article at a time, since the shortlist holds only the latest article's pairs."""
    shortlist, results = matcher.shortlist, []
    for i in range(len(new.times)):
        vertex, one = first + i, slice(i, i + 1)
        article = new._replace(
            bounds=new.bounds[i : i + 2],
            times=new.times[one],
            embeddings=new.embeddings[one],
            norms=new.norms[one],
            signatures=new.signatures[one],
        )
        shortlist.features[:, 0] = np.nan
        results.append(join(index, graph, article, vertex, matcher))
        is_reprint = results[-1][0][0] != vertex
        rows = np.flatnonzero(~np.isnan(shortlist.features[:, 0]) & ~is_reprint)
        earlier = shortlist.keys[rows] & LOW
        found.append((np.full(len(rows), vertex), earlier, shortlist.features[rows]))
    return map(np.concatenate, zip(*results, strict=True))
