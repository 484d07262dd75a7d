"""One stream's surroundings: its names, its servers, its metrics and its log."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from consumer.kafka.connections import connect, explain
from consumer.service import stops
from consumer.service.config import ServiceConfig
from consumer.service.metrics import Metrics
from consumer.service.provisioning import RECONNECTING, Topics
from consumer.service.stops import Setback
from consumer.service.topic_names import Names
from state.changelog import ChangelogReader
from state.connection import Client
from state.head import NewerFormat
from state.keys import Keys
from state.store import Store

Tick = Callable[[], None]
"""Called between the steps of long work, to show life. It may raise to end the work."""

_DENIALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}

_TIMEOUT = 10
_CLOSING_SECONDS = 3.0
_SILENCE_SECONDS = 90.0
"""Longer than another stream's dead leader can leave a transaction open on a shared topic."""
_CONSUMER_DEFAULTS = {
    **RECONNECTING,
    "fetch.wait.max.ms": 100,
    "fetch.error.backoff.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "queued.max.messages.kbytes": 16 << 10,
}
_CONSUMER_REQUIRED = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "session.timeout.ms": 1000,  # In no group, this only bounds how long `close` waits to commit.
    "enable.partition.eof": True,
    "group.protocol": "classic",
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
}


@contextmanager
def closing_promptly(consumer: Consumer) -> Iterator[Consumer]:
    """Closing waits for the last offsets to be taken, for as long as their broker is cut off."""
    try:
        yield consumer
    finally:
        closer = threading.Thread(target=consumer.close, name="close", daemon=True)
        closer.start()
        closer.join(_CLOSING_SECONDS)


class Stream:
    def __init__(
        self, name: str, config: ServiceConfig, topics: Topics, redis: Client, metrics: Metrics
    ) -> None:
        self.config = config
        self.names = Names(name, config.output_topic)
        self.topics = topics
        self.redis = redis
        self.store = Store(redis, Keys.of(config.key_prefix, name))
        self.metrics = metrics.of(name)
        self.log: Any = structlog.get_logger().bind(stream=name)
        self.poisoned: dict[tuple[int, int], str] = {}
        """By partition and offset, the records that the engine has failed on, and how."""
        self.poisoned_edits: dict[tuple[int, int], str] = {}
        self.has_warned_of_edits = False
        self.publishes_storylines = True

    def prepare(self) -> None:
        """Makes the topics. Raises Stop for any that it cannot have, but that of storylines."""
        self.topics.prepare(self.names)
        obstacle = self.topics.prepare_storylines(self.names.storylines)
        if obstacle and self.publishes_storylines:
            self.log.warning(
                "not publishing storylines", topic=self.names.storylines, cause=obstacle
            )
        self.publishes_storylines = not obstacle

    def storylines_end(self) -> int | None:
        if not self.publishes_storylines:
            return None
        return self.topics.offsets(self.names.storylines, 1, "latest")[0]

    def consumer(self, topic: str) -> Consumer:
        """It joins no group, and is assigned its partitions and offsets."""
        required = {**_CONSUMER_REQUIRED, "group.id": self.names.offsets_group}
        consumer = connect(Consumer, self.config.kafka, _CONSUMER_DEFAULTS, required)
        # Otherwise librdkafka may look for the partitions' leaders only a second later.
        consumer.list_topics(topic, _TIMEOUT)
        return consumer

    def committed_messages(self, topic: str, partitions: int) -> Iterator[Message]:
        """From the start of the topic to where it ends now."""
        ends = dict(enumerate(self.topics.offsets(topic, partitions, "latest")))
        with closing_promptly(self.consumer(topic)) as consumer:
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in ends])
            while ends:
                if (message := consumer.poll(_SILENCE_SECONDS)) is None:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT, f"{topic} is silent"))
                if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                number = message.partition() or 0
                if (message.offset() or 0) >= ends.get(number, 0):
                    ends.pop(number, None)
                elif not error:
                    yield message

    def input_ends(self, partitions: int) -> list[int]:
        return self.topics.offsets(self.names.input, partitions, "latest")

    def shown_offsets(self, partitions: int) -> list[int]:
        """What a leader last told lag tools, which outlasts the changelog; 0 where none has."""
        places = [TopicPartition(self.names.input, number) for number in range(partitions)]
        with closing_promptly(self.consumer(self.names.input)) as consumer:
            return [max(0, place.offset) for place in consumer.committed(places, _TIMEOUT)]

    def has_run(self) -> bool:
        source = self.topics.find(self.names.input)
        return bool(source and any(self.shown_offsets(source.partitions)))

    @contextmanager
    def changelog(self) -> Iterator[ChangelogReader]:
        with closing_promptly(self.consumer(self.names.changelog)) as consumer:
            yield ChangelogReader(consumer, self.names.changelog)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns the errors of Kafka and of the stored format into a Stop or a Setback."""
        try:
            yield
        except NewerFormat as error:
            raise stops.newer_format(self.names, error.args[0]) from None
        except KafkaException as error:
            words = explain(error, self.config.kafka)
            if isinstance(error.args[0], KafkaError) and error.args[0].code() in _DENIALS:
                raise stops.denied(self.names, words) from None
            raise Setback(words) from None
