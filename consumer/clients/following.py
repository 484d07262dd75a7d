"""Reads committed events from every partition of the output topic, in no consumer group."""

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from consumer.errors import CommandError, say
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain
from consumer.kafka.topics import partition_count

_REQUIRED = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
}
_DEFAULTS = {
    "group.id": "starwire-watch",
    "auto.offset.reset": "earliest",
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
}
_TICK = 0.1
_RECOUNT = 10.0
_FINAL = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError._UNKNOWN_PARTITION)


def follow(
    kafka: KafkaOptions, topic: str, since: timedelta | None, forever: bool
) -> Iterator[list[Message]]:
    """The records that have arrived, or an empty list, ten times a second or more.

    It starts `since` ago, or else from the start. Unless `forever`, it stops at the topic's end.
    """
    count = partition_count(kafka, topic)
    if not count:
        raise CommandError(
            f"there is no topic {topic}; start `starwire run` first, or pass --output-topic"
        )

    reachable = True

    def lost(error: KafkaError) -> None:
        nonlocal reachable
        if error.code() == KafkaError._ALL_BROKERS_DOWN and reachable:
            reachable = False
            say(f"starwire: lost Kafka at {kafka.brokers}; waiting for it")

    with closing(connect(Consumer, kafka, _DEFAULTS, {**_REQUIRED, "error_cb": lost})) as consumer:
        consumer.incremental_assign(_starts(consumer, kafka, topic, count, since))
        unfinished = set(range(count))
        recount_at = time.monotonic() + _RECOUNT
        while forever or unfinished:
            records = []
            for message in consumer.consume(1000, _TICK):
                reachable = True
                if (error := message.error()) is None:
                    records.append(message)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                elif error.fatal() or error.code() in _FINAL:
                    raise CommandError(f"cannot read {topic}: {explain(error, kafka)}")
            yield records
            if time.monotonic() > recount_at:
                count = _take_new_partitions(consumer, topic, count)
                recount_at = time.monotonic() + _RECOUNT


def _starts(
    consumer: Consumer, kafka: KafkaOptions, topic: str, count: int, since: timedelta | None
) -> list[TopicPartition]:
    if since is None:
        return _from_start(topic, range(count))
    start = max(0, round(1000 * (time.time() - since.total_seconds())))
    try:
        return consumer.offsets_for_times(
            [TopicPartition(topic, partition, start) for partition in range(count)], timeout=10
        )
    except KafkaException as error:
        raise CommandError(f"cannot read {topic}: {explain(error, kafka)}") from None


def _take_new_partitions(consumer: Consumer, topic: str, count: int) -> int:
    try:
        now = len(consumer.list_topics(topic, timeout=1).topics[topic].partitions)
    except KafkaException:
        return count
    consumer.incremental_assign(_from_start(topic, range(count, now)))
    return max(count, now)


def _from_start(topic: str, partitions: range) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in partitions]
