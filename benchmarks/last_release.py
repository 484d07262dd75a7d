"""The service beside the last release's. Name `rates`, `memory` or `redis` for one part."""

import sys
from functools import partial
from itertools import islice

from benchmarks.rig import dated, table
from benchmarks.service_rig import brokers, rig
from benchmarks.service_scale import CHUNK
from benchmarks.streams import news_stream
from deploy.servers import Starwire
from tests.upgrades.released import COMMITS, Released, compile_released

LAST = max(COMMITS)
PROGRAMS = Starwire, partial(Released, LAST)
_ROUNDS = 2
_SETTLED, _MEASURED = 80_000, 120_000
"""Memory counts after the first of these many articles, when buffers of fixed size are full."""


def rate(address, program, records, batch):
    with rig(address, program) as stream, stream.running(f"--batch-size={batch}"):
        return stream.rate(records)


def rates(address):
    cases = [("wire/rss_2026", None, 1000), ("wire/lanka", None, 1000), ("wire/rss_2026", 4000, 1)]
    rate(address, Starwire, news_stream(20_000), 1000)  # For the broker's compiler.
    for name, count, batch in cases:
        measure = partial(rate, address, records=dated(name)[:count], batch=batch)
        rounds = [list(map(measure, PROGRAMS)) for _ in range(_ROUNDS)]
        yield f"{name}, in batches of {batch:,}", *_compared(*map(max, zip(*rounds, strict=True)))


def service_bytes(address, program, window):
    """What one more article takes. The real wires are too short to outweigh the buffers."""
    documents, held = news_stream(_SETTLED + _MEASURED, seed=1), []
    with rig(address, program) as stream, stream.running(f"--window={window}"):
        for count in (_SETTLED, _MEASURED):
            for _ in range(count // CHUNK):
                stream.send(islice(documents, CHUNK))
            stream.settle()
            held.append(stream.service_bytes())
    return (held[1] - held[0]) / _MEASURED


def redis_bytes(address, program, window):
    """On a real wire, since generated text has no names to index."""
    documents = [one for one in dated("reuters21578") if one.title or one.text]
    with rig(address, program) as stream, stream.running(f"--window={window}", "--retention=400d"):
        stream.rate(documents)
        return stream.redis_bytes() / len(documents)


def memory(address, measure, live_window):
    for state, window in (("Live", live_window), ("Remembered", "6h")):
        yield state, *_compared(*(measure(address, program, window) for program in PROGRAMS))


def _compared(ours, theirs):
    return f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}x"


def main(parts):
    compile_released(LAST)
    header = ["Case", "This", COMMITS[LAST], "Ratio"]
    with brokers() as address:
        if "rates" in parts:
            table("Articles a second, committed and in Redis", header, rates(address))
        if "memory" in parts:
            table("The service's bytes an article", header, memory(address, service_bytes, "7d"))
        if "redis" in parts:
            table("Redis's bytes an article", header, memory(address, redis_bytes, "none"))


if __name__ == "__main__":
    main(sys.argv[1:] or ["rates", "memory", "redis"])
