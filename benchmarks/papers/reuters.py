"""Tables 2 and 3 and Figure 1 of the ICSD paper, on its three Reuters collections."""

from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers.covers import BATCH, from_scratch, paper_edges, streamed
from benchmarks.rig import reuters, table
from clustering.algorithms import CSD, Cstar
from clustering.measures import pairwise
from clustering.model.rows import WEIGHT_SCALE

PLOT = Path(__file__).parents[2] / "docs" / "algorithms-times.png"
BETAS = [step / 100 for step in range(15, 76, 5)]
STREAMED = {"SComp": "strong-compact", "Star": "star", "ICSD": "icsd"}

# As published: the best F, its Jaccard index and its beta; then clusters and their mean size.
PAPER = {
    "Reu-Te": {
        "SComp": ("0.01", "0.01", 0.15, 1981, 3.5),
        "Star": ("0.57", "0.40", 0.25, 157, 110.8),
        "Cstar": ("0.63", "0.46", 0.25, 101, 523.9),
        "ICSD": ("0.64", "0.47", 0.25, 104, 546.2),
    },
    "Reu-Tr": {
        "SComp": ("<0.01", "<0.01", 0.15, 4366, 3.6),
        "Star": ("0.56", "0.39", 0.20, 203, 224.2),
        "Cstar": ("0.56", "0.39", 0.25, 132, 1420.5),
        "ICSD": ("0.57", "0.40", 0.25, 136, 1452.0),
    },
    "Reu-To": {
        "SComp": ("0.01", "<0.01", 0.15, 6437, 3.5),
        "Star": ("0.57", "0.40", 0.20, 255, 294.4),
        "Cstar": ("0.58", "0.41", 0.25, 177, 1980.7),
        "ICSD": ("0.59", "0.41", 0.25, 178, 2030.6),
    },
}


def partners(memberships):
    """For each document, those that share a group with it, as the bits of an integer."""
    groups = {}
    for document, names in enumerate(memberships):
        bit = 1 << document
        for name in names:
            groups[name] = groups.get(name, 0) | bit
    return [reduce(or_, map(groups.get, names)) for names in memberships]


def pairwise_f(found, true):
    """F alone, on bit sets: `measures` also finds BCubed, and would take minutes over the sweep."""
    both = sum((a & b).bit_count() - 1 for a, b in zip(found, true, strict=True))
    return 2 * both / sum(bits.bit_count() - 1 for bits in (*found, *true))


def sweep(collection):
    """For each algorithm and beta: F, the number of clusters and their mean size."""
    documents, labels = reuters(collection)
    edges, true = paper_edges(documents, BETAS[0]), partners(labels)
    results = {name: {} for name in PAPER[collection]}
    for beta in BETAS:
        edges = edges[edges[:, 2] >= int(beta * WEIGHT_SCALE)]
        for name in results:
            if name in STREAMED:
                layout, _ = streamed(STREAMED[name], edges, len(labels))
            else:
                layout, _ = from_scratch(Cstar, edges, len(labels))
            clusters = [own.tolist() for own in np.split(layout.leaders, layout.starts[1:-1])]
            f, count = pairwise_f(partners(clusters), true), len(np.unique(layout.leaders))
            if (collection, beta) == ("Reu-Te", 0.3):
                assert abs(f - pairwise(clusters, labels).f) < 1e-9
            results[name][beta] = f, count, len(layout.leaders) / count
    return results


def tables():
    best, sizes, curves = [], [], []
    for collection, published in PAPER.items():
        results = sweep(collection)
        fewest = min(BETAS, key=lambda beta: results["SComp"][beta][1])
        for name, (their_f, their_jaccard, their_beta, clusters, density) in published.items():
            by_beta, row = results[name], [collection, name]
            beta = max(BETAS, key=lambda beta: by_beta[beta][0])
            f, (_, count, mean) = by_beta[beta][0], by_beta[fewest]
            ours = f"{f:.3f}", f"{f / (2 - f):.3f}", f"{beta:.2f}"
            best.append([*row, *ours, their_f, their_jaccard, f"{their_beta:.2f}"])
            sizes.append([*row, fewest, count, f"{mean:.1f}", clusters, density])
            curves.append([*row, *(f"{by_beta[beta][0]:.2f}" for beta in BETAS)])
    row = ["Collection", "Algorithm"]
    table("Pairwise F by beta", [*row, *BETAS], curves)
    for title, own, columns, rows in [
        ("Table 2: the best over beta", [], ["F", "Jaccard", "beta"], best),
        ("Table 3: where SComp has fewest clusters", ["beta"], ["Clusters", "Mean size"], sizes),
    ]:
        table(title, [*row, *own, *columns, *(f"Paper: {name}" for name in columns)], rows)


def figure(beta=0.25, repeats=3):
    documents, _ = reuters("Reu-To")
    edges, size = paper_edges(documents, beta), len(documents)
    counts = [*range(BATCH, size, BATCH), size]
    runs = {
        name: [streamed(algorithm, edges, size)[1] for _ in range(repeats)]
        for name, algorithm in STREAMED.items()
    }
    runs["CSD"] = [[from_scratch(CSD, edges, n)[1] for n in counts] for _ in range(repeats)]
    times = {name: 1000 * np.min(seconds, axis=0) for name, seconds in runs.items()}

    plot = Figure((9, 3.4), layout="constrained")
    each, total = plot.subplots(1, 2)
    for (name, milliseconds), marker in zip(times.items(), "s^od", strict=True):
        each.plot(counts, milliseconds, marker=marker, label=name)
        total.plot(counts, milliseconds.cumsum(), marker=marker)
    for axes, title in ((each, "(A) Each batch of 1,000"), (total, "(B) All batches so far")):
        axes.set(title=title, xlabel=f"Documents of Reu-To, beta {beta}", ylabel="CPU milliseconds")
    each.legend()
    plot.savefig(PLOT, dpi=100)
    icsd = times["ICSD"].sum()
    rows = [[name, f"{ms.sum():.0f}", f"{ms.sum() / icsd:.2f}"] for name, ms in times.items()]
    table(f"Figure 1, drawn in docs/{PLOT.name}", ["Algorithm", "Total ms", "Over ICSD"], rows)


def main():
    tables()
    figure()


if __name__ == "__main__":
    main()
