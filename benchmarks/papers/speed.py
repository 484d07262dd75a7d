"""OKM's time against KMeans's, and each star cover's against ICSD's."""

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus
from threadpoolctl import threadpool_limits

from benchmarks.papers.covers import BATCH, from_scratch, paper_edges, streamed
from benchmarks.rig import data, reuters, table, timed
from clustering.algorithms import CSD, OCDC, OKM, Cstar
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings


def per_iteration(name, seeds=5, repeats=5):
    """Both run to convergence from the same seeds, on one thread; set-up is included."""
    with np.load(data(f"classic/{name}.npz")) as file:
        points, k = file["X"], file["Y"].shape[1]
    starts = [kmeans_plusplus(points, k, random_state=seed)[0] for seed in range(seeds)]
    milliseconds = []
    for kind in (KMeans, OKM):
        models = [kind(k, init=start, n_init=1) for start in starts]
        with threadpool_limits(1):
            seconds = sum(min(timed(m.fit, points)[1] for _ in range(repeats)) for m in models)
        milliseconds.append(1000 * seconds / sum(model.n_iter_ for model in models))
    kmeans, okm = milliseconds
    return name, f"{kmeans:.2f}", f"{okm:.2f}", f"{okm / kmeans:.2f}"


def text_to_events(settings, documents):
    engine = Engine(settings)
    for start in range(0, len(documents), BATCH):
        engine.apply(documents[start : start + BATCH])


def covers(beta=0.3, repeats=3):
    documents, _ = reuters("Reu-To")
    edges, size = paper_edges(documents, beta), len(documents)
    alone, whole = {}, {}
    for name in ("icsd", "star", "dclustr"):
        settings = EngineSettings.for_profile("paper", algorithm=name, beta=beta)
        warm_up(settings)
        alone[name] = min(sum(streamed(name, edges, size)[1]) for _ in range(repeats))
        whole[name] = timed(text_to_events, settings, documents)[1]
    for kind in (CSD, Cstar, OCDC):
        seconds = min(from_scratch(kind, edges, size)[1] for _ in range(repeats))
        alone[kind.__name__.lower()] = seconds

    def cells(times, name):
        if name not in times:
            return "", ""
        return f"{times[name]:.3f}", f"{times[name] / times['icsd']:.2f}"

    return [[name, *cells(alone, name), *cells(whole, name)] for name in alone]


def main():
    header = ["Data", "KMeans, ms", "OKM, ms", "Ratio"]
    table("Time per iteration", header, [per_iteration(name) for name in ("scene", "yeast")])
    header = ["Algorithm", "Cover, s", "Over ICSD", "Text to events, s", "Over ICSD"]
    table("Star covers on Reu-To at beta 0.3", header, covers())


if __name__ == "__main__":
    main()
