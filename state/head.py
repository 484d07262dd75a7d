"""The head: where a stream stands after a batch, and what its rows must add up to."""

from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from clustering.model.rows import FORMAT, RECIPE, ProgressRow
from clustering.model.settings import EngineSettings

STORYLINES_SUFFIX = ".storylines"
"""After the output topic's name, it names the topic of storyline events."""


class NewerFormat(Exception):
    """The state was written by a later release, in the format that is the argument."""


class Counts(Struct, frozen=True):
    """What became of the input records. Each counts in one of the first three."""

    applied: int = 0
    unchanged: int = 0
    dead: int = 0
    unmatched: int = 0
    """Those of `unchanged` that retracted an unknown id."""

    def __add__(self, other: "Counts") -> "Counts":
        fields = msgspec.structs.astuple
        return Counts(*map(int.__add__, fields(self), fields(other)))


class EditsRead(NamedTuple):
    topic_id: str = ""
    offsets: tuple[int, ...] = ()
    """The next offset to read, for each partition."""


class Head(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    history: str
    """Starts the id of every new cluster. A rebuild draws another."""
    settings: EngineSettings
    recipes: dict[int, int] = field(default_factory=lambda: {RECIPE: 0})
    """Each recipe that has made vectors, with the number of documents that came before it."""
    progress: ProgressRow = field(default_factory=ProgressRow)
    counts: Counts = Counts()
    input_id: str
    """Kafka's id of the input topic, which changes if the topic is deleted and made again."""
    input_offsets: list[int]
    """The next offset to read, for each partition."""
    edits_read: EditsRead = EditsRead()
    edits_refused: frozenset[tuple[int, int]] = frozenset()
    """While lost edits are read again: each partition, with its last offset that was refused."""
    output_topic: str
    output_id: str
    output_partitions: int
    """Fixed for the topic: spreading over more would break the order of a cluster's events."""
    checksum: int = 0
    unchecked_since: int | None = None
    """The batch from which a leader went on without hearing from Redis, -1 in a new stream.

    It stays until Redis is known to have held nothing later, through any number of restarts.
    """

    @property
    def batch(self) -> int:
        """It goes on counting through rebuilds, and so orders any two heads of a stream."""
        return self.progress.batch

    @property
    def stamp(self) -> str:
        """Names this exact state."""
        return f"{self.history} {self.batch} {self.checksum}"

    def lacks(self, other: "Head") -> bool:
        """Whether the other has batches that this one does not build on."""
        same_line = (other.history, other.unchecked_since) == (self.history, self.unchecked_since)
        if self.unchecked_since is None or same_line:
            return other.batch > self.batch
        return other.batch > self.unchecked_since


class Receipt(Struct, frozen=True):
    """Where Kafka put a batch. It is known only after the commit, so only Redis holds it."""

    changelog_offset: int
    """The offset of the head's own record."""
    output_offsets: list[int] = field(default_factory=list)
    """For each partition, an offset after this batch's events and not after any later ones."""
    storylines_offset: int | None = None
    """The same for the topic of storylines, if the leader may write to that."""


class Checkpoint(NamedTuple):
    head: Head
    receipt: Receipt


class _Versioned(Struct):
    format: int


def decode_head(data: bytes) -> Head:
    """Raises NewerFormat, or msgspec.DecodeError if it is no head at all."""
    version = msgspec.json.decode(data, type=_Versioned).format
    if version > FORMAT:
        raise NewerFormat(version)
    head = msgspec.json.decode(data, type=Head)
    return msgspec.structs.replace(head, recipes={1: 0}) if version == 1 else head


CHECKPOINT_FIELDS = ("head", "receipt")
"""The fields of the head's hash in Redis that `decode_checkpoint` takes."""


def decode_checkpoint(head: bytes | None, receipt: bytes | None) -> Checkpoint | None:
    if not head or not receipt:
        return None
    return Checkpoint(decode_head(head), msgspec.json.decode(receipt, type=Receipt))
