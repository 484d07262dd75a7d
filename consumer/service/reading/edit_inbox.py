"""Reads a stream's edits, which join whichever batch comes next."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import decode_edit, read_name
from clustering.model.documents import MAX_SOURCE_LENGTH
from clustering.model.edits import Submission
from consumer.kafka.connections import explain
from consumer.kafka.edit_sender import UNDONE_BY_HEADER
from consumer.service.stops import Setback
from consumer.service.stream import Stream
from state.head import EditsRead

ERASURE_HEADER = "starwire-erasure"
"""Marks a null value that the service wrote to clean the topic, and that undoes nothing."""

_PER_BATCH = 200


class Mail(NamedTuple):
    submissions: list[Submission]
    malformed: list[tuple[Message, str]]
    read: EditsRead
    """Where to go on after these."""

    @property
    def is_empty(self) -> bool:
        return not (self.submissions or self.malformed)


class EditInbox:
    """With no consumer, the topic cannot be used and nothing ever comes."""

    def __init__(self, stream: Stream, consumer: Consumer | None, read: EditsRead) -> None:
        self.is_open, self.read = consumer is not None, read
        self._stream, self._consumer = stream, consumer
        if consumer:
            topic = stream.names.edits
            consumer.assign([TopicPartition(topic, *at) for at in enumerate(read.offsets)])

    def poll(self) -> Mail:
        """Does not wait. Raises Setback, after which the topic is looked at afresh."""
        messages = self._consumer.consume(_PER_BATCH, 0) if self._consumer else []
        submissions, malformed, offsets = [], [], list(self.read.offsets)
        for message in messages:
            if error := message.error():
                if error.code() == KafkaError._PARTITION_EOF:
                    continue
                raise Setback(explain(error, self._stream.config.kafka))
            offsets[message.partition() or 0] = (message.offset() or 0) + 1
            try:
                if message.value() is not None or ERASURE_HEADER not in dict(
                    message.headers() or ()
                ):
                    submissions.append(self._submission(message))
            except BadRecord as reason:
                malformed.append((message, str(reason)))
        self.read = self.read._replace(offsets=tuple(offsets))
        return Mail(submissions, malformed, self.read)

    def _submission(self, message: Message) -> Submission:
        origin = message.partition() or 0, message.offset() or 0
        if failure := self._stream.poisoned_edits.get(origin):
            raise BadRecord(failure)
        try:
            key, value = (message.key() or b"").decode() or None, message.value()
        except UnicodeError:
            raise BadRecord("an edit's key must be UTF-8") from None
        at = timestamp if 0 < (timestamp := message.timestamp()[1]) < 1 << 47 else None
        if value is not None:
            edit = decode_edit(value, key)
            return Submission(edit.id, edit, at, origin)
        if key is None:
            raise BadRecord("a null value undoes the edit that the key names, and there is no key")
        by = dict(message.headers() or ()).get(UNDONE_BY_HEADER)
        name = by.decode(errors="replace")[:MAX_SOURCE_LENGTH] if isinstance(by, bytes) else None
        return Submission(key, None, at, origin, read_name(name))


@contextmanager
def edit_inbox(stream: Stream, read: EditsRead) -> Iterator[EditInbox]:
    """Goes on from `read`, or from the start of a topic that is another or has lost records."""
    name, topics = stream.names.edits, stream.topics
    if hindrance := topics.prepare_edits(name):
        if not stream.has_warned_of_edits:
            stream.log.warning("running without edits", cause=hindrance)
        stream.has_warned_of_edits = True
        yield EditInbox(stream, None, read)
        return
    topics.hasten_compaction(name)
    topic = topics.get(name)
    firsts, ends = topics.bounds(name, topic.partitions)
    known = [*(read.offsets if read.topic_id == topic.id else ()), *[0] * topic.partitions]
    offsets = (at if first <= at <= end else first for first, at, end in zip(firsts, known, ends))  # noqa: B905
    with closing(stream.consumer(name)) as consumer:
        yield EditInbox(stream, consumer, EditsRead(topic.id, tuple(offsets)))
