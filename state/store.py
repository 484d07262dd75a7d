"""A stream's state in Redis: what restarts load and what queries read."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, compress, islice
from operator import not_
from typing import Any, Literal, cast

import msgpack
import msgspec
from redis import OutOfMemoryError, Redis, RedisCluster, RedisError
from redis.exceptions import RedisClusterException

from state import scripts
from state.codec import Table, Tables, decode_article
from state.head import CHECKPOINT_FIELDS, Checkpoint, decode_checkpoint
from state.keys import KEY_NAMES, Keys
from state.lookups import Reindexing, Write, recent_writes, storyline_writes
from state.replica import Delta, Replica

REDIS_ERRORS = (RedisError, RedisClusterException, OSError)
Client = Redis | RedisCluster

Outcome = Literal["level", "gap", "ahead"]
"""Redis now holds the state offered; or it lacks what that builds on; or it holds a later one."""

PULSE_SECONDS = 10

_NO_STATE = "none"
_ROWS_PER_CALL = 4000  # a call holds up every other client


class Store:
    """Its methods raise one of REDIS_ERRORS, and after one any of them may be called again."""

    def __init__(self, client: Client, keys: Keys) -> None:
        self.keys = keys
        self.stamp = ""
        """Of the state that Redis held, or was being given, when last heard from."""
        self._client: Any = client

    def checkpoint(self) -> Checkpoint | None:
        """None if there is no head, or none that can be read. Raises NewerFormat."""
        try:
            return decode_checkpoint(*self._client.hmget(self.keys.head, CHECKPOINT_FIELDS))
        except msgspec.DecodeError:
            return None

    def held_stamp(self) -> str:
        """Empty unless every key is as large as the last write left it."""
        return bytes(self._run(scripts.STAMP, self.keys, [])).decode()

    def load(self, tick: Callable[[], None] = lambda: None) -> Replica:
        """The head, and then the rows.

        While a leader writes, some rows are later than the head; replaying the changelog from
        the head evens that out. `tick` is called between reads, and may raise to end the load.
        """
        if (checkpoint := self.checkpoint()) is None:
            return Replica()
        # Side by side, so that Redis finds one table's rows while another's are parsed.
        with ThreadPoolExecutor(thread_name_prefix="load") as pool:
            tables = Tables(*pool.map(partial(self._scan, tick), Tables._fields))
        return Replica(tables, checkpoint)

    def catch_up(self, replica: Replica) -> Outcome:
        """Writes what has changed since the state that Redis holds, in one atomic call."""
        outcome: Outcome = "gap"
        # A refusal tells where Redis really is, which may be recent enough too.
        for _ in range(2):
            if not (missing := replica.since(self.stamp)):
                self.stamp = self.held_stamp()
                missing = replica.since(self.stamp)
            if not missing:
                break
            delta, checkpoint = missing
            head = checkpoint.head
            recent = recent_writes(delta.rows, head.batch)
            outcome, self.stamp = self._apply(
                self.keys, self.stamp, head.stamp, checkpoint, delta, recent
            )
            if outcome != "gap":
                break
        return outcome

    def rewrite(self, replica: Replica, tick: Callable[[], None] = lambda: None) -> Outcome:
        """Copies the whole state beside the live keys, and swaps it in unless they are later."""
        tables, checkpoint = replica.copy()
        head, staging = checkpoint.head, self.keys.staging()
        if self._is_past(head.batch):
            return "ahead"
        self.stamp = head.stamp
        self.discard_staging()
        staged = ""
        try:
            for part in _parts(tables):
                tick()
                step, delta = secrets.token_hex(8), Delta(part, {})
                outcome, staged = self._apply(staging, staged, step, checkpoint, delta)
                if outcome != "level":
                    raise RedisError("the copy was disturbed before it was complete")
        except OutOfMemoryError:
            self.discard_staging()
            if staged:  # There is room, but not for two copies, and the live one is out of date.
                self._run(scripts.DISCARD, self.keys, [head.batch])
            raise
        swapped = self._run(scripts.SWAP, [*self.keys, *staging], [staged, head.stamp, head.batch])
        return cast(Outcome, swapped.decode())

    def sync(self, replica: Replica) -> Outcome:
        outcome = self.catch_up(replica)
        return self.rewrite(replica) if outcome == "gap" else outcome

    def discard_staging(self) -> None:
        """Deletes what a rewrite that was cut short, or an earlier format, has left."""
        self._client.unlink(*self.keys.staging(), *self.keys.retired)

    def beat(self) -> None:
        """Tells queries, for PULSE_SECONDS, that the stream's input is being read."""
        self._client.set(self.keys.pulse, "", ex=PULSE_SECONDS)

    def void(self) -> None:
        """Marks the rows as wrong, so that the leader rewrites them."""
        self._client.hdel(self.keys.head, "stamp")

    def row_counts(self) -> dict[str, int]:
        return {name: self._client.hlen(getattr(self.keys, name)) for name in Tables._fields}

    def _scan(self, tick: Callable[[], None], name: str) -> Table:
        key, cursor = getattr(self.keys, name), None
        table: Table = {}
        while cursor != 0:
            tick()
            cursor, rows = self._client.hscan(key, cursor or 0, count=_ROWS_PER_CALL)
            table.update(rows)
        return table

    def _is_past(self, batch: int) -> bool:
        held = self.checkpoint()
        return held is not None and held.head.batch > batch

    def _apply(
        self,
        keys: Keys,
        base: str,
        stamp: str,
        checkpoint: Checkpoint,
        delta: Delta,
        more: Iterable[Write] = (),
    ) -> tuple[Outcome, str]:
        reindexing = Reindexing(delta.rows, delta.former_articles)
        postings = self._read(keys, base, "postings", reindexing.postings.fields)
        writes: Iterable[Write] = ()
        if postings is None:  # Redis is elsewhere, and will say where.
            base = _NO_STATE
        else:
            chapters = storyline_writes(delta.rows, delta.former_clusters)
            writes = chain(_row_writes(delta.rows), reindexing.writes(postings), chapters, more)
        numbered = [(command, _number(key), rest) for command, key, rest in writes if rest]
        # As one argument, since redis-py is slow at each. Lua reads no `bin`, which msgspec writes.
        packed = msgpack.packb(numbered, use_bin_type=False)
        head, receipt = map(msgspec.json.encode, checkpoint)
        arguments = [base, stamp, checkpoint.head.batch, head, receipt, packed]
        outcome, held = self._run(scripts.APPLY, keys, arguments)
        return outcome.decode(), held.decode()

    def _read(self, keys: Keys, stamp: str, key: str, fields: list[str]) -> list[bytes] | None:
        """None unless Redis holds the state with this stamp."""
        arguments = [stamp, _number(key), msgpack.packb(fields)]
        return self._run(scripts.READ, keys, arguments) if fields else []

    def _run(self, script: str, keys: Iterable[str], arguments: Sequence[object]) -> Any:
        names = [*keys]
        # Sent whole each time, so that a Redis which has restarted needs no special case.
        return self._client.eval(script, len(names), *names, *arguments)


def _number(key: str) -> int:
    return KEY_NAMES.index(key) + 1


def _row_writes(rows: Tables) -> Iterator[Write]:
    for name, table in zip(Tables._fields, rows, strict=True):
        yield Write("HSET", name, [*chain.from_iterable(compress(table.items(), table.values()))])
        yield Write("HDEL", name, [*compress(table, map(not_, table.values()))])


def _parts(tables: Tables) -> Iterator[Tables]:
    """At least one, so that an empty state gets its head too."""
    # In order of arrival, a part adds to the postings of one shelf and not of all.
    articles = sorted(tables.articles.items(), key=lambda item: decode_article(item[1]).arrival)
    remaining = [iter(articles if table is tables.articles else table.items()) for table in tables]

    def next_part() -> Tables:
        return Tables(*(dict(islice(rows, _ROWS_PER_CALL // len(tables))) for rows in remaining))

    yield next_part()
    while (part := next_part()).rows():
        yield part
