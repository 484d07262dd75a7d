"""Servers that outlive the loss of one of their number. They are always local processes."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, PartitionMetadata

from deploy.servers.kafka import QUIET, Kafka, new_cluster_id
from deploy.servers.redis import Redis
from deploy.servers.relay import Relay
from deploy.servers.server import free_port, wait_until

NODES = 3

_REPLICATION = {
    "default.replication.factor": NODES,
    "offsets.topic.replication.factor": NODES,
    "transaction.state.log.replication.factor": NODES,
    "min.insync.replicas": 2,
    "transaction.state.log.min.isr": 2,
    "auto.leader.rebalance.enable": "false",
    "num.partitions": NODES,
    "num.network.threads": 1,
    "replica.fetch.backoff.ms": 100,
    "metadata.max.idle.interval.ms": 0,
    "broker.heartbeat.interval.ms": 600,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
}


class KafkaCluster(contextlib.ExitStack):
    """Three nodes, each a broker and a controller, with every topic on all three.

    `brokers` leads straight to them. Each of `routes` is a relay to each node: a client that starts
    from one of a route's relays is only ever told of that route's.
    """

    def __init__(self, routes: int = 0) -> None:
        super().__init__()
        ports = [[free_port() for _ in range(routes + 2)] for _ in range(NODES)]
        self.routes = [
            [Relay(lambda port=own[2 + route]: port) for own in ports]  # type: ignore[misc]
            for route in range(routes)
        ]
        names = ["PLAIN", "CONTROLLER", *(f"ROUTE{route}" for route in range(routes))]
        shared = _REPLICATION | {
            "listener.security.protocol.map": ",".join(f"{name}:PLAINTEXT" for name in names),
            "controller.quorum.voters": ",".join(
                f"{id}@127.0.0.1:{own[1]}" for id, own in enumerate(ports)
            ),
        }
        cluster_id = new_cluster_id()
        self.nodes = []
        """By id."""
        for id, own in enumerate(ports):
            told = [*own[:2], *(route[id].port for route in self.routes)]
            properties = shared | {
                "node.id": id,
                "listeners": _listeners(names, own),
                "advertised.listeners": _listeners(names, told),
            }
            self.nodes.append(Kafka(port=own[0], cluster_id=cluster_id, properties=properties))
        self.brokers = ",".join(node.brokers for node in self.nodes)

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as started:
            for route in self.routes:
                for relay in route:
                    started.enter_context(relay)
            for node in self.nodes:
                started.push(node)
            with ThreadPoolExecutor() as pool:  # None is ready until two have met.
                list(pool.map(Kafka.start, self.nodes))
            admin = AdminClient({"bootstrap.servers": self.brokers}, logger=QUIET)
            wait_until(lambda: len(admin.list_topics(timeout=30).brokers) == NODES, "every broker")
            self.push(started.pop_all())
        return self

    def partitions(self, through: Kafka) -> dict[tuple[str, int], PartitionMetadata]:
        """By topic and number, as one node sees them; nothing if it does not answer."""
        admin = AdminClient({"bootstrap.servers": through.brokers}, logger=QUIET)
        try:
            topics = admin.list_topics(timeout=2).topics
        except KafkaException:
            return {}
        return {(name, n): one for name in topics for n, one in topics[name].partitions.items()}

    def is_whole(self) -> bool:
        """Whether every node sees every replica in step. It takes a topic to tell."""
        for node in self.nodes:
            assert node.running, f"a broker ended by itself:\n{node.output()[-4000:]}"
        return all(
            seen and all(len(one.isrs) == NODES for one in seen.values())
            for seen in map(self.partitions, self.nodes)
        )

    def wait_until_whole(self) -> None:
        wait_until(self.is_whole, "every broker to be in step", timeout=300, pause=0.3)


def _listeners(names: Sequence[str], ports: Sequence[int]) -> str:
    return ",".join(f"{name}://127.0.0.1:{port}" for name, port in zip(names, ports, strict=True))


class RedisPair(contextlib.ExitStack):
    """A `primary` and its `replica`, which change places in a failover."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        super().__init__()
        arguments = ["--repl-diskless-sync-delay", "0", *arguments]
        self.primary, self.replica = (Redis(local=True, arguments=arguments) for _ in range(2))

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as started:
            started.enter_context(self.primary)
            started.enter_context(self.replica)
            self.attach_replica()
            self.push(started.pop_all())
        return self

    def relay(self) -> Relay:
        """It sends new connections to the primary, as a managed service's address does."""
        return Relay(lambda: self.primary.port)

    def attach_replica(self) -> None:
        with self.replica.client() as client:
            client.replicaof("127.0.0.1", str(self.primary.port))

    def detach_replica(self) -> None:
        """Waits until it has a copy, which from then on falls behind."""
        client: Any
        with self.replica.client() as client:
            wait_until(lambda: client.info()["master_link_status"] == "up", "the replica's copy")
            client.replicaof("NO", "ONE")

    def promote_replica(self) -> None:
        """Call it between `detach_replica` and `attach_replica`."""
        self.primary, self.replica = self.replica, self.primary
