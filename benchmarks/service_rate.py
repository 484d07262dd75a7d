"""The service's rate on real servers against the engine's alone, and a restart against a re-run."""

import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.rig import REAL, articles
from benchmarks.service_rig import brokers, rig
from benchmarks.streams import news_stream, turning_over
from clustering.engine import Engine, warm_up
from clustering.model.documents import Record
from clustering.model.settings import EngineSettings
from consumer.durations import spell

UNBOUNDED = EngineSettings(window=None)


class Case(NamedTuple):
    name: str
    records: list[Record]
    batch_size: int = 1000
    settings: EngineSettings = UNBOUNDED


def cases(only_turnover: bool) -> Iterator[Case]:
    yield Case("with expiry and revisions", list(turning_over(60_000)), 1000, EngineSettings())
    if only_turnover:
        return
    yield Case("with expiry and revisions", list(turning_over(3000)), 1, EngineSettings())
    for name in REAL:
        yield Case(name, articles(name))
    yield Case("generated", list(news_stream(100_000, seed=1)))
    yield Case("generated", list(news_stream(4000, seed=1)), 1)


def rate_in_process(case: Case) -> float:
    """By processor time, and so as on one thread."""
    engine, started = Engine(case.settings), time.process_time()
    for first in range(0, len(case.records), case.batch_size):
        engine.apply(case.records[first : first + case.batch_size])
    return len(case.records) / (time.process_time() - started)


def main(only_turnover: bool) -> None:
    warm_up(UNBOUNDED)
    restarts = []
    print(
        "| Input | Records | Batch | Engine, a second | Service, a second | Share "
        "| CPU in the service, µs | In Redis |"
    )
    print("|---" * 8 + "|")
    with brokers() as address:
        with rig(address) as warming, warming.running():  # the broker's compiler
            warming.rate(news_stream(20_000, seed=2))
        for case in cases(only_turnover):
            count, alone = len(case.records), rate_in_process(case)
            options = f"--batch-size={case.batch_size}", f"--window={spell(case.settings.window)}"
            with rig(address) as stream:
                stream.restart(*options)  # So that `empty` leaves out the making of topics.
                with stream.running(*options) as empty:
                    before = stream.service_seconds()
                    served = stream.rate(case.records)
                    used = stream.service_seconds() - before, stream.redis_seconds()
                print(
                    f"| {case.name} | {count:,} | {case.batch_size:,} | {alone:,.0f} "
                    f"| {served:,.0f} | {served / alone:.2f} |",
                    *(f"{seconds / count * 1e6:.0f} |" for seconds in used),
                )
                if case.batch_size > 1 and case.settings is UNBOUNDED:
                    restart = stream.restart(*options)
                    restarts.append(
                        f"| {case.name} | {restart:.2f} | {empty:.2f} "
                        f"| {(empty + count / served) / restart:.1f} "
                        f"| {count / alone / restart:.1f} "
                        f"| {stream.redis_bytes() / count:,.0f} |"
                    )
    print(
        "\n| Input | Restart, s | With no state, s | A new service's time / restart "
        "| The engine's time / restart | Redis, bytes a record |"
    )
    print("|---" * 6 + "|", *restarts, sep="\n")


if __name__ == "__main__":
    main(only_turnover=sys.argv[1:] == ["turnover"])
