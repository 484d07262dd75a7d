"""Rate, memory, Redis and the compacted changelog over ten retention periods."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.service_rig import Rig, rig
from benchmarks.streams import news_stream
from clustering.model.documents import Document
from consumer.durations import spell
from deploy.servers import Kafka

PER_DAY = 10_000
WINDOW, RETENTION = timedelta(days=1), timedelta(days=2)
PERIODS = 10
STEADY = 3
"""The first period that ends with every kind of row being forgotten as fast as it is made."""

# The service's own settings leave an hour's records uncompacted. These leave a second's.
EAGER = {
    "cleanup.policy": "compact",
    "segment.ms": "500",
    "delete.retention.ms": "0",
    "min.cleanable.dirty.ratio": "0",
}


def with_endless_story(documents: Iterator[Document]) -> Iterator[Document]:
    for number, document in enumerate(documents):
        if number % 100 == 0:
            document.title = f"Harbour tunnel inquiry hears witness {number}"
            document.text = f"The harbour tunnel inquiry sat again in Northgate, day d{number}."
        yield document


def compacted_bytes(kafka: Kafka, stream: Rig, documents: Iterator[Document]) -> int:
    """On the broker's disk. Each further batch closes a segment, and sets the cleaner going."""
    for _ in range(6):
        time.sleep(0.8)
        stream.send(islice(documents, 1))
        stream.settle()
    time.sleep(1)
    folder = Path(kafka.folder, "data", f"{stream.names.changelog}-0")
    return sum(file.stat().st_size for file in folder.glob("*.log"))


def main() -> None:
    count = PER_DAY * RETENTION.days
    documents = with_endless_story(news_stream((PERIODS + 1) * count, seed=1, per_day=PER_DAY))
    measures = []
    with (
        Kafka(properties={"log.cleaner.backoff.ms": 200}) as kafka,
        rig(kafka.brokers) as stream,
    ):
        changelog = stream.names.changelog
        admin = AdminClient({"bootstrap.servers": kafka.brokers, "log_level": 2})
        admin.create_topics([NewTopic(changelog, 1, config=EAGER)])[changelog].result()
        with stream.running(f"--window={spell(WINDOW)}", f"--retention={spell(RETENTION)}"):
            for _ in range(PERIODS):
                rate = stream.rate(islice(documents, count))
                on_disk = compacted_bytes(kafka, stream, documents)
                sizes = stream.service_bytes(), stream.redis_bytes(), on_disk
                measures.append((rate, *(size / 1e6 for size in sizes)))
    print("| Period | Documents a second | Memory, MB | Redis, MB | Changelog, MB |")
    print("|---" * 5 + "|")
    for number, row in enumerate(measures, 1):
        print("| {} | {:,.0f} | {:.0f} | {:.1f} | {:.1f} |".format(number, *row))
    early, late = measures[STEADY - 1 : STEADY + 2], measures[-3:]
    ratios = (sum(r[i] for r in late) / sum(r[i] for r in early) for i in range(4))
    label = f"{PERIODS - 2}-{PERIODS} over {STEADY}-{STEADY + 2}"
    print(f"| {label} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


if __name__ == "__main__":
    main()
