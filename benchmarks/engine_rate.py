"""Text to events on real news, against the pipelines that a user could assemble."""

import msgspec
import numpy as np
from scipy.sparse import vstack
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.papers.covers import from_scratch, paper_edges
from benchmarks.rig import TIMED, articles, reuters, table, timed
from clustering.algorithms import CSD
from clustering.engine import Engine, warm_up
from clustering.model.documents import Document
from clustering.model.settings import EngineSettings
from clustering.model.updates import STAGES

BATCH = 1000
RIVER_DOCUMENTS = 1000
DECODER = msgspec.json.Decoder(Document)


def texts(lines):
    return [f"{document.title} {document.text}" for document in map(DECODER.decode, lines)]


def starwire(lines):
    engine = Engine(EngineSettings(window=None))
    for start in range(0, len(lines), BATCH):
        engine.apply([DECODER.decode(line) for line in lines[start : start + BATCH]])


def reference(lines):
    """Hashing, log TF-IDF and a top-n join. It finds neighbours, and no clusters."""
    hasher = HashingVectorizer(stop_words="english", alternate_sign=False, norm=None)
    frequency, seen = np.zeros(hasher.n_features), []
    for start in range(0, len(lines), BATCH):
        counts = hasher.transform(texts(lines[start : start + BATCH]))
        frequency += np.bincount(counts.indices, minlength=len(frequency))
        idf = 1 + np.log((1 + start + counts.shape[0]) / (1 + frequency[counts.indices]))
        counts.data = (1 + np.log(counts.data)) * idf
        seen.append(normalize(counts).astype(np.float32))
        sp_matmul_topn(seen[-1], vstack(seen).T.tocsr(), top_n=200, threshold=0.25)


def textclust(lines):
    from river import cluster, compose, feature_extraction

    words = feature_extraction.BagOfWords(lowercase=True)
    model = compose.Pipeline(words, cluster.TextClust(real_time_fading=False))
    for text in texts(lines):
        model.learn_one(text)


def paper(batch=100, samples=6):
    """Starting from the text each batch is timed at evenly spaced batches, and scaled up."""
    documents, settings = reuters("Reu-To")[0], EngineSettings.for_profile("paper")
    warm_up(settings)
    engine, starts = Engine(settings), range(0, len(documents), batch)
    stages, ours = timed(lambda: [engine.apply(documents[i : i + batch]).seconds for i in starts])
    from_scratch(CSD, paper_edges(documents[:batch], settings.beta), batch)
    whole = join = cover = 0
    for size in ((np.arange(samples) + 0.5) / samples * len(documents)).astype(int).tolist():
        whole += timed(Engine(settings).apply, documents[:size])[1]
        edges, seconds = timed(paper_edges, documents[:size], settings.beta)
        join, cover = join + seconds, cover + from_scratch(CSD, edges, size)[1]
    spent = {stage: sum(seconds[stage] for seconds in stages) for stage in STAGES}
    for work, incremental, afresh in [
        ("Text to events", ours, whole),
        ("Text to clusters, with no ids or events", ours - spent["events"], join + cover),
        ("The cover alone", spent["cover"], cover),
    ]:
        afresh *= len(starts) / samples
        yield work, f"{incremental:.1f}", f"{afresh:.1f}", f"{afresh / incremental:.1f}x"


def rates(name):
    lines = list(map(msgspec.json.encode, articles(name)))
    turns = [(timed(starwire, lines)[1], timed(reference, lines)[1]) for _ in range(3)]
    ours, theirs = len(lines) / np.min(turns, axis=0)
    river = RIVER_DOCUMENTS / timed(textclust, lines[:RIVER_DOCUMENTS])[1]
    return name, f"{ours:,.0f}", f"{ours / theirs:.1f}x", f"{ours / river:.0f}x"


def main():
    warm_up(EngineSettings())
    header = ["Input", "Documents/s", "Against the reference", "Against TextClust"]
    table("Text to events", header, map(rates, TIMED))
    header = ["Work", "Seconds", "Afresh each batch", "Ratio"]
    table("The paper profile on Reu-To, in batches of 100", header, paper())


if __name__ == "__main__":
    main()
