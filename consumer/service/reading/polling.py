"""Reads every partition of the input into batches, evenly in event time and in bounded memory."""

import time
from collections import deque
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from msgspec import Struct

from clustering.decoding.bad_records import BadRecord
from clustering.model.documents import Document, Record
from consumer.input.records import RegistryDown
from consumer.service.reading.interleaving import Lane, take
from consumer.service.stream import Stream

_IDLE_SECONDS = 0.1
_RETRY_SECONDS = 1.0
_TIMEOUT = 10.0
"""For how long the other partitions wait for one that has records and delivers none."""
_ARCHIVE_SPAN = 3600.0
"""Waiting records that run over more event time than this are an archive, not live news."""
_ARCHIVE_TIMEOUT = 0.5
"""For how long an archive waits for a partition at its end: a producer writes them in turns."""
_WAITING_BYTES = 64 << 20
_LEAST_LANE_BYTES = 4 << 20
_BATCH_BYTES = 32 << 20
_OVERHEAD_BYTES = 500


class Entry(Struct, gc=False):
    message: Message
    record: Record | str
    """Or the reason why it is no record."""
    partition: int
    offset: int
    timestamp: int
    size: int


class _Partition(Lane[Entry]):
    def __init__(self, offset: int) -> None:
        super().__init__()
        self.taken = offset
        """The offset after the last record that went into a batch."""
        self.fetched = offset
        self.at_end = False
        """All has been fetched that comes before the first open transaction."""
        self.paused = False
        self.bytes = 0
        self.is_silent = False
        self.blocked: tuple[int, float] | None = None
        """The offset at which an open transaction holds it, and since when."""


