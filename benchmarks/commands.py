"""`starwire cluster` and the Python API against the engine, and the command's start-up."""

import compileall
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.engine_rate import reference
from benchmarks.rig import TIMED, articles, dated, table
from benchmarks.streams import news_stream, turning_over
from clustering import Clusterer, Document
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings

lines = msgspec.json.Encoder().encode_lines


def fastest(rounds, *works):
    """Each one's best time in seconds. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, stdout=DEVNULL, stderr=DEVNULL)


def start_up(path):
    path.write_bytes(lines(list(news_stream(10))))
    # The libraries have their bytecode from pip, and so has an installed Starwire.
    for package in ("clustering", "consumer"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    imports = ["import numpy, scipy, numba", "import numpy, scipy.sparse, numba"]
    command = python("-m", "consumer", "cluster", path)
    ours, *theirs = fastest(15, command, *(python("-c", code) for code in imports))
    for code, seconds in zip(imports, theirs, strict=True):
        yield f"`{code}`", f"{seconds:.2f}", f"{ours:.2f}", f"{ours / seconds:.2f}"


def against_reference(path, name, read, *options):
    """The command's start is its time on the first ten documents, and is taken off."""
    documents, opening = [d for d in read(name) if d.title or d.text], path.with_stem("opening")
    path.write_bytes(lines(documents))
    opening.write_bytes(lines(documents[:10]))
    whole, start, theirs = fastest(
        3,
        *(python("-m", "consumer", "cluster", file, *options) for file in (path, opening)),
        lambda: reference(path.read_bytes().splitlines()),
    )
    return name, f"{whole - start:.2f}", f"{theirs:.2f}", f"{theirs / (whole - start):.2f}x"


def rates(path, count, size):
    """A file holds no retractions, so none of the three is given any."""
    documents = [record for record in turning_over(count) if isinstance(record, Document)]
    path.write_bytes(lines(documents))

    def feed(add):
        for start in range(0, len(documents), size):
            add(documents[start : start + size])

    seconds = fastest(
        2,
        lambda: feed(Engine(EngineSettings()).apply),
        lambda: feed(Clusterer().add),
        python("-m", "consumer", "cluster", path, "--batch-size", size),
    )
    return f"{len(documents):,}", f"{size:,}", *(f"{len(documents) / s:,.0f}" for s in seconds)


def main():
    warm_up(EngineSettings())
    with TemporaryDirectory() as folder:
        path = Path(folder, "news.jsonl")
        header = ["Against", "Its seconds", "The command's", "Ratio"]
        table("`starwire cluster` on 10 documents", header, start_up(path))
        header = ["Input", "The command's seconds", "The reference's", "Ratio"]
        inputs = [(name, articles, "--window=none") for name in TIMED]
        inputs.append(("wire/rss_2026", dated))
        table("On two cores", header, (against_reference(path, *one) for one in inputs))
        header = ["Documents", "Batch", "Engine", "`Clusterer`", "`starwire cluster`"]
        rows = rates(path, 60_000, 1000), rates(path, 10_000, 1)
        table("Documents a second, with expiry and revisions", header, rows)


if __name__ == "__main__":
    main()
