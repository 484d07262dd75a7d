"""Answers only under names that are this server's own.

A web page can have its site's name resolve to this machine, and then read the answers as its own.
Its requests still carry that name in `Host`.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOCAL = ("localhost", "*.localhost")
_PRIVATE = ("*.svc", "*.local", "*.internal")
"""Public DNS has none of these, and no name without a dot."""
_MONITORED = ("/healthz", "/readyz", "/metrics")
_PORT = re.compile(r":\d*\Z")

_REFUSAL = JSONResponse(
    {"detail": "This server does not go by that name. Add it with --allowed-host."}, 400
)


class HostCheck:
    """A server that listens beyond loopback also answers a private network's names and monitors."""

    def __init__(self, app: ASGIApp, is_loopback: bool, allowed: Sequence[str]) -> None:
        self._app = app
        self._is_loopback = is_loopback
        self._patterns = [*map(_name, allowed), *_LOCAL, *(() if is_loopback else _PRIVATE)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Every browser sends the header; a load balancer's check may not.
        name = _name(Headers(scope=scope).get("host", "localhost"))
        is_internal = not self._is_loopback and ("." not in name or scope["path"] in _MONITORED)
        is_own = _is_address(name) or any(fnmatchcase(name, each) for each in self._patterns)
        await (self._app if is_internal or is_own else _REFUSAL)(scope, receive, send)


def _name(host: str) -> str:
    return _PORT.sub("", host).lower().removesuffix(".")


def _is_address(name: str) -> bool:
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
