"""A stateless worker that copies one topic to another, and gives each document its `vector`.

A batch and its offsets go out in one transaction, so each record arrives exactly once. A record
keeps its key, time, headers and partition number, and with them the order of its key.
"""

import uuid
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import msgspec
import numpy as np
import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from numpy.typing import NDArray

from clustering.model.documents import Document
from consumer.clients.sending import LARGE_RECORDS
from consumer.errors import BadRecord, CommandError
from consumer.input.records import Decoder, parse_json
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain

Embed = Callable[[Sequence[Document]], NDArray[np.float32]]

_ROOMY = 900_000
"""A larger record may not fit the topic with a vector. The clusterer embeds it instead."""
_DIGITS = 6
_TIMEOUT = 15.0
"""Also how long a killed worker's open transaction can hold up those who read the output."""
_TICK = 0.2
_HOPELESS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.INVALID_RECORD,
)

log = structlog.get_logger()


def with_vectors(values: Sequence[bytes | None], decoder: Decoder, embed: Embed) -> list[Any]:
    """Retractions, bad records and documents that have a vector come back as they are."""
    wanting: dict[int, tuple[Document, dict[str, Any]]] = {}
    for index, value in enumerate(values):
        if value and len(value) < _ROOMY:
            with suppress(BadRecord):
                record = decoder.from_object(fields := parse_json(value))
                if isinstance(record, Document) and record.vector is None:
                    wanting[index] = record, fields
    result = list(values)
    if wanting:
        vectors = embed([document for document, _ in wanting.values()])
        rounded = vectors.astype(np.float64).round(_DIGITS).tolist()
        for (index, (_, fields)), vector in zip(wanting.items(), rounded, strict=True):
            # Half an emoji, say, cannot be written back; that too is left to the clusterer.
            with suppress(ValueError, RecursionError):
                result[index] = msgspec.json.encode(fields | {decoder.names["vector"]: vector})
    return result


@dataclass
class Worker:
    kafka: KafkaOptions
    source: str
    target: str
    partitions: int
    """Of the target."""
    group: str
    batch_size: int
    convert: Callable[[Sequence[bytes | None]], Sequence[bytes | None]]

    def run(self, stopping: Event) -> None:
        """Works until `stopping` is set. Raises CommandError where trying again cannot help."""
        transactional_id = f"{self.group}-{uuid.uuid4().hex[:12]}"
        while not stopping.is_set():
            try:
                self._session(transactional_id, stopping)
            except KafkaException as error:
                self._check(error.args[0])
                stopping.wait(1)

    def _session(self, transactional_id: str, stopping: Event) -> None:
        """New clients settle any transaction in doubt, and go on from the group's offsets."""
        producer = connect(
            Producer,
            self.kafka,
            {**LARGE_RECORDS, "retry.backoff.ms": 10, "transaction.timeout.ms": _TIMEOUT * 1000},
            {"transactional.id": transactional_id},
        )
        producer.init_transactions(_TIMEOUT)
        pending: list[Message] = []

        def forget(_: Consumer, partitions: list[TopicPartition]) -> None:
            gone = {partition.partition for partition in partitions}
            pending[:] = [message for message in pending if message.partition() not in gone]

        def announce(_: Consumer, partitions: list[TopicPartition]) -> None:
            log.info("assigned", partitions=[partition.partition for partition in partitions])

        defaults = {"auto.offset.reset": "earliest", "session.timeout.ms": 10_000}
        required = {
            "group.id": self.group,
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
        }
        with closing(connect(Consumer, self.kafka, defaults, required)) as consumer:
            consumer.subscribe([self.source], on_assign=announce, on_revoke=forget, on_lost=forget)
            while not stopping.is_set():
                # One at a time: `consume` can return records of a partition that it then gave up.
                message = consumer.poll(0 if pending else _TICK)
                if message is not None and (error := message.error()):
                    self._check(error)
                elif message is not None:
                    pending.append(message)
                due = pending and (message is None or len(pending) >= self.batch_size)
                if due and self._commit(producer, consumer, pending):
                    pending.clear()

    def _commit(self, producer: Producer, consumer: Consumer, batch: list[Message]) -> bool:
        """False if the transaction was aborted, as when the group changed meanwhile."""
        values = self.convert([message.value() for message in batch])
        ends = {message.partition() or 0: (message.offset() or 0) + 1 for message in batch}
        offsets = [TopicPartition(self.source, partition, end) for partition, end in ends.items()]
        producer.begin_transaction()
        try:
            for message, value in zip(batch, values, strict=True):
                producer.produce(
                    self.target,
                    value,
                    message.key(),
                    (message.partition() or 0) % self.partitions,
                    timestamp=max(0, message.timestamp()[1]),
                    headers=message.headers() or [],
                )
            group = consumer.consumer_group_metadata()
            producer.send_offsets_to_transaction(offsets, group, _TIMEOUT)
            producer.commit_transaction(_TIMEOUT)
        except KafkaException as error:
            if not error.args[0].txn_requires_abort():
                raise
            producer.abort_transaction(_TIMEOUT)
            self._check(error.args[0])
            return False
        log.info("embedded", records=len(batch))
        return True

    def _check(self, error: KafkaError) -> None:
        reason = explain(error, self.kafka)
        if error.code() in _HOPELESS:
            raise CommandError(f"cannot copy {self.source} to {self.target}: {reason}")
        log.warning("trying again", reason=reason)
