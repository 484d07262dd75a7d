"""What a stream has left in Kafka and Redis, read with plain clients."""

import json
import time
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain

import httpx
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from state.changelog import TAGS
from state.codec import Tables, decode_article, decode_cluster, decode_edit_row, decode_storyline
from state.head import decode_head
from tests.faults.load import SILENT

_ASKED = 100


@dataclass
class Evidence:
    records: list
    """The input, as (partition, offset, key, value)."""
    events: list
    """As (key, event), in order within each partition."""
    storyline_events: list
    """As (key, event), in order."""
    dead_letters: list
    """The (partition, offset) that each names."""
    heads: list
    """Those that the changelog holds, in order."""
    changelog_rows: dict
    redis_rows: dict
    """Both by the changelog's keys, the head among them."""
    redis_contents: dict
    """All that each key holds, as bytes."""
    answers: dict
    """To HTTP queries, by path."""
    listed: set
    """The clusters in the index that queries start from."""
    memory: timedelta
    """How far back Redis must remember documents."""
    edit_records: list
    erasures: set
    """The (partition, offset) of those that the service wrote."""
    edit_letters: list

    @property
    def head(self):
        return json.loads(self.redis_rows.get(b"head") or self.changelog_rows[b"head"])

    @property
    def articles(self):
        return self._table(b"a:", decode_article)

    @property
    def clusters(self):
        return self._table(b"c:", decode_cluster)

    @property
    def edits(self):
        rows = self._table(b"e:", decode_edit_row)
        return {id: row for id, row in rows.items() if row.status != "undone"}

    @property
    def storylines(self):
        return self._table(b"s:", decode_storyline)

    def _table(self, tag, decode):
        rows = self.redis_rows.items()
        return {key[2:].decode(): decode(row) for key, row in rows if key.startswith(tag)}


def gather(brokers, redis, output, stream, keys, memory, answers):
    """The stream must be at rest."""
    changelog_topic, dead_topic = f"{output}.{stream}.changelog", f"{output}.dead-letters"
    edits_topic, erasures = f"{output}.{stream}.edits", set()
    storylines_topic = f"{output}.storylines"
    names = [stream, output, storylines_topic, dead_topic, changelog_topic, edits_topic]
    topics = read_committed(brokers, names, with_headers=erasures)
    changelog = [(key, value) for _, _, key, value in topics[changelog_topic] if key != b"marker"]
    events = [(key, json.loads(value)) for _, _, key, value in topics[output]]
    parsed = [(key, json.loads(value)) for _, _, key, value in topics[storylines_topic]]
    letters = [json.loads(value) for *_, value in topics[dead_topic]]
    redis_rows = {b"head": redis.hget(keys.head, "head")}
    for tag, table in zip(TAGS, Tables._fields, strict=True):
        redis_rows |= {tag + key: row for key, row in redis.hgetall(getattr(keys, table)).items()}
    return Evidence(
        records=topics[stream],
        events=[(key, event) for key, event in events if event["stream"] == stream],
        storyline_events=[(key, event) for key, event in parsed if event["stream"] == stream],
        dead_letters=[(d["partition"], d["offset"]) for d in letters if d["topic"] == stream],
        heads=[decode_head(head) for key, head in changelog if key == b"head"],
        changelog_rows={key: row for key, row in dict(changelog).items() if row is not None},
        redis_rows=redis_rows,
        redis_contents={key: _contents(redis, key) for key in redis.scan_iter(f"*{{{stream}}}*")},
        answers=answers,
        listed={id.decode() for id in redis.zrange(keys.by_time, 0, -1)},
        memory=memory,
        edit_records=topics[edits_topic],
        erasures={origin[1:] for origin in erasures if origin[0] == edits_topic},
        edit_letters=[(d["partition"], d["offset"]) for d in letters if d["topic"] == edits_topic],
    )


def _contents(redis, key):
    match redis.type(key):
        case b"hash":
            return b" ".join(chain.from_iterable(redis.hgetall(key).items()))
        case b"zset":
            return b" ".join(redis.zrange(key, 0, -1))
        case b"string" | b"none":  # A key may have expired since it was listed.
            return redis.get(key) or b""
        case b"list":
            return b" ".join(redis.lrange(key, 0, -1))
    raise AssertionError(f"the checker cannot read {key}")


def ask(url, redis, load, keys):
    """An instance's answers: its rankings, a snapshot, and some stories, documents and searches.

    The search index holds words in code, so a search that finds anything counts as its word.
    """
    paths = [f"stories?order={order}&limit=100" for order in ("breadth", "size", "recency")]
    paths.append("snapshot")
    for id in map(bytes.decode, redis.hrandfield(keys.clusters, _ASKED)):
        paths += [f"stories/{id}", f"stories/{id}/articles?limit=500"]
    paths += [f"documents/{id.decode()}" for id in redis.hrandfield(keys.articles, _ASKED)]
    searches = {f"search?q={name}": name for name in load.workload.latest_names(_ASKED)}
    with httpx.Client(
        base_url=f"{url}/api/streams/{load.topic}/", timeout=60, trust_env=False
    ) as http:
        answers = {path: http.get(path) for path in [*paths, *searches]}
    failed = {path: one.text for path, one in answers.items() if one.status_code > 404}
    assert not failed, failed
    found = {path: name for path, name in searches.items() if answers[path].json()["stories"]}
    return {path: answers[path].content + found.get(path, "").encode() for path in [*paths, *found]}


def read_committed(brokers, topics, timeout=300, with_headers=None):
    """Each topic's records, as (partition, offset, key, value). It adds to the set given."""
    settings = {
        "bootstrap.servers": brokers,
        "group.id": "checker",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "isolation.level": "read_committed",
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    }
    records = {topic: [] for topic in topics}
    deadline = time.monotonic() + timeout
    with Consumer(settings, logger=SILENT) as consumer:
        known = consumer.list_topics(timeout=timeout).topics
        unread = {(topic, number) for topic in topics for number in known[topic].partitions}
        consumer.assign([TopicPartition(*one, OFFSET_BEGINNING) for one in unread])
        while unread:
            assert time.monotonic() < deadline, f"could not read {unread} to the end"
            for message in consumer.consume(10_000, 0.02):
                if not (error := message.error()):
                    record = message.partition(), message.offset(), message.key(), message.value()
                    records[message.topic()].append(record)
                    if with_headers is not None and message.headers():
                        with_headers.add((message.topic(), *record[:2]))
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard((message.topic(), message.partition()))
                else:
                    raise KafkaException(error)
    return records
