"""One Redis server."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from deploy.servers.server import Server, free_port, wait_until

IMAGE = "redis:8"


class Redis(Server):
    """Clients connect to `url`. It keeps an append-only file, so a restart keeps its keys.

    `tls` serves only TLS, under an authority made for the occasion that `url` names. `cluster`
    makes a Redis Cluster of one node. `local` keeps it out of a container. `arguments` go to
    `redis-server`, and win over these.
    """

    def __init__(
        self,
        *,
        port: int | None = None,
        password: str | None = None,
        tls: bool = False,
        cluster: bool = False,
        local: bool = False,
        arguments: Sequence[str] = (),
    ) -> None:
        self.port = port or free_port()
        super().__init__(None if local else IMAGE, [self.port])
        self._cluster = cluster
        self._arguments = ["--bind", self._host.address, "--protected-mode", "no"]
        self._arguments += ["--dir", str(self.folder), "--save", "", "--appendonly", "yes"]
        address = f"127.0.0.1:{self.port}/0"
        if password:
            self._arguments += ["--requirepass", password]
            address = f":{quote(password, safe='')}@{address}"
        if tls:
            self._arguments += ["--port", "0", "--tls-port", str(self.port), *self._certify()]
            self.url = f"rediss://{address}?ssl_ca_certs={self.folder / 'authority.pem'}"
        else:
            self._arguments += ["--port", str(self.port)]
            self.url = f"redis://{address}"
        if cluster:
            self._arguments += ["--cluster-enabled", "yes", "--cluster-port", str(free_port())]
            self._arguments += ["--cluster-announce-ip", "127.0.0.1"]
            self._arguments += ["--tls-cluster", "yes" if tls else "no"]
        self._arguments += arguments

    def client(self, **options: Any) -> redis.Redis:
        """A client that never retries. Close it, or use it in a `with` block."""
        defaults = {"socket_timeout": 60, "retry": Retry(NoBackoff(), 0)}
        return redis.Redis.from_url(self.url, **(defaults | options))

    def start(self) -> None:
        super().start()
        if self._cluster:
            self._claim_every_slot()

    def _claim_every_slot(self) -> None:
        with self.client() as client:
            command: Any = client.execute_command
            if command("CLUSTER INFO")["cluster_slots_assigned"] == "0":
                command("CLUSTER ADDSLOTSRANGE", 0, 16383)
            wait_until(lambda: command("CLUSTER INFO")["cluster_state"] == "ok", "the cluster")

    def _certify(self) -> list[str]:
        import trustme

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "authority.pem")
        pem = str(self.folder / "server.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        return ["--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]

    def _command(self) -> list[str]:
        return ["redis-server", *self._arguments]

    def _ready(self) -> bool:
        try:
            with self.client(socket_timeout=2) as client:
                return bool(client.ping())
        except (redis.AuthenticationError, redis.ResponseError):
            return True  # `arguments` may lock out the default user.
        except (redis.ConnectionError, redis.TimeoutError):
            return False
