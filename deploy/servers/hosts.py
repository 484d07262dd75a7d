"""The two places where a server can run: a local process, or a container."""

import functools
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol


class Host(Protocol):
    """Runs one command at a time. Its folder and its ports outlive each run."""

    address: str
    """What the server must listen on to be reached at 127.0.0.1."""

    def start(self, program: str, arguments: Sequence[str]) -> None: ...

    def send(self, number: signal.Signals) -> None: ...

    def running(self) -> bool: ...

    def wait(self) -> int:
        """Block until the command ends, and return its exit status."""

    def output(self) -> str: ...

    def discard(self) -> None:
        """Kill the command if it is running, and release what it held."""


class Process:
    address = "127.0.0.1"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = folder / "output.log"
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, program: str, arguments: Sequence[str]) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [program, *arguments],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def peak_bytes(self) -> int:
        """Of memory so far, on Linux."""
        assert self._process
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def send(self, number: signal.Signals) -> None:
        assert self._process
        self._process.send_signal(number)

    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def wait(self) -> int:
        assert self._process
        return self._process.wait()

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def discard(self) -> None:
        if self.running():
            self.send(signal.SIGKILL)
            self.wait()


class Container:
    """Sees the folder under the same path, and publishes the ports under the same numbers."""

    address = "0.0.0.0"

    def __init__(self, image: str, folder: Path, ports: Sequence[int]) -> None:
        self._image = image
        self._folder = str(folder)
        self._ports = {str(port): ("127.0.0.1", port) for port in ports}
        self._container: Any = None

    def start(self, program: str, arguments: Sequence[str]) -> None:
        from testcontainers.core.container import DockerContainer

        self.discard()
        container: Any = DockerContainer(
            self._image,
            volumes=[(self._folder, self._folder, "rw")],
            entrypoint=[program, *arguments],
            working_dir=self._folder,
            user=f"{os.getuid()}:{os.getgid()}",
        )
        # with_bind_ports() can only publish on every interface.
        container.ports.update(self._ports)
        self._container = container.start()

    def send(self, number: signal.Signals) -> None:
        self._container.get_wrapped_container().kill(number.name)

    def running(self) -> bool:
        if self._container is None:
            return False
        self._container.reload()
        return bool(self._container.status == "running")

    def wait(self) -> int:
        return int(self._container.get_wrapped_container().wait()["StatusCode"])

    def output(self) -> str:
        return b"".join(self._container.get_logs()).decode(errors="replace")

    def discard(self) -> None:
        if self._container is not None:
            self._container.stop()
            self._container = None


@functools.cache
def docker_answers() -> bool:
    """Whether to use containers. STARWIRE_TEST_DOCKER=0 says no without asking."""
    if os.environ.get("STARWIRE_TEST_DOCKER") == "0":
        return False
    import docker  # type: ignore[import-untyped]

    try:
        return bool(docker.from_env(timeout=5).ping())
    except docker.errors.DockerException:
        return False
