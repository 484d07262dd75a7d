"""What the engine reports of a batch, and of itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

from clustering.model.events import Event
from clustering.model.rows import Rows

STAGES = ("analyse", "join", "cover", "stories", "events")


@dataclass
class Update:
    batch: int
    collect_rows: Callable[[], Rows] = field(repr=False)
    events: list[Event] = field(default_factory=list)
    applied: int = 0
    unchanged: int = 0
    unmatched: int = 0
    """Retractions of unknown ids. They count as unchanged too."""
    rejected: list[tuple[int, str]] = field(default_factory=list)
    """The place in the batch of each record that was refused, and the reason."""
    region: int = 0
    """The vertices that were clustered again."""
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))

    @cached_property
    def rows(self) -> Rows:
        """The rows that changed. They are the engine's own: encode them before its next batch."""
        return self.collect_rows()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds[stage] += perf_counter() - start


class Sizes(NamedTuple):
    live: int
    remembered: int
    vertices: int
    edges: int
    centres: int
    open_clusters: int
    effective_window: int | None
    """In milliseconds: the window, or less when the cap on documents shortens it."""
    watermark: int | None
