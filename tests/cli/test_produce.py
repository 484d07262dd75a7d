import json
import random
import signal

from clustering.model.documents import Retraction
from consumer.input.records import Decoder
from deploy.servers import wait_until


def decoded(messages):
    return [Decoder().decode(m.key(), m.value(), m.timestamp()[1]) for m in messages]


def test_a_file_arrives_in_time_order_keyed_by_id(
    starwire, brokers, name, read_topic, sample, write
):
    undated = {"id": "undated", "title": "No date"}
    path = write([*sample[:0:-1], undated, sample[0], "{", {"id": "fiction-2", "retracted": True}])
    result = starwire("produce", path, "--brokers", brokers, "--input-topic", name)
    assert result.status == 3
    assert f"created the topic {name}" in result.err
    assert "news.jsonl:62: invalid JSON" in result.err
    messages = read_topic(name)
    records = decoded(messages)
    assert [m.key().decode() for m in messages] == [record.id for record in records]
    first, second, stray, retraction, *rest = records
    assert [r.id for r in (first, second, *rest)] == [article["id"] for article in sample]
    assert retraction == Retraction("fiction-2")
    assert (stray.published_at, stray.received_at) == (None, second.published_at)


def test_undated_records_that_open_an_archive_take_its_first_date(
    starwire, brokers, name, read_topic, sample, write
):
    path = write([{"title": "No date"}, sample[1], sample[0]])
    starwire("produce", path, "--brokers", brokers, "--input-topic", name)
    undated, earliest, _ = decoded(read_topic(name))
    assert undated.received_at == earliest.published_at


def test_a_record_too_large_for_the_topic_spoils_no_other(
    starwire, brokers, name, read_topic, sample, write
):
    huge = {"id": "huge", "text": random.Random(1).randbytes(1 << 20).hex()}
    path = write([sample[0], huge, sample[1]])
    result = starwire("produce", path, "--brokers", brokers, "--input-topic", name)
    assert result.status == 3
    assert "news.jsonl:2: the record is larger" in result.err
    assert [m.key() for m in read_topic(name)] == [b"fiction-1", b"fiction-2"]


def test_a_pipe_is_sent_as_it_flows(spawn, brokers, name, create_topic, read_topic, sample):
    producer = spawn("produce", "--brokers", brokers, "--input-topic", create_topic(name))
    producer.popen.stdin.write(json.dumps(sample[0]).encode() + b"\n")
    producer.popen.stdin.flush()
    wait_until(lambda: read_topic(name), "the first line, while the pipe is open")
    assert producer.result().status == 0


def test_feeds_are_polled_and_nothing_is_sent_twice(
    spawn, brokers, name, create_topic, read_topic, sample, site
):
    addresses = site.publish(sample[:2]), f"{site.url}/gone"
    topic = create_topic(name)
    producer = spawn(
        "produce", *addresses, "--poll=1s", "--brokers", brokers, "--input-topic", topic
    )
    wait_until(lambda: read_topic(name), "the first poll")
    site.publish(sample[:3])
    wait_until(lambda: len(read_topic(name)) >= 3, "the second poll")
    assert "/gone: HTTP 404" in producer.result(signal.SIGTERM).err
    assert [record.id for record in decoded(read_topic(name))] == [a["url"] for a in sample[:3]]
