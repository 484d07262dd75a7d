import json
import signal

import pytest
from confluent_kafka import Producer

from consumer.cli.commands.demo import SAMPLE
from deploy.servers import wait_until


@pytest.fixture
def events(starwire):
    return starwire("cluster", SAMPLE, "--batch-size", 1, "--events", "-").lines


@pytest.fixture
def publish(brokers, name, create_topic):
    create_topic(name, partitions=3)
    producer = Producer({"bootstrap.servers": brokers, "transactional.id": name})
    producer.init_transactions(60)

    def publish(events, commit=True):
        producer.begin_transaction()
        for event in events:
            producer.produce(name, json.dumps(event), event.get("cluster_id"))
        producer.flush()
        (producer.commit_transaction if commit else producer.abort_transaction)(60)

    return publish


def in_order(events):
    return sorted(events, key=lambda event: (event["cluster_id"], event["version"]))


def test_a_pipe_follows_committed_events_of_a_size(spawn, brokers, name, events, publish):
    publish(events[:30])
    publish(events, commit=False)
    watch = spawn("watch", "--brokers", brokers, "--output-topic", name, "--min-size", 3)
    wait_until(lambda: watch.so_far().lines, "the old events")
    publish(events[30:])
    expected = [event for event in events if event["size"] >= 3]
    assert len(expected) < len(events)
    wait_until(lambda: len(watch.so_far().lines) >= len(expected), "the new events")
    result = watch.result(signal.SIGINT)
    assert in_order(result.lines) == in_order(expected)
    assert "Traceback" not in result.err


def test_the_table_shows_open_stories_as_text(starwire, brokers, name, events, publish, read_topic):
    first = events[0]
    ended = first | {"cluster_id": "ended", "headline": "Long over"}
    retraction = {"type": "updated", "added": [], "removed": ["a"], "retracted": ["a"]}
    hostile = first | {"headline": "[red]Alert \x1b[2J"}
    publish([hostile, ended, ended | {"type": "closed"}, ended | retraction, {"not": "an event"}])
    wait_until(lambda: len(read_topic(name)) == 5, "the commit")
    watch = ("watch", "--brokers", brokers, "--output-topic", name, "--no-follow")
    result = starwire(*watch, "--format", "table")
    assert "[red]Alert \\x1b[2J" in result.out
    assert "1 open story after 4 events" in result.out
    assert "Long over" not in result.out
    assert (result.status, result.err.count("not a cluster event")) == (3, 1)
    assert starwire(*watch, "--since", "0").out == ""


def test_a_search_holds_it_to_the_stories_that_match(starwire, brokers, name, events, publish):
    publish(events)
    watch = ("watch", "--brokers", brokers, "--output-topic", name, "--no-follow", "--search")
    story = events[0]["cluster_id"]
    expected = [event for event in events if event["cluster_id"] == story]
    wait_until(lambda: len(starwire(*watch[:-1]).lines) == len(events), "the commit")
    for search in ("cargo SHIP kestrel", "http://localhost:9464/#stream=file&q=cargo+ship+kestrel"):
        assert starwire(*watch, search).lines == expected
    assert starwire(*watch, "http://localhost/api/streams/sport/feed?q=cargo").lines == []
    assert starwire(*watch, "***").status == 2
