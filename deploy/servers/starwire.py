"""One instance of the service, as `starwire run` starts it."""

import sys
from collections.abc import Sequence

import httpx
from prometheus_client.parser import text_string_to_metric_families

from deploy.servers.hosts import Process
from deploy.servers.server import Server, free_port


class Starwire(Server):
    """`arguments` go to `starwire run`. It counts as started once `url` answers."""

    def __init__(self, arguments: Sequence[str]) -> None:
        super().__init__(None, [])
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self._arguments = ["run", f"--http={self.address}", *arguments]

    def gauge(self, name: str) -> dict[str, float]:
        """A metric's value for each stream; nothing if the instance does not answer."""
        lines = [line for line in self._get("/metrics").splitlines() if line.startswith(name)]
        return {
            sample.labels["stream"]: sample.value
            for family in text_string_to_metric_families("\n".join(lines))
            for sample in family.samples
            if sample.name == name
        }

    def led_streams(self) -> set[str]:
        return {stream for stream, leads in self.gauge("starwire_leader").items() if leads}

    def peak_bytes(self) -> int:
        assert isinstance(self._host, Process)
        return self._host.peak_bytes()

    def _get(self, path: str) -> str:
        try:
            return _HTTP.get(self.url + path).text
        except httpx.TransportError:
            return ""

    def _command(self) -> list[str]:
        return [sys.executable, "-m", "consumer", *self._arguments]

    def _ready(self) -> bool:
        return bool(self._get("/healthz"))


_HTTP = httpx.Client(timeout=2, trust_env=False, headers={"connection": "close"})
