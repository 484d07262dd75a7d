"""A stateless worker that copies one topic to another, and gives each document its `vector`.

Each record arrives exactly once. It keeps its key, time, headers and partition number, and with
them the order of its key.
"""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from threading import Event, Thread
from typing import Any

import msgspec
import numpy as np
import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from numpy.typing import NDArray

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.field_values import plain
from clustering.model.documents import Document
from consumer.clients.copy_offsets import REBALANCING, CopyOffsets, Note
from consumer.clients.sending import LARGE_RECORDS
from consumer.errors import CommandError
from consumer.input.records import Decoder, RegistryDown
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain

Embed = Callable[[Sequence[Document]], NDArray[np.float32]]

_ROOMY = 900_000
"""A larger record may not fit the topic with a vector. The clusterer embeds it instead."""
_DIGITS = 6
_TIMEOUT = 15.0
"""Also how long a killed worker's open transaction can hold up those who read the output."""
_TICK = 0.2
STALL_SECONDS = 300.0
"""Longer than the largest batch takes to embed."""
_HOPELESS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.INVALID_RECORD,
)

log = structlog.get_logger()


def with_vectors(values: Sequence[bytes | None], decoder: Decoder, embed: Embed) -> list[Any]:
    """Retractions, bad records and documents that have a vector stay. The rest become JSON."""
    wanting: dict[int, tuple[Document, dict[str, Any]]] = {}
    for index, value in enumerate(values):
        if value and len(value) < _ROOMY:
            with suppress(BadRecord, RecursionError):
                record = decoder.from_object(parsed := decoder.parse(value))
                if isinstance(record, Document) and record.vector is None:
                    wanting[index] = record, _as_json(decoder.row(parsed).fields)
    result = list(values)
    if wanting:
        vectors = embed([document for document, _ in wanting.values()])
        rounded = vectors.astype(np.float64).round(_DIGITS).tolist()
        for (index, (_, fields)), vector in zip(wanting.items(), rounded, strict=True):
            # Half an emoji, say, cannot be written back; that too is left to the clusterer.
            with suppress(ValueError, RecursionError):
                result[index] = msgspec.json.encode(fields | {decoder.names["vector"]: vector})
    return result


def _as_json(value: Any) -> Any:
    """Avro's bytes and decimals as the decoder reads them, not as JSON would spell them."""
    if isinstance(value, Mapping):
        return {name: _as_json(part) for name, part in value.items()}
    simple = plain(value) if isinstance(value, bytes | Decimal) else value
    return simple.hex() if isinstance(simple, bytes) else simple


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

    _turned_at: float = field(default_factory=time.monotonic)

    def run(self, stopping: Event) -> None:
        """Works until `stopping` is set. Raises CommandError where trying again cannot help."""
        outcome: Future[None] = Future()
        Thread(target=self._work, args=(stopping, outcome), name="embed", daemon=True).start()
        overdue = 0  # Counted in turns, since a process that was frozen wakes overdue.
        while not wait([outcome], _TICK).done:
            overdue = overdue + 1 if time.monotonic() - self._turned_at > STALL_SECONDS else 0
            if overdue * _TICK > min(_TIMEOUT, STALL_SECONDS):
                raise CommandError("stalled; nothing is lost, and a new start goes on")
        outcome.result()

    def _work(self, stopping: Event, outcome: Future[None]) -> None:
        transactional_id = f"{self.group}-{uuid.uuid4().hex[:12]}"
        try:
            while self._goes_on(stopping):
                try:
                    self._session(transactional_id, stopping)
                except KafkaException as error:
                    self._check(error.args[0])
                    stopping.wait(1)
                except RegistryDown as error:
                    log.warning("waiting for the schema registry", cause=str(error))
                    stopping.wait(_TIMEOUT / 3)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    def _goes_on(self, stopping: Event) -> bool:
        self._turned_at = time.monotonic()
        return not stopping.is_set()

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
        starts: dict[int, int] = {}

        def forget(_: Consumer, partitions: list[TopicPartition]) -> None:
            gone = {partition.partition for partition in partitions}
            pending[:] = [message for message in pending if message.partition() not in gone]

        def announce(_: Consumer, partitions: list[TopicPartition]) -> None:
            for partition in partitions:
                starts.pop(partition.partition, None)
            log.info("assigned", partitions=[partition.partition for partition in partitions])

        defaults = {"auto.offset.reset": "earliest", "session.timeout.ms": 10_000}
        required = {
            "group.id": self.group,
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
        }
        with closing(connect(Consumer, self.kafka, defaults, required)) as consumer:
            offsets = CopyOffsets(self.kafka, consumer, self.group, self.source, self.target)
            consumer.subscribe([self.source], on_assign=announce, on_revoke=forget, on_lost=forget)
            while self._goes_on(stopping):
                # One at a time: `consume` can return records of a partition that it then gave up.
                message = consumer.poll(0 if pending else _TICK)
                if message is not None and (error := message.error()):
                    self._check(error)
                elif message is not None:
                    if (partition := message.partition() or 0) not in starts:
                        starts[partition] = offsets.first_uncopied(partition)
                    if (message.offset() or 0) >= starts[partition]:
                        pending.append(message)
                due = pending and (message is None or len(pending) >= self.batch_size)
                if due and self._commit(producer, offsets, pending):
                    pending.clear()

    def _commit(self, producer: Producer, offsets: CopyOffsets, batch: list[Message]) -> bool:
        """False if the transaction was aborted, as when the group changed meanwhile."""
        values = self.convert([message.value() for message in batch])
        producer.begin_transaction()
        try:
            notes = self._copy(producer, batch, values)
            offsets.announce(notes)
            producer.commit_transaction(_TIMEOUT)
        except KafkaException as error:
            if not error.args[0].txn_requires_abort() and error.args[0].code() not in REBALANCING:
                raise
            producer.abort_transaction(_TIMEOUT)
            self._check(error.args[0])
            return False
        offsets.confirm(notes)
        log.info("embedded", records=len(batch))
        return True

    def _copy(
        self, producer: Producer, batch: list[Message], values: Sequence[bytes | None]
    ) -> dict[int, Note]:
        """Returns a note for each partition of the source, once Kafka has every copy."""
        notes: dict[int, Note] = {}
        failures: list[KafkaError] = []

        def take_note(original: Message, error: KafkaError | None, copy: Message) -> None:
            if error:
                failures.append(error)
                return
            number, offset = original.partition() or 0, original.offset() or 0
            start = notes[number].start if number in notes else offset
            notes[number] = Note(start, offset + 1, copy.partition() or 0, copy.offset() or 0)

        for message, value in zip(batch, values, strict=True):
            producer.produce(
                self.target,
                value,
                message.key(),
                (message.partition() or 0) % self.partitions,
                partial(take_note, message),
                timestamp=max(0, message.timestamp()[1]),
                headers=message.headers() or [],
            )
        if producer.flush(_TIMEOUT) or failures:
            raise KafkaException(failures[0] if failures else KafkaError(KafkaError._TIMED_OUT))
        return notes

    def _check(self, error: KafkaError) -> None:
        reason = explain(error, self.kafka)
        if error.code() in _HOPELESS:
            raise CommandError(f"cannot copy {self.source} to {self.target}: {reason}")
        log.warning("trying again", reason=reason)
