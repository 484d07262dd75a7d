"""The two ways out of a stop. Each fences the leader, and takes effect in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from confluent_kafka import KafkaError, KafkaException
from msgspec.structs import replace

from clustering.engine import Engine
from clustering.model.events import Event
from consumer.errors import CommandError
from consumer.service.admin.inspection import no_state
from consumer.service.commit.batches import wall_clock
from consumer.service.commit.transactions import Publisher
from consumer.service.leadership import recovery
from consumer.service.stream import Stream
from state.codec import DELETED, Tables, decode_rows
from state.head import Checkpoint, Head
from state.replica import Replica
from state.restore import Follower

_LONGEST_TRANSACTION = {"transaction.timeout.ms": 600_000}
_FENCED = {KafkaError._FENCED, KafkaError.PRODUCER_FENCED, KafkaError.INVALID_PRODUCER_EPOCH}


def seek(stream: Stream) -> Head:
    """Moves the input offsets to the configured start, and keeps the stories."""
    with _in_charge(stream) as (follower, publisher):
        replica = recovery.take_over(stream, follower, publisher)
        if not (before := replica.head):
            raise no_state(stream)
        there = recovery.first_head(stream, before.settings, before.batch)
        head = replace(
            before,
            progress=replace(before.progress, batch=before.batch + 1),
            input_id=there.input_id,
            input_offsets=there.input_offsets,
        )
        recovery.commit_head(stream, replica, publisher, head)
    stream.store.sync(replica)
    return head


def rebuild(stream: Stream) -> tuple[Head, int]:
    """Ends this history and begins an empty one. Returns its head, and how many clusters closed.

    It works on whatever is left of the state, sound or not.
    """
    with _in_charge(stream) as (follower, publisher):
        publisher.fence()
        follower.finish(publisher.commit_marker())
        seen = follower.replica
        if not follower.from_redis:  # Subscribers have seen the later of the two.
            seen = max(seen, stream.store.load(), key=_standing)
        old = seen.head
        settings = stream.config.engine.settings(old.settings if old else None)
        head = recovery.first_head(stream, settings, old.batch + 1 if old else 0)
        closing = _closing_events(stream, seen)

        publisher.begin()
        publisher.send_events(closing, min((old or head).output_partitions, head.output_partitions))
        publisher.send_state(_deletions(follower), head)
        receipt = publisher.commit(recovery.output_ends(stream, head))
    stream.store.rewrite(Replica(checkpoint=Checkpoint(head, receipt)))
    return head, len(closing)


@contextmanager
def _in_charge(stream: Stream) -> Iterator[tuple[Follower, Publisher]]:
    stream.topics.prepare(stream.names)
    with stream.changelog() as changelog, Publisher(stream, **_LONGEST_TRANSACTION) as publisher:
        follower = Follower(stream.store, changelog, lambda: None)
        follower.load()
        try:
            yield follower, publisher
        except KafkaException as error:
            if error.args[0].code() not in _FENCED:
                raise
            raise CommandError(
                "a running instance took the stream back, and nothing was changed; stop the "
                "service, and run this again"
            ) from None


def _standing(replica: Replica) -> tuple[int, bool]:
    return replica.head.batch if replica.head else -1, replica.intact


def _closing_events(stream: Stream, replica: Replica) -> list[Event]:
    if not (head := replica.head):
        return []
    rows = decode_rows(
        Tables.empty()._replace(clusters=replica.tables.clusters), deepcopy(head.progress)
    )
    engine = Engine(head.settings, stream.names.input, head.history, rows)
    return engine.close_all(wall_clock()).events


def _deletions(follower: Follower) -> Tables:
    tables = zip(follower.replica.tables, follower.unfinished(), strict=True)
    return Tables(*(dict.fromkeys([*held, *stray], DELETED) for held, stray in tables))
