"""Hands a stream's encoded rows to a new engine, so that it need never hold both whole."""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgpack import Packer
from msgspec import Raw, defstruct, msgpack

from clustering.model.rows import CHUNK, ArticleRow, Bulk, ProgressRow, Rows, VertexRow
from state.codec import Table, Tables, decode_rows

_BEFORE_ARRIVAL = ArticleRow.__struct_fields__[: ArticleRow.__struct_fields__.index("arrival")]
_Opening: Any = defstruct(
    "_Opening",
    [*((name, Raw) for name in _BEFORE_ARRIVAL), ("arrival", int)],
    array_like=True,
    gc=False,
)


def unload(tables: Tables, progress: ProgressRow) -> tuple[Rows, Bulk]:
    """The small tables, and the two large ones, which are emptied as they are read."""
    rows = decode_rows(tables._replace(articles={}, vertices={}), progress)
    return rows, Bulk(_articles(tables.articles), _vertices(tables.vertices))


def give_back_memory() -> None:
    """glibc keeps what small blocks have freed, and an engine's arrays are too large to use it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _articles(table: Table) -> Iterator[list[ArticleRow]]:
    opening = msgpack.Decoder(_Opening).decode
    arrivals = [opening(row).arrival for row in table.values()]
    yield from map(msgpack.Decoder(list[ArticleRow]).decode, _in_order(table, arrivals))


def _vertices(table: Table) -> Iterator[list[VertexRow]]:
    yield from map(msgpack.Decoder(list[VertexRow]).decode, _in_order(table, [*map(int, table)]))


def _in_order(table: Table, ranks: Sequence[int]) -> Iterator[bytes]:
    """Chunks of rows, each a MessagePack array.

    Rows lie in memory in no order, so none of it is free until all have been copied out.
    """
    rows, header = (
        np.fromiter(table.values(), object)[np.argsort(ranks)],
        Packer().pack_array_header,
    )
    table.clear()
    parts = (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))
    chunks = [b"".join([header(len(part)), *part]) for part in parts][::-1]
    rows = rows[:0].copy()
    give_back_memory()
    while chunks:
        yield chunks.pop()
