"""Excel workbooks. Every sheet of articles is read, and any other is passed over."""

import warnings
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from consumer.input.cells import PREAMBLE_ROWS, as_header, as_rows, no_header
from consumer.input.entries import Item
from consumer.input.records import Decoder
from consumer.input.unpacking import Refused, check_growth

_MOST_ROWS = 1 << 20
_MOST_COLUMNS = 256
_ROWS_AT_ONCE = 500


def read_workbook(file: IO[bytes], size: int, decoder: Decoder) -> Iterator[tuple[str, Any]]:
    """Each sheet's name, if there are several, and its items."""
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl lets through the errors of all that it uses
        raise Refused(None, f"the workbook is damaged: {error}") from None
    tables, seen = [], []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            head = list(islice(rows := _rows(sheet, size), PREAMBLE_ROWS))
            seen += (headers := [as_header(cells, number, decoder) for number, cells in head])
            if headers and (header := max(headers, key=lambda found: found.rank)).rank[0]:
                below = chain((row for row in head if row[0] > header.number), rows)
                tables.append((sheet.title, header, below))
    if seen and not tables:
        raise Refused(None, no_header(seen, decoder))
    # A sheet of notes may well say `Title`, but it names no second field.
    least = min(2, max((header.rank[0] for _, header, _ in tables), default=0))
    tables = [table for table in tables if table[1].rank[0] >= least]
    for title, header, below in tables:
        yield f"[{title}]" * (len(tables) > 1), _items(header, below)


def _items(header: Any, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Item]:
    width = len(header.columns)
    while run := {n: (cells + [""] * width)[:width] for n, cells in islice(rows, _ROWS_AT_ONCE)}:
        yield as_rows(header, list(run), list(zip(*run.values(), strict=True)))


def _rows(sheet: Any, size: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that have anything in them. One shared string can fill any number of cells."""
    sheet.reset_dimensions()  # Many programs state them wrongly.
    expanded = 0
    try:
        for number, values in enumerate(islice(sheet.values, _MOST_ROWS), 1):
            if any(cells := [_text(value) for value in values[:_MOST_COLUMNS]]):
                yield number, cells
            check_growth(size, expanded := expanded + sum(map(len, cells)) + len(values))
    except Refused:
        raise
    except Exception as error:
        raise Refused(None, f"the workbook is damaged: {error}") from None


def _text(value: object) -> str:
    """The cell as the same sheet would have it in CSV."""
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)
