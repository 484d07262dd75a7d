"""Rows as bytes: each is a MessagePack array of its fields, in the order of their declaration."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from msgspec import msgpack
from xxhash import xxh3_64_intdigest

from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow, Rows, VertexRow

decode_article = msgpack.Decoder(ArticleRow).decode
decode_vertex = msgpack.Decoder(VertexRow).decode
decode_cluster = msgpack.Decoder(ClusterRow).decode

DELETED = b""
"""Stands for a row that is absent. No encoded row is empty."""

Table = dict[bytes, bytes]


class Tables(NamedTuple):
    """Encoded rows, by id in UTF-8 or by serial in decimal."""

    articles: Table
    vertices: Table
    clusters: Table

    @classmethod
    def empty(cls) -> Self:
        return cls({}, {}, {})

    @classmethod
    def merged(cls, changes: Iterable[Self]) -> Self:
        """What the changes come to, one after another."""
        merged = cls.empty()
        for change in changes:
            for table, rows in zip(merged, change, strict=True):
                table.update(rows)
        return merged

    def rows(self) -> int:
        return sum(map(len, self))

    def checksum(self) -> int:
        """A sum of one hash for each row, so it ignores order and can follow changes."""
        return sum(map(_sum_of_hashes, self)) % CHECKSUM_MODULUS


CHECKSUM_MODULUS = 1 << 64


def encode_rows(rows: Rows) -> Tables:
    return Tables(
        _encode(map(str.encode, rows.articles), rows.articles.values()),
        _encode(map(b"%d".__mod__, rows.vertices), rows.vertices.values()),
        _encode(map(str.encode, rows.clusters), rows.clusters.values()),
    )


def decode_rows(tables: Tables, progress: ProgressRow) -> Rows:
    return Rows(
        progress,
        {row.id: row for row in map(decode_article, tables.articles.values())},
        {row.serial: row for row in map(decode_vertex, tables.vertices.values())},
        {row.id: row for row in map(decode_cluster, tables.clusters.values())},
    )


def _encode(keys: Iterable[bytes], rows: Iterable[object]) -> Table:
    encode = msgpack.Encoder().encode
    return {
        key: DELETED if row is None else encode(row) for key, row in zip(keys, rows, strict=True)
    }


def _sum_of_hashes(table: Mapping[bytes, bytes]) -> int:
    seeds = map(xxh3_64_intdigest, filter(table.__getitem__, table))
    return sum(map(xxh3_64_intdigest, filter(None, table.values()), seeds))
