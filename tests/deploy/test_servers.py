import select
import socket

import pytest
from click.testing import CliRunner

from deploy.servers import Relay, free_port
from deploy.servers.__main__ import main


def test_local_servers_refuse_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, f"--kafka-port {free_port()} --redis-port {port}")
    assert result.exit_code == 1
    assert f"port {port} is taken" in result.output
    assert "--redis-port" in result.output


@pytest.mark.parametrize("direction", ["requests", "answers"])
def test_a_relay_holds_one_direction_and_delivers_it_later(direction):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Relay(lambda: listener.getsockname()[1]) as relay,
        socket.create_connection(("127.0.0.1", relay.port)) as client,
        listener.accept()[0] as server,
    ):
        held, free = (client, server) if direction == "requests" else (server, client)
        with relay.holding(direction):
            held.sendall(b"late")
            free.sendall(b"prompt")
            assert held.recv(9) == b"prompt"
            held.close()
            assert not select.select([free], [], [], 0.2)[0]
        assert (free.recv(9), free.recv(9)) == (b"late", b"")
