"""Keeps a table of open stories from Starwire's events, and prints each change as JSON.

    python subscriber.py 127.0.0.1:9092 cluster-updates
    python subscriber.py 127.0.0.1:9092 cluster-updates http://127.0.0.1:9464/api/streams/news/snapshot

With a snapshot it joins late, and needs none of the old events. It imports only confluent-kafka.
"""

import json
import sys
import time
from urllib.error import HTTPError
from urllib.request import urlopen

from confluent_kafka import Consumer, TopicPartition


def fold(stories, event):
    """Applies one event, and returns the cluster's members by id."""
    members = stories.get(event["cluster_id"], {})
    if event["type"] == "created":
        stories[event["cluster_id"]] = members
    for document_id in event["removed"]:
        members.pop(document_id, None)
    members.update((member["id"], member) for member in event["added"])
    if event["type"] in ("merged", "closed"):
        # Archive it here. The members that a merged cluster still has belong to event["into"].
        # Delete from the archive each id in any later event's "withdrawn".
        stories.pop(event["cluster_id"], None)
    return members


def show(change, story, members):
    line = {"change": change, "cluster_id": story["cluster_id"], "headline": story["headline"]}
    print(json.dumps(line | {"members": sorted(members)}), flush=True)


def fetch(snapshot_url):
    """The service answers 503 while it is starting, or is busy with another snapshot."""
    while True:
        try:
            with urlopen(snapshot_url, timeout=60) as response:
                return json.load(response)
        except HTTPError as error:
            if error.code != 503:
                raise
            print("waiting for a snapshot:", error.read().decode(), file=sys.stderr)
            time.sleep(1)


def main(brokers, topic, snapshot_url=None):
    snapshot = fetch(snapshot_url) if snapshot_url else {"stories": [], "offsets": []}
    stories = {}
    for story in snapshot["stories"]:
        members = stories[story["cluster_id"]] = {m["id"]: m for m in story["members"]}
        show("snapshot", story, members)

    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": "example-subscriber",
            "isolation.level": "read_committed",
            "enable.auto.commit": False,  # the table is in memory, so each run starts afresh
            "auto.offset.reset": "error",  # a gap must not pass unnoticed
        }
    )
    partitions = consumer.list_topics(topic, timeout=10).topics[topic].partitions
    if not partitions:
        sys.exit(f"there is no topic {topic}")
    starts = {start["partition"]: start["offset"] for start in snapshot["offsets"]}
    positions = [TopicPartition(topic, number) for number in partitions]
    for position in positions:
        # On a quiet partition, Kafka may have deleted the commit marker at the snapshot's offset.
        earliest, _ = consumer.get_watermark_offsets(position, timeout=10)
        position.offset = max(earliest, starts.get(position.partition, 0))
    consumer.assign(positions)
    while True:
        if (message := consumer.poll(1)) is None:
            continue
        if message.error():
            sys.exit(message.error().str())
        event = json.loads(message.value())
        # A snapshot is of one stream, and already holds its batches up to this one.
        if not snapshot_url or (
            event["stream"] == snapshot["stream"] and event["batch"] > snapshot["batch"]
        ):
            show(event["type"], event, fold(stories, event))


if __name__ == "__main__":
    main(*sys.argv[1:])
