"""One instance: a worker for each stream, the election that tells them when to lead, and HTTP."""

import gc
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

import structlog
from confluent_kafka import KafkaException

from clustering.engine import warm_up
from clustering.model.documents import Document
from clustering.model.edits import Submission
from clustering.model.updates import StoryMatch
from consumer.errors import CommandError
from consumer.kafka.connections import reach
from consumer.kafka.edit_sender import EditSender
from consumer.service.config import ServiceConfig
from consumer.service.leadership.election import Election, Unopposed
from consumer.service.leadership.leader import OnCommit
from consumer.service.leadership.worker import Worker
from consumer.service.metrics import Metrics
from consumer.service.provisioning import EmbeddedTopics, Topics
from consumer.service.redis_client import connect_redis
from consumer.service.stops import Setback, Stalled, Stop
from consumer.service.stream import Stream
from consumer.service.topic_names import Names
from consumer.web.edit_routes import Editing
from consumer.web.server import Check, serve
from state.queries.reader import Busy

STALL_SECONDS = 120.0
"""Longer than any step of a loop takes. A restore goes by steps."""
_OBJECTS_IN_FLIGHT = 200_000
"""Batches free their own objects, so the collector need not look before there are more."""
_STALLED_TURNS = 100
_DISCOVERY_SECONDS = 3.0
_HANDOVER_SECONDS = 5.0
_SHUTDOWN_SECONDS = 25.0


