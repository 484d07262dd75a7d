"""How fast each format is read, against JSON lines, and whether time and memory are linear."""

import multiprocessing
import resource
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pandas

from benchmarks.rig import articles, table, timed
from consumer.input.records import Decoder
from consumer.input.sources import read_sources

SETS = ("stories/wiki_2025", "reuters21578", "long_articles")
WRITERS = {
    "jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, force_ascii=False
    ),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "json": lambda frame, path: frame.to_json(path),
}


def frame_of(name, rows):
    """So many rows, with ids and times that all differ."""
    frame = pandas.DataFrame(msgspec.to_builtins(articles(name)))
    frame = frame.sample(rows, replace=rows > len(frame), random_state=0).reset_index(drop=True)
    times = pandas.date_range("2020", periods=rows, freq="min").strftime("%Y-%m-%dT%H:%M:%SZ")
    return frame.assign(id="a" + frame.index.astype(str), published_at=times)


def read(path):
    return timed(deque, read_sources([str(path)], Decoder()), 0)[1]


def rates(folder):
    for name in SETS:
        frame, kinds = frame_of(name, 20_000), ("jsonl", "csv", "parquet")
        for kind in kinds:
            WRITERS[kind](frame, folder / f"news.{kind}")
        rounds = [[read(folder / f"news.{kind}") for kind in kinds] for _ in range(5)]
        lines, *others = map(min, zip(*rounds, strict=True))
        yield name, f"{len(frame) / lines:,.0f}", *(f"{lines / other:.2f}" for other in others)


def _cost(small, path):
    read(small)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return read(path), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000


def growth(folder, fresh):
    frames = [frame_of("reuters21578", rows) for rows in (2000, 20_000, 200_000)]
    for kind, write in WRITERS.items():
        small, *paths = (folder / f"{len(frame)}.{kind}" for frame in frames)
        for frame, path in zip(frames, (small, *paths), strict=True):
            write(frame, path)
        costs = [fresh.apply(_cost, (small, path)) for path in paths]
        yield kind, *(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in costs)


def main():
    fresh = multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1)
    with TemporaryDirectory() as folder, fresh:
        header = ["Articles", "JSON lines a second", "CSV, as a share", "Parquet, as a share"]
        table("Reading, by CPU time", header, rates(Path(folder)))
        header = ["Format", "20,000 articles", "200,000"]
        table("Reading at ten times the size", header, growth(Path(folder), fresh))


if __name__ == "__main__":
    main()
