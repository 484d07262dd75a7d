"""The service's memory, a restart, and takeovers after kill -9, at 100,000 live or as given."""

import itertools
import json
import sys
import time
from collections.abc import Iterator

import msgspec
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.rig import table
from benchmarks.service_scale import CHUNK
from benchmarks.streams import news_stream
from clustering.model.documents import Document
from consumer.kafka.access import KafkaOptions
from consumer.kafka.topics import ensure_topic
from deploy.servers import Kafka, Redis, Starwire, wait_until

SESSION = 6
"""The default session time-out, in seconds."""
ROUNDS = 2
RATE = 100
"""Documents a second, before and after each kill."""
PATIENCE = 3600
"""The seconds after which any wait fails."""


class Client:
    """Produces the news, and subscribes to the events as any subscriber would."""

    def __init__(self, brokers: str, documents: Iterator[Document]) -> None:
        self._documents = documents
        settings = {"bootstrap.servers": brokers, "log_level": 2}
        self._producer = Producer(settings | {"compression.type": "lz4"})
        self._consumer = Consumer(settings | {"group.id": "takeover"})

    def send(self, count: int) -> set[str]:
        documents = list(itertools.islice(self._documents, count))
        for document in documents:
            self._producer.produce("news", msgspec.json.encode(document), document.id)
        self._producer.flush()
        return {document.id for document in documents}

    def subscribe(self) -> None:
        topic = self._consumer.list_topics().topics["cluster-updates"]
        self._consumer.assign(
            [TopicPartition(topic.topic, n, OFFSET_END) for n in topic.partitions]
        )

    def seconds_to_an_event(self) -> float:
        """Sends steadily until an event names a document that was sent after this call began."""
        start = time.monotonic()
        sent: set[str] = set()
        while time.monotonic() - start < PATIENCE:
            sent |= self.send(1 + int((time.monotonic() - start) * RATE) - len(sent))
            for message in self._consumer.consume(1000, 0.02):
                added = [] if message.error() else json.loads(message.value())["added"]
                if any(member["id"] in sent for member in added):
                    return time.monotonic() - start
        raise TimeoutError("no event came")


def live(instance: Starwire) -> float:
    return instance.gauge("starwire_live_documents").get("news", 0)


def stands_by(instance: Starwire) -> bool:
    follows = instance.gauge("starwire_standby").get("news")
    return bool(follows) and not instance.gauge("starwire_changelog_lag_records")["news"]


def gigabytes(instance: Starwire) -> str:
    return f"{instance.peak_bytes() / 1e9:.2f}"


def load(client: Client, leader: Starwire, redis: Redis, size: int):
    start = time.monotonic()
    for first in range(0, size, CHUNK):
        client.send(min(CHUNK, size - first))
    wait_until(lambda: live(leader) >= size, "the load", PATIENCE, pause=0.5)
    yield "Loading, articles a second", f"{size / (time.monotonic() - start):,.0f}"
    yield "The leader's peak, GB", gigabytes(leader)
    yield "Redis, GB", f"{redis.client().info('memory')['used_memory'] / 1e9:.2f}"


def restart(leader: Starwire):
    leader.stop()
    start = time.monotonic()
    leader.start()
    wait_until(leader.led_streams, "the restart", PATIENCE)
    yield "From a start to leading, s", f"{time.monotonic() - start:.1f}"
    yield "The restarted leader's peak, GB", gigabytes(leader)


def takeovers(client: Client, leader: Starwire, standby: Starwire):
    client.subscribe()
    for _ in range(ROUNDS):
        if not standby.running:
            standby.start()
        wait_until(lambda one=standby: stands_by(one), "the standby", PATIENCE, pause=0.5)
        for _ in range(10):
            client.seconds_to_an_event()
        assert leader.led_streams()
        yield "The standby's peak, GB", gigabytes(standby)
        leader.kill()
        seconds = client.seconds_to_an_event()
        yield f"From the kill to an event, s, with a time-out of {SESSION} s", f"{seconds:.1f}"
        yield "The new leader's peak, GB", gigabytes(standby)
        leader, standby = standby, leader


def measure(size: int):
    with Kafka() as kafka, Redis() as redis:
        redis.client().config_set("appendonly", "no")  # Rewriting that file takes more memory.
        ensure_topic(KafkaOptions(kafka.brokers), "news", 3)
        # At this pace none leaves the default window, those that the rounds send included.
        client = Client(kafka.brokers, news_stream(size + 40_000, seed=1, per_day=size // 4))
        arguments = [f"--brokers={kafka.brokers}", f"--redis={redis.url}"]
        arguments.append(f"--session-timeout={SESSION}s")
        with Starwire(arguments) as leader:
            yield from load(client, leader, redis, size)
            yield from restart(leader)
            with Starwire(arguments) as standby:
                yield from takeovers(client, leader, standby)


def main(size: int = 100_000) -> None:
    table(f"{size:,} live", ["Measure", "Result"], measure(size))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
