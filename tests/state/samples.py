"""Small states, made without the engine."""

from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow, Rows, VertexRow
from clustering.model.settings import EngineSettings
from state.codec import encode_rows
from state.head import Checkpoint, Head, Receipt


def head(batch, history="h"):
    return Head(
        history=history,
        settings=EngineSettings(),
        progress=ProgressRow(batch=batch),
        input_id="in",
        input_offsets=[batch],
        output_topic="out",
        output_id="out",
        output_partitions=1,
    )


def changes(written=(), deleted=(), title="A title"):
    """For each number an article, its vertex, a cluster of its own and something learned."""
    rows = Rows()
    for n in written:
        rows.articles[f"a{n}"] = ArticleRow(
            f"a{n}", (f"h-{n}",), n, title, None, None, None, 7, n, n, n
        )
        rows.vertices[n] = VertexRow(n, b"", "word", bytes(8), 1, b"")
        rows.clusters[f"h-{n}"] = ClusterRow(f"h-{n}", version=1, size=1, headline=title)
        rows.learned[f"thing {n}"] = bytes(n % 3)
    for n in deleted:
        rows.articles[f"a{n}"] = rows.vertices[n] = rows.clusters[f"h-{n}"] = None
        rows.learned[f"thing {n}"] = None
    return encode_rows(rows)


def advance(replica, rows, history="h"):
    batch = replica.head.batch + 1 if replica.head else 1
    sealed = replica.seal(rows, head(batch, history))
    replica.commit(rows, Checkpoint(sealed, Receipt(batch, [0])))
    return replica
