"""Takes a stream from its leader, to change it in one transaction; and `starwire stream seek`."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException
from msgspec.structs import replace

from consumer.errors import CommandError
from consumer.service.admin.inspection import no_state
from consumer.service.commit.transactions import Publisher
from consumer.service.leadership import recovery
from consumer.service.stream import Stream
from state.head import Head
from state.restore import Follower

_LONGEST_TRANSACTION = {"transaction.timeout.ms": 600_000}
_FENCED = {KafkaError._FENCED, KafkaError.PRODUCER_FENCED, KafkaError.INVALID_PRODUCER_EPOCH}


def seek(stream: Stream) -> Head:
    """Moves the input offsets to the configured start, and keeps the stories."""
    with in_charge(stream) as (follower, publisher):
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


@contextmanager
def in_charge(stream: Stream) -> Iterator[tuple[Follower, Publisher]]:
    stream.prepare()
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
