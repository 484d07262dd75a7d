import json

import msgspec
import pytest
from confluent_kafka import Producer

from tests.clustering.affairs import episode


@pytest.fixture
def archive(write):
    reports = [one for n in range(3) for one in episode("a", "f", n, 9 * n)] + episode(
        "b", "e", 0, 1
    )
    return write([msgspec.to_builtins(one) | {"labels": [one.id[0]]} for one in reports])


def test_cluster_gives_each_story_its_storyline_and_lists_those(starwire, archive):
    stories = starwire("cluster", archive, "--batch-size", 2).lines
    storylines = starwire("cluster", archive, "--batch-size", 2, "--storylines").lines
    assert [(one["size"], one["articles"]) for one in storylines] == [(3, 6), (1, 2)]
    assert {one["cluster_id"]: one["storyline_id"] for one in stories} == {
        id_: one["storyline_id"] for one in storylines for id_ in one["stories"]
    }
    table = starwire("cluster", archive, "--storylines", "--format", "table").out
    assert "4 stories in 2 storylines, 1 with more than one story." in table


def test_evaluate_scores_storylines_too(starwire, archive):
    [report] = starwire("evaluate", archive).lines
    assert (report["storylines"], report["storyline_bcubed_f"]) == (2, 1)
    assert report["bcubed_f"] < 0.7


def test_watch_follows_the_topic_of_storylines(starwire, archive, brokers, name, create_topic):
    events = starwire("cluster", archive, "--batch-size", 2, "--storylines", "--events", "-").lines
    topic, producer = create_topic(f"{name}.storylines"), Producer({"bootstrap.servers": brokers})
    for event in events:
        producer.produce(topic, json.dumps(event), event["storyline_id"], 0)
    producer.flush()
    watch = ["watch", "--brokers", brokers, "--output-topic", name, "--storylines", "--no-follow"]
    assert starwire(*watch).lines == events != []
    assert "2 open storylines" in starwire(*watch, "--format", "table").out
