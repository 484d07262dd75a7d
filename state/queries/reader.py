"""The few kinds of read that every query is made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import msgspec
from redis import Redis, RedisCluster

from clustering.model.rows import REDIRECT, ArticleRow, ClusterRow, EditRow, StorylineRow, VertexRow
from state.codec import (
    decode_article,
    decode_cluster,
    decode_edit_row,
    decode_storyline,
    decode_vertex,
)
from state.head import CHECKPOINT_FIELDS, Head, decode_checkpoint
from state.indexes import Touched
from state.keys import Keys
from state.queries.answers import Position, moment
from state.scripts import STAMP

Row = TypeVar("Row")

_MOST_BYTES = 100_000

_HEAD_AND_COUNT = """
local head = redis.call('HMGET', KEYS[1], unpack(ARGV))
return {head, redis.call('ZCARD', KEYS[2]), redis.call('EXISTS', KEYS[3])}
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


_SURVIVORS = """
local ids = cjson.decode(ARGV[1])
for first = 1, #ids, 1000 do
    local merged = redis.call('HMGET', KEYS[1], unpack(ids, first, math.min(first + 999, #ids)))
    for i, id in ipairs(merged) do
        while id do ids[first + i - 1], id = id, redis.call('HGET', KEYS[1], id) end
    end
end
return table.concat(ids, ' ')
"""

_HMGET = "return cmsgpack.pack(redis.call('HMGET', KEYS[1], unpack(cjson.decode(ARGV[1]))))"
"""HMGET with its fields in one argument, since redis-py is slow to encode many."""

_STORY_COUNTS = """
local counts = {}
for i, id in ipairs(cjson.decode(ARGV[1])) do
    counts[i] = redis.call('ZLEXCOUNT', KEYS[1], '[' .. id .. ' ', '(' .. id .. '!')
end
return counts
"""

FAMILY = """
local function family(merges, id)
    local ids, at = {id}, 1
    while ids[at] do
        for merged in (redis.call('HGET', merges, '+' .. ids[at]) or ''):gmatch('%S+') do
            ids[#ids + 1] = merged
        end
        at = at + 1
    end
    return ids
end
"""
"""Lua: a story's id, and then those of the merged clusters whose expired members follow it."""

NOT_WHOLE = "Redis does not hold this stream at the moment."


class NotFound(Exception):
    """Its message is for the person who asked."""


class BadQuery(Exception):
    """Its message is for the person who asked."""


class Stale(Exception):
    """What was asked rests on a view that has changed. Its message is for the person who asked."""


class Busy(Exception):
    """The same query may succeed in a moment."""


