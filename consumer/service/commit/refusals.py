"""Keeps an edit from getting a second dead letter when lost state has the edits read again.

The topic of dead letters is the record of what was refused, however much that is. The head only
marks, for each partition, how far the rereading has to look there.
"""

import msgspec

from consumer.service.commit.batches import Batch
from consumer.service.commit.dead_letters import DeadLetter
from consumer.service.stream import Stream

Marks = frozenset[tuple[int, int]]
"""Partitions, each with an offset."""


class SentRefusals:
    """The edits that have had a dead letter. Making it reads the whole topic of dead letters."""

    def __init__(self, stream: Stream) -> None:
        self._topic, decode = stream.names.edits, msgspec.json.Decoder(DeadLetter).decode
        messages = stream.committed_messages(stream.names.dead_letters, 1)
        letters = (decode(message.value() or b"") for message in messages)
        self._sent = {_edit_of(letter) for letter in letters if letter.topic == self._topic}

    def last_offsets(self) -> Marks:
        return frozenset(dict(sorted(edit[:2] for edit in self._sent)).items())

    def unsent(self, letters: list[DeadLetter]) -> list[DeadLetter]:
        return [
            one for one in letters if one.topic != self._topic or _edit_of(one) not in self._sent
        ]


def marks_after(batch: Batch, marks: Marks) -> Marks:
    """An edit that has been read again can still be refused for as long as it waits."""
    read = dict(enumerate(batch.edits_read.offsets))
    is_unread = any(read.get(partition, 0) <= offset for partition, offset in marks)
    return marks if is_unread or batch.has_waiting_edits else frozenset()


def _edit_of(letter: DeadLetter) -> tuple[int, int, bytes | None]:
    """With the key, since a topic that was made again uses the same offsets."""
    return letter.partition, letter.offset, letter.key
