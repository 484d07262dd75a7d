"""Reads a range of a stream's input, merged in event time as the leader would."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from clustering.model.documents import named_ids
from consumer.service.reading.polling import Entry, Intake
from consumer.service.stops import Setback
from consumer.service.stream import Stream

_LONGEST_SILENCE = 60.0


class InputRange:
    """Each iteration reads it again. It stops short at an open transaction.

    With no `ends` it reads to the input's end, and then what has come meanwhile.
    """

    def __init__(self, stream: Stream, starts: Sequence[int], ends: Sequence[int] | None) -> None:
        self.reached = list(starts)
        self._stream, self._starts = stream, starts
        self._ends = None if ends is None else list(map(max, starts, ends))

    def __iter__(self) -> Iterator[list[Entry]]:
        stream, ends = self._stream, self._ends
        with closing(stream.consumer(stream.names.input)) as consumer:
            intake = Intake(stream, consumer, self._starts)
            if ends is None:
                for _ in range(2):
                    yield from self._until(intake, stream.input_ends(len(self._starts)))
                self.reached = intake.offsets()
            else:
                for entries in self._until(intake, ends):
                    yield [entry for entry in entries if entry.offset < ends[entry.partition]]
                self.reached = list(map(min, intake.offsets(), ends))

    def ids(self) -> set[str]:
        records = (entry.record for entries in self for entry in entries)
        return {id_ for one in records if not isinstance(one, str) for id_ in named_ids([one])}

    def _until(self, intake: Intake, ends: Sequence[int]) -> Iterator[list[Entry]]:
        moved_at = time.monotonic()
        while not intake.has_reached(ends):
            if entries := intake.poll():
                yield entries
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > _LONGEST_SILENCE:
                silence = f"Kafka delivers nothing of {self._stream.names.input}"
                raise Setback(intake.obstacle or silence)
