"""Real servers on loopback, for tests, benchmarks and trying things out."""

from deploy.servers.kafka import Kafka
from deploy.servers.programs import MissingProgram, find_program
from deploy.servers.prometheus import Prometheus
from deploy.servers.redis import Redis
from deploy.servers.registry import SchemaRegistry
from deploy.servers.relay import Relay
from deploy.servers.replicated import KafkaCluster, RedisPair
from deploy.servers.server import free_port, wait_until
from deploy.servers.starwire import Starwire

__all__ = [
    "Kafka",
    "KafkaCluster",
    "MissingProgram",
    "Prometheus",
    "Redis",
    "RedisPair",
    "Relay",
    "SchemaRegistry",
    "Starwire",
    "find_program",
    "free_port",
    "wait_until",
]
