"""The few kinds of read that every query is made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import msgspec
from redis import Redis, RedisCluster

from clustering.model.rows import ArticleRow, ClusterRow, VertexRow
from state.codec import decode_article, decode_cluster, decode_vertex
from state.head import CHECKPOINT_FIELDS, Head, decode_checkpoint
from state.keys import Keys
from state.lookups import Touched
from state.queries.answers import Position, moment

Row = TypeVar("Row")

_MOST_BYTES = 100_000

_HEAD_AND_COUNT = """
return {redis.call('HMGET', KEYS[1], unpack(ARGV)), redis.call('ZCARD', KEYS[2])}
"""

UNSEEN = """
local function unseen(head, recent, seen)
    local latest, count = tonumber(redis.call('HGET', head, 'batch')), 0
    local reached = latest == seen
    while latest and latest > seen and not reached do
        local item = redis.call('LINDEX', recent, count)
        if not item then break end
        local batch = tonumber(string.match(item, '%d+'))
        if batch > seen then count = count + 1 end
        reached = batch <= seen + 1
    end
    return count, reached
end
"""
"""Lua: how many items of `recent` are later than the batch `seen`, and whether none is missing.

One write may carry several batches, so the items' numbers can skip.
"""

_TOUCHED = f"""{UNSEEN}
local count, whole = unseen(KEYS[1], KEYS[2], tonumber(ARGV[1]))
local items, room = {{}}, tonumber(ARGV[2])
while #items < count and room > 0 do
    items[#items + 1] = redis.call('LINDEX', KEYS[2], #items)
    room = room - #items[#items]
end
return {{items, whole and #items == count}}
"""


class NotFound(Exception):
    """Its message is for the person who asked."""


class BadQuery(Exception):
    """Its message is for the person who asked."""


class Busy(Exception):
    """The same query may succeed in a moment."""


class Reader:
    """One stream's keys. Each method is one call to Redis, and a batch may land between two."""

    def __init__(self, redis: Redis | RedisCluster, prefix: str, stream: str) -> None:
        self.stream = stream
        self.keys = Keys.of(prefix, stream)
        self._redis: Any = redis  # its annotations also allow for an asynchronous client

    def position(self) -> Position:
        keys = [self.keys.head, self.keys.by_time]
        fields, open_stories = self.run(_HEAD_AND_COUNT, keys, CHECKPOINT_FIELDS)
        if checkpoint := decode_checkpoint(*fields):
            return self.position_at(checkpoint.head, open_stories)
        return Position(self.stream, history=None, batch=0, time=None, open_stories=0)

    def position_at(self, head: Head, open_stories: int) -> Position:
        time = moment(head.progress.watermark)
        return Position(self.stream, head.history, head.batch, time, open_stories)

    def changed_after(self, batch: int) -> tuple[list[str], bool]:
        """The ids of clusters, the latest change first, and whether that is all of them."""
        items, whole = self.run(_TOUCHED, [self.keys.head, self.keys.recent], [batch, _MOST_BYTES])
        ids = (id for item in items for id in msgspec.json.decode(item, type=Touched).clusters)
        return list(dict.fromkeys(ids)), bool(whole)

    def articles(self, ids: Sequence[str]) -> list[ArticleRow]:
        """Like the two below, it keeps the order and leaves out what is missing."""
        return self._rows(self.keys.articles, ids, decode_article)

    def clusters(self, ids: Sequence[str]) -> list[ClusterRow]:
        return self._rows(self.keys.clusters, ids, decode_cluster)

    def vertices(self, serials: Sequence[int]) -> list[VertexRow]:
        return self._rows(self.keys.vertices, serials, decode_vertex)

    def survivor(self, cluster_id: str) -> ClusterRow | None:
        """The cluster, or the one that it has merged into: a call for each merge."""
        rows = self.clusters([cluster_id])
        while rows and rows[0].into is not None:
            rows = self.clusters([rows[0].into])
        return rows[0] if rows else None

    def best(self, ranking: str, count: int) -> list[str]:
        return [id.decode() for id in self._redis.zrevrange(ranking, 0, count - 1)]

    def members(self, cluster_id: str, count: int, after: str | None, backwards: bool) -> list[str]:
        """The cluster's entries in order of time, from its end or from beyond the entry `after`."""
        low, high = f"[{cluster_id} ", f"({cluster_id}!"
        beyond = after and f"({after}"
        if backwards:
            entries = self._redis.zrevrangebylex(self.keys.members, beyond or high, low, 0, count)
        else:
            entries = self._redis.zrangebylex(self.keys.members, beyond or low, high, 0, count)
        return [entry.decode() for entry in entries]

    def scan(self, key: str, cursor: int, count: int) -> tuple[int, dict[bytes, bytes]]:
        cursor, rows = self._redis.hscan(key, cursor, count=count)
        return cursor, rows

    def run(self, script: str, keys: Sequence[str], arguments: Iterable[str | int]) -> Any:
        return self._redis.eval(script, len(keys), *keys, *arguments)

    def _rows(
        self, key: str, ids: Sequence[str | int], decode: Callable[[bytes], Row]
    ) -> list[Row]:
        return [decode(row) for row in self._redis.hmget(key, ids) if row] if ids else []
