"""Commits on a thread of its own, so that the engine never waits for Kafka's round trips."""

import threading
import time
from collections.abc import Callable
from typing import Self

from consumer.service.commit.batches import Batch, combine

_MOST_ROWS = 10_000
_MOST_SECONDS = 1.0
"""With a commit stuck for longer, the loop stops turning, and so the instance's health fails."""


class Committer:
    """The batches that are computed during one transaction share the next."""

    def __init__(self, commit: Callable[[Batch], None]) -> None:
        self._commit = commit
        self._waiting: Batch | None = None
        self._waiting_since = 0.0
        self._closing = False
        self._failure: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="commit", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        """After a clean end, every batch has been committed."""
        with self._changed:
            self._closing = True
            if error:
                self._waiting = None
            self._changed.notify()
        self._thread.join()
        if not error:
            self.check()

    def submit(self, batch: Batch) -> None:
        """Blocks while too much is waiting. Like `check`, it raises what a commit has raised."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._has_room())
            self.check()
            if self._waiting:
                self._waiting = combine(self._waiting, batch)
            else:
                self._waiting, self._waiting_since = batch, time.monotonic()
            self._changed.notify()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def _has_room(self) -> bool:
        if not self._waiting:
            return True
        rows = self._waiting.changes.rows() + len(self._waiting.dead_letters)
        return rows < _MOST_ROWS and time.monotonic() - self._waiting_since < _MOST_SECONDS

    def _next(self) -> Batch | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            batch, self._waiting = self._waiting, None
            self._changed.notify()
            return batch

    def _run(self) -> None:
        try:
            while batch := self._next():
                self._commit(batch)
        except BaseException as failure:
            with self._changed:
                self._failure = failure
                self._changed.notify()
