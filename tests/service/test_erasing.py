"""What Kafka and Redis keep of a withdrawn article."""

import json

import pytest
from confluent_kafka import murmur2

from deploy.servers import wait_until
from tests.service.deployment import article

LAG = "max.compaction.lag.ms"


def test_a_quiet_changelog_drops_an_erased_row(deployment, create_topic):
    changelog = deployment.names.changelog
    create_topic(changelog, 1, {"cleanup.policy": "compact", LAG: "2000"})
    deployment.send([*range(40), article(40, title="Quillfeather is charged")])
    deployment.start()
    deployment.settle()

    def is_kept():
        values = (message.value() or b"" for message in deployment.read(changelog))
        return any(b"quillfeather" in value.lower() for value in values)

    assert is_kept()
    deployment.send_raw(b"a40", None)
    wait_until(lambda: not is_kept(), "the compaction", timeout=90, pause=1)


def headline(deployment, id, document, text, **options):
    edit = {"action": "headline", "documents": [document], "text": text}
    deployment.producer.produce(deployment.names.edits, json.dumps(edit), id, **options)
    deployment.producer.flush()


def headlines_on_topic(deployment):
    values = (message.value() for message in deployment.read(deployment.names.edits))
    return {json.loads(value)["text"] for value in values if value}


def test_a_quiet_topic_of_edits_drops_those_erased_undone_or_replaced(deployment, create_topic):
    edits = create_topic(deployment.names.edits, 2, {"cleanup.policy": "compact", LAG: "8000"})
    deployment.send(range(12))
    instance = deployment.start()
    deployment.settle()
    headline(deployment, "erased", "a0", "Erased", partition=murmur2(b"erased", 2))
    headline(deployment, "undone", "a4", "Undone", partition=0)
    headline(deployment, "replaced", "a8", "Replaced", partition=1)
    wait_until(lambda: deployment.redis.hlen(deployment.keys.edits) == 3, "the edits")
    assert headlines_on_topic(deployment) == {"Erased", "Undone", "Replaced"}

    deployment.send_raw(b"a0", None)
    deployment.producer.produce(edits, None, "undone", partition=0)
    headline(deployment, "replaced", "a8", "Kept", partition=1)
    wait_until(lambda: headlines_on_topic(deployment) == {"Kept"}, "the compaction", 90, pause=1)

    stored = deployment.redis.hgetall(deployment.keys.edits)
    assert stored.keys() == {b"replaced", b"undone"}
    assert b"Undone" not in stored[b"undone"]
    assert instance.metric("edit_records_total", deployment.stream, outcome="undo") == 1
    assert deployment.dead_letters() == []


def test_a_new_leader_closes_the_segment_of_edits_at_once(deployment):
    """Leaders that each lasted under an hour would otherwise never close it."""
    deployment.run_once(range(4))
    first = deployment.start().becomes("leading")
    assert deployment.read(deployment.names.edits) == []
    headline(deployment, "e", "a0", "Kept")
    wait_until(lambda: deployment.redis.hlen(deployment.keys.edits), "the edit")
    first.stop()
    deployment.start()
    [marker] = wait_until(lambda: deployment.read(deployment.names.edits)[1:], "a marker")
    # Release 0.2.0 skips exactly this, and to any other reader it undoes an unknown edit.
    assert (marker.value(), dict(marker.headers()).keys()) == (None, {"starwire-erasure"})
    assert marker.key().decode() not in ("", "e")


@pytest.mark.parametrize("kind", ["changelog", "edits"])
def test_a_topic_that_was_made_without_a_bound_gets_one(deployment, create_topic, kind):
    topic = getattr(deployment.names, kind)
    create_topic(topic, 1, {"cleanup.policy": "compact", "segment.ms": "7777"})
    deployment.run_once()
    settings = deployment.settings(topic)
    assert (settings[LAG], settings["segment.ms"]) == (str(6 * 3_600_000), "7777")


def test_a_leader_deletes_the_copy_that_a_deposed_one_left_unfinished(deployment):
    deployment.send(range(4))
    deployment.start()
    deployment.settle()
    staged = deployment.keys.staging().articles
    deployment.redis.hset(staged, "a1", "an erased title")
    wait_until(lambda: not deployment.redis.exists(staged), "the sweep")
