"""What the service's benchmarks share: real servers, an input topic and `starwire run`."""

import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

import httpx
import msgspec
from confluent_kafka import Producer

from clustering.model.documents import Document, Record
from consumer.kafka.access import KafkaOptions
from consumer.kafka.topics import ensure_topic
from consumer.service.config import ServiceConfig
from consumer.service.topic_names import Names
from deploy.servers import Kafka, Redis, Starwire, wait_until
from state.keys import Keys
from state.store import Store

PARTITIONS = 3


class Rig:
    """A new stream, with a Redis of its own."""

    def __init__(self, brokers: str, redis: Redis, program: type[Starwire]) -> None:
        self._program = program
        self.brokers, self.redis, self.kafka = brokers, redis, KafkaOptions(brokers)
        self.topic = f"news-{uuid.uuid4().hex[:8]}"
        self.names = Names(self.topic, f"{self.topic}-events")
        self.arguments = [f"--brokers={brokers}", f"--redis={redis.url}"]
        self.arguments += [f"--input-topic={self.topic}", f"--output-topic={self.names.output}"]
        ensure_topic(self.kafka, self.topic, PARTITIONS)
        ensure_topic(self.kafka, self.names.output, 1)
        settings = {"compression.type": "lz4", "queue.buffering.max.messages": 0, "log_level": 2}
        self.producer = Producer({"bootstrap.servers": brokers, **settings})
        self.producer.list_topics(self.topic, 30)
        prefix = ServiceConfig(self.kafka, output_topic=self.names.output).key_prefix
        self._store = Store(redis.client(), Keys.of(prefix, self.topic))
        self._sent = 0

    @contextmanager
    def running(self, *arguments: str) -> Iterator[float]:
        """Yields the seconds from the start of the process until it leads."""
        # A long session, as `rate` freezes the process.
        self.service = self._program([*self.arguments, "--session-timeout=60s", *arguments])
        started = time.time()
        with self.service:
            yield wait_until(self._led_at, "a leader", 600) - started
            self.service.stop()  # It leaves the group, so the next need not wait for its session.

    def restart(self, *arguments: str) -> float:
        with self.running(*arguments) as seconds:
            return seconds

    def send(self, records: Iterable[Record]) -> None:
        encode = msgspec.json.encode
        self.send_values((encode(r) if isinstance(r, Document) else None, r.id) for r in records)

    def send_values(self, values_and_keys: Iterable[tuple[bytes | None, str]]) -> None:
        for value, key in values_and_keys:
            self.producer.produce(self.topic, value, key)
            self._sent += 1
        self.producer.flush()

    def settle(self) -> None:
        """Waits until all that was sent is committed, and in Redis."""

        def is_level() -> bool:
            held = self._store.checkpoint()
            return held is not None and sum(held.head.input_offsets) == self._sent

        wait_until(is_level, "the backlog to clear", timeout=600, pause=0.01)

    def pile_up(self, records: list[Record]) -> None:
        """Sends with the service frozen, so that it wakes to a backlog and to idle cores."""
        self.service.pause()
        self.send(records)
        self.service.resume()

    def rate(self, records: Iterable[Record]) -> float:
        """Records a second, on a backlog of these."""
        self.pile_up(backlog := list(records))
        started = time.perf_counter()
        self.settle()
        return len(backlog) / (time.perf_counter() - started)

    def service_bytes(self) -> float:
        return self._metric("process_resident_memory_bytes")

    def service_seconds(self) -> float:
        """Of processor time so far."""
        return self._metric("process_cpu_seconds_total")

    def redis_seconds(self) -> float:
        with self.redis.client() as client:
            used = client.info("cpu")
        return used["used_cpu_user"] + used["used_cpu_sys"]

    def redis_bytes(self) -> int:
        with self.redis.client() as client:
            return sum(client.memory_usage(key, samples=0) for key in client.scan_iter())

    def _metric(self, name: str) -> float:
        lines = httpx.get(f"{self.service.url}/metrics", trust_env=False, timeout=60).text
        return float(lines.partition(f"\n{name} ")[2].split()[0])

    def _led_at(self) -> float | None:
        assert self.service.running, self.service.output()
        for line in self.service.output().splitlines():
            if '"event": "leading"' in line:
                return datetime.fromisoformat(json.loads(line)["timestamp"]).timestamp()
        return None


@contextmanager
def brokers() -> Iterator[str]:
    """A Kafka of its own, unless STARWIRE_TEST_BROKERS names one."""
    with ExitStack() as stack:
        given = os.environ.get("STARWIRE_TEST_BROKERS")
        yield given or stack.enter_context(Kafka()).brokers


@contextmanager
def rig(address: str, program: type[Starwire] = Starwire) -> Iterator[Rig]:
    with Redis() as redis:
        yield Rig(address, redis, program)
