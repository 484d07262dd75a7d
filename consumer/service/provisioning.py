"""Looks topics up, creates those that the service writes, and refuses any that would lose data."""

from typing import Any, NamedTuple

import structlog
from confluent_kafka import (
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (
    AclOperation,
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
)

from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain
from consumer.kafka.topics import BROKERS_CHOICE, create_topic
from consumer.service import stops
from consumer.service.config import Start
from consumer.service.stops import Setback, Stop
from consumer.service.topic_names import Names

RECORD_BYTES = 1_000_000
"""The largest record, and batch of records, that the service writes."""

RECONNECTING = {"reconnect.backoff.ms": 10, "reconnect.backoff.max.ms": 1000}
"""For every client. librdkafka's 10 s between attempts would be added to each outage."""

_COMPACTION_LAG = "max.compaction.lag.ms"
_LONGEST_COMPACTION_LAG = 6 * 3_600_000
"""For so long the changelog may keep an erased row. Each compaction rewrites the whole topic."""

# Only closed segments are compacted, and tombstones wait for a reader that is under way.
_CHANGELOG_CONFIG = {
    "cleanup.policy": "compact",
    "segment.bytes": str(128 << 20),
    "segment.ms": str(3_600_000),
    "delete.retention.ms": str(3_600_000),
    _COMPACTION_LAG: str(_LONGEST_COMPACTION_LAG),
}
_EDITS_CONFIG = {
    "cleanup.policy": "compact",
    _COMPACTION_LAG: str(_LONGEST_COMPACTION_LAG),
    "delete.retention.ms": str(7 * 24 * 3_600_000),  # An undoing waits for a service that is down.
}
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
        self._ensure(names.output, BROKERS_CHOICE, {"cleanup.policy": "delete"})
        self._ensure(names.dead_letters, 1, {"cleanup.policy": "delete"})
        if (partitions := self._ensure(names.changelog, 1, _CHANGELOG_CONFIG).partitions) != 1:
            raise Stop(
                f"the topic {names.changelog} has {partitions} partitions; delete it if it is "
                "empty, and create it with 1"
            )

    def prepare_edits(self, name: str) -> str | None:
        """Creates the topic of edits if need be. Returns what keeps it from being used, if any."""
        try:
            self.find(name) or self._create(name, 1, _EDITS_CONFIG)
            allowed = self._permissions(name)
        except Stop as stop:
            return str(stop)
        except KafkaException as error:
            if error.args[0].code() not in _REFUSALS:
                raise
            return f"the topic {name} cannot be used ({explain(error, self._kafka)})"
        if allowed and not {AclOperation.READ, AclOperation.WRITE} <= set(allowed):
            return f"this user may not both read and write the topic {name}"
        return None

    def bounds(self, name: str, partitions: int) -> tuple[list[int], list[int]]:
        """Each partition's first offset, and its end."""
        return self.offsets(name, partitions, "earliest"), self.offsets(name, partitions, "latest")

    def prepare_optional(self, name: str) -> str | None:
        """For a topic of events that a stream can do without. Returns why it cannot be written."""
        try:
            self._ensure(name, 1, {"cleanup.policy": "delete"})
            allowed = self._permissions(name)
        except Stop as stop:
            return str(stop)
        except KafkaException as error:
            if error.args[0].code() not in _REFUSALS:
                raise
            return explain(error, self._kafka)
        may_write = allowed is None or AclOperation.WRITE in allowed
        return None if may_write else f"no permission to write to the topic {name}"

    def hasten_compaction(self, changelog: str) -> None:
        """Bounds the lag of a changelog that was made without a bound, or says that it cannot."""
        if int(self._settings(changelog).get(_COMPACTION_LAG, 0)) <= _LONGEST_COMPACTION_LAG:
            return
        lag = _CHANGELOG_CONFIG[_COMPACTION_LAG]
        entry = ConfigEntry(_COMPACTION_LAG, lag, incremental_operation=AlterConfigOpType.SET)
        topic = ConfigResource(ConfigResource.Type.TOPIC, changelog, incremental_configs=[entry])
        try:
            self._admin.incremental_alter_configs([topic], request_timeout=_PATIENCE)[
                topic
            ].result()
        except KafkaException as error:
            structlog.get_logger().warning(
                "the changelog may keep erased rows for ever",
                cause=explain(error, self._kafka),
                remedy=stops.alter_command(changelog, _COMPACTION_LAG, lag),
            )

    def segment_seconds(self, name: str) -> float:
        """A record that comes this long after the last one closes the topic's open segment."""
        settings = self._settings(name)
        limits = (
            settings.get(key, _CHANGELOG_CONFIG[key]) for key in ("segment.ms", _COMPACTION_LAG)
        )
        return min(map(int, limits)) / 1000

    def _settings(self, name: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResource.Type.TOPIC, name)
        found = self._admin.describe_configs([resource], request_timeout=_PATIENCE)[resource]
        return {key: entry.value for key, entry in found.result().items()}

    def _list_offsets(self, name: str, partitions: int, spec: OffsetSpec) -> list[int]:
        asked = [TopicPartition(name, number) for number in range(partitions)]
        futures = self._admin.list_offsets(dict.fromkeys(asked, spec), request_timeout=_PATIENCE)
        return [futures[partition].result().offset for partition in asked]

    def _permissions(self, name: str) -> list[AclOperation] | None:
        """What this user may do with a topic, or None if the broker does not say."""
        found = self._admin.describe_topics(
            TopicCollection([name]), include_authorized_operations=True, request_timeout=_PATIENCE
        )
        allowed: list[AclOperation] | None = found[name].result().authorized_operations
        return allowed

    def _ensure(self, name: str, partitions: int, config: dict[str, str]) -> Topic:
        topic = self.find(name) or self._create(name, partitions, config)
        settings = self._settings(name)
        policy = settings.get("cleanup.policy", config["cleanup.policy"])
        if policy != config["cleanup.policy"]:
            raise stops.misconfigured(name, "cleanup.policy", policy, config["cleanup.policy"])
        if (largest := int(settings.get("max.message.bytes", RECORD_BYTES))) < RECORD_BYTES:
            raise stops.misconfigured(name, "max.message.bytes", largest, "1048588")
        return topic

    def _create(self, name: str, partitions: int, config: dict[str, str]) -> Topic:
        try:
            create_topic(self._admin, name, partitions, config)
        except KafkaException as error:
            if error.args[0].code() in _REFUSALS:
                shape = "1 partition and " * (partitions == 1)
                raise Stop(
                    f"the topic {name} is missing and cannot be created "
                    f"({explain(error, self._kafka)}); create it with {shape}"
                    f"cleanup.policy={config['cleanup.policy']}"
                ) from None
            raise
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

    def prepare_optional(self, name: str) -> None:
        self.find(name)

    def prepare_edits(self, name: str) -> None:
        self.find(name)

    def _settings(self, name: str) -> dict[str, str]:
        return {}
