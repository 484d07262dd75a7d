"""The product beside two recipes of library calls: a similarity graph, and Leiden over it.

The recipes see a whole set at once, and the product streams it. Embeddings are made beforehand.
Leiden is by Traag, Waltman and van Eck (2019), and here maximises modularity.
"""

import gc
import random
from functools import cache, partial
from pathlib import Path
from statistics import mean

import igraph
import numpy as np
import Stemmer
from scipy.sparse import coo_array, tril, vstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.left_out import SOURCES, recipe_for
from benchmarks.quality import clustered, labelled_f
from benchmarks.rig import embedded, in_parallel, partly_labelled, table, timed

_NOT_ENGLISH = ("stories/chinese", "stories/vietnamese")
ENGLISH = [name for name in SOURCES if name.startswith("stories/") and name not in _NOT_ENGLISH]
WIRE = "wire/rss_2026"

_TFIDF_THRESHOLD, _HYBRID_THRESHOLD = 0.25, 0.3
_TFIDF_SHARE = 0.6
"""In the hybrid similarity. The rest is the embeddings' cosine, squared."""
_DECAY_DAYS = 7
"""The deviation of the Gaussian by which similarity falls with time."""
_NEIGHBOURS = 200
"""The most that a document chooses by TF-IDF. Look-alike articles would make a quadratic graph."""
_BLOCK = 1000
"""The rows of a dense product, which bounds its memory."""


def leiden_tfidf(documents):
    terms = _tfidf(documents)
    cosines = sp_matmul_topn(terms, terms.T.tocsr(), _NEIGHBOURS, threshold=_TFIDF_THRESHOLD)
    return _leiden(documents, cosines.maximum(cosines.T), _TFIDF_THRESHOLD)


def leiden_hybrid(documents):
    """Embeddings have no sparse index, so each document is compared with every earlier one."""
    terms = _tfidf(documents)
    vectors = normalize(np.array([document.vector for document in documents], np.float32))
    blocks = []
    for start in range(0, len(documents), _BLOCK):
        stop = start + _BLOCK
        block = _TFIDF_SHARE * (terms[start:stop] @ terms[:stop].T).toarray()
        block += (1 - _TFIDF_SHARE) * (vectors[start:stop] @ vectors[:stop].T) ** 2
        close = np.nonzero(block >= _HYBRID_THRESHOLD)
        blocks.append(coo_array((block[close], close), (len(block), len(documents))))
    return _leiden(documents, vstack(blocks), _HYBRID_THRESHOLD)


def _tfidf(documents):
    words = TfidfVectorizer(stop_words="english").build_analyzer()
    stem = cache(Stemmer.Stemmer("english").stemWord)
    vectorizer = TfidfVectorizer(
        analyzer=lambda text: map(stem, words(text)), sublinear_tf=True, dtype=np.float32
    )
    return vectorizer.fit_transform(f"{d.title} {d.text}" for d in documents)


def _leiden(documents, similarities, threshold):
    """Each document's clusters. It reads the lower triangle, and an undated pair does not decay."""
    pairs = tril(similarities, -1, "coo")
    times = np.array([d.published_at.timestamp() if d.published_at else np.nan for d in documents])
    days = np.nan_to_num(times[pairs.row] - times[pairs.col]) / 86_400
    weights = pairs.data * np.exp(-0.5 * (days / _DECAY_DAYS) ** 2)
    kept = weights >= threshold
    graph = igraph.Graph(len(documents), np.column_stack([pairs.row, pairs.col])[kept])
    igraph.set_random_number_generator(random.Random(0))
    communities = graph.community_leiden("modularity", weights[kept].tolist())
    return [[community] for community in communities.membership]


def _starwire(profile, name, scorers, documents):
    return clustered(documents, profile, recipe=recipe_for(name, scorers, profile))[0]


def compared(name, scorers):
    """By method, its BCubed F on a file and its CPU seconds."""
    (documents, labels), with_vectors = partly_labelled(name), embedded(name)
    gc.freeze()  # Or every method would pay for the collector's walks over the vectors.
    methods = {
        "`news`": (partial(_starwire, "news", name, scorers), documents),
        "`semantic`": (partial(_starwire, "semantic", name, scorers), with_vectors),
        "Leiden, TF-IDF": (leiden_tfidf, documents),
        "Leiden, hybrid": (leiden_hybrid, with_vectors),
    }
    results = {}
    for title, (method, given) in methods.items():
        method(given[:200])  # Loads the kernels and the word lists.
        clusters, seconds = timed(method, given)
        results[title] = labelled_f(clusters, labels), seconds
    return results


def report(scorers):
    """`scorers` is the folder that `fit_scorers` has filled."""
    wire, *sets = in_parallel((compared, name, scorers) for name in [WIRE, *ENGLISH])
    tables = (
        ("BCubed F beside the peers, with the source left out", "Mean", mean, ".3f"),
        ("CPU seconds beside the peers, without the time to embed", "Total", sum, ".1f"),
    )
    for column, (title, summary, summarise, form) in enumerate(tables):
        rows = {
            Path(name).name: [result[column] for result in results.values()]
            for name, results in zip(ENGLISH, sets, strict=True)
        }
        rows[summary] = list(map(summarise, zip(*rows.values(), strict=True)))
        rows["Wire: developments on rss_2026"] = [result[column] for result in wire.values()]
        cells = ([name, *(format(x, form) for x in row)] for name, row in rows.items())
        table(title, ["Set", *wire], cells)
