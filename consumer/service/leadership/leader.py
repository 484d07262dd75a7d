"""The leader's loop, and the commit. Batches are committed while later ones are computed."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from consumer.service.commit.batches import (
    Batch,
    compute,
    report_committed,
    report_sizes,
    wall_clock,
)
from consumer.service.commit.committer import Committer
from consumer.service.commit.redis_writer import RedisWriter
from consumer.service.commit.refusals import SentRefusals, marks_after
from consumer.service.commit.transactions import Publisher
from consumer.service.leadership.matching import SharedEngine
from consumer.service.reading.edit_inbox import EditInbox
from consumer.service.reading.polling import Intake
from consumer.service.stops import Setback
from consumer.service.stream import Stream
from state.committed import CommittedState
from state.head import Checkpoint, EditsRead, Head

OnCommit = Callable[[Batch, Head], None]

_CHORES_SECONDS = 1.0
_EDIT_TIMEOUT = 60_000
"""The milliseconds that an edit waits for its articles, and a refusal can be looked up."""
_UNSAVED_QUIET_SECONDS = 600.0
"""The most of a quiet spell that a restart can forget."""


class Leader:
    """Polls, applies and commits batches. After any error, discard it and all of its parts."""

    def __init__(
        self,
        stream: Stream,
        intake: Intake,
        inbox: EditInbox,
        engine: SharedEngine,
        committed: CommittedState,
        publisher: Publisher,
        redis: RedisWriter,
        on_commit: OnCommit,
    ) -> None:
        assert committed.head
        self._stream = stream
        self._intake = intake
        self._inbox = inbox
        self._engine = engine
        self._committed = committed
        self._publisher = publisher
        self._redis = redis
        self._on_commit = on_commit
        names = stream.names
        self._topic_ids = {
            names.input: committed.head.input_id,
            names.output: committed.head.output_id,
            names.changelog: stream.topics.get(names.changelog).id,
        }
        compacted = [names.changelog]
        if inbox.is_open:
            self._topic_ids[names.edits] = inbox.read.topic_id
            compacted.append(names.edits)
        self._sent_refusals = SentRefusals(stream) if committed.head.edits_refused else None
        self._give_up_before: int | None = None
        self._offsets = committed.head.input_offsets
        self._quiet_seconds = 0.0
        self._chores_at = -_CHORES_SECONDS
        self._segment_seconds = min(map(stream.topics.segment_seconds, compacted)) + _CHORES_SECONDS
        # The takeover has appended to the changelog, but not to the topic of edits.
        wait = 0 if self._edited_partitions(inbox.read) else self._segment_seconds
        self._close_segments_at = time.monotonic() + wait

    def run(self, goes_on: Callable[[], bool]) -> None:
        """Returns, with every batch committed, once `goes_on` is false."""
        with Committer(self._commit) as committer:
            while goes_on():
                if batch := self._next_batch():
                    committer.submit(batch)
                committer.check()
                self._redis.check()
        self._show_progress()

    def _next_batch(self) -> Batch | None:
        """Step 1: poll until the batch is full or its linger ends, and update the engine."""
        metrics, intake, started = self._stream.metrics, self._intake, time.monotonic()
        chores_are_due = started - self._chores_at > _CHORES_SECONDS
        if chores_are_due:
            self._do_chores()
        entries, mail = intake.poll(), self._inbox.poll()
        if intake.is_drained():
            # An edit's article may be in a backlog, so its wait ends only once that is read.
            self._give_up_before = wall_clock() - _EDIT_TIMEOUT
            self._quiet_seconds += time.monotonic() - started
        idle = self._idle_time() if chores_are_due and not entries else 0
        if mail.is_empty and not (
            entries or idle or (chores_are_due and self._wants_empty_batch())
        ):
            return None
        metrics.spent("decode", intake.decoding_seconds)
        self._offsets = intake.offsets()
        with self._engine.turn() as engine:
            batch = compute(
                self._stream, engine, entries, self._offsets, mail, idle, self._give_up_before
            )
        if idle or batch.counts.applied:  # Resends and dead letters are no news.
            self._quiet_seconds = 0.0
        return batch

    def _wants_empty_batch(self) -> bool:
        is_overdue = self._segments_are_due()
        with self._engine.turn() as engine:
            is_overdue |= engine.has_overdue_edits(self._give_up_before)
        return is_overdue or self._intake.offsets() != self._offsets

    def _segments_are_due(self) -> bool:
        """Kafka compacts only closed segments, and it takes a later record to close one.

        Any commit appends to the changelog. One that is due appends to the topic of edits too.
        """
        return time.monotonic() >= self._close_segments_at

    def _edited_partitions(self, read: EditsRead) -> list[int]:
        offsets = read.offsets if self._inbox.is_open else ()
        return [partition for partition, offset in enumerate(offsets) if offset]

    def _idle_time(self) -> int:
        """The milliseconds that have passed without news, once they are worth a batch."""
        idle = round(self._quiet_seconds * 1000)
        with self._engine.turn() as engine:
            is_long = self._quiet_seconds > _UNSAVED_QUIET_SECONDS and engine.sizes().live
            return idle if is_long or engine.due(idle) else 0

    def _commit(self, batch: Batch) -> None:
        publisher, committed = self._publisher, self._committed
        assert committed.checkpoint
        before, receipt = committed.checkpoint

        # Step 2: seal the head with the checksum of the rows.
        counts = before.counts + batch.counts
        head = replace(before, progress=batch.progress, input_offsets=batch.offsets, counts=counts)
        letters, refused = batch.dead_letters, marks_after(batch, head.edits_refused)
        if self._sent_refusals and head.edits_refused:
            letters = self._sent_refusals.unsent(letters)
        head = replace(head, edits_read=batch.edits_read, edits_refused=refused)
        if self._redis.has_compared:
            head = replace(head, unchecked_since=None)
        head = committed.seal(batch.changes, head)

        with self._stream.metrics.timing("kafka"):
            # Step 3: put all that the batch did into one transaction.
            publisher.begin()
            publisher.send_events(batch.events, head.output_partitions)
            publisher.send_storylines(batch.storyline_events)
            publisher.send_dead_letters(letters)
            publisher.erase_edits(
                batch.spent_edits * self._inbox.is_open, len(batch.edits_read.offsets)
            )
            if self._segments_are_due():
                publisher.close_edit_segments(self._edited_partitions(batch.edits_read))
                self._close_segments_at = time.monotonic() + self._segment_seconds
            publisher.send_state(batch.changes, head)

            # Step 4: commit. Here the batch happens, or else it never does.
            receipt = publisher.commit(receipt)

        # Step 5: hand it to Redis, which takes it only on top of the state before it.
        committed.commit(batch.changes, Checkpoint(head, receipt))
        self._redis.notify()

        self._stream.metrics.batches.inc(head.batch - before.batch)
        report_committed(batch, self._stream.metrics)
        self._on_commit(batch, head)

    def _do_chores(self) -> None:
        """A consumer hears of neither a new partition nor, at times, a recreated topic."""
        stream = self._stream
        found = {name: stream.topics.get(name) for name in self._topic_ids}
        for name, topic in found.items():
            if topic.id != self._topic_ids[name]:
                raise Setback(f"the topic {name} was recreated")
        self._redis.vouch()
        if self._inbox.is_open and found[stream.names.edits].partitions > len(
            self._inbox.read.offsets
        ):
            raise Setback(f"the topic {stream.names.edits} has gained partitions")
        added = found[stream.names.input].partitions - len(self._intake.offsets())
        if added > 0:
            stream.log.info("partitions added", count=added)
            self._intake.add_partitions([0] * added)
        self._show_progress()
        stream.metrics.lag_records.set(self._intake.lag())
        stream.metrics.blocked_seconds.set(self._intake.blocked_seconds())
        with self._engine.turn() as engine:
            report_sizes(engine, stream.metrics)
        self._chores_at = time.monotonic()

    def _show_progress(self) -> None:
        assert self._committed.head
        self._intake.show_progress(self._committed.head.input_offsets)
