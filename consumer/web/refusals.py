"""Every refusal is one sentence, in one shape."""

from typing import Annotated

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from redis.exceptions import RedisClusterException, RedisError

from consumer.errors import CommandError
from state.head import NewerFormat
from state.queries.reader import BadQuery, Busy, NotFound, Stale

UNAVAILABLE = (Busy, NewerFormat, RedisError, RedisClusterException)

_STATUSES: dict[type[Exception], int] = {
    NotFound: 404,
    Stale: 409,
    BadQuery: 422,
    RequestValidationError: 422,
    CommandError: 503,
    **dict.fromkeys(UNAVAILABLE, 503),
}


class Problem(msgspec.Struct):
    """Why a request was refused."""

    detail: Annotated[str, msgspec.Meta(description="One sentence, for a person.")]


def problem(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return Problem("; ".join(faults))
    if isinstance(error, RedisError | RedisClusterException):
        return Problem("Redis is not answering.")  # its own message names hosts and users
    if isinstance(error, CommandError):
        return Problem("Kafka did not take the edit. The service's log says why.")
    if isinstance(error, NewerFormat):
        return Problem("A later release has written this stream. Upgrade this instance.")
    return Problem(str(error))


def explain_errors(app: FastAPI) -> None:
    for kind in _STATUSES:
        app.add_exception_handler(kind, _refuse)


async def _refuse(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    headers = {"retry-after": "2"} if status == 503 else None
    return Response(msgspec.json.encode(problem(error)), status, headers, "application/json")
