"""From produce to a committed event at 200 documents a second, against a bare copy loop."""

import json
import multiprocessing
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice

import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.service_rig import PARTITIONS, Rig, brokers, rig
from benchmarks.streams import news_stream
from clustering.model.documents import Document
from consumer.kafka.topics import ensure_topic
from consumer.service.config import ServiceConfig

LIVE = 100_000
RATE = 200
SECONDS = 30
WARMING_SECONDS = 3
LINGER = ServiceConfig.linger.total_seconds()


def reader(address: str, topic: str, partitions: int) -> Consumer:
    """From the topic's present end."""
    consumer = Consumer({"bootstrap.servers": address, "group.id": topic, "fetch.wait.max.ms": 100})
    places = [TopicPartition(topic, number) for number in range(partitions)]
    for place in places:
        place.offset = consumer.get_watermark_offsets(place, 30)[1]
    consumer.assign(places)
    return consumer


def copy_loop(address: str, source: str, target: str, ready) -> None:
    """The least that any exactly-once service does, tuned as this one is."""
    consumer = reader(address, source, PARTITIONS)
    producer = Producer(
        {"bootstrap.servers": address, "transactional.id": target, "retry.backoff.ms": 5}
    )
    producer.list_topics(target)
    producer.init_transactions()
    ready.set()
    while first := consumer.poll(10):
        batch = [first, *consumer.consume(999, LINGER)]
        producer.begin_transaction()
        for message in batch:
            producer.produce(target, message.value(), message.key())
        offsets = consumer.position(consumer.assignment())
        producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
        producer.commit_transaction()


def latencies(
    stream: Rig, output: str, documents: Iterator[Document], ids_in: Callable[[dict], Iterable[str]]
) -> np.ndarray:
    """In milliseconds, to the first output record that names each document."""
    values = [(one.id, msgspec.json.encode(one)) for one in islice(documents, RATE * SECONDS)]
    sent_at: dict[str, float] = {}
    took: dict[str, float] = {}
    with closing(reader(stream.brokers, output, 1)) as subscriber:
        started = time.perf_counter()
        while len(took) < len(values):
            elapsed = time.perf_counter() - started
            if elapsed > SECONDS + 30:
                raise TimeoutError(f"{len(values) - len(took)} documents never came out")
            for id, value in values[len(sent_at) : int(elapsed * RATE) + 1]:
                sent_at[id] = time.perf_counter()
                stream.producer.produce(stream.topic, value, id)
            if message := subscriber.poll(0.002):
                for id in sent_at.keys() & ids_in(json.loads(message.value())):
                    took.setdefault(id, time.perf_counter() - sent_at[id])
    stream.producer.flush()
    return np.array([took[id] for id, _ in values[RATE * WARMING_SECONDS :]]) * 1000


def through_service(stream: Rig, documents: Iterator[Document]) -> np.ndarray:
    output = stream.names.output
    with stream.running("--window=none"):
        stream.rate(islice(documents, LIVE))
        return latencies(stream, output, documents, lambda e: [one["id"] for one in e["added"]])


def through_copy_loop(stream: Rig, documents: Iterator[Document]) -> np.ndarray:
    output, context = f"{stream.topic}-copy", multiprocessing.get_context("spawn")
    ensure_topic(stream.kafka, output, 1)
    ready = context.Event()
    loop = context.Process(target=copy_loop, args=(stream.brokers, stream.topic, output, ready))
    loop.start()
    try:
        ready.wait(60)
        return latencies(stream, output, documents, lambda document: [document["id"]])
    finally:
        loop.kill()


def main() -> None:
    documents = iter(news_stream(LIVE + 2 * RATE * SECONDS, seed=1))
    with brokers() as address, rig(address) as stream:
        served = np.percentile(through_service(stream, documents), [50, 99])
        copied = np.percentile(through_copy_loop(stream, documents), [50, 99])
    print(f"| {LIVE:,} live, linger {LINGER * 1000:g} ms | p50, ms | p99, ms |\n|---|---|---|")
    print("| Starwire | {:.0f} | {:.0f} |".format(*served))
    print("| Bare transactional copy loop | {:.0f} | {:.0f} |".format(*copied))
    print("| Ratio | {:.2f} | {:.2f} |".format(*served / copied))


if __name__ == "__main__":
    main()
