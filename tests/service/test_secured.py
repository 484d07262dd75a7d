"""Servers that want passwords, and grant no more than the documented rights."""

from dataclasses import replace

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)

from consumer.errors import CommandError
from consumer.kafka.access import KafkaOptions
from consumer.service.instance import Service
from consumer.service.redis_client import connect_redis
from deploy.servers import Kafka, Redis, Starwire, wait_until
from tests.service.deployment import Deployment, ids, named

KAFKA_PASSWORD, REDIS_PASSWORD = "kafka-s3cret", "redis/s3cret"
SASL = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "PLAIN",
    "sasl.username": "starwire",
    "sasl.password": KAFKA_PASSWORD,
}
AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
}


@pytest.fixture(scope="module")
def kafka():
    with Kafka(users={"starwire": KAFKA_PASSWORD}, properties=AUTHORIZER) as server:
        yield server


@pytest.fixture
def secured(kafka, name):
    admin = AdminClient({"bootstrap.servers": kafka.brokers})
    with (
        Redis(password=REDIS_PASSWORD, tls=True) as redis,
        Deployment(kafka.brokers, admin, redis, name) as deployment,
    ):
        deployment.config = replace(deployment.config, kafka=KafkaOptions(kafka.sasl_brokers, SASL))
        create(deployment, NewTopic(name, 3))
        yield deployment


def create(deployment, *topics):
    for future in deployment.admin.create_topics(list(topics)).values():
        future.result()


def grant_documented_rights(deployment):
    own = deployment.names.output, ResourcePatternType.PREFIXED
    rights = [
        (ResourceType.TOPIC, (deployment.stream, ResourcePatternType.LITERAL), AclOperation.READ),
        (ResourceType.TOPIC, own, AclOperation.READ),
        (ResourceType.TOPIC, own, AclOperation.WRITE),
        (ResourceType.TOPIC, own, AclOperation.DESCRIBE_CONFIGS),
        (ResourceType.GROUP, own, AclOperation.READ),
        (ResourceType.TRANSACTIONAL_ID, own, AclOperation.WRITE),
    ]
    bindings = [
        AclBinding(kind, *names, "User:starwire", "*", operation, AclPermissionType.ALLOW)
        for kind, names, operation in rights
    ]
    for future in deployment.admin.create_acls(bindings).values():
        future.result()


def test_it_runs_on_topics_made_beforehand_and_logs_no_secret(secured, kafka):
    names = secured.names
    changelog = NewTopic(names.changelog, 1, config={"cleanup.policy": "compact"})
    create(secured, NewTopic(names.output, 2), NewTopic(names.dead_letters, 1), changelog)
    grant_documented_rights(secured)
    secured.send(range(20))
    secured.send_raw(None, b"no JSON")

    options = [f"--kafka-option={name}={value}" for name, value in SASL.items()]
    options += [f"--brokers={kafka.sasl_brokers}", "--log-level=debug"]
    with Starwire([*secured.arguments, *options]) as process:
        secured.settle(timeout=240)
        secured.redis_server.kill()
        wait_until(lambda: "redis is behind" in process.output(), "a complaint about Redis")
        secured.redis_server.start()
        process.stop()
        assert "s3cret" not in process.output()
        assert process.output().count("running without edits") == 1
        assert process.output().count("not publishing storylines") == 1
        assert "--add-config max.compaction.lag.ms=" in process.output()
    assert ids(secured.check()) == named(range(20))


def test_it_runs_without_storylines_if_it_may_not_write_them(secured):
    names = secured.names
    changelog = NewTopic(names.changelog, 1, config={"cleanup.policy": "compact"})
    others = (NewTopic(name, 1) for name in (names.output, names.dead_letters, names.storylines))
    create(secured, changelog, *others)
    topic = ResourceType.TOPIC, names.storylines, ResourcePatternType.LITERAL
    denial = AclBinding(*topic, "User:starwire", "*", AclOperation.WRITE, AclPermissionType.DENY)
    secured.admin.create_acls([denial])[denial].result()
    grant_documented_rights(secured)
    secured.run_once(range(20))
    assert all(event.storyline_id for event in secured.events())
    assert ids(secured.check()) == named(range(20))
    assert secured.read(names.storylines) == []
    assert secured.store.checkpoint().receipt.storylines_offset is None


def test_a_missing_right_is_a_stop_that_lists_the_rights(secured):
    assert "Write on transactional ids" in secured.start().stops_with()


def test_a_topic_that_cannot_be_created_is_named(secured):
    grant_documented_rights(secured)
    wait_until(lambda: "cannot be created" in secured.start().stops_with(), "the rights to apply")


def test_wrong_passwords_are_refused_and_not_shown(secured, kafka):
    wrong_sasl = KafkaOptions(kafka.sasl_brokers, SASL | {"sasl.password": "wr0ng"})
    wrong_url = secured.redis_server.url.replace("s3cret", "wr0ng")
    for change, server in [({"kafka": wrong_sasl}, "Kafka"), ({"redis_url": wrong_url}, "Redis")]:
        with pytest.raises(CommandError, match=f"cannot reach {server}") as refusal:
            Service(replace(secured.config, **change))
        assert "wr0ng" not in str(refusal.value)


@pytest.mark.parametrize("url", ["localhost:6379", "redis://:s3/cret@127.0.0.1:1", "http://x"])
def test_a_malformed_redis_url_is_not_shown(url):
    with pytest.raises(CommandError, match="not a Redis URL") as refusal:
        connect_redis(url)
    assert "s3" not in str(refusal.value)


def test_it_runs_on_redis_cluster_as_a_user_limited_to_its_keys(brokers, admin, create_topic, name):
    user = ["--user", "news", "on", ">pw", "~starwire:*", "+@all", "-@dangerous"]
    with (
        Redis(cluster=True, arguments=user) as redis,
        Deployment(brokers, admin, redis, create_topic(name)) as deployment,
    ):
        url = redis.url.replace("//", "//news:pw@")
        assert type(connect_redis(url).connect()).__name__ == "RedisCluster"
        deployment.run_once(range(8), redis_url=url)
        deployment.run_once(range(8, 16), redis_url=url)
        assert ids(deployment.check()) == named(range(16))


@pytest.mark.parametrize("is_cluster", [False, True])
def test_a_user_who_may_not_ask_about_the_cluster(is_cluster):
    user = ["--user", "news", "on", ">pw", "~starwire:*", "+@all", "-cluster"]
    with Redis(cluster=is_cluster, arguments=user) as redis:
        url = redis.url.replace("//", "//news:pw@")
        if is_cluster:
            with pytest.raises(CommandError, match="needs CLUSTER SLOTS"):
                connect_redis(url)
        else:
            assert connect_redis(url).hset("starwire:key", "field", 1)
