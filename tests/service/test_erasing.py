"""What Kafka and Redis keep of a withdrawn article."""

from confluent_kafka.admin import ConfigResource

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


def test_a_changelog_that_was_made_without_a_bound_gets_one(deployment, create_topic):
    create_topic(deployment.names.changelog, 1, {"cleanup.policy": "compact", "segment.ms": "7777"})
    deployment.run_once()
    topic = ConfigResource(ConfigResource.Type.TOPIC, deployment.names.changelog)
    settings = deployment.admin.describe_configs([topic])[topic].result()
    assert (settings[LAG].value, settings["segment.ms"].value) == (str(6 * 3_600_000), "7777")


def test_a_leader_deletes_the_copy_that_a_deposed_one_left_unfinished(deployment):
    deployment.send(range(4))
    deployment.start()
    deployment.settle()
    staged = deployment.keys.staging().articles
    deployment.redis.hset(staged, "a1", "an erased title")
    wait_until(lambda: not deployment.redis.exists(staged), "the sweep")
