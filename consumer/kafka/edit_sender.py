"""Writes edits to their topic, one at a time."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException, Message, Producer

from clustering.model.edits import Submission
from consumer.errors import CommandError
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain

UNDONE_BY_HEADER = "starwire-by"
"""On a null value, it names who undoes the edit."""

_TIMEOUT = 10
_DEFAULTS = {"enable.idempotence": True, "linger.ms": 0, "message.timeout.ms": 1000 * _TIMEOUT}
# A topic that came of writing to it would not be compacted.
_REQUIRED = {"partitioner": "murmur2_random", "allow.auto.create.topics": False}


class EditSender:
    """Thread-safe. It connects when first used."""

    def __init__(self, kafka: KafkaOptions, check: Callable[[str], None]) -> None:
        """`check` raises CommandError for a topic that must not be written."""
        self._kafka = kafka
        self._check = check

    def send(self, topic: str, made: Submission) -> tuple[int, int]:
        """Returns the partition and offset, or raises CommandError."""
        reports: list[tuple[KafkaError | None, Message]] = []
        value = msgspec.json.encode(made.edit) if made.edit else None
        headers: Any = {UNDONE_BY_HEADER: made.by} if made.by else {}
        try:
            if error := self._producer.list_topics(topic, _TIMEOUT).topics[topic].error:
                raise KafkaException(error)
            self._check(topic)
            self._producer.produce(
                topic, value, made.id, headers=headers, on_delivery=lambda *at: reports.append(at)
            )
            while not reports:
                self._producer.poll(0.01)
            [(error, message)] = reports
            if error:
                raise KafkaException(error)
        except KafkaException as failure:
            cause = explain(failure, self._kafka)
            raise CommandError(f"Kafka did not take the edit on {topic}: {cause}") from None
        return message.partition() or 0, message.offset() or 0

    @cached_property
    def _producer(self) -> Producer:
        return connect(Producer, self._kafka, _DEFAULTS, _REQUIRED)
