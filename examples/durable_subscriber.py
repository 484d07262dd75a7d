"""Keeps one stream's stories in SQLite, and alerts on the names that you watch.

    python durable_subscriber.py stories.db 127.0.0.1:9092 \
        http://127.0.0.1:9464/api/streams/news/snapshot "Kestrel Bridge" "Port Avery"

The first run loads the snapshot. Each change is committed together with its offset, so the program
can be killed at any moment and started again. It imports only confluent-kafka.
"""

import json
import sqlite3
import sys
import time
from datetime import UTC, datetime, timedelta
from urllib.error import HTTPError
from urllib.request import urlopen

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

ALERT_SOURCES = 3
FRESH = timedelta(hours=3)
"""A story whose latest article is older than this is a backfill, and raises no alert."""

SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS origin (stream TEXT, topic TEXT, snapshot_batch INTEGER);
CREATE TABLE IF NOT EXISTS offsets (partition INTEGER PRIMARY KEY, next INTEGER);
CREATE TABLE IF NOT EXISTS stories (
    cluster_id TEXT PRIMARY KEY, status TEXT, merged_into TEXT, version INTEGER, batch INTEGER,
    headline TEXT, names TEXT, sources INTEGER, storyline_id TEXT);
CREATE TABLE IF NOT EXISTS members (
    cluster_id TEXT, id TEXT, batch INTEGER, title TEXT, url TEXT, source TEXT, published_at TEXT,
    PRIMARY KEY (cluster_id, id));
CREATE INDEX IF NOT EXISTS members_by_id ON members (id);
CREATE INDEX IF NOT EXISTS stories_by_survivor ON stories (merged_into);
CREATE TABLE IF NOT EXISTS withdrawn (id TEXT PRIMARY KEY, batch INTEGER);
CREATE TABLE IF NOT EXISTS alerts (
    name TEXT, cluster_id TEXT, lead TEXT, is_due INTEGER, PRIMARY KEY (name, cluster_id));
CREATE INDEX IF NOT EXISTS alerts_by_lead ON alerts (lead);
CREATE INDEX IF NOT EXISTS alerts_due ON alerts (is_due) WHERE is_due;

-- Query this. A merged story keeps its expired members, which belong to its survivor.
CREATE VIEW IF NOT EXISTS story_members AS
    WITH RECURSIVE family (cluster_id, part) AS (
        SELECT cluster_id, cluster_id FROM stories WHERE merged_into IS NULL
        UNION SELECT family.cluster_id, stories.cluster_id
        FROM family JOIN stories ON stories.merged_into = family.part)
    SELECT DISTINCT family.cluster_id, id, title, url, source, published_at
    FROM family JOIN members ON members.cluster_id = family.part;
"""


def fold(db, event):
    """Applies one event. Partitions may be read in any order, so batches decide what is later."""
    story, batch = event["cluster_id"], event["batch"]
    status = event["type"] if event["type"] in ("merged", "closed") else "open"
    labels = event["headline"], json.dumps(event.get("names", [])), event["sources"]
    row = event["version"], batch, *labels, event.get("storyline_id")
    if event["type"] == "created":
        db.execute("INSERT INTO stories (cluster_id, status) VALUES (?, 'open')", [story])
    # A story that had ended before the snapshot has no row, and gets none.
    db.execute(
        """UPDATE stories SET (version, batch, headline, names, sources, storyline_id)
           = (?, ?, ?, ?, ?, ?) WHERE cluster_id = ?""",
        [*row, story],
    )
    if status != "open":
        ending = status, event.get("into"), story
        db.execute("UPDATE stories SET (status, merged_into) = (?, ?) WHERE cluster_id = ?", ending)
    removed = [(story, id_) for id_ in event["removed"]]
    db.executemany("DELETE FROM members WHERE cluster_id = ? AND id = ?", removed)
    for member in event["added"]:
        fields = [member.get(name) for name in ("title", "url", "source", "published_at")]
        row = story, member["id"], batch, *fields
        db.execute("INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    db.executemany(
        """INSERT INTO withdrawn VALUES (?, ?)
           ON CONFLICT (id) DO UPDATE SET batch = max(batch, excluded.batch)""",
        [(id_, batch) for id_ in event.get("withdrawn", ())],
    )
    for id_ in [*event.get("withdrawn", ()), *(member["id"] for member in event["added"])]:
        erase(db, id_)


def erase(db, id_):
    """Deletes what was added before the id was withdrawn, and the labels that may quote it."""
    for [batch] in db.execute("SELECT batch FROM withdrawn WHERE id = ?", [id_]).fetchall():
        db.execute(
            """UPDATE stories SET headline = '', names = '[]' WHERE batch < ?2 AND cluster_id IN
               (SELECT cluster_id FROM members WHERE id = ?1 AND batch < ?2)""",
            [id_, batch],
        )
        db.execute("DELETE FROM members WHERE id = ? AND batch < ?", [id_, batch])


def note_alerts(db, event, watched, is_news=True):
    """Once for a story and a name. A merge or a split takes the alert's lead article along."""
    latest = event["last_published_at"]
    is_fresh = is_news and latest and datetime.now(UTC) - datetime.fromisoformat(latest) < FRESH
    for name in watched & set(event.get("names", ())) if event["sources"] >= ALERT_SOURCES else ():
        db.execute(
            """INSERT OR IGNORE INTO alerts SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS (
                   SELECT * FROM alerts JOIN members ON members.id = alerts.lead
                   WHERE alerts.name = ?1 AND members.cluster_id = ?2)""",
            [name, event["cluster_id"], event["lead"], bool(is_fresh)],
        )


