"""Records and files that are made to be costly: the CPU time and memory that each one takes.

Each is read and clustered in a fork of one warm process, so start-up is not counted.
"""

import gzip
import json
import multiprocessing
import resource
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.rig import table, timed
from clustering.decoding.bad_records import BadRecord
from clustering.engine import Engine, warm_up
from clustering.model.settings import EngineSettings
from consumer.errors import CommandError
from consumer.input.records import MAX_RECORD_BYTES, Decoder
from consumer.input.sources import read_sources

MOST_SECONDS, MOST_MEGABYTES = 2, 200
_CUT_OFF = 10
_MARKS = "\u0301\u0316"
_PROSE = " ".join(str(number**3 % 997) for number in range(1500)).encode()
_ENTITIES = (
    f'<!DOCTYPE rss [\n<!ENTITY a "{"x" * 100_000}">\n]>\n<rss><channel><item><title>'
    f"{'&a;' * 10_000}</title></item></channel></rss>"
)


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


def plain(text):
    return lambda path: path.write_text(text)


def feed(pattern, start="", size=MAX_RECORD_BYTES):
    item = "<rss><channel><item><title>Costly</title><description>{}</description></item>"
    return lambda path: path.write_text(
        item.format(filled(pattern, start)[:size]) + "</channel></rss>"
    )


def zipped(path):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive, archive.open("news.csv", "w") as member:
        member.writelines([b"title\n", *[b"x\n" * 10**6] * 100])


def workbook(cells):
    def write(path):
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for place, text in {(0, 0): "title", **cells}.items():
                sheet.write_string(*place, text)

    return write


def parquet(length, rows):
    def write(path):
        import numpy as np
        import pyarrow.parquet

        titles = pyarrow.DictionaryArray.from_arrays(np.zeros(rows, np.int8), ["x" * length])
        pyarrow.parquet.write_table(pyarrow.table({"title": titles}), path, store_schema=False)

    return write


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
    "A language's name": record("lang", "x{} "),
    "An address of parameters": record("url", "&utm_a{}=1", "https://wire.example/?"),
    "One huge gzipped line": gzipped(b'{"title": "', b"x"),
    "One huge gzipped line of prose": gzipped(b'{"title": "', _PROSE),
    "One huge gzipped cell": gzipped(b'title\n"', _PROSE),
    "Gzipped empty lines": gzipped(b"", b"\n"),
    "Gzipped empty objects": gzipped(b"[", b"{},"),
    "A gzipped cell that is never closed": gzipped(b'title\n"', _PROSE + b"\n"),
    "A header of many empty columns": plain("title" + "," * 90_000 + "\nCostly" * 1000),
    "A zip file that expands": zipped,
    "A workbook of one shared string": workbook(
        {(row, 0): "x" * 30_000 for row in range(1, 20_000)}
    ),
    "A workbook with one far cell": workbook({(1, 0): "Costly", (1_048_575, 16_383): "x"}),
    "Parquet of one long string": parquet(4_000_000, 5000),
    "Parquet of 20 million rows": parquet(1, 20_000_000),
    "JSON of small objects": plain(
        filled('"k{}": {"a{}": 1}, ', '{"title": "Costly", ') + '"z": 1}'
    ),
    "A feed of unclosed tags": feed("<b a{}='1'>"),
    "A feed of unclosed tags, within the limit": feed("<b a{}='1'>", size=320_000),
    "A feed of unclosed comments": feed("<!-- {}"),
    "A feed of attributes": feed(" a{}='1'", "<p"),
    "A feed of bare ampersands": feed("&a"),
    "A feed whose entities expand": plain(_ENTITIES),
}


def _cluster(path, engine):
    try:
        records = [entry.record for entry in read_sources([str(path)], Decoder())]
    except CommandError:
        return "refused"
    good = [record for record in records if not isinstance(record, BadRecord)]
    return "used" if good and engine.apply(good).applied else "refused"


def _measure(path):
    resource.setrlimit(resource.RLIMIT_CPU, (_CUT_OFF, _CUT_OFF))
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    engine = Engine(EngineSettings())
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    outcome, seconds = timed(_cluster, path, engine)
    return outcome, seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000


def _write(name, path):
    CASES[name](path)


def _forked(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(function, *arguments).result()
        except (BrokenExecutor, MemoryError):
            return "cut off", _CUT_OFF, 0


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
