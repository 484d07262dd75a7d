"""The engine on generated streams, as it grows to a million live documents, and in bursts."""

import resource
from itertools import islice, starmap

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.rig import REAL, articles, table, timed
from benchmarks.streams import news_stream
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings

BATCH = 1000
SIZES = (50_000, 100_000, 500_000, 1_000_000)


def rate(engine, documents, count):
    batches = [list(islice(documents, BATCH)) for _ in range(count // BATCH)]
    return count / timed(lambda: [engine.apply(batch).batch for batch in batches])[1]


def growth():
    engine, documents = Engine(EngineSettings()), news_stream(2 * SIZES[-1], per_day=200_000)
    for size in SIZES:
        while engine.sizes().live < size - 10 * BATCH:
            engine.apply(list(islice(documents, BATCH)))
        small = [engine.apply(list(islice(documents, 10))).seconds for _ in range(200)]
        update = np.median([seconds["cover"] + seconds["stories"] for seconds in small])
        speed, sizes = rate(engine, documents, 8 * BATCH), engine.sizes()
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        degree = 2 * sizes.edges / sizes.vertices
        yield f"{size:,}", f"{speed:,.0f}", f"{update * 1000:.2f}", f"{degree:.0f}", f"{memory:.1f}"


def burst(breaking, usual=30_000):
    """Nineteen documents in twenty tell one story."""
    numbers = {number for number in range(usual, usual + breaking) if number % 20}
    engine, documents = Engine(EngineSettings()), news_stream(usual + breaking, breaking=numbers)
    rate(engine, documents, usual - 10 * BATCH)
    before = rate(engine, documents, 10 * BATCH)
    batches = [list(islice(documents, BATCH)) for _ in range(breaking // BATCH)]
    events, seconds = timed(lambda: [e for batch in batches for e in engine.apply(batch).events])
    return (
        f"{breaking:,}",
        f"{breaking / seconds / before:.2f}",
        f"{max(event.size for event in events) / len(numbers):.0%}",
        sum(event.type == "merged" for event in events),
        f"{len(msgspec.json.encode(events)) / breaking:.0f}",
    )


def profiles(live=100_000, sample=20 * BATCH):
    rates = []
    for profile, dimensions in (("news", 0), ("semantic", 384)):
        engine = Engine(EngineSettings.for_profile(profile, model=None))
        documents = news_stream(live + sample, dimensions=dimensions)
        for _ in range(live // BATCH):
            rate(engine, documents, BATCH)
        rates.append(np.median([rate(engine, documents, BATCH) for _ in range(sample // BATCH)]))
    return f"{rates[0]:,.0f}", f"{rates[1]:,.0f}", f"{rates[1] / rates[0]:.2f}"


def shape(name, documents):
    engine = Engine(EngineSettings(window=None))
    engine.apply([replace(document, published_at=None) for document in documents])
    terms = np.mean([len(row.terms) // 8 for row in engine.rows().vertices.values()])
    return name, f"{terms:.0f}", f"{2 * engine.sizes().edges / engine.sizes().vertices:.0f}"


def main():
    warm_up(EngineSettings())
    header = ["Live", "Documents/s", "Stars and stories for 10, ms", "Mean degree", "Peak GB"]
    table("Growth", header, list(growth()))
    header = ["Documents", "Rate over the usual", "In one story", "Merges", "Event bytes each"]
    table("A burst", header, map(burst, (10_000, 20_000, 40_000)))
    table("With 100,000 live", ["news, documents/s", "semantic", "Ratio"], [profiles()])
    inputs = {name: articles(name) for name in REAL} | {"generated": news_stream(50_000)}
    table("The inputs", ["Input", "Terms", "Mean degree"], starmap(shape, inputs.items()))


if __name__ == "__main__":
    main()
