"""What every local server can do: start, stop, crash, freeze and come back."""

import random
import shutil
import signal
import socket
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from deploy.servers.hosts import Container, Host, Process, docker_answers
from deploy.servers.programs import find_program

Result = TypeVar("Result")

# Below the kernel's range for outgoing connections, which could otherwise take a server's port
# while it restarts.
_PORTS = iter(random.SystemRandom().sample(range(15_000, 32_000), 17_000))


def free_port() -> int:
    """A loopback port that nothing is using and that this process has not handed out before."""
    for port in _PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    raise RuntimeError("no free port is left")


def wait_until(
    condition: Callable[[], Result | None], what: str = "", timeout: float = 60, pause: float = 0.05
) -> Result:
    """Call `condition` until its result is true, and return that; or raise TimeoutError."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what or condition}")
        time.sleep(pause)
    return result


class Server(ABC):
    """Use it in a `with` block. Its ports and its `folder` of data survive restarts."""

    def __init__(self, image: str | None, ports: Sequence[int]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"starwire-{type(self).__name__.lower()}-"))
        self.in_container = image is not None and docker_answers()
        self._host: Host = (
            Container(image, self.folder, ports)
            if image and self.in_container
            else Process(self.folder)
        )

    @abstractmethod
    def _command(self) -> list[str]: ...

    @abstractmethod
    def _ready(self) -> bool: ...

    def begin(self) -> None:
        """Start it without waiting."""
        self._launch(self._command())

    def start(self) -> None:
        """Block until it serves clients."""
        self.begin()
        wait_until(lambda: self._ready() or not self.running, f"{self} to start", timeout=180)
        if not self.running:
            raise RuntimeError(f"{self} did not start:\n{self.output()[-4000:]}")

    def stop(self) -> None:
        """Shut it down cleanly."""
        self._host.send(signal.SIGTERM)
        self._host.wait()

    def kill(self) -> None:
        self._host.send(signal.SIGKILL)
        self._host.wait()

    def restart(self) -> None:
        """Crash it and start it again."""
        self.kill()
        self.start()

    def pause(self) -> None:
        """Freeze it: connections stay open and nothing answers."""
        self._host.send(signal.SIGSTOP)

    def resume(self) -> None:
        self._host.send(signal.SIGCONT)

    @property
    def running(self) -> bool:
        return self._host.running()

    def output(self) -> str:
        return self._host.output()

    def _launch(self, command: Sequence[str]) -> None:
        program = command[0] if self.in_container else find_program(command[0])
        self._host.start(program, command[1:])

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._host.discard()
        shutil.rmtree(self.folder)

    def __str__(self) -> str:
        return type(self).__name__
