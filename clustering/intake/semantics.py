"""Finds each document its embedding: its own vector, or else the model's."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from clustering.intake.admission import usual_length, vector_fault
from clustering.model.documents import Document, Record
from clustering.model.rows import ProgressRow
from clustering.model.settings import EngineSettings
from clustering.text.embedding import Embedder
from clustering.text.signatures import quantised

embedder = cache(Embedder)


class Semantics:
    """A stream's first documents fix the length of its vectors, which `progress` keeps."""

    def __init__(self, settings: EngineSettings, progress: ProgressRow) -> None:
        self._in_use = settings.profile == "semantic"
        self._model, self._progress = settings.model, progress

    def refusals(self, records: Sequence[Record], *, is_first: bool) -> dict[int, str]:
        """By place, why documents can have no embedding."""
        if not self._in_use:
            return {}
        documents = {i: record for i, record in enumerate(records) if isinstance(record, Document)}
        if is_first and documents:
            needs_model = self._model and any(d.vector is None for d in documents.values())
            brought = None if needs_model else usual_length(records)
            self._progress.dimensions = brought or self._model_dimensions()
        faults = {place: self._fault(document) for place, document in documents.items()}
        return {place: fault for place, fault in faults.items() if fault}

    def embed(self, documents: Sequence[Document]) -> NDArray[np.int8]:
        vectors = np.empty((len(documents), self._progress.dimensions or 0))
        if self._in_use:
            for row, document in zip(vectors, documents, strict=True):
                row[:] = document.vector or embedder(self._model).embed([document])[0]
        return quantised(vectors)

    def _fault(self, document: Document) -> str | None:
        dimensions = self._progress.dimensions
        if document.vector is not None:
            return vector_fault(document.vector, dimensions)
        if not self._model or dimensions != self._model_dimensions():
            return f"the document has no vector, and no model makes one of {dimensions} numbers"
        return None

    def _model_dimensions(self) -> int | None:
        return embedder(self._model).dimensions if self._model else None
