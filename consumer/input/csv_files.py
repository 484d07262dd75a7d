"""CSV as spreadsheets save it: any usual separator, and perhaps a title above the header."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain

from clustering.decoding.bad_records import BadRecord
from consumer.errors import counted
from consumer.input.cells import Header, as_header, as_rows
from consumer.input.entries import Item
from consumer.input.records import Decoder
from consumer.input.unpacking import BLOCK, LONGEST_VALUE, Line, Lines, Unreadable, as_text

# The tab comes first so that a file of one column is not split at its commas.
_SEPARATORS = "\t,;|"
_LONGEST_HEADER = 100_000
_ROWS_AT_ONCE = 500


def csv_header(line: Line, decoder: Decoder) -> Header:
    """The line as a header, under the separator that suits it best."""
    text = line[1][:_LONGEST_HEADER].decode(errors="replace")
    candidates = [as_header([], line[0], decoder)]
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            candidates.append(as_header(cells, line[0], decoder, separator))
    return max(candidates, key=lambda header: (header.rank, len(header.columns)))


def read_csv(header: Header, blocks: Iterator[bytes], is_live: bool) -> Iterator[Item]:
    """Arrow reads a large file for as long as it is regular, and the standard library the rest.

    Arrow is several times quicker, but it takes a stray quote silently and counts no lines.
    """
    number, held = header.number + 1, b""
    for block in blocks:
        held += block
        if len(block) < BLOCK // 4 or not (rows := _regular_rows(held, header.separator)):
            break
        size, heights = rows
        columns = _arrow_columns(header, memoryview(held)[:size])
        if not columns or len(columns[0]) != len(heights):
            break
        *numbers, number = accumulate(heights, initial=number)
        yield as_rows(header, numbers, columns)
        held = held[size:]
    lines = Lines(chain([held], blocks), number)
    yield from _read_any(header, number, lines, 1 if is_live else _ROWS_AT_ONCE)


def _regular_rows(text: bytes, separator: str) -> tuple[int, list[int]] | None:
    """The bytes that the whole rows take, and the lines of each. None if a quote is stray."""
    import numpy as np

    data = np.frombuffer(text, np.uint8)
    found = data == ord('"')
    quotes = np.flatnonzero(found)
    breaks = np.flatnonzero(np.equal(data, ord("\n"), out=found))
    last_lines = np.flatnonzero(quotes.searchsorted(breaks) % 2 == 0)
    if not len(last_lines):
        return None
    data = data[: breaks[last_lines[-1]] + 1]
    quotes = quotes[quotes < len(data)]
    outside = data[quotes[::2] - 1].tobytes() + data[quotes[1::2] + 1].tobytes()
    if outside.translate(None, b'"\r\n' + separator.encode()):
        return None
    return len(data), np.diff(last_lines, prepend=-1).tolist()


def _arrow_columns(header: Header, rows: memoryview) -> list[list[str]] | None:
    import pyarrow
    import pyarrow.csv

    names = list(map(str, range(len(header.columns))))
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(rows),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(rows), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pyarrow.string())
            ),
        )
        return [column.to_pylist() for column in table.columns]
    except ValueError:
        return None


def _read_any(header: Header, start: int, lines: Lines, at_once: int) -> Iterator[Item]:
    csv.field_size_limit(LONGEST_VALUE)
    texts = (as_text(*line) for line in lines)
    reader = csv.reader(texts, delimiter=header.separator, skipinitialspace=True, strict=True)
    needed = max(n for n, name in enumerate(header.columns, 1) if name)
    header = header._replace(columns=header.columns[:needed])
    rows: dict[int, list[str]] = {}

    def gathered() -> Iterator[Item]:
        if rows:
            yield as_rows(header, list(rows), list(zip(*rows.values(), strict=True)))
            rows.clear()

    while True:
        first, fault = start + reader.line_num, None
        try:
            cells = next(reader)
        except StopIteration:
            break
        except csv.Error as error:
            if "field limit" in str(error):
                yield from gathered()
                raise Unreadable(first, "a cell is too long, or its quote is not closed") from None
            last = start + reader.line_num - 1
            span = f", which spoils the lines up to {last}" * (last > first)
            fault = f'a quote is out of place{span}; inside a cell, write " as ""'
        except Exception:
            yield from gathered()
            raise
        else:
            if len(cells) >= needed and not "".join(cells[needed:]).strip():
                rows[first] = cells[:needed]
            elif "".join(cells).strip() not in ("", "```"):
                fault = (
                    f"the row has {counted(len(cells), 'cell')} and the header {needed}; "
                    f"a cell that holds {header.separator!r} or a line break needs quotes"
                )
        if fault or len(rows) >= at_once:
            yield from gathered()
        if fault:
            yield first, BadRecord(fault)
    yield from gathered()