class Service:
    def __init__(
        self, config: ServiceConfig, embedded: bool = False, on_commit: OnCommit = lambda *_: None
    ) -> None:
        """Raises CommandError unless Kafka answers, or if Redis refuses this user.

        `embedded` is for librdkafka's built-in broker. `on_commit` is called on another thread.
        """
        reach(config.kafka)
        self._config = config
        self._redis = connect_redis(config.redis_url, must_answer=False)
        self._topics = (EmbeddedTopics if embedded else Topics)(config.kafka)
        self._election_kind = Unopposed if embedded else Election
        self._on_commit = on_commit
        self._metrics = Metrics()
        self._log = structlog.get_logger()
        self._workers: dict[str, Worker] = {}
        """Replaced and never changed, as other threads read it."""
        self._reported: dict[str, str] = {}
        self._held: frozenset[str] | None = None
        self._turned_at: float | None = None
        self._stalled_turns = 0
        self._stopping = False

    @contextmanager
    def listening(self) -> Iterator[str]:
        """Serves HTTP until the block ends, and yields the URL."""
        token = (self._config.edit_token or "").strip()
        sender = EditSender(self._config.kafka, self._topics.check_edits)

        def send(stream: str, made: Submission) -> tuple[int, int]:
            try:
                return sender.send(Names(stream, self._config.output_topic).edits, made)
            except CommandError as error:
                self._log.warning("an edit was not sent", cause=str(error))
                raise

        with serve(
            *self._config.http,
            allowed_hosts=self._config.allowed_hosts,
            editing=Editing(token, send) if token else None,
            redis=self._redis,
            connect=partial(connect_redis, self._config.redis_url, must_answer=False),
            prefix=self._config.key_prefix,
            streams=lambda: list(self._workers or self._config.input_topics),
            health=self.health,
            readiness=self.readiness,
            registry=self._metrics.registry,
            matcher=self._match,
        ) as url:
            self._log.info("listening", url=url)
            yield url

    def run(self) -> None:
        """Blocks until `stop`. Raises Stop once every stream waits for a person, or Stalled."""
        try:
            warm_up(self._config.engine.settings())  # It would outlast a session of the group.
        except ValueError as error:
            raise CommandError(str(error)) from None
        gc.freeze()  # A full collection would stop every stream, to read all the modules.
        gc.set_threshold(_OBJECTS_IN_FLIGHT)
        self._turned_at = time.monotonic()
        with closing(self._election_kind(self._config, self._take_office)) as election:
            try:
                self._supervise(election)
            finally:
                self._retire(list(self._workers.values()))

    @property
    def has_begun(self) -> bool:
        """False while it compiles or loads the engine, when there is nothing to finish."""
        return self._turned_at is not None

    def stop(self) -> None:
        """Lets each stream finish its batch. Safe in a signal handler."""
        self._stopping = True

    def health(self) -> Check:
        loops = {name: worker.turned_at for name, worker in self._workers.items()}
        if self._turned_at is not None:
            loops["election"] = self._turned_at
        now = time.monotonic()
        stalled = [name for name, turned_at in loops.items() if now - turned_at > STALL_SECONDS]
        return Check(not stalled, f"stalled: {', '.join(stalled)}" if stalled else "ok")

    def readiness(self) -> Check:
        """A stream that waits or is stopped does not keep the others' queries from being served."""
        roles = {name: worker.role for name, worker in self._workers.items()}
        serving = {"leading", "standby", "elsewhere"} & {*roles.values()}
        detail = "\n".join(f"{name}: {role}" for name, role in roles.items())
        return Check(bool(serving) and "restoring" not in roles.values(), detail or "starting")

    def _match(self, stream: str, document: Document) -> list[StoryMatch]:
        if not (worker := self._workers.get(stream)):
            raise Busy("This instance is still starting.")
        return worker.match(document)

    def _supervise(self, election: Election | Unopposed) -> None:
        discovered_at = -_DISCOVERY_SECONDS
        while not self._stopping:
            self._turned_at = time.monotonic()
            if self._turned_at - discovered_at > _DISCOVERY_SECONDS:
                with suppress(KafkaException):  # The workers report that the brokers are away.
                    if self._discover():
                        election.contest([w.stream.names.changelog for w in self._workers.values()])
                discovered_at = time.monotonic()
            election.poll(0.1)
            self._heed_failures()
            self._heed_stall()

    def _discover(self) -> bool:
        """Starts and ends workers to match the input topics. Returns whether any has changed."""
        config, before = self._config, self._workers
        wanted = list(config.input_topics)
        if config.input_pattern:
            matching = filter(config.input_pattern.fullmatch, self._topics.names())
            wanted += (
                name for name in matching if Names(name, config.output_topic).can_be_a_stream
            )
        if not wanted and "" not in self._reported:
            self._reported[""] = "no topic matches --input-pattern yet"
            self._log.warning(self._reported[""])
        self._workers = {
            name: before.get(name) or self._hire(name) for name in dict.fromkeys(wanted)
        }
        self._retire([worker for name, worker in before.items() if name not in self._workers])
        for name in self._workers.keys() - before.keys():
            self._workers[name].start()
        return self._workers.keys() != before.keys()

    def _hire(self, name: str) -> Worker:
        stream = Stream(name, self._config, self._topics, self._redis, self._metrics)
        # The group can assign only a changelog that exists. The worker meets any error again.
        with suppress(Stop, Setback), stream.explaining():
            self._topics.prepare(stream.names)
        return Worker(stream, self._is_spare, self._on_commit)

    def _is_spare(self) -> bool:
        """An instance that leads nothing holds every stream. One that leads holds only its own."""
        return len(self._workers) == 1 if self._held is None else not self._held

    def _take_office(self, changelogs: set[str]) -> None:
        for worker in self._workers.values():
            worker.elected = worker.stream.names.changelog in changelogs
        self._held = frozenset(changelogs)
        deadline = time.monotonic() + _HANDOVER_SECONDS
        for worker in self._workers.values():
            while worker.role == "leading" and not worker.elected and time.monotonic() < deadline:
                time.sleep(0.01)

    def _heed_failures(self) -> None:
        failures = {name: worker.failure for name, worker in self._workers.items()}
        for name, failure in failures.items():
            if failure and (all(failures.values()) or not isinstance(failure, Stop)):
                raise failure
            if failure and self._reported.get(name) != str(failure):
                self._reported[name] = str(failure)
                self._log.error("stopped", stream=name, cause=str(failure))

    def _heed_stall(self) -> None:
        """Gives up the streams, as not every supervisor acts on `/healthz`."""
        health = self.health()
        # Counted in turns, since a process that was frozen wakes with every loop overdue.
        self._stalled_turns = 0 if health.ok else self._stalled_turns + 1
        if self._stalled_turns > _STALLED_TURNS:
            raise Stalled(health.detail)

    def _retire(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.stop()
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
        if stuck := [worker.stream.names.input for worker in workers if worker.is_alive()]:
            raise Stalled(f"stalled: {', '.join(stuck)}")
