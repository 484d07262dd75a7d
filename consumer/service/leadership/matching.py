"""Lets other threads and instances ask the leader's engine where a document belongs.

A question from another instance goes through two short-lived lists in Redis, so instances need no
way to reach each other.
"""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import msgspec

from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.updates import StoryMatch
from consumer.service.commit.batches import wall_clock
from consumer.service.stops import Setback
from consumer.service.stream import Stream
from state.connection import REDIS_ERRORS
from state.queries.reader import Busy

_PATIENCE = 4
"""Seconds. It is below the time-out of the connection to Redis."""
_REST = 9
"""After another instance's question, the leader rests for this many times as long as it took."""
_NO_LEADER = "No instance is leading this stream at the moment."


class _Question(NamedTuple):
    id: str
    document: Document


class SharedEngine:
    """The leader's loop and the questions take turns at the engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._is_sound = True

    @contextmanager
    def turn(self) -> Iterator[Engine]:
        """For the loop. After any error, the engine answers no more."""
        with self._lock:
            if not self._is_sound:
                raise Setback("the engine failed on a document that it was asked to match")
            self._is_sound = False
            yield self._engine
            self._is_sound = True

    def match(self, document: Document) -> list[StoryMatch]:
        """Raises Busy, or ValueError for a bad document."""
        if not self._lock.acquire(timeout=_PATIENCE):
            raise Busy("The stream is in the middle of a long batch.")
        try:
            if not self._is_sound:
                raise Busy(_NO_LEADER)
            return self._engine.match(document, wall_clock())
        except Exception as error:
            self._is_sound &= isinstance(error, Busy | ValueError)
            raise
        finally:
            self._lock.release()

    def close(self) -> None:
        """Frees the engine, though a thread that waits for questions may still hold this."""
        with self._lock:
            self._is_sound = False
            del self._engine


def ask_the_leader(stream: Stream, document: Document) -> list[StoryMatch]:
    """Raises as `SharedEngine.match` does, or one of REDIS_ERRORS."""
    redis: Any = stream.redis
    keys, id_ = stream.store.keys, secrets.token_hex(8)
    if not redis.exists(keys.pulse):
        raise Busy(_NO_LEADER)
    question = msgspec.msgpack.encode(_Question(id_, document))
    _push(stream, keys.questions, question)
    if not (answer := redis.blpop([keys.answer(id_)], _PATIENCE)):
        redis.lrem(keys.questions, 0, question)
        raise Busy(_NO_LEADER)
    found = msgspec.msgpack.decode(answer[1], type=list[StoryMatch] | str)
    if isinstance(found, str):
        raise ValueError(found)
    return list(found)


@contextmanager
def answering(stream: Stream, engine: SharedEngine) -> Iterator[None]:
    """Answers other instances from a thread, until the block ends."""
    has_ended = threading.Event()

    def answer_all() -> None:
        while not has_ended.is_set():
            try:
                has_ended.wait(_REST * _answer_one(stream, engine))
            except REDIS_ERRORS:
                has_ended.wait(1)
            except Exception:
                stream.log.exception("a match failed; please report this")

    threading.Thread(target=answer_all, name="matches", daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


def _answer_one(stream: Stream, engine: SharedEngine) -> float:
    """Waits a second for a question. Returns the processor's seconds that it took."""
    redis: Any = stream.redis
    if not (found := redis.blpop([stream.store.keys.questions], 1)):
        return 0
    answer: list[StoryMatch] | str
    started = time.thread_time()
    id_, document = msgspec.msgpack.decode(found[1], type=_Question)
    with suppress(Busy):
        try:
            answer = engine.match(document)
        except ValueError as reason:
            answer = str(reason)
        _push(stream, stream.store.keys.answer(id_), msgspec.msgpack.encode(answer))
    return time.thread_time() - started


def _push(stream: Stream, key: str, item: bytes) -> None:
    script = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('EXPIRE', KEYS[1], ARGV[2])"
    stream.redis.eval(script, 1, key, item, _PATIENCE)
