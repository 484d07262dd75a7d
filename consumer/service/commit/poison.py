"""The last defence against a crash loop: a record that the engine fails on is set aside."""

from collections.abc import Sequence

from clustering.engine import Engine
from clustering.model.documents import Document, Record
from clustering.model.settings import EngineSettings
from consumer.service.reading.polling import Entry
from consumer.service.stops import Setback

Culprits = dict[tuple[int, int], str]
"""By partition and offset, what went wrong."""

_HARMLESS = Document("harmless", "A plain headline")


class Poisoned(Setback):
    def __init__(self, culprits: Culprits, edits: Culprits) -> None:
        super().__init__(f"the engine failed on the partitions and offsets {[*culprits, *edits]}")
        self.culprits, self.edits = culprits, edits


def find_poison(settings: EngineSettings, entries: Sequence[Entry]) -> Culprits:
    """The records that break even an empty engine. None is blamed if any record would."""
    if _failure(settings, _HARMLESS):
        return {}
    return {
        (entry.partition, entry.offset): f"the engine failed on this record ({failure})"
        for entry in entries
        if not isinstance(entry.record, str) and (failure := _failure(settings, entry.record))
    }


def _failure(settings: EngineSettings, record: Record) -> str | None:
    try:
        Engine(settings).apply([record])
    except Exception as fault:
        return type(fault).__name__
    return None
