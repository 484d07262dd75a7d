"""Turns news articles into overlapping stories."""

from typing import TYPE_CHECKING

from clustering.model.chronicle import Storyline
from clustering.model.documents import Document
from clustering.model.events import Event
from clustering.model.table import Story

__all__ = ["Clusterer", "Document", "Event", "Story", "Storyline"]

if TYPE_CHECKING:
    from clustering.api import Clusterer
else:

    def __getattr__(name: str) -> object:
        # The engine imports numba, which is slow to load and of no use to a subscriber.
        if name != "Clusterer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from clustering.api import Clusterer

        return Clusterer