def send_alerts(db):
    """Put your own channel here. Only a crash before the commit below can repeat an alert."""
    due = "SELECT name, cluster_id, headline FROM alerts JOIN stories USING (cluster_id)"
    for name, story, headline in db.execute(f"{due} WHERE is_due").fetchall():
        print(json.dumps({"name": name, "cluster_id": story, "headline": headline}), flush=True)
        with db:
            db.execute(
                "UPDATE alerts SET is_due = 0 WHERE (name, cluster_id) = (?, ?)", [name, story]
            )


def fetch(snapshot_url):
    """The service answers 503 while it is starting, or is busy with another snapshot."""
    while True:
        try:
            with urlopen(snapshot_url, timeout=120) as response:
                return json.load(response)
        except HTTPError as error:
            if error.code != 503:
                raise
            time.sleep(1)


def load(db, consumer, snapshot, watched):
    topic, batch = snapshot["topic"], snapshot["batch"]
    db.execute("INSERT INTO origin VALUES (?, ?, ?)", [snapshot["stream"], topic, batch])
    for story in snapshot["stories"]:
        event = story | {
            "type": "created",
            "batch": batch,
            "added": story["members"],
            "removed": [],
        }
        fold(db, event)
        note_alerts(db, event, watched, is_news=False)
    starts = {start["partition"]: start["offset"] for start in snapshot["offsets"]}
    for partition in consumer.list_topics(topic, timeout=30).topics[topic].partitions:
        # On a quiet partition, Kafka may have deleted the commit marker at the snapshot's offset.
        earliest, _ = consumer.get_watermark_offsets(TopicPartition(topic, partition), timeout=30)
        start = max(earliest, starts.get(partition, 0))
        db.execute("INSERT INTO offsets VALUES (?, ?)", [partition, start])


def follow(db, consumer, watched):
    stream, topic, snapshot_batch = db.execute("SELECT * FROM origin").fetchone()
    consumer.assign([TopicPartition(topic, *row) for row in db.execute("SELECT * FROM offsets")])
    while True:
        send_alerts(db)
        with db:
            for message in consumer.consume(1000, 0.2):
                next_offset = message.offset()  # At a partition's end, it is past the markers.
                if not (error := message.error()):
                    event, next_offset = json.loads(message.value()), next_offset + 1
                    if event["stream"] == stream and event["batch"] > snapshot_batch:
                        fold(db, event)
                        note_alerts(db, event, watched)
                elif error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                place = next_offset, message.partition()
                db.execute("UPDATE offsets SET next = ? WHERE partition = ?", place)


def main(path, brokers, snapshot_url, *watched):
    db = sqlite3.connect(path, timeout=60)
    db.executescript(SCHEMA)
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": "durable-subscriber",
            "isolation.level": "read_committed",
            "enable.auto.commit": False,  # The offsets are in the database.
            "enable.partition.eof": True,
            "auto.offset.reset": "error",  # After a gap, start again with an empty database.
        }
    )
    if not db.execute("SELECT * FROM origin").fetchone():
        with db:
            load(db, consumer, fetch(snapshot_url), set(watched))
    follow(db, consumer, set(watched))


if __name__ == "__main__":
    main(*sys.argv[1:])