class Intake:
    """Its methods raise KafkaException."""

    def __init__(self, stream: Stream, consumer: Consumer, offsets: Sequence[int]) -> None:
        self.decoding_seconds = 0.0
        """Spent on the latest batch."""
        self.obstacle: str | None = None
        """Why records that have been fetched cannot be decoded yet."""
        self._held: deque[Message] = deque()
        self._held_since = self._retry_at = 0.0
        self._topic = stream.names.input
        self._decode = stream.config.decoder.decode
        self._size = stream.config.engine.batch_size
        self._linger = stream.config.linger.total_seconds()
        self._poisoned = stream.poisoned
        self._log = stream.log
        self._consumer = consumer
        self._partitions: list[_Partition] = []
        self._waiting_since: float | None = None
        self._polled_at = time.monotonic()
        self.add_partitions(offsets)

    def add_partitions(self, offsets: Sequence[int]) -> None:
        numbered = enumerate(offsets, len(self._partitions))
        self._consumer.incremental_assign([TopicPartition(self._topic, *at) for at in numbered])
        self._partitions += map(_Partition, offsets)

    def poll(self) -> list[Entry]:
        """Blocks until a batch is full or its linger ends, or for a moment if there is nothing."""
        self.decoding_seconds = 0.0
        if self.is_drained():
            for partition in self._partitions:
                partition.is_silent = False
        batch = self._take(self._size)
        if not batch:
            self._fetch(0)
            batch = self._take(self._size)
        waits_since = self._polled_at  # What is there already came while the engine worked.
        if not batch:
            self._fetch(_IDLE_SECONDS)
            batch, waits_since = self._take(self._size), time.monotonic()
        self._fill(batch, waits_since)
        self._polled_at = time.monotonic()
        return batch

    def offsets(self) -> list[int]:
        """Where to go on after the batches so far: past transaction markers, which may expire."""
        return [one.taken if one.items else one.fetched for one in self._partitions]

    def show_progress(self, committed: list[int]) -> None:
        """Sets the group's offsets, for lag tools. It may fail unseen, so call it again and again.

        They stay out of the transaction: when the broker restarts, librdkafka can hang in
        `send_offsets_to_transaction`, whatever its time-out.
        """
        places = [TopicPartition(self._topic, *at) for at in enumerate(committed)]
        self._consumer.commit(offsets=places, asynchronous=True)

    def lag(self) -> int:
        return sum(
            len(partition.items) + self._unfetched(number)
            for number, partition in enumerate(self._partitions)
        )

    def is_drained(self) -> bool:
        """Not while a producer's open transaction holds records back, though none can be read."""
        return all(one.at_end for one in self._partitions) and not (self._held or self.lag())

    def has_reached(self, ends: Sequence[int]) -> bool:
        """Whether batches have had all that can be read before these offsets."""
        return all(
            offset >= end or (partition.at_end and not (partition.items or self._held))
            for partition, offset, end in zip(self._partitions, self.offsets(), ends, strict=True)
        )

    def blocked_seconds(self) -> float:
        """The longest that a partition has stood at an open transaction, or for the registry.

        Call it regularly.
        """
        now = time.monotonic()
        for number, partition in enumerate(self._partitions):
            if not (partition.at_end and self._unfetched(number)):
                partition.blocked = None
            elif not partition.blocked or partition.blocked[0] != partition.fetched:
                partition.blocked = partition.fetched, now
        starts = [one.blocked[1] for one in self._partitions if one.blocked]
        return now - min([*starts, self._held_since if self.obstacle else now])

    def _fill(self, batch: list[Entry], waits_since: float) -> None:
        """A backlog lingers from now, or else a slow batch would make the next a small one."""
        started, size = time.monotonic(), sum(entry.size for entry in batch)
        while batch and len(batch) < self._size and size < _BATCH_BYTES:
            is_backlog = len(batch) + self.lag() >= self._size
            left = (started if is_backlog else waits_since) + self._linger - time.monotonic()
            self._fetch(max(left, 0))
            more = self._take(self._size - len(batch))
            batch += more
            size += sum(entry.size for entry in more)
            if left <= 0:
                break

    def _fetch(self, timeout: float) -> None:
        if self._held:
            time.sleep(min(timeout, _IDLE_SECONDS))
            if time.monotonic() < self._retry_at:
                return
        elif (first := self._consumer.poll(timeout)) is None:
            return
        else:
            self._held += [first, *self._consumer.consume(max(self._size, 100), 0)]
        started, now = time.monotonic(), time.time()
        try:
            while self._held:
                if error := self._held[0].error():
                    self._note(error, self._held[0])
                else:
                    self._admit(self._held[0], now)
                self._held.popleft()
            self.obstacle = None
        except RegistryDown as error:
            if not self.obstacle:
                self._log.warning("waiting for the schema registry", cause=str(error))
                self._held_since = started
            self.obstacle = f"the schema registry is not answering: {error}"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self.decoding_seconds += time.monotonic() - started

    def _note(self, error: KafkaError, message: Message) -> None:
        if error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        partition = self._partitions[message.partition() or 0]
        partition.at_end, partition.fetched = True, max(partition.fetched, message.offset() or 0)

    def _admit(self, message: Message, now: float) -> None:
        number, offset = message.partition() or 0, message.offset() or 0
        partition = self._partitions[number]
        if offset < partition.fetched:
            return  # Fetched twice, around a pause.
        key, value, timestamp = message.key(), message.value(), message.timestamp()[1]
        record: Record | str
        moment = None
        try:
            record = self._decode(key, value, timestamp)
            if isinstance(record, Document) and (date := record.published_at or record.received_at):
                moment = min(date.timestamp(), now)
        except BadRecord as problem:
            record = str(problem)
        except RegistryDown:
            raise
        except Exception as fault:  # It would come again after every recovery.
            self._log.exception("the decoder failed on a record; please report this")
            record = f"the decoder failed on this record ({type(fault).__name__})"
        if self._poisoned:
            record = self._poisoned.get((number, offset), record)
        size = len(key or b"") + len(value or b"") + _OVERHEAD_BYTES
        partition.append(Entry(message, record, number, offset, timestamp, size), moment)
        partition.fetched, partition.at_end, partition.is_silent = offset + 1, False, False
        partition.bytes += size

    def _take(self, most: int) -> list[Entry]:
        partitions = self._partitions
        is_archive = any(partition.span() > _ARCHIVE_SPAN for partition in partitions)
        expected = {
            number
            for number, partition in enumerate(partitions)
            if not partition.is_silent and (is_archive or self._has_more(number))
        }
        entries = take(partitions, most, expected)
        if entries or not expected:
            self._waiting_since = None
        elif self._waiting_since is None:
            self._waiting_since = time.monotonic()
        else:
            self._give_up_on(expected, waited=time.monotonic() - self._waiting_since)
        for entry in entries:
            partition = partitions[entry.partition]
            partition.taken = entry.offset + 1
            partition.bytes -= entry.size
        self._regulate()
        return entries

    def _give_up_on(self, expected: set[int], waited: float) -> None:
        for number in expected:
            partition = self._partitions[number]
            patience = _TIMEOUT if self._has_more(number) else _ARCHIVE_TIMEOUT
            partition.is_silent = not partition.items and waited > patience

    def _has_more(self, number: int) -> bool:
        partition = self._partitions[number]
        if partition.at_end:
            return False
        end = self._end(number)
        return end < 0 or end > partition.fetched + 1  # One offset may be a transaction's marker.

    def _unfetched(self, number: int) -> int:
        return max(0, self._end(number) - self._partitions[number].fetched)

    def _end(self, number: int) -> int:
        """Past open transactions too, as of the latest fetch; negative before the first."""
        partition = TopicPartition(self._topic, number)
        return self._consumer.get_watermark_offsets(partition, cached=True)[1]

    def _regulate(self) -> None:
        """Pauses a partition that is far ahead in event time, until the others have caught up."""
        share = max(_LEAST_LANE_BYTES, _WAITING_BYTES // len(self._partitions))
        for number, partition in enumerate(self._partitions):
            should_pause = partition.bytes > (share // 2 if partition.paused else share)
            if should_pause != partition.paused:
                switch = self._consumer.pause if should_pause else self._consumer.resume
                switch([TopicPartition(self._topic, number)])
                partition.paused = should_pause
