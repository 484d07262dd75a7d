"""Turns documents into bags of terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from clustering.model.documents import Document
from clustering.model.recipe import Weighting
from clustering.model.rows import ProgressRow
from clustering.model.settings import DETECTED
from clustering.native.kernel import Ints, Longs, grown, inline, lean
from clustering.text import lexicon
from clustering.text.bags import (
    CENTIBELS,
    COLUMNS,
    COUNT,
    HASH,
    IN_TITLE,
    MAX_TERMS,
    SPELLING,
    Bags,
    Prose,
)
from clustering.text.capitals import read_usage
from clustering.text.detection import detected
from clustering.text.languages import language_code
from clustering.text.lexicon import IGNORED, STEM, Lexicon
from clustering.text.markup import plain_text
from clustering.text.scanner import Scan, scan

_MAX_SPELLINGS = 400_000
_TITLED = 1 << 30
"""Marks a count whose term is in the title."""


class Reading(NamedTuple):
    """Documents as words. Each has two fields: its text, and then its title."""

    scan: Scan
    words: Ints
    """The number of each scanned word's spelling."""
    meanings: Ints
    """By spelling, as in `Lexicon`."""
    titles: list[str]
    languages: list[str]


class Analyser:
    def __init__(self, language: str, rules: Weighting, progress: ProgressRow) -> None:
        self._language, self._rules, self._progress = language, rules, progress
        self._lexicon = Lexicon(keep_numbers=self._rules.for_news)
        self._counts = np.zeros(1, np.int32)

    def read(self, documents: Sequence[Document]) -> Reading:
        if len(self._lexicon.spellings) > _MAX_SPELLINGS:
            self._lexicon = Lexicon(keep_numbers=self._rules.for_news)
        texts = [plain_text(document.text) for document in documents]
        titles = [plain_text(document.title) for document in documents]
        tags = [document.lang or self._language for document in documents]
        if DETECTED in tags:
            tags = detected(tags, titles, texts, self._progress.languages)
        codes = {tag: language_code(tag) for tag in set(tags)}
        seed_of = {tag: xxh32_intdigest(code.encode()) for tag, code in codes.items()}
        seeds = np.repeat(np.array([seed_of[tag] for tag in tags], np.int64), 2)
        fields = [field.encode() for both in zip(texts, titles, strict=True) for field in both]
        text, spans, keys, word_bounds, _ = scanned = scan(fields, seeds)

        known = self._lexicon
        words, firsts = known.spellings.number(keys)
        if len(firsts):
            their_seeds = seeds[np.searchsorted(word_bounds, firsts, "right") - 1]
            for seed, code in {seed_of[tag]: code for tag, code in codes.items()}.items():
                if len(new := firsts[their_seeds == seed]):
                    starts, ends = spans[new].T.tolist()
                    spellings = [text[start:end] for start, end in zip(starts, ends, strict=True)]
                    known.learn(words[new], spellings, code)
            self._counts = grown(self._counts, len(known.stems))
        return Reading(scanned, words, known.meanings, titles, [codes[tag] for tag in tags])

    def count(self, reading: Reading) -> Bags:
        """Takes the latest reading."""
        known, words, word_bounds = self._lexicon, reading.words, reading.scan.bounds
        bags = Bags(
            np.zeros(len(reading.titles) + 1, np.int64),
            np.empty((len(words), COLUMNS), np.int32),
            known.words,
            Prose(
                np.frombuffer(reading.scan.text, np.uint8),
                reading.scan.spans,
                words.copy(),
                np.empty(len(words), np.uint8),
                words,
                known.meanings,
            ),
        )
        meanings, counts = known.meanings, self._counts
        _count(bags.prose.rows, word_bounds, meanings, counts, self._rules, bags.bounds, bags.terms)
        if self._rules.for_news:
            read_usage(bags, words, word_bounds, meanings, counts)
        return bags._replace(terms=bags.terms[: bags.bounds[-1]])


@lean
def _count(
    words: Ints,
    word_bounds: Longs,
    meanings: Ints,
    counts: Ints,
    rules: Weighting,
    bounds: Longs,
    terms: Ints,
) -> None:
    """Count each text and title together.

    Fills `bounds` and `terms`, and overwrites `words`. `counts` is scratch, by stem.
    """
    for document in range(len(bounds) - 1):
        start, title, end = word_bounds[2 * document : 2 * document + 3]
        firsts, distinct = words[start:end], 0
        for field, is_title in ((words[start:title], False), (words[title:end], True)):
            weight = rules.title_count if is_title else 1
            for word in field[: _keep_terms(field, meanings)]:
                stem = np.uint32(meanings[np.uint32(word), STEM])
                firsts[np.uint64(distinct)] = word
                distinct += counts[stem] == 0
                counts[stem] = counts[stem] + weight | _TITLED * is_title
        bounds[document + 1] = bounds[document] + min(distinct, MAX_TERMS)
        for place, word in enumerate(firsts[:distinct]):
            stem, row = meanings[word, STEM], bounds[document] + place
            terms[row, HASH] = meanings[word, lexicon.HASH]
            terms[row, IN_TITLE], terms[row, COUNT] = divmod(counts[stem], _TITLED)
            terms[row, CENTIBELS], terms[row, SPELLING] = meanings[word, lexicon.CENTIBELS], word
            counts[stem] = 0


@inline
def _keep_terms(words: Ints, meanings: Ints) -> int:
    """Move the words that are terms to the front, and return how many they are."""
    kept = 0
    for word in words:
        words[np.uint64(kept)] = word
        kept += meanings[np.uint32(word), STEM] != IGNORED
    return kept
