"""What the engine reports of a batch, and of itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from clustering.model.edits import Edit, Status
from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import EditRow, Rows

STAGES = ("analyse", "join", "cover", "stories", "events", "storylines")


@dataclass
class Update:
    batch: int
    collect_rows: Callable[[], Rows] = field(repr=False)
    events: list[Event] = field(default_factory=list)
    storyline_events: list[StorylineEvent] = field(default_factory=list)
    applied: int = 0
    unchanged: int = 0
    unmatched: int = 0
    """Retractions of unknown ids. They count as unchanged too."""
    rejected: list[tuple[int, str]] = field(default_factory=list)
    """The place in the batch of each record that was refused, and the reason."""
    refused_edits: list[EditRow] = field(default_factory=list)
    undone_edits: list[Edit] = field(default_factory=list)
    spent_edits: list[str] = field(default_factory=list)
    """The edits whose records should be deleted: refused, expired, or naming a retracted article.
    """
    region: int = 0
    """The vertices that were clustered again."""
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))

    @cached_property
    def rows(self) -> Rows:
        """The rows that changed. They are the engine's own: encode them before its next batch."""
        return self.collect_rows()

    def timing(self, stage: str) -> "_Stopwatch":
        return _Stopwatch(self.seconds, stage)


class _Stopwatch:
    """A context manager. One made from a generator would cost a small batch a twentieth more."""

    __slots__ = ("_seconds", "_stage")

    def __init__(self, seconds: dict[str, float], stage: str) -> None:
        self._seconds, self._stage = seconds, stage

    def __enter__(self) -> None:
        self._seconds[self._stage] -= perf_counter()

    def __exit__(self, *_: object) -> None:
        self._seconds[self._stage] += perf_counter()


class Sizes(NamedTuple):
    live: int
    remembered: int
    vertices: int
    edges: int
    centres: int
    open_clusters: int
    open_storylines: int
    dormant_storylines: int
    """Those of the open ones that have no open story."""
    edits: dict[Status, int]
    effective_window: int | None
    """In milliseconds: the window, or less when the cap on documents shortens it."""
    watermark: int | None


class StoryMatch(Struct, gc=False):
    """An open story that a document would join."""

    cluster_id: Annotated[str, Meta(description="The story's id.")]
    similarity: Annotated[float, Meta(description="Its strongest link to the story, up to 1.")]
    headline: Annotated[str, Meta(description="The story's headline.")]
