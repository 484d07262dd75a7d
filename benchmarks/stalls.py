"""The engine's longest batch while a million live documents, or the number given, turn over."""

import gc
import resource
import sys
from itertools import islice

import numpy as np

from benchmarks.rig import table, timed
from benchmarks.streams import news_stream
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings
from clustering.model.times import DAY, milliseconds

BATCH = 200
"""Small enough for a pause to stand out from the batch's own work."""


def main(live=1_000_000, windows=3):
    settings = EngineSettings(retention=EngineSettings.window, max_documents=2 * live)
    warm_up(settings)
    gc.freeze()  # As the service does.
    engine, per_day = Engine(settings), live * DAY // milliseconds(settings.window)
    documents = news_stream(live * (1 + windows), seed=1, per_day=per_day)

    def window(number):
        batches = (list(islice(documents, BATCH)) for _ in range(live // BATCH))
        seconds = np.array([timed(engine.apply, batch)[1] for batch in batches])
        sizes, peak = engine.sizes(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return (
            number or "Filling",
            f"{sizes.live:,}",
            f"{sizes.remembered:,}",
            f"{live / seconds.sum():,.0f}",
            *(f"{1000 * np.percentile(seconds, share):.0f}" for share in (50, 99.9, 100)),
            f"{peak * 1024 / 1e9:.2f}",
        )

    header = ["Window", "Live", "Remembered", "Documents/s", "Median, ms", "p99.9", "Longest"]
    table(f"Batches of {BATCH}", [*header, "Peak GB"], map(window, range(1 + windows)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
