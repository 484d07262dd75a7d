"""From kill -9 of the leader to the standby's first event, with 100,000 live documents."""

import itertools
import json
import time
from collections.abc import Iterator

import msgspec
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.streams import news_stream
from clustering.model.documents import Document
from consumer.kafka.access import KafkaOptions
from consumer.kafka.topics import ensure_topic
from deploy.servers import Kafka, Redis, Starwire, wait_until

LIVE = 100_000
SESSION = 6
"""The default session time-out, in seconds."""
ROUNDS = 3
RATE = 100
"""Documents a second, before and after each kill."""


class Client:
    """Produces the news, and subscribes to the events as any subscriber would."""

    def __init__(self, brokers: str, documents: Iterator[Document]) -> None:
        self._documents = documents
        settings = {"bootstrap.servers": brokers, "log_level": 2}
        self._producer = Producer(settings)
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
        while time.monotonic() - start < 120:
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


def main() -> None:
    with Kafka() as kafka, Redis() as redis:
        ensure_topic(KafkaOptions(kafka.brokers), "news", 3)
        # At this pace none leaves the default window, those that the rounds send included.
        client = Client(kafka.brokers, news_stream(LIVE + 40_000, seed=1, per_day=LIVE // 4))
        client.send(LIVE)
        arguments = [
            f"--brokers={kafka.brokers}",
            f"--redis={redis.url}",
            f"--session-timeout={SESSION}s",
        ]
        with Starwire(arguments) as first, Starwire(arguments) as second:
            wait_until(lambda: max(live(first), live(second)) >= LIVE, "the load", 900, pause=0.5)
            leader, standby = (first, second) if first.led_streams() else (second, first)
            client.subscribe()
            print("| Kill | Live documents | First event, s | Of the session time-out |")
            print("|---|---|---|---|")
            for number in range(1, ROUNDS + 1):
                wait_until(lambda one=standby: stands_by(one), "the standby", 300, pause=0.5)
                for _ in range(10):
                    client.seconds_to_an_event()
                assert leader.led_streams()
                documents = live(leader)
                leader.kill()
                seconds = client.seconds_to_an_event()
                print(f"| {number} | {documents:,.0f} | {seconds:.1f} | {seconds / SESSION:.2f}x |")
                leader.start()
                leader, standby = standby, leader


if __name__ == "__main__":
    main()
