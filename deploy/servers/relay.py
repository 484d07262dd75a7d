"""A TCP relay on loopback, which can hold back either direction as a broken network does."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator
from typing import Literal, Self

from deploy.servers.server import free_port

Direction = Literal["requests", "answers"]


class Relay:
    """Use it in a `with` block. `target` gives the port for each new connection to `port`."""

    def __init__(self, target: Callable[[], int]) -> None:
        self.port = free_port()
        self._target = target
        self._flowing = {"requests": threading.Event(), "answers": threading.Event()}
        for flowing in self._flowing.values():
            flowing.set()

    def __enter__(self) -> Self:
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _hang_up(self._listener)
        self._listener.close()

    @contextlib.contextmanager
    def holding(self, direction: Direction) -> Iterator[None]:
        """What was sent meanwhile arrives afterwards, as TCP sends it again, even from the dead."""
        self._flowing[direction].clear()
        try:
            yield
        finally:
            self._flowing[direction].set()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        target = ("127.0.0.1", self._target())
        with contextlib.suppress(OSError), client, socket.create_connection(target) as server:
            back = threading.Thread(
                target=self._pass, args=[server, client, "answers"], daemon=True
            )
            back.start()
            self._pass(client, server, "requests")
            back.join()

    def _pass(self, source: socket.socket, sink: socket.socket, direction: Direction) -> None:
        flowing = self._flowing[direction]
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                flowing.wait()
                sink.sendall(data)
        flowing.wait()
        _hang_up(sink, socket.SHUT_WR)


def _hang_up(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(how)
