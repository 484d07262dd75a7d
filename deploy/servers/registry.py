"""Apicurio Registry, which has the API of Confluent's Schema Registry. It forgets when it stops."""

import subprocess
import tarfile
import tempfile
from pathlib import Path

import httpx

from deploy.servers.programs import CACHE, find_program
from deploy.servers.server import Server, free_port

VERSION = "2.6.13.Final"


class SchemaRegistry(Server):
    def __init__(self) -> None:
        super().__init__(None, [])
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v7"

    def _command(self) -> list[str]:
        [jar] = fetch_registry().glob("*-runner.jar")
        listening = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}"]
        return ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", *listening, "-jar", str(jar)]

    def _ready(self) -> bool:
        try:
            return httpx.get(f"{self.url}/subjects", trust_env=False).is_success
        except httpx.TransportError:
            return False


def fetch_registry() -> Path:
    """Its folder. The first call has Maven download it."""
    folder = CACHE / f"apicurio-{VERSION}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as partial:
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            command = [find_program("mvn"), "--quiet", "--batch-mode", "dependency:copy", artifact]
            subprocess.run([*command, "-DoutputDirectory=."], cwd=partial, check=True)
            with tarfile.open(next(Path(partial).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(partial, "app"), filter="data")
            Path(partial, "app").rename(folder)
    return folder
