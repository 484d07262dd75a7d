"""Turns a stream's articles into bags of terms, without their boilerplate."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from clustering.boilerplate.fingerprints import Fingerprints
from clustering.boilerplate.removal import Boilerplate, remove_boilerplate
from clustering.boilerplate.segments import DOCUMENT, START, STOP
from clustering.model.documents import Document
from clustering.model.rows import ArticleRow, Rows
from clustering.model.settings import EngineSettings
from clustering.native.kernel import Longs
from clustering.recipe import Recipe
from clustering.text.analyser import Analyser
from clustering.text.bags import Bags
from clustering.text.languages import published_code
from clustering.text.mentions import find_mentions
from clustering.text.scanner import Scan

MAX_BOILERPLATE_SHARE = 0.5
"""An embedding is dropped if this share of its document was boilerplate."""


class Reading(NamedTuple):
    """What was found in a run of articles."""

    bags: Bags
    documents: Sequence[Document]
    """The documents as an embedder should see them."""
    languages: list[str]
    mentions: list[str]
    headlines: dict[int, str | None]
    late: list[tuple[str, Boilerplate]]
    """Both as in `Findings`."""

    def apply(self, articles: Sequence[ArticleRow]) -> None:
        """Give the articles that were read their languages, mentions and headlines."""
        for article, code, mentions in zip(articles, self.languages, self.mentions, strict=True):
            article.lang, article.mentions = published_code(code), mentions
        for place, headline in self.headlines.items():
            articles[place].headline = headline


class Reader:
    """It serves one thread at a time. The `paper` profile removes no boilerplate."""

    def __init__(self, settings: EngineSettings, recipe: Recipe, rows: Rows) -> None:
        self.params, self._progress = recipe.boilerplate, rows.progress
        self.fingerprints = Fingerprints(self.params.max_articles, rows.learned)
        self._analyser = Analyser(settings.language, recipe.weighting, rows.progress)
        self._is_learning, self._is_embedding = recipe.weighting.for_news, settings.embeds

    def read(
        self, documents: Sequence[Document], articles: Sequence[ArticleRow], serial: int, time: int
    ) -> Reading:
        """Changes the fingerprints and the stream's language counts, but none of its arguments.

        The fingerprints are stored under `serial`, and are forgotten once `time` is too old.
        """
        tokenised = self._analyser.tokenise(documents)
        mentions = find_mentions(tokenised.tokens())  # Boilerplate may be cut within a name.
        headlines, late = dict[int, str | None](), list[tuple[str, Boilerplate]]()
        if self._is_learning:
            segments, headlines, late = remove_boilerplate(
                self.fingerprints, tokenised, articles, serial, time, self.params
            )
            if self._is_embedding:
                documents = _without(segments, documents, tokenised.scan)
        bags = self._analyser.count(tokenised)
        return Reading(bags, documents, tokenised.languages, mentions, headlines, late)

    def peek(self, document: Document, article: ArticleRow) -> Reading:
        """As `read`, but nothing is learned from the document."""
        reader, counts = copy(self), self._progress.languages
        self._progress.languages = dict(counts)
        try:
            with self.fingerprints.trial() as reader.fingerprints:
                return reader.read([document], [article], article.arrival, article.time or 0)
        finally:
            self._progress.languages = counts

    def bags(self, documents: Sequence[Document]) -> Bags:
        """The terms of documents that are known to hold no boilerplate."""
        return self._analyser.count(self._analyser.tokenise(documents))


def _without(boilerplate: Longs, documents: Sequence[Document], scan: Scan) -> list[Document]:
    text, cleaned = bytearray(scan.text), list(documents)
    dropped = np.zeros(len(scan.spans), np.bool_)
    for first, stop in boilerplate[:, [START, STOP]].tolist():
        start, end = scan.spans[first, 0], scan.spans[stop - 1, 1]
        text[start:end], dropped[first:stop] = b" " * (end - start), True
    for place in np.unique(boilerplate[:, DOCUMENT]).tolist():
        start, middle, end = scan.offsets[2 * place : 2 * place + 3]
        body, title = (" ".join(f.decode().split()) for f in (text[start:middle], text[middle:end]))
        share = dropped[scan.bounds[2 * place] : scan.bounds[2 * place + 2]].mean()
        vector = documents[place].vector if share < MAX_BOILERPLATE_SHARE else None
        cleaned[place] = replace(documents[place], title=title, text=body, vector=vector)
    return cleaned
