"""Decides which instance leads which stream: whoever Kafka's group gives the stream's changelog.

It bears only on availability. If two instances both think that they lead, fencing stops one.
"""

import time
from collections.abc import Callable, Collection

import structlog
from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, TopicPartition

from consumer.kafka.connections import connect, explain
from consumer.service import stops
from consumer.service.config import ServiceConfig
from consumer.service.provisioning import RECONNECTING
from consumer.service.stops import Stop
from consumer.service.topic_names import Names, election_group

OnChange = Callable[[set[str]], None]
"""Is given the changelogs now held. Those that it loses go to others only once it returns."""


class Election:
    def __init__(self, config: ServiceConfig, on_change: OnChange) -> None:
        self._config = config
        self._on_change = on_change
        self._held: set[str] = set()
        session = round(config.session_timeout.total_seconds() * 1000)
        # A standby hears of a rebalance with its next heartbeat.
        defaults = {
            **RECONNECTING,
            "session.timeout.ms": session,
            "heartbeat.interval.ms": min(session // 6, 500),
            "topic.metadata.refresh.interval.ms": 3000,  # It notices a changelog that was missing.
            "max.poll.interval.ms": max(session, 60_000),
        }
        required = {
            "group.id": election_group(config.output_topic),
            "group.protocol": "classic",
            "partition.assignment.strategy": "cooperative-sticky",
            "enable.auto.commit": False,
            "enable.partition.eof": False,
            "allow.auto.create.topics": False,
        }
        self._consumer = connect(Consumer, config.kafka, defaults, required)

    def contest(self, changelogs: Collection[str]) -> None:
        if changelogs:
            self._consumer.subscribe(list(changelogs), self._won, self._lost, self._lost)
        else:
            self._consumer.unsubscribe()

    def poll(self, timeout: float) -> None:
        """Calls `on_change` if there is news. Raises Stop."""
        try:
            message = self._consumer.poll(timeout)
        except KafkaException as failure:
            self._consider(failure.args[0])
        else:
            if message is not None and (error := message.error()):
                self._consider(error)

    def close(self) -> None:
        """Leaves the group, so that the others need not wait for the session to time out."""
        self._consumer.close()

    def _consider(self, error: KafkaError) -> None:
        config, words = self._config, explain(error, self._config.kafka)
        if error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
            raise Stop(
                "Kafka refuses this --session-timeout; it must be between the brokers' "
                "group.min.session.timeout.ms (6s unless set) and group.max.session.timeout.ms"
            )
        if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise stops.denied(Names(", ".join(config.input_topics), config.output_topic), words)
        if error.fatal():
            raise Stop(f"this instance is out of the election: {words}")
        structlog.get_logger().warning("election disturbed", cause=words)

    def _won(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        for partition in partitions:
            partition.offset = OFFSET_END
        consumer.incremental_assign(partitions)
        consumer.pause(partitions)
        self._held |= _changelogs(partitions)
        self._on_change(self._held)

    def _lost(self, _consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._held -= _changelogs(partitions)
        self._on_change(self._held)


def _changelogs(partitions: list[TopicPartition]) -> set[str]:
    return {place.topic for place in partitions if place.partition == 0}


class Unopposed:
    """For an instance that is known to be alone."""

    def __init__(self, _config: ServiceConfig, on_change: OnChange) -> None:
        self._on_change = on_change

    def contest(self, changelogs: Collection[str]) -> None:
        self._on_change(set(changelogs))

    def poll(self, timeout: float) -> None:
        time.sleep(timeout)

    def close(self) -> None:
        pass
