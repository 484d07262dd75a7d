"""Hands a stream's encoded rows to a new engine, so that it need never hold both whole."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgpack import Packer
from msgspec import Raw, defstruct, msgpack
from numpy.typing import NDArray

from clustering.model.rows import CHUNK, ArticleRow, Bulk, ProgressRow, Rows, VertexRow
from state.codec import Table, Tables, decode_rows

_BEFORE_ARRIVAL = ArticleRow.__struct_fields__[: ArticleRow.__struct_fields__.index("arrival")]
_Opening: Any = defstruct(
    "_Opening",
    [*((name, Raw) for name in _BEFORE_ARRIVAL), ("arrival", int)],
    array_like=True,
    gc=False,
)


def unload(tables: Tables, progress: ProgressRow, tick: Callable[[], None]) -> tuple[Rows, Bulk]:
    """The small tables, and the two large ones, which are emptied as they are read.

    `tick` is called before each chunk, on any thread, and may raise to end the work.
    """

    def decoded(kind: Any, table: Table, ranks: Callable[[Table], list[int]]) -> Iterator[Any]:
        decode = msgpack.Decoder(kind).decode
        for chunk in _in_order(table, np.argsort(ranks(table))):
            tick()
            yield decode(chunk)

    rows = decode_rows(tables._replace(articles={}, vertices={}), progress)
    articles = decoded(list[ArticleRow], tables.articles, _arrivals)
    return rows, Bulk(articles, decoded(list[VertexRow], tables.vertices, _serials))


def give_back_memory() -> None:
    """glibc keeps what small blocks have freed, and an engine's arrays are too large to use it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _arrivals(articles: Table) -> list[int]:
    return [row.arrival for row in map(msgpack.Decoder(_Opening).decode, articles.values())]


def _serials(vertices: Table) -> list[int]:
    return [*map(int, vertices)]


def _in_order(table: Table, order: NDArray[np.intp]) -> Iterator[bytes]:
    """Chunks of rows, each a MessagePack array.

    Rows lie in memory in no order, so none of it is free until all have been copied out.
    """
    rows, header = np.fromiter(table.values(), object)[order], Packer().pack_array_header
    table.clear()
    parts = (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))
    chunks = [b"".join([header(len(part)), *part]) for part in parts][::-1]
    rows.fill(None)
    give_back_memory()
    while chunks:
        yield chunks.pop()
