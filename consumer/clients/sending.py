"""Writes records to the input topic, keyed by id so that revisions keep their order."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial

import msgspec
from confluent_kafka import KafkaError, KafkaException, Message, Producer

from clustering.model.documents import Record, Retraction
from consumer.errors import CommandError
from consumer.input.records import ARCHIVE_TIME, MAX_RECORD_BYTES
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain

LARGE_RECORDS = {"compression.type": "lz4", "message.max.bytes": 2 * MAX_RECORD_BYTES}
"""For a producer: the topic's limit, which counts compressed bytes, is then the only one."""

_DEFAULTS = {
    **LARGE_RECORDS,
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 20,
    "message.timeout.ms": 30_000,
    "queue.buffering.max.kbytes": 64 << 10,
}
_ANY_PARTITION = -1
_TICK = 0.1

_encode = msgspec.json.Encoder().encode


class Sender:
    """`refused(place, reason)` hears of a record that is too large. Other faults are raised."""

    def __init__(
        self,
        kafka: KafkaOptions,
        topic: str,
        refused: Callable[[str, str], None],
        partition: int = _ANY_PARTITION,
    ) -> None:
        self.delivered = 0
        self._kafka = kafka
        self._topic = topic
        self._refused = refused
        self._partition = partition
        self._producer = connect(Producer, kafka, _DEFAULTS)
        self._failure: KafkaError | None = None

    def send(self, place: str, key: str, value: bytes | None) -> None:
        """Queues one record, and waits only while the queue is full."""
        report = partial(self._report, place)
        while True:
            try:
                self._producer.produce(self._topic, value, key, self._partition, report)
            except BufferError:
                self._serve(_TICK)
                continue
            except KafkaException as error:
                report(error.args[0], None)
            self._serve(0)
            return

    def flush(self) -> None:
        """Waits for Kafka to take everything. Raises CommandError if it does not."""
        while self._producer.flush(_TICK):
            self._serve(0)
        self._serve(0)

    def _serve(self, timeout: float) -> None:
        self._producer.poll(timeout)
        if self._failure is not None:
            raise CommandError(
                f"Kafka did not take a record for {self._topic}: "
                f"{explain(self._failure, self._kafka)}; it is safe to send everything again"
            )

    def _report(self, place: str, error: KafkaError | None, _message: Message | None) -> None:
        if error is None:
            self.delivered += 1
        elif error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
            self._refused(place, f"the record is larger than {self._topic}'s max.message.bytes")
        else:
            self._failure = error


def encoded(
    records: Iterable[tuple[str, Record]], first_date: datetime | None = None
) -> Iterable[tuple[str, str, bytes | None]]:
    """Each record's place, key and value.

    Given an archive's `first_date`, an undated document is marked with the date before it, or else
    with that one. A few that took the time of sending would move the window to today.
    """
    latest = first_date
    for place, record in records:
        if isinstance(record, Retraction):
            yield place, record.id, None
        elif first_date and not record.published_at:
            yield place, record.id, _encode(msgspec.to_builtins(record) | {ARCHIVE_TIME: latest})
        else:
            latest = record.published_at
            yield place, record.id, _encode(record)
