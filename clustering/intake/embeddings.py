"""Gives each document an embedding: its own vector, or else the model's."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.intake.admission import vector_fault
from clustering.model.documents import MAX_VECTOR_LENGTH, Document, Record
from clustering.model.rows import ModelPin, ProgressRow
from clustering.model.settings import EngineSettings
from clustering.text.embedding import Embedder, knows
from clustering.text.signatures import quantised

embedder = cache(Embedder)

_VOTING_DOCUMENTS = 32
"""After this many documents, the length of a stream's vectors is fixed."""


def _pinned(model: str, pin: ModelPin) -> Embedder:
    """Raises ValueError if the model cannot be loaded, or is no longer the one that was pinned."""
    loaded = embedder(model)
    if pin.commit not in ("", loaded.commit) or not pin.as_configured:
        loaded = embedder(model, pin.commit, pin.as_configured)
    if pin.digest not in ("", loaded.digest):
        raise ValueError(
            f"the files of the model {model} have changed since they made this stream's vectors; "
            "put them back, or rebuild the stream"
        )
    return loaded


class Embeddings:
    """A stream's vectors have the length that most of its first documents have."""

    def __init__(self, settings: EngineSettings, progress: ProgressRow) -> None:
        self._in_use = settings.embeds
        self._model, self._progress = settings.model, progress
        self._loaded: Embedder | None = None
        if self._in_use and self._model and progress.model.digest:
            self._embedder()  # A model that has changed stops the stream before it takes a batch.

    def refusals(self, records: Sequence[Record]) -> dict[int, str]:
        """By place, the reason for each document that can have no embedding."""
        if not self._in_use:
            return {}
        documents = {i: record for i, record in enumerate(records) if isinstance(record, Document)}
        is_first = self._progress.dimensions is None  # Also after a rebuild that had no input.
        if documents and is_first:
            self._progress.model = replace(self._progress.model, as_configured=True)
        if documents and (is_first or self._progress.arrivals < _VOTING_DOCUMENTS):
            self._vote(documents.values())
        faults = {place: self.fault(document) for place, document in documents.items()}
        return {place: fault for place, fault in faults.items() if fault}

    def embed(self, documents: Sequence[Document], languages: Sequence[str]) -> NDArray[np.int8]:
        """A row for each document, which is zero if the model does not know its language.

        It is also zero if its vector was dropped with its boilerplate and there is no model.
        """
        dimensions = self._progress.dimensions
        vectors = np.zeros((len(documents), dimensions or 0))
        each = zip(vectors, documents, languages, strict=True) if self._in_use else ()
        for row, document, code in each:
            is_known = knows(self._model, dimensions, code)
            if is_known and (document.vector or not self.fault(document)):
                row[:] = document.vector or self._embedder().embed([document])[0]
        return quantised(vectors)

    def _vote(self, documents: Iterable[Document]) -> None:
        """Choose the length. A document with no vector votes for the model's. A tie keeps it."""
        progress, votes = self._progress, self._progress.lengths
        if progress.dimensions and not votes:
            votes[progress.dimensions] = progress.arrivals
        for document in documents:
            length = self._model_dimensions() if document.vector is None else len(document.vector)
            if length and length <= MAX_VECTOR_LENGTH:
                votes[length] = votes.get(length, 0) + 1
        leaders = sorted(votes, key=lambda length: (-votes[length], length != progress.dimensions))
        progress.lengths = {length: votes[length] for length in leaders[:_VOTING_DOCUMENTS]}
        progress.dimensions = leaders[0] if leaders else None

    def fault(self, document: Document) -> str | None:
        """Why the document can have no embedding, if it needs one."""
        dimensions = self._progress.dimensions
        if not self._in_use:
            return None
        if document.vector is not None:
            return vector_fault(document.vector, dimensions)
        if not self._model or dimensions != self._model_dimensions():
            return f"the document has no vector, and no model makes one of {dimensions} numbers"
        return None

    def _model_dimensions(self) -> int | None:
        return self._embedder().dimensions if self._model else None

    def _embedder(self) -> Embedder:
        """The model's first use pins it for the life of the stream."""
        if self._loaded is None:
            assert self._model
            pin = self._progress.model
            self._loaded = loaded = _pinned(self._model, pin)
            self._progress.model = replace(pin, commit=loaded.commit, digest=loaded.digest)
        return self._loaded
