"""Runs an algorithm that does not stream over a finished collection of documents."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from clustering import algorithms
from clustering.algorithms.base import Matrix, TooLarge
from clustering.algorithms.exact_join import similarity_edges
from clustering.algorithms.thresholded import check_density
from clustering.algorithms.vectorizer import Vectorizer
from clustering.intake.admission import admit
from clustering.labelling.samples import latest_by_outlet
from clustering.labelling.typicality import best_headlines, summarise
from clustering.labelling.weights import weigh
from clustering.model import algorithm_names
from clustering.model.documents import Record
from clustering.model.outlets import outlet_number, source_or_host
from clustering.model.rows import WEIGHT_SCALE, ArticleRow
from clustering.model.settings import EngineSettings
from clustering.model.table import Story, count_languages, count_sources, member_of
from clustering.recipe import LabelParams, Recipe

_ON_THE_GRAPH = {"csd": "CSD", "cstar": "Cstar", "ocdc": "OCDC", "mclc": "MCLC"}
_MOST_AXES = 400


class Outcome(NamedTuple):
    stories: list[Story]
    rejected: list[tuple[int, str]]
    """The index of each record that was left out, and why."""


def cluster_documents(
    records: Sequence[Record], settings: EngineSettings, k: int | None = None
) -> Outcome:
    """The stories, largest first. A document that no cluster takes is a story of its own.

    Only the last record for each id counts, and times play no part. Raises ValueError with a
    message for the user if the algorithm cannot take these settings or documents.
    """
    algorithm_names.check(settings.algorithm, k)
    if settings.algorithm in algorithm_names.STREAMING:
        raise ValueError(f"{settings.algorithm} runs in the engine")
    if settings.embeds:
        raise ValueError(f"{settings.algorithm} works on terms: use the profile news or paper")
    admission = admit(records, {}, {})
    if not admission.arrivals:
        return Outcome([], admission.rejected)
    documents, articles = zip(*admission.arrivals.values(), strict=True)
    vectorizer = Vectorizer(settings)
    vectors = vectorizer.transform(documents, articles)
    clusters, primary = _clusters(vectors, settings, k)
    clusters.sort(key=lambda cluster: (-len(cluster[1]), cluster[1][0]))
    params, stories = Recipe.of(settings).labels, list[Story]()
    descriptions = _descriptions([rows for _, rows in clusters], articles, vectorizer, params)
    for (label, rows), description in zip(clusters, descriptions, strict=True):
        name, held = f"{settings.algorithm}-{len(stories) + 1}", [articles[row] for row in rows]
        stories.append(_story(name, held, primary[rows] == label, *description))
    return Outcome(stories, admission.rejected)


def _clusters(
    vectors: Matrix, settings: EngineSettings, k: int | None
) -> tuple[list[tuple[int, NDArray[np.intp]]], NDArray[np.intp]]:
    """Each cluster's label and documents, and each document's primary label or -1."""
    # A document without terms would be equally near to every other.
    worded = np.flatnonzero(np.diff(vectors.indptr))
    if k is not None and k > len(worded):
        raise ValueError(f"k is {k}, but there are only {len(worded)} documents to cluster")
    primary = np.full(vectors.shape[0], -1, np.intp)
    clusters = []
    if len(worded):
        model = _fitted(settings.algorithm, vectors[worded], settings.beta, k)
        primary[worded] = model.labels_
        columns = model.memberships_.tocsc()
        for label, (start, end) in enumerate(pairwise(columns.indptr)):
            if start < end:
                clusters.append((label, worded[columns.indices[start:end]]))
    return clusters + [(-1, row) for row in np.argwhere(primary < 0)], primary


def _fitted(algorithm: str, vectors: Matrix, beta: float, k: int | None) -> Any:
    if algorithm in _ON_THE_GRAPH:
        model = getattr(algorithms, _ON_THE_GRAPH[algorithm])(beta, metric="precomputed")
        model.fit(_similarities(vectors, beta))
    elif algorithm == "three-way":
        # Unit vectors whose cosine is beta are this far apart.
        model = algorithms.ThreeWay(max(sqrt(2 - 2 * beta), 1e-6)).fit(vectors)
    elif algorithm == "adclus":
        model = algorithms.ADCLUS(k, n_init=1, max_iter=5, random_state=0)
        model.check_size(vectors.shape[0])
        # Without the threshold, clusters are spent on the slight similarity of all news.
        model.fit(_similarities(vectors, beta))
    else:
        estimator = algorithms.OKM if algorithm == "okm" else algorithms.HKMOKM
        model = estimator(k, random_state=0)
        model.check_size(*vectors.shape)
        model.fit(_latent(vectors, beta, model.n_clusters))
    return model


def _latent(vectors: Matrix, beta: float, k: int) -> Matrix:
    """Dense unit vectors: each document plus its neighbours, along the `k` main axes of them all.

    Term vectors are nearly orthogonal, and so nearer the mean of many prototypes than to any one.
    """
    with suppress(TooLarge):  # With so many edges, documents are alike enough as they are.
        vectors = normalize(vectors + _similarities(vectors, beta) @ vectors)
    axes = min(max(k, 2), _MOST_AXES, *vectors.shape)
    left, scales, _ = randomized_svd(vectors, axes, n_iter=3, random_state=0)
    return normalize(left * scales)


def _similarities(vectors: Matrix, beta: float) -> Matrix:
    """The cosines of at least beta, as a symmetric matrix."""
    check_density(vectors, beta)
    later, earlier, weights = similarity_edges(vectors, beta).T
    cosines = np.clip(weights / WEIGHT_SCALE, beta, 1)
    below = csr_array((cosines, (later, earlier)), (vectors.shape[0],) * 2)
    return below + below.T


def _descriptions(
    clusters: list[NDArray[np.intp]],
    articles: Sequence[ArticleRow],
    vectorizer: Vectorizer,
    params: LabelParams,
) -> Iterator[tuple[ArticleRow, list[str]]]:
    """Each cluster's lead and keywords, chosen from its last members as the tracker does."""
    outlets = np.array([outlet_number(source_or_host(a.source, a.url)) for a in articles])
    latest = [rows[latest_by_outlet(outlets[rows], params.sample_size)] for rows in clusters]
    bounds, rows = np.cumsum([0, *map(len, latest)]), np.concatenate(latest).astype(np.int32)
    samples = weigh(bounds, rows, outlets[rows].astype(np.int32), vectorizer.index.times, params)
    no_roundups = np.zeros(len(articles), np.bool_)
    sampled, words = [articles[row] for row in rows], [vectorizer.words[row] for row in rows]
    summaries = summarise(vectorizer.index, no_roundups, words, samples, params)
    titles, urls = [a.headline or a.title for a in sampled], [a.url for a in sampled]
    leads = best_headlines(summaries, titles, urls, params)
    for lead, keywords in zip(leads, summaries.keywords, strict=True):
        yield sampled[lead], keywords.split()


def _story(
    name: str,
    held: list[ArticleRow],
    is_primary: NDArray[np.bool_],
    lead: ArticleRow,
    keywords: list[str],
) -> Story:
    members = [member_of(a, primary) for a, primary in zip(held, is_primary.tolist(), strict=True)]
    dates = [member.published_at for member in members if member.published_at]
    return Story(
        cluster_id=name,
        status="open",
        size=len(members),
        headline=lead.headline or lead.title,
        keywords=keywords,
        lead=lead.id,
        sources=count_sources(members),
        first_published_at=min(dates, default=None),
        last_published_at=max(dates, default=None),
        members=members,
        languages=count_languages(members),
        storyline_id=f"{name}-s",
    )
