"""Looks topics up, and creates them."""

import time

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from consumer.errors import CommandError
from consumer.kafka.access import KafkaOptions
from consumer.kafka.connections import connect, explain, reach

_BROKERS_CHOICE = -1
_PATIENCE = 10.0


def partition_count(kafka: KafkaOptions, topic: str) -> int:
    """0 if there is no such topic. Asking creates none."""
    found = reach(kafka).topics.get(topic)
    return len(found.partitions) if found else 0


def ensure_topic(kafka: KafkaOptions, topic: str, partitions: int = _BROKERS_CHOICE) -> bool:
    """Creates the topic if it is missing, waits until it is listed, and says whether it did."""
    if partition_count(kafka, topic):
        return False
    admin = connect(AdminClient, kafka)
    try:
        admin.create_topics([NewTopic(topic, partitions)], request_timeout=_PATIENCE)[
            topic
        ].result()
    except KafkaException as error:
        if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
            raise CommandError(
                f"cannot create the topic {topic}: {explain(error, kafka)}"
            ) from None
    deadline = time.monotonic() + _PATIENCE
    while not partition_count(kafka, topic):
        if time.monotonic() > deadline:
            raise CommandError(f"Kafka does not list the topic {topic}; check this user's rights")
        time.sleep(0.1)
    return True
