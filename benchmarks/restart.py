"""The service's memory and restart against the first release's, at 300,000 live or as given."""

import sys
from functools import partial
from itertools import islice

from benchmarks.rig import table
from benchmarks.service_rig import brokers, rig
from benchmarks.service_scale import CHUNK, PER_DAY
from benchmarks.streams import news_stream
from deploy.servers import Starwire
from tests.upgrades.released import COMMITS, Released, compile_released


def measure(address, program, live):
    """Memory counts from a third of the way, when the buffers of fixed size are full."""
    documents, third, held = news_stream(live, seed=1, per_day=PER_DAY), live // 3, []
    with rig(address, program) as stream:
        stream.restart()  # So that the next leaves out the making of topics.
        with stream.running() as empty:
            held.append(stream.service_bytes())
            idle = stream.service_seconds()
            for count in (third, live - third):
                for first in range(0, count, CHUNK):
                    stream.send(islice(documents, min(CHUNK, count - first)))
                stream.settle()
                held.append(stream.service_bytes())
        restarts = []
        for _ in range(2):
            with stream.running() as seconds:
                used = stream.service_seconds()
                restarts.append(
                    (seconds, used, stream.service_bytes(), stream.service.peak_bytes())
                )
        seconds, used, restored, peak = map(min, zip(*restarts, strict=True))
        each = (held[2] - held[1]) / (live - third), stream.redis_bytes() / live
    return [
        *(f"{size:,.0f}" for size in each),
        *(f"{size / 1e9:.2f}" for size in (held[0], held[2], restored, peak)),
        *(f"{time:.1f}" for time in (seconds, empty, used, idle)),
    ]


def main(live=300_000):
    first = min(COMMITS)
    compile_released(first)
    header = ["Code", "Service, bytes a document", "Redis", "Empty, GB", "Full", "Restored"]
    header += ["Its peak", "Restart, s", "With no state", "Restart, CPU s", "With no state"]
    with brokers() as address:
        programs = {"This": Starwire, COMMITS[first]: partial(Released, first)}
        rows = [[name, *measure(address, one, live)] for name, one in programs.items()]
    table(f"{live:,} live", header, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
