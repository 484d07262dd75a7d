"""One stream's thread: it stands by, leads when elected, and recovers from whatever it can."""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from copy import deepcopy
from typing import Literal

from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.updates import StoryMatch
from consumer.service import stops
from consumer.service.commit.poison import Poisoned
from consumer.service.commit.redis_writer import RedisWriter
from consumer.service.commit.transactions import Publisher
from consumer.service.leadership import recovery
from consumer.service.leadership.leader import Leader, OnCommit
from consumer.service.leadership.matching import SharedEngine, answering, ask_the_leader
from consumer.service.reading.edit_inbox import edit_inbox
from consumer.service.reading.polling import Intake
from consumer.service.stops import Setback, Stop
from consumer.service.stream import Stream, closing_promptly
from state.chunked_decoding import decode_in_chunks, give_back_memory
from state.restore import Follower

Role = Literal["restoring", "standby", "leading", "elsewhere", "waiting", "stopped"]

_PAUSE_SECONDS = 0.5
"""After a setback. It lets a deposed leader hear the news before it would fence its successor."""
_PARKED_SECONDS = 60.0
_FORGIVEN_SECONDS = 600.0
_TURN_SECONDS = 0.05


class _Dismissed(Exception):
    """The state is no longer wanted here."""


class Worker(threading.Thread):
    def __init__(self, stream: Stream, is_spare: Callable[[], bool], on_commit: OnCommit) -> None:
        """`is_spare` says whether to hold the state while another instance leads."""
        super().__init__(name=f"stream {stream.names.input}", daemon=True)
        self.stream = stream
        self.elected = False
        self.role: Role = "restoring"
        self.turned_at = time.monotonic()
        self.failure: BaseException | None = None
        """The Stop that it is parked on, or the fault that ended the thread."""
        self._failed_at = -_FORGIVEN_SECONDS
        self._is_spare = is_spare
        self._on_commit = on_commit
        self._stopping = threading.Event()
        self._engine: SharedEngine | None = None

    def stop(self) -> None:
        self._stopping.set()

    def match(self, document: Document) -> list[StoryMatch]:
        """For other threads. Raises as `ask_the_leader` does."""
        engine = self._engine
        return engine.match(document) if engine else ask_the_leader(self.stream, document)

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                if self._is_wanted():
                    self._pause(self._attempt())
                    if not self._stopping.is_set():
                        gc.collect()  # An error's traceback holds the dropped state in a cycle.
                else:
                    self._become("elsewhere")
                    self._pause(_TURN_SECONDS)
        except BaseException as fault:
            self.failure = fault

    def _attempt(self) -> float:
        """Returns how long to pause before the next one."""
        stream = self.stream
        try:
            with stream.explaining():
                self._serve()
        except _Dismissed:
            pass
        except Setback as setback:
            if isinstance(setback, Poisoned):
                stream.poisoned |= setback.culprits
                stream.poisoned_edits |= setback.edits
                stream.log.exception("the engine failed on a record; please report this")
            return self._recover(str(setback))
        except Stop as stop:
            return self._park(stop)
        except Exception as fault:
            stream.log.exception("the stream failed; please report this")
            if self._fails_again():
                return self._park(stops.keeps_failing(stream.names, fault))
            return self._recover(type(fault).__name__)
        self._become("restoring" if self._is_wanted() else "elsewhere")
        return _TURN_SECONDS

    def _recover(self, cause: str) -> float:
        self._become("restoring")
        self.stream.metrics.recoveries.inc()
        self.stream.log.warning("recovering", cause=cause)
        return _PAUSE_SECONDS

    def _park(self, stop: Stop) -> float:
        self._become("stopped")
        self.failure = Stop(str(stop))  # Its traceback would keep the stream's state in memory.
        return _PARKED_SECONDS

    def _fails_again(self) -> bool:
        """Restoring from the rows clears a fault that was only in memory, so one is forgiven."""
        before, self._failed_at = self._failed_at, time.monotonic()
        return self._failed_at - before < _FORGIVEN_SECONDS

    def _serve(self) -> None:
        stream = self.stream
        self._wait_for_input()
        stream.prepare()
        stream.topics.hasten_compaction(stream.names.changelog)
        with ExitStack() as leading:
            with stream.changelog() as changelog:
                follower = recovery.load(stream, changelog, self._tick)
                self._stand_by(follower)
                started = time.monotonic()
                publisher = leading.enter_context(Publisher(stream))
                replica = recovery.take_over(stream, follower, publisher)
            source = "redis" if follower.from_redis else "changelog" if replica.head else "new"
            head = recovery.resume(stream, replica, publisher)
            committed, tables = replica.split()
            redis = leading.enter_context(RedisWriter(stream, committed, follower.redis_is_wrong))
            # The first records are fetched while the engine is built.
            consumer = leading.enter_context(closing_promptly(stream.consumer(stream.names.input)))
            intake = Intake(stream, consumer, head.input_offsets)
            inbox = leading.enter_context(edit_inbox(stream, head.edits_read))
            rows, bulk = decode_in_chunks(tables, deepcopy(head.progress), self._tick)
            engine = Engine(head.settings, stream.names.input, head.history, rows, bulk=bulk)
            del rows, tables
            give_back_memory()
            self._engine = shared = leading.enter_context(closing(SharedEngine(engine)))
            leading.callback(setattr, self, "_engine", None)
            leading.enter_context(answering(stream, shared))
            leader = Leader(
                stream, intake, inbox, shared, committed, publisher, redis, self._on_commit
            )
            self._become("leading")
            seconds = round(time.monotonic() - started, 3)
            stream.log.info("leading", batch=head.batch, source=source, seconds=seconds)
            leader.run(self._goes_on_leading)
        stream.log.info("resigned")

    def _wait_for_input(self) -> None:
        while not self.stream.topics.find(self.stream.names.input):
            if self.role != "waiting":
                self._become("waiting")
                self.stream.log.warning("waiting for the input topic to be created")
            self._pause(_PAUSE_SECONDS)
            self._tick()
        self._become("restoring")

    def _stand_by(self, follower: Follower) -> None:
        while not self.elected:
            is_level = follower.follow()
            self.stream.metrics.changelog_lag_records.set(follower.lag())
            if is_level and self.role != "standby":
                if head := follower.replica.head:
                    recovery.agreed_settings(self.stream, head)
                self._become("standby")
                self.stream.log.info("standing by")

    def _become(self, role: Role) -> None:
        if role != self.role:
            metrics = self.stream.metrics
            if role != "leading":
                metrics.clear_gauges()
            self.role, self.failure = role, None
            metrics.leader.set(role == "leading")
            metrics.standby.set(role == "standby")
            metrics.stopped.set(role == "stopped")
            metrics.changelog_lag_records.set(0)

    def _is_wanted(self) -> bool:
        return not self._stopping.is_set() and (self.elected or self._is_spare())

    def _goes_on_leading(self) -> bool:
        self.turned_at = time.monotonic()
        return self.elected and not self._stopping.is_set()

    def _tick(self) -> None:
        self.turned_at = time.monotonic()
        if not self._is_wanted():
            raise _Dismissed

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not self._stopping.wait(min(left, 1)):
            self.turned_at = time.monotonic()
