"""Looks topics up, creates those that the service writes, and refuses any that would lose data."""

import time
from typing import Any, NamedTuple

from confluent_kafka import (
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec  # type: ignore[attr-defined]

from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain
from consumer.service import stops
from consumer.service.config import Start
from consumer.service.stops import Setback, Stop
from consumer.service.topic_names import Names

RECORD_BYTES = 1_000_000
"""The largest record, and batch of records, that the service writes."""

RECONNECTING = {"reconnect.backoff.ms": 10, "reconnect.backoff.max.ms": 1000}
"""For every client. librdkafka's 10 s between attempts would be added to each outage."""

# Only closed segments are compacted, and tombstones wait for a reader that is under way.
_CHANGELOG_CONFIG = {
    "cleanup.policy": "compact",
    "segment.bytes": str(128 << 20),
    "segment.ms": str(3_600_000),
    "delete.retention.ms": str(3_600_000),
}
_BROKERS_CHOICE = -1
_PATIENCE = 10


class Topic(NamedTuple):
    id: str
    partitions: int


class Topics:
    """Thread-safe. Its methods block, and raise KafkaException if the brokers do not answer."""

    def __init__(self, kafka: KafkaOptions) -> None:
        self._kafka = kafka
        self._admin: Any = connect(
            AdminClient, kafka, RECONNECTING, {"allow.auto.create.topics": False}
        )

    def names(self) -> list[str]:
        self._admin.poll(0)  # Errors and logs pile up until they are served.
        return sorted(self._admin.list_topics(timeout=_PATIENCE).topics)

    def find(self, name: str) -> Topic | None:
        self._admin.poll(0)
        futures = self._admin.describe_topics(TopicCollection([name]), request_timeout=_PATIENCE)
        try:
            found = futures[name].result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise
        return Topic(str(found.topic_id), len(found.partitions))

    def get(self, name: str) -> Topic:
        if found := self.find(name):
            return found
        raise Setback(f"the topic {name} does not exist")

    def offsets(self, name: str, partitions: int, at: Start) -> list[int]:
        """For each partition. `latest` is past open transactions, and so is a time yet to come."""
        if isinstance(at, str):
            return self._list_offsets(name, partitions, getattr(OffsetSpec, at)())
        ends = self.offsets(name, partitions, "latest")
        spec = OffsetSpec.for_timestamp(max(0, round(at.timestamp() * 1000)))
        found = self._list_offsets(name, partitions, spec)
        return [end if offset < 0 else offset for offset, end in zip(found, ends, strict=True)]

    def prepare(self, names: Names) -> None:
        """Raises Stop if a topic that the stream writes is wrong, or is missing and stays so."""
        self._ensure(names.output, _BROKERS_CHOICE, {"cleanup.policy": "delete"})
        self._ensure(names.dead_letters, 1, {"cleanup.policy": "delete"})
        if (partitions := self._ensure(names.changelog, 1, _CHANGELOG_CONFIG).partitions) != 1:
            raise Stop(
                f"the topic {names.changelog} has {partitions} partitions; delete it if it is "
                "empty, and create it with 1"
            )

    def _list_offsets(self, name: str, partitions: int, spec: OffsetSpec) -> list[int]:
        asked = [TopicPartition(name, number) for number in range(partitions)]
        futures = self._admin.list_offsets(dict.fromkeys(asked, spec), request_timeout=_PATIENCE)
        return [futures[partition].result().offset for partition in asked]

    def _ensure(self, name: str, partitions: int, config: dict[str, str]) -> Topic:
        topic = self.find(name) or self._create(name, partitions, config)
        resource = ConfigResource(ConfigResource.Type.TOPIC, name)
        found = self._admin.describe_configs([resource], request_timeout=_PATIENCE)[resource]
        settings = {key: entry.value for key, entry in found.result().items()}
        policy = settings.get("cleanup.policy", config["cleanup.policy"])
        if policy != config["cleanup.policy"]:
            raise stops.misconfigured(name, "cleanup.policy", policy, config["cleanup.policy"])
        if (largest := int(settings.get("max.message.bytes", RECORD_BYTES))) < RECORD_BYTES:
            raise stops.misconfigured(name, "max.message.bytes", largest, "1048588")
        return topic

    def _create(self, name: str, partitions: int, config: dict[str, str]) -> Topic:
        topic = NewTopic(name, partitions, _BROKERS_CHOICE, config=config)
        try:
            self._admin.create_topics([topic], request_timeout=_PATIENCE)[name].result()
        except KafkaException as error:
            if error.args[0].code() in _REFUSALS:
                shape = "1 partition and " * (partitions == 1)
                raise Stop(
                    f"the topic {name} is missing and cannot be created "
                    f"({explain(error, self._kafka)}); create it with {shape}"
                    f"cleanup.policy={config['cleanup.policy']}"
                ) from None
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
        deadline = time.monotonic() + _PATIENCE
        while not self.find(name) and time.monotonic() < deadline:
            time.sleep(0.02)
        return self.get(name)


_REFUSALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.POLICY_VIOLATION,
    KafkaError.TOPIC_EXCEPTION,
}


class EmbeddedTopics(Topics):
    """For librdkafka's built-in broker, which makes a topic when first asked about it."""

    def __init__(self, kafka: KafkaOptions) -> None:
        super().__init__(kafka)
        self._asker = connect(Producer, kafka)

    def find(self, name: str) -> Topic:
        return Topic(name, len(self._asker.list_topics(name, _PATIENCE).topics[name].partitions))

    def prepare(self, names: Names) -> None:
        for name in (names.output, names.dead_letters, names.changelog):
            self.find(name)
