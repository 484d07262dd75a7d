"""The open stories at one batch, copied while the stream moves on.

The rows are scanned in short stretches. After each, the rows that batches have touched meanwhile
are read again. The copy is exact once that reading reaches the head, as it does in one atomic call.
"""

import time
from collections import defaultdict

import msgspec
from msgspec.structs import asdict

from clustering.model.rows import ArticleRow, ClusterRow
from state.codec import decode_article, decode_cluster
from state.head import CHECKPOINT_FIELDS, Checkpoint, decode_checkpoint
from state.lookups import article_time, is_listed
from state.queries.answers import Offset, Snapshot, WholeStory, describe, member
from state.queries.reader import UNSEEN, Busy, Reader

STRETCH = 2000
"""About how many rows one call reads. Redis does nothing else meanwhile."""

_PATIENCE_SECONDS = 300

_CATCH_UP = f"""{UNSEEN}
local head, recent, tables = KEYS[1], KEYS[2], {{KEYS[3], KEYS[4]}}
local seen, budget = tonumber(ARGV[1]), tonumber(ARGV[2])
local count, whole = unseen(head, recent, seen)
if not whole then return false end
local found = {{{{}}, {{}}}}
while count > 0 and budget > 0 do
    count = count - 1
    local touched = cjson.decode(redis.call('LINDEX', recent, count))
    for kind, rows in ipairs(found) do
        for _, id in ipairs(touched[kind + 1]) do
            rows[#rows + 1] = {{id, redis.call('HGET', tables[kind], id)}}
            budget = budget - 1
        end
    end
    seen = touched[1]
end
return {{seen, redis.call('HMGET', head, unpack(ARGV, 3)), found[1], found[2]}}
"""

_Encoded = dict[bytes, bytes | None] | dict[bytes, bytes]


def take_snapshot(reader: Reader) -> bytes:
    """A `Snapshot` as JSON. Raises Busy if Redis is rewritten meanwhile, or cannot be overtaken."""
    copy = _Copy(reader)
    for key, keep in (
        (reader.keys.clusters, copy.keep_clusters),
        (reader.keys.articles, copy.keep_articles),
    ):
        cursor = None
        while cursor != 0:
            cursor, rows = reader.scan(key, cursor or 0, STRETCH)
            keep(rows)
            checkpoint = copy.catch_up()
    return copy.encode(checkpoint)


class _Copy:
    def __init__(self, reader: Reader) -> None:
        position = reader.position()
        if position.history is None:
            raise Busy("Redis holds nothing of this stream yet.")
        self._reader = reader
        self._history, self._batch = position.history, position.batch
        self._is_reading = position.reading
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._open: dict[str, ClusterRow] = {}
        self._ended: set[str] = set()
        self._articles: dict[bytes, ArticleRow] = {}

    def keep_clusters(self, rows: _Encoded) -> None:
        for id, data in rows.items():
            if data and (cluster := decode_cluster(data)).status == "open":
                self._open[cluster.id] = cluster
            else:
                self._open.pop(id.decode(), None)
                self._ended.add(id.decode())

    def keep_articles(self, rows: _Encoded) -> None:
        """Most remembered articles are in ended clusters, which never open again."""
        for id, data in rows.items():
            if data and not self._ended.issuperset((article := decode_article(data)).clusters):
                self._articles[id] = article
            else:
                self._articles.pop(id, None)

    def catch_up(self) -> Checkpoint:
        """Brings all that has been copied up to the head, which it returns."""
        names = self._reader.keys
        keys = [names.head, names.recent, names.clusters, names.articles]
        while time.monotonic() < self._deadline:
            step = self._reader.run(_CATCH_UP, keys, [self._batch, STRETCH, *CHECKPOINT_FIELDS])
            if step is None:
                break
            self._batch, fields, clusters, articles = step
            now = decode_checkpoint(*fields)
            if now is None or now.head.history != self._history:
                break
            self.keep_clusters(dict(clusters))
            self.keep_articles(dict(articles))
            if now.head.batch == self._batch:
                return now
        raise Busy("The stream was rewritten or ran ahead while the snapshot was being taken.")

    def encode(self, checkpoint: Checkpoint) -> bytes:
        held: dict[str, list[ArticleRow]] = defaultdict(list)
        for article in self._articles.values():
            for cluster_id in article.clusters:
                held[cluster_id].append(article)
        stories = [_encode_story(row, held[id]) for id, row in self._open.items() if is_listed(row)]
        head, receipt = checkpoint
        snapshot = Snapshot(
            **asdict(self._reader.position_at(head, len(stories), self._is_reading)),
            topic=head.output_topic,
            offsets=[Offset(*pair) for pair in enumerate(receipt.output_offsets)],
            stories=stories,  # type: ignore[arg-type]
        )
        return msgspec.json.encode(snapshot)


def _encode_story(row: ClusterRow, articles: list[ArticleRow]) -> msgspec.Raw:
    """Encoding all stories in one call would hold the interpreter, and so the stream, for long."""
    members = [member(article, [row.id]) for article in sorted(articles, key=article_time)]
    return msgspec.Raw(msgspec.json.encode(describe(WholeStory, row, members=members)))
