"""A stream's state in Redis: what restarts load and what queries read."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, compress, islice
from operator import itemgetter, not_
from typing import Any, Literal, cast

import msgpack
import msgspec
from redis import OutOfMemoryError, RedisError

from state import scripts
from state.codec import Table, Tables, decode_article
from state.committed import INDEXED, CommittedState, Delta, MissingRows
from state.connection import Client
from state.head import CHECKPOINT_FIELDS, Checkpoint, decode_checkpoint
from state.indexes import Reindexing, Write, cluster_writes, edit_writes, recent_writes
from state.keys import KEY_NAMES, Keys
from state.replica import Replica
from state.row_hashes import entries, hashes

Outcome = Literal["level", "gap", "ahead"]
"""Redis now holds the state offered; or it lacks what that builds on; or it holds a later one."""

Source = Callable[[Checkpoint], Iterable[Tables]]
"""Gives the rows of a state, a few thousand at a time, with any others among them."""

PULSE_SECONDS = 10

_NO_STATE = "none"
_ROWS_PER_CALL = 4000  # a call holds up every other client


class RowsMissing(Exception):
    """A source lacks rows of the state that it was asked for."""


class Store:
    """Its methods raise one of REDIS_ERRORS, and after one any of them may be called again."""

    def __init__(self, client: Client, keys: Keys) -> None:
        self.keys = keys
        self.stamp = ""
        """The stamp of the state that Redis held, or was being sent, at the last call."""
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
        the head corrects that. `tick` is called between reads, and may raise to end the load.
        """
        if (checkpoint := self.checkpoint()) is None:
            return Replica()
        # Side by side, so that Redis finds one table's rows while another's are parsed.
        with ThreadPoolExecutor(thread_name_prefix="load") as pool:
            tables = Tables(*pool.map(partial(self._scan, tick), Tables._fields))
        return Replica(tables, checkpoint)

    def catch_up(self, committed: CommittedState) -> Outcome:
        """Writes what has changed since the state that Redis holds, in one atomic call."""
        outcome: Outcome = "gap"
        # A refusal names the state that Redis really holds, which may be recent enough too.
        for _ in range(2):
            if not (missing := committed.since(self.stamp)):
                self.stamp = self.held_stamp()
                missing = committed.since(self.stamp)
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
        return self.refill(replica, lambda _: _parts(replica.tables), tick)

    def refill(
        self, committed: CommittedState, source: Source, tick: Callable[[], None]
    ) -> Outcome:
        """Copies the whole state beside the live keys, and swaps it in unless they are later."""
        wanted, checkpoint = committed.missing_rows()
        staging, staged = self.keys.staging(), ""
        if self._is_past(checkpoint.head.batch):
            return "ahead"
        self.stamp = checkpoint.head.stamp
        self.discard_staging()

        def stage(delta: Delta) -> str:
            tick()
            outcome, held = self._apply(staging, staged, secrets.token_hex(8), checkpoint, delta)
            if outcome != "level":
                raise RedisError("the copy was disturbed before it was complete")
            return held

        try:
            for part in _wanted_parts(wanted, source(checkpoint)):
                staged = stage(Delta(part, {}))
            if wanted:  # Compaction takes a row once a later batch has replaced it.
                if not (missing := committed.since(self.stamp)):
                    return "gap"
                delta, checkpoint = missing
                wanted.discard(delta.rows)
                if wanted:
                    raise RowsMissing(f"the changelog lacks {len(wanted):,} of the stream's rows")
                staged, self.stamp = stage(delta), checkpoint.head.stamp
        except OutOfMemoryError:
            self.discard_staging()
            if staged:  # There is room, but not for two copies, and the live one is out of date.
                self._run(scripts.DISCARD, self.keys, [checkpoint.head.batch])
            raise
        head = checkpoint.head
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
        former, postings = self._former(keys, base, delta), None
        writes: Iterable[Write] = ()
        if former is not None:
            reindexing = Reindexing(delta.rows, former["articles"])
            postings = self._read(keys, base, {"postings": reindexing.postings.fields})
        if former is None or postings is None:  # Redis holds another state, and will name it.
            base = _NO_STATE
        else:
            derived = chain(cluster_writes(delta.rows, former["clusters"]), edit_writes(delta.rows))
            writes = chain(_row_writes(delta.rows), reindexing.writes(postings), derived, more)
        numbered = [(command, _number(key), rest) for command, key, rest in writes if rest]
        # As one argument, since redis-py is slow at each. Lua reads no `bin`, which msgspec writes.
        packed = msgpack.packb(numbered, use_bin_type=False)
        head, receipt = map(msgspec.json.encode, checkpoint)
        arguments = [base, stamp, checkpoint.head.batch, head, receipt, packed]
        outcome, held = self._run(scripts.APPLY, keys, arguments)
        return outcome.decode(), held.decode()

    def _former(self, keys: Keys, stamp: str, delta: Delta) -> dict[str, Table] | None:
        """The rows that a change replaces. None if Redis holds another state or a wrong row."""
        if (values := self._read(keys, stamp, delta.former)) is None:
            return None
        rows, former = iter(values), {name: Table() for name in INDEXED}
        for name, row_hashes in delta.former.items():
            table = former[name] = dict(filter(itemgetter(1), zip(row_hashes, rows, strict=False)))
            if hashes(entries(table)).tolist() != [*map(row_hashes.get, table)]:
                return None
        return former

    def _read(
        self, keys: Keys, stamp: str, fields: Mapping[str, Iterable[str | bytes]]
    ) -> list[bytes] | None:
        """The values of some fields of some hashes, if Redis holds the state with this stamp."""
        if not (reads := [(_number(key), [*some]) for key, some in fields.items() if some]):
            return []
        packed = msgpack.packb(reads, use_bin_type=False)
        return cast(list[bytes] | None, self._run(scripts.READ, keys, [stamp, packed]))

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


def _wanted_parts(wanted: MissingRows, candidates: Iterable[Tables]) -> Iterator[Tables]:
    """At least one, so that an empty state gets its head too."""
    yield Tables.empty()
    for some in candidates if wanted else ():
        yield from _parts(wanted.take_found(some))
        if not wanted:
            break


def _parts(tables: Tables) -> Iterator[Tables]:
    # In order of arrival, a part adds to the postings of one segment and not of all.
    articles = sorted(tables.articles.items(), key=lambda item: decode_article(item[1]).arrival)
    remaining = [iter(articles if table is tables.articles else table.items()) for table in tables]

    def next_part() -> Tables:
        return Tables(*(dict(islice(rows, _ROWS_PER_CALL // 3)) for rows in remaining))

    while (part := next_part()).rows():
        yield part
