"""From produce to a committed event at 200 documents a second, against a bare copy loop.

Meanwhile the service is searched, and takes edits.
"""

import json
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice

import httpx
import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.service_rig import PARTITIONS, Rig, brokers, rig
from benchmarks.streams import news_stream
from clustering.model.documents import Document
from consumer.kafka.topics import ensure_topic
from consumer.service.config import ServiceConfig

RATE = 200
SECONDS = 30
WARMING_SECONDS = 3
SEARCHES_AN_EDIT = 5
"""An edit comes each second."""
TOKEN = "a-token-for-this-benchmark-alone"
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


@contextmanager
def at_the_desk(stream: Rig, known: list[Document]) -> Iterator[None]:
    """Searches for these documents' words, and now and then gives one's story a headline."""
    url, is_over = f"{stream.service.url}/api/streams/{stream.topic}", threading.Event()
    headers = {"authorization": f"Bearer {TOKEN}"}

    def work() -> None:
        with httpx.Client(headers=headers, trust_env=False) as client:
            for number, document in enumerate(known):
                if is_over.wait(1 / SEARCHES_AN_EDIT):
                    break
                word = max(document.title.split(), key=len)
                client.get(f"{url}/search", params={"q": word}).raise_for_status()
                if number % SEARCHES_AN_EDIT == 0:
                    edit = {"action": "headline", "documents": [document.id], "text": word}
                    client.post(f"{url}/edits", json=edit).raise_for_status()

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        try:
            yield
        finally:
            is_over.set()
    working.result()


def through_service(stream: Rig, documents: Iterator[Document], live: int) -> np.ndarray:
    output, known = stream.names.output, list(islice(documents, live))
    with stream.running("--window=none", f"--edit-token={TOKEN}"):
        stream.rate(known)
        del known[:-1000]
        with at_the_desk(stream, known):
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


def main(live: int = 100_000) -> None:
    documents = iter(news_stream(live + 2 * RATE * SECONDS, seed=1))
    with brokers() as address, rig(address) as stream:
        served = np.percentile(through_service(stream, documents, live), [50, 99])
        copied = np.percentile(through_copy_loop(stream, documents), [50, 99])
    print(f"| {live:,} live, linger {LINGER * 1000:g} ms | p50, ms | p99, ms |\n|---|---|---|")
    print("| Starwire | {:.0f} | {:.0f} |".format(*served))
    print("| Bare transactional copy loop | {:.0f} | {:.0f} |".format(*copied))
    print("| Ratio | {:.2f} | {:.2f} |".format(*served / copied))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
