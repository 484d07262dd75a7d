"""Reads a stream's articles without their furniture, and again once more of it is known."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
from msgspec.structs import replace

from clustering.furniture import titles
from clustering.furniture.dossiers import Dossiers
from clustering.furniture.sieve import WHOLE_TITLE, Recall, sift
from clustering.furniture.stretches import DOCUMENT, START, STOP
from clustering.model.documents import Document
from clustering.model.rows import ArticleRow, Rows, VertexRow
from clustering.model.settings import EngineSettings
from clustering.native.kernel import Longs
from clustering.recipe import Recipe
from clustering.text.analyser import Analyser
from clustering.text.bags import HASH, Bags
from clustering.text.languages import published_code
from clustering.text.lexicon import stand_in
from clustering.text.scanner import Scan

_SPOILT = 0.5
"""A vector that a document brings is dropped if furniture was this share of its words."""


class Proofreader:
    """The `paper` profile knows no furniture."""

    def __init__(self, settings: EngineSettings, recipe: Recipe, rows: Rows) -> None:
        self._analyser = Analyser(settings.language, recipe.weighting, rows.progress)
        self._rules, self._is_learning = recipe.suspecting, recipe.weighting.for_news
        self._weighted = recipe.weighting.terms
        self._is_embedding = settings.embeds
        self.dossiers = Dossiers(self._rules.articles, rows.learned)
        self.recalls: dict[str, Recall] = {}
        """By id, earlier articles that held what has since proved to be furniture."""

    def read(
        self, documents: Sequence[Document], articles: Sequence[ArticleRow], serial: int, time: int
    ) -> tuple[Bags, Sequence[Document]]:
        """Their terms, and the documents as an embedder should see them.

        Sets the articles' headlines and languages. `serial` and `time` mark what is kept of them.
        """
        reading = self._analyser.read(documents)
        for article, code in zip(articles, reading.languages, strict=True):
            article.lang = published_code(code)
        if self._is_learning:
            findings = sift(self.dossiers, reading, articles, serial, time, self._rules)
            for place, trim in findings.trims.items():
                articles[place].headline = trim.of(articles[place])
            for name, recall in findings.recalls:
                self.recalls.setdefault(name, recall).include(recall)
            if self._is_embedding:
                documents = _without(findings.furniture, documents, reading.scan)
        return self._analyser.count(reading), documents

    def read_again(self, documents: Sequence[Document]) -> Bags:
        """The terms of what `retold` gave."""
        return self._analyser.count(self._analyser.read(documents))

    def retold(self, article: ArticleRow, vertex: VertexRow, recall: Recall) -> Document | None:
        """What is left of an article without the furniture, or None if that weighed little.

        Texts are not kept, so it is made of the headline and the vertex's terms.
        """
        terms = np.frombuffer(vertex.terms, "<i4").reshape(-1, 2)
        masses = {
            term: weight**2 for term, weight in terms[: self._weighted].tolist() if weight > 0
        }
        taint = sum(map(masses.get, recall.hashes, repeat(0))) / max(sum(masses.values()), 1)
        if taint < self._rules.taint:
            return None
        hashes = terms[terms[:, 1] >= 0, 0].tolist()
        title = titles.headline(article.headline or article.title, recall.parts, recall.parts)
        title = "" if WHOLE_TITLE in recall.parts else title
        document = Document(article.id, title, lang=recall.language)
        dropped = recall.hashes.union(self.read_again([document]).terms[:, HASH].tolist())
        # The lowest bit of a term's traits marks a name.
        names = [traits & 1 for traits in vertex.traits[::2]]
        spelt = zip(vertex.words.split(), chain(names, repeat(0)), strict=False)
        words = [word.capitalize() if is_name else word for word, is_name in spelt]
        spellings = words + list(map(stand_in, hashes[len(words) :]))
        document.text = " ".join(
            word for word, term in zip(spellings, hashes, strict=False) if term not in dropped
        )
        if vertex.embedding and taint < _SPOILT:
            document.vector = np.frombuffer(vertex.embedding, np.int8).tolist()
        return document


def _without(furniture: Longs, documents: Sequence[Document], scan: Scan) -> list[Document]:
    text, cleaned = bytearray(scan.text), list(documents)
    dropped = np.zeros(len(scan.spans), np.bool_)
    for first, stop in furniture[:, [START, STOP]].tolist():
        start, end = scan.spans[first, 0], scan.spans[stop - 1, 1]
        text[start:end], dropped[first:stop] = b" " * (end - start), True
    for place in np.unique(furniture[:, DOCUMENT]).tolist():
        start, middle, end = scan.offsets[2 * place : 2 * place + 3]
        body, title = (" ".join(f.decode().split()) for f in (text[start:middle], text[middle:end]))
        is_spoilt = dropped[scan.bounds[2 * place] : scan.bounds[2 * place + 2]].mean() >= _SPOILT
        vector = None if is_spoilt else documents[place].vector
        cleaned[place] = replace(documents[place], title=title, text=body, vector=vector)
    return cleaned
