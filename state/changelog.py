"""The changelog: a compacted topic of one partition, with a record for each row and the head.

A batch is its changed rows followed by its head. A null value deletes a row.
"""

import time
from collections.abc import Callable, Iterator

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from state.codec import DELETED, Tables
from state.head import Checkpoint, Head, Receipt, decode_head

HEAD_KEY = b"head"
MARKER_KEY = b"marker"
"""A new leader commits one and reads up to it, and so knows that it has read everything."""

TAGS = tuple(f"{name[0]}:".encode() for name in Tables._fields)
"""A row's key is its table's tag and then its field in Redis."""
_RECORDS_PER_READ = 10_000
_LONGEST_SILENCE = 20.0
POLL_SECONDS = 0.05


class OffsetGone(Exception):
    """The changelog does not hold the offset that was asked for."""


def row_records(changes: Tables) -> Iterator[tuple[bytes, bytes | None]]:
    for tag, table in zip(TAGS, changes, strict=True):
        for key, row in table.items():
            yield tag + key, row or None


def head_record(head: Head) -> tuple[bytes, bytes]:
    return HEAD_KEY, msgspec.json.encode(head)


class ChangelogReader:
    """Needs a consumer that reads committed records, and reports ends and offsets out of range."""

    def __init__(self, consumer: Consumer, topic: str) -> None:
        self.topic = topic
        self.position = 0
        """Every record below this offset has been read or skipped."""
        self.at_end = False
        self._consumer = consumer
        self._unfinished = Tables.empty()

    def seek(self, offset: int | None) -> None:
        """None is the start, wherever that now is."""
        start = OFFSET_BEGINNING if offset is None else offset
        self._consumer.unassign()
        self._consumer.assign([TopicPartition(self.topic, 0, start)])
        self.position, self.at_end, self._unfinished = offset or 0, False, Tables.empty()

    def read(self, timeout: float) -> list[tuple[Tables, Checkpoint]]:
        """The batches that end among the next records. Compaction makes one of several.

        Raises OffsetGone, NewerFormat and KafkaException.
        """
        first = self._consumer.poll(timeout)
        messages = [] if first is None else [first, *self._consumer.consume(_RECORDS_PER_READ, 0)]
        batches = []
        tables = dict(zip(TAGS, self._unfinished, strict=True))
        for message in messages:
            if error := message.error():
                _raise_unless_end(error)
                continue
            key = message.key() or b""
            if (table := tables.get(key[:2])) is not None:
                table[key[2:]] = message.value() or DELETED
            elif key == HEAD_KEY and (head := _head(message.value())):
                batches.append((self._unfinished, Checkpoint(head, Receipt(message.offset() or 0))))
                self._unfinished = Tables.empty()
                tables = dict(zip(TAGS, self._unfinished, strict=True))
        if messages:
            self.at_end = messages[-1].error() is not None
            self.position = (messages[-1].offset() or 0) + (not self.at_end)
        return batches

    def steps_past(self, offset: int) -> Iterator[None]:
        """Goes on until this offset has been read. Raises KafkaException if no read gets on."""
        position, moved_at = self.position, time.monotonic()
        while self.position <= offset:
            yield
            if self.position != position:
                position, moved_at = self.position, time.monotonic()
            elif time.monotonic() - moved_at > _LONGEST_SILENCE:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "the changelog is silent"))

    def rows_until(self, offset: int, tick: Callable[[], None]) -> Iterator[Tables]:
        """From the start, a read at a time, whatever the batches. It raises as `read` does."""
        self.seek(None)
        for _ in self.steps_past(offset):
            tick()
            batches = [changes for changes, _ in self.read(POLL_SECONDS)]
            rest, self._unfinished = self._unfinished, Tables.empty()
            yield Tables.merged([*batches, rest])

    def lag(self) -> int:
        _, end = self._consumer.get_watermark_offsets(TopicPartition(self.topic, 0), cached=True)
        return 0 if self.at_end else max(0, end - self.position)

    def unfinished(self) -> Tables:
        """The rows read since the last head. At the end of a sound changelog there are none."""
        return self._unfinished


def _head(value: bytes | None) -> Head | None:
    try:
        return decode_head(value or b"")
    except msgspec.DecodeError:
        return None


def _raise_unless_end(error: KafkaError) -> None:
    if error.code() == KafkaError._AUTO_OFFSET_RESET:
        raise OffsetGone
    if error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