class Reader:
    """One stream's keys. Each method is one call to Redis, and a batch may land between two."""

    def __init__(self, redis: Redis | RedisCluster, prefix: str, stream: str) -> None:
        self.stream = stream
        self.keys = Keys.of(prefix, stream)
        self._redis: Any = redis  # its annotations also allow for an asynchronous client

    def position(self) -> Position:
        keys = [self.keys.head, self.keys.by_time, self.keys.pulse]
        fields, open_stories, pulse = self.run(_HEAD_AND_COUNT, keys, CHECKPOINT_FIELDS)
        if checkpoint := decode_checkpoint(*fields):
            return self.position_at(checkpoint.head, open_stories, bool(pulse))
        return Position(
            self.stream, None, batch=0, time=None, open_stories=0, founded=0, reading=bool(pulse)
        )

    def position_at(self, head: Head, open_stories: int, reading: bool) -> Position:
        time, founded = moment(head.progress.watermark), head.progress.clusters_born
        return Position(self.stream, head.history, head.batch, time, open_stories, founded, reading)

    def absence(self, what: str) -> Exception:
        """The error for a missing row: NotFound, or Busy while Redis is being rewritten."""
        return NotFound(what) if self.run(STAMP, [*self.keys], []) else Busy(NOT_WHOLE)

    def changed_after(self, batch: int) -> tuple[list[str], bool]:
        """The ids of clusters, the latest change first, and whether that is all of them."""
        items, whole = self.run(_TOUCHED, [self.keys.head, self.keys.recent], [batch, _MOST_BYTES])
        ids = (id for item in items for id in msgspec.json.decode(item, type=Touched).clusters)
        return list(dict.fromkeys(ids)), bool(whole)

    def articles(self, ids: Sequence[str]) -> list[ArticleRow]:
        """Like the four below, it keeps the order and leaves out what is missing."""
        return self._rows("articles", ids, decode_article)

    def clusters(self, ids: Sequence[str]) -> list[ClusterRow]:
        return self._rows("clusters", ids, decode_cluster)

    def vertices(self, serials: Sequence[int]) -> list[VertexRow]:
        return self._rows("vertices", serials, decode_vertex)

    def storylines(self, ids: Sequence[str]) -> list[StorylineRow]:
        return self._rows("storylines", ids, decode_storyline)

    def edits(self, ids: Sequence[str]) -> list[EditRow]:
        return self._rows("edits", ids, decode_edit_row)

    def storyline_members(self, storyline_id: str, count: int) -> list[str]:
        """The storyline's entries in `storyline_members`, the latest first."""
        high, low = f"({storyline_id}!", f"[{storyline_id} "
        entries = self._redis.zrevrangebylex(self.keys.storyline_members, high, low, 0, count)
        return [entry.decode() for entry in entries]

    def story_counts(self, storyline_ids: Sequence[str]) -> dict[str, int]:
        ids = msgspec.json.encode(storyline_ids)
        counts = (
            self.run(_STORY_COUNTS, [self.keys.storyline_members], [ids]) if storyline_ids else []
        )
        return dict(zip(storyline_ids, counts, strict=True))

    def survivor(self, cluster_id: str) -> ClusterRow | None:
        """The cluster, or the one that it has merged into or was restored as: a call for each."""
        if not (rows := self.clusters([cluster_id])):
            [target] = self.values("learned", [REDIRECT + cluster_id])
            rows = self.clusters([msgspec.msgpack.decode(target).decode()] if target else [])
        while rows and rows[0].following is not None:
            rows = self.clusters([rows[0].following])
        return rows[0] if rows else None

    def survivors(self, cluster_ids: Iterable[str]) -> dict[str, str]:
        """For each id, that of the cluster that it has merged into, or else its own."""
        ids = list(dict.fromkeys(cluster_ids))
        found = ids and self.run(_SURVIVORS, [self.keys.merges], [msgspec.json.encode(ids)])
        return dict(zip(ids, found.decode().split(), strict=True)) if found else {}

    def family(self, cluster_id: str) -> list[str]:
        script = f"{FAMILY} return family(KEYS[1], ARGV[1])"
        return [id.decode() for id in self.run(script, [self.keys.merges], [cluster_id])]

    def best(self, ranking: str, count: int | None = None, skip: int = 0) -> list[str]:
        last = -1 if count is None else skip + count - 1
        return [id.decode() for id in self._redis.zrevrange(ranking, skip, last)]

    def scores(self, ranking: str, span: range, skip: int, count: int) -> list[tuple[str, float]]:
        """The best of those whose scores lie in the span."""
        found = self._redis.zrevrangebyscore(ranking, span[-1], span[0], skip, count, True)
        return [(id.decode(), score) for id, score in found]

    def by_arrival(self, arrivals: Sequence[int]) -> list[tuple[list[str], str]]:
        """The clusters and id of up to 7,000 articles. Both are empty for one that has gone."""
        fields = [*map(str, arrivals)]
        found = fields and self.run(_HMGET, [self.keys.by_arrival], [msgspec.json.encode(fields)])
        pairs = ((value or " ").split(" ", 1) for value in found and msgspec.msgpack.decode(found))
        return [(clusters.split(",") if clusters else [], id) for clusters, id in pairs]

    def values(self, key: str, fields: Sequence[str | int]) -> list[bytes | None]:
        """Values from the hash that `Keys` has under this name."""
        return self._redis.hmget(getattr(self.keys, key), fields) if fields else []

    def members(self, family: Iterable[str], count: int, after: str, backwards: bool) -> list[str]:
        """Places in order of time, from one end or from beyond `after`: a call for each cluster.

        A place is an entry of `members` without its cluster's id.
        """
        places: set[str] = set()
        for id in family:
            key, low, high = self.keys.members, f"[{id} ", f"({id}!"
            beyond = after and f"({id}{after}"
            if backwards:
                entries = self._redis.zrevrangebylex(key, beyond or high, low, 0, count)
            else:
                entries = self._redis.zrangebylex(key, beyond or low, high, 0, count)
            places.update(entry.decode().removeprefix(id) for entry in entries)
        return sorted(places, reverse=backwards)[:count]

    def scan(self, key: str, cursor: int, count: int) -> tuple[int, dict[bytes, bytes]]:
        cursor, rows = self._redis.hscan(key, cursor, count=count)
        return cursor, rows

    def whole(self, key: str) -> dict[bytes, bytes]:
        """A hash that people write, and that is therefore small."""
        cursor, rows = self.scan(key, 0, 1000)
        while cursor:
            cursor, more = self.scan(key, cursor, 1000)
            rows |= more
        return rows

    def run(self, script: str, keys: Sequence[str], arguments: Iterable[str | bytes | int]) -> Any:
        return self._redis.eval(script, len(keys), *keys, *arguments)

    def _rows(
        self, key: str, ids: Sequence[str | int], decode: Callable[[bytes], Row]
    ) -> list[Row]:
        return [decode(row) for row in self.values(key, ids) if row]
