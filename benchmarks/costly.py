"""Records and files that are made to be costly: the CPU time and memory that each one takes.

Each is read and clustered in a fork of one warm process, so start-up is not counted.
"""

import gzip
import json
import multiprocessing
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import table, timed
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings
from consumer.errors import BadRecord, CommandError
from consumer.input.records import MAX_RECORD_BYTES, Decoder
from consumer.input.sources import read_sources

MOST_SECONDS, MOST_MEGABYTES = 2, 200
_MARKS = "\u0301\u0316"


def filled(pattern, start=""):
    """`pattern`, numbered at each `{}`, as often as fits in a record."""
    pieces, room = [start], MAX_RECORD_BYTES - 1000
    while room > 0:
        pieces.append(pattern.replace("{}", str(len(pieces))))
        room -= len(pieces[-1].encode())
    return "".join(pieces)


def record(field, pattern, start="", **others):
    def write(path):
        fields = {"title": "Costly", field: filled(pattern, start), **others}
        path.write_bytes(json.dumps(fields, ensure_ascii=False).encode())

    return write


def gzipped(start, piece, gigabytes=2):
    """Gzip members may follow one another, so one is compressed and then repeated."""
    member = gzip.compress(piece * (10**7 // len(piece)))
    return lambda path: path.write_bytes(gzip.compress(start) + member * 100 * gigabytes)


CASES = {
    "Combining marks on one letter": record("text", _MARKS, "a"),
    "Combining marks in a title": record("title", _MARKS, "a"),
    "Many words of 170 marks": record("text", " {}" + "\u0301" * 85 + "\u0316" * 85),
    "Tatweels in one word": record("text", "\u0640", "\u0643\u062a", lang="ar"),
    "Many words of 170 tatweels": record("text", " {}" + "\u0640" * 170, lang="ar"),
    "Ligatures that expand 18 times": record("text", " {}" + "\ufdfa" * 100, lang="ar"),
    "Words that all differ": record("text", "w{} "),
    "Unclosed `<p><font color=...>`": record("text", "<p><font color={}>x"),
    "Nested `<div><b id=...>`": record("text", "<div><b id={}>"),
    "Nested `<nav>`": record("text", "<nav>", "<p>"),
    "Attributes of one tag": record("text", " a{}=1", "<p"),
    "Character references": record("text", "&#{};"),
    "One huge gzipped line": gzipped(b'{"title": "', b"x"),
}


def _cluster(path, engine):
    try:
        records = [entry.record for entry in read_sources([str(path)], Decoder())]
    except CommandError:
        return "refused"
    good = [record for record in records if not isinstance(record, BadRecord)]
    return "used" if good and engine.apply(good).applied else "refused"


def _measure(path):
    engine = Engine(EngineSettings())
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    outcome, seconds = timed(_cluster, path, engine)
    return outcome, seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000


def _write(name, path):
    CASES[name](path)


def _forked(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


def _rows(names, path):
    for name in names:
        _forked(_write, name, path)
        outcome, seconds, megabytes = _forked(_measure, path)
        over = " (too costly)" * (seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES)
        yield name, f"{path.stat().st_size:,}", outcome + over, f"{seconds:.2f}", f"{megabytes:.0f}"


def main(word=""):
    warm_up(EngineSettings())
    with TemporaryDirectory() as folder:
        rows = _rows([name for name in CASES if word in name], Path(folder, "costly"))
        table("Costly input", ["Input", "Bytes", "Outcome", "CPU seconds", "Megabytes"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
