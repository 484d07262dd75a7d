"""The real service on embedded servers: one thread runs it, one feeds it, and the caller shows."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from threading import Thread

from clustering.model.events import Event
from consumer.clients.feeding import Outgoing
from consumer.clients.sending import Sender
from consumer.demo.backlog import LARGEST_RECORD, Backlog
from consumer.demo.embedded import embedded_broker, embedded_redis
from consumer.engine_options import EngineOptions
from consumer.input.left_out import Problems
from consumer.kafka.access import KafkaOptions
from consumer.service.commit.batches import Batch
from consumer.service.config import ServiceConfig
from consumer.service.instance import Service

_TOPIC = "news"
_TICK = 0.1
_TOO_LARGE = f"the record is over the demo's limit of {LARGEST_RECORD >> 20} MiB"


class Session:
    def __init__(self, config: ServiceConfig, problems: Problems) -> None:
        self.used = 0
        self._problems = problems
        self._backlog = Backlog()
        self._batches: SimpleQueue[Batch] = SimpleQueue()
        # One partition, so that the service sees a file in just the order that `cluster` does.
        self._sender = Sender(config.kafka, _TOPIC, problems.report, partition=0)
        self.service = Service(
            config, embedded=True, on_commit=lambda batch, _: self._batches.put(batch)
        )
        self._serving: Future[None] = Future()
        self._feeding: Future[None] = Future()

    @contextmanager
    def serving(self) -> Iterator[None]:
        thread = _in_background(self.service.run, self._serving)
        try:
            yield
        finally:
            self.service.stop()
            thread.join()

    def feed(self, records: Iterable[Outgoing]) -> None:
        def send_all() -> None:
            for place, key, value in records:
                size = len(key.encode()) + len(value or b"")
                if size > LARGEST_RECORD:
                    self._problems.report(place, _TOO_LARGE)
                else:
                    self._backlog.admit(place, size)
                    self._sender.send(place, key, value)
            self._sender.flush()

        _in_background(send_all, self._feeding)

    @property
    def finished(self) -> bool:
        """Whether everything has been sent, and its events taken."""
        return self._feeding.done() and not self._feeding.exception() and not self._backlog

    def next_events(self) -> list[Event]:
        """One batch's, or none after a short wait. Raises whatever stopped either thread."""
        for work in (self._serving, self._feeding):
            if work.done():
                work.result()
        try:
            batch = self._batches.get(timeout=_TICK)
        except Empty:
            return []
        for letter in batch.dead_letters:
            self._problems.report(self._backlog.place_of(letter.offset), letter.reason)
        self.used += batch.counts.applied + batch.counts.unchanged
        self._backlog.release(len(batch.timestamps))
        return batch.events


@contextmanager
def start(
    engine: EngineOptions, http: tuple[str, int], allowed_hosts: tuple[str, ...], problems: Problems
) -> Iterator[tuple[Session, str]]:
    """A session that waits to be fed, and the address of its story page."""
    with ExitStack() as stack:
        config = ServiceConfig(
            kafka=KafkaOptions(stack.enter_context(embedded_broker(_TOPIC))),
            redis_url=stack.enter_context(embedded_redis()),
            input_topics=(_TOPIC,),
            engine=engine,
            http=http,
            allowed_hosts=allowed_hosts,
        )
        session = Session(config, problems)
        url = stack.enter_context(session.service.listening())
        stack.enter_context(session.serving())
        yield session, url


def _in_background(work: Callable[[], object], outcome: Future[None]) -> Thread:
    """A daemon, unlike an executor's thread: it may be waiting on a pipe when the demo ends."""

    def run() -> None:
        try:
            work()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    thread = Thread(target=run, daemon=True)
    thread.start()
    return thread
