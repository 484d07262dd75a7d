"""Runs the HTTP server beside the service's loop."""

import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI
from prometheus_client import CollectorRegistry
from redis import Redis, RedisCluster
from starlette.types import ASGIApp

from consumer.web.edit_routes import Editing
from consumer.web.hosts import HostCheck
from consumer.web.matches import Matcher, MatchRequests
from consumer.web.openapi import Schemas
from consumer.web.pages import HEADERS, add_pages
from consumer.web.probes import Check, Probe, probe_routes
from consumer.web.refusals import explain_errors
from consumer.web.routes import api_routes
from consumer.web.snapshots import Connect, Snapshots
from state.queries.reader import Reader

__all__ = ["Check", "serve"]

_ABOUT = "Live news stories, read from Redis. Only edits change anything, and they need a token."


@contextmanager
def serve(
    host: str,
    port: int,
    *,
    redis: Redis | RedisCluster,
    connect: Connect,
    prefix: str,
    streams: Callable[[], Sequence[str]],
    health: Probe,
    readiness: Probe,
    registry: CollectorRegistry,
    matcher: Matcher,
    allowed_hosts: Sequence[str] = (),
    editing: Editing | None = None,
) -> Iterator[str]:
    """Serves from a thread until the block ends, and yields the URL. Port 0 picks a free one.

    `connect` leads to the same Redis from another process.
    Raises OSError if the address cannot be bound.
    """
    stopping, schemas = threading.Event(), Schemas()
    app = FastAPI(title="Starwire", description=_ABOUT, version="1", docs_url=None, redoc_url=None)
    app.include_router(
        api_routes(
            partial(Reader, redis, prefix),
            streams,
            Snapshots(connect, prefix),
            schemas,
            stopping,
            editing,
            MatchRequests(matcher),
        )
    )
    app.include_router(probe_routes(health, readiness, registry))
    add_pages(app)
    explain_errors(app)
    schemas.publish(app)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        # Connections inherit it. Without it, a body waits 40 ms for its headers' acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if family == socket.AF_INET6 else host
        url = f"http://{name}:{listener.getsockname()[1]}"
        is_loopback = ip_address(listener.getsockname()[0]).is_loopback
        server = _server(HostCheck(app, is_loopback, [name, *allowed_hosts]))
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            stopping.set()
            server.should_exit = True
            thread.join()


def _server(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            headers=HEADERS,
            timeout_graceful_shutdown=2,
        )
    )
