"""Turns documents into bags of terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from clustering.model.documents import Document
from clustering.model.rows import ProgressRow
from clustering.model.settings import DETECTED
from clustering.native.growable import Scratchpad
from clustering.native.instructions import prefetch
from clustering.native.kernel import Bytes, Flags, Ints, Longs, grown, kernel
from clustering.recipe import WeightParams
from clustering.text import lexicon
from clustering.text.bags import (
    CENTIBELS,
    COLUMNS,
    COUNT,
    FIRST_WORD,
    HASH,
    IN_TITLE,
    MAX_TERMS,
    SPELLING,
    Bags,
    Tokens,
)
from clustering.text.capitals import letter_cases, note_usage
from clustering.text.detection import detected
from clustering.text.languages import language_code
from clustering.text.lexicon import IGNORED, STEM, Lexicon
from clustering.text.markup import plain_text
from clustering.text.normalisation import DOTLESS_I_LANGUAGES
from clustering.text.scanner import Scan, add_seeds, scan

_MAX_SPELLINGS = 400_000
"""A lexicon with more is started afresh, to bound its memory."""
_IN_TITLE_BIT = 1 << 30
"""Set in the count of a term that is in the title."""


class Tokenised(NamedTuple):
    """Documents as words. Each has two fields: its text, and then its title."""

    scan: Scan
    words: Ints
    """The number of each scanned word's spelling."""
    attributes: Ints
    """By spelling, as in `Lexicon`."""
    titles: list[str]
    languages: list[str]

    def tokens(self) -> Tokens:
        """Their `rows` and `cases` are not filled in."""
        text, spans, _, bounds, _ = self.scan
        rows, cases = np.empty_like(self.words), np.empty(len(self.words), np.uint8)
        letters = np.frombuffer(text, np.uint8)
        return Tokens(letters, spans, rows, cases, bounds, self.words, self.attributes)


class Analyser:
    def __init__(self, language: str, params: WeightParams, progress: ProgressRow) -> None:
        self._language, self._params, self._progress = language, params, progress
        self._lexicon = Lexicon(keep_numbers=self._params.for_news)
        self._places = np.zeros(1, np.int32)
        self._scratch = Scratchpad()
        self._counters = np.zeros((4, MAX_TERMS + 1), np.int64)

    def tokenise(self, documents: Sequence[Document]) -> Tokenised:
        if len(self._lexicon.spellings) > _MAX_SPELLINGS:
            self._lexicon = Lexicon(keep_numbers=self._params.for_news)
        texts = [plain_text(document.text) for document in documents]
        titles = [plain_text(document.title) for document in documents]
        fields = [field.encode() for both in zip(texts, titles, strict=True) for field in both]
        text, spans, keys, word_bounds, _ = scanned = scan(fields, self._scratch)
        tags = [document.lang or self._language for document in documents]
        if DETECTED in tags:
            tags = detected(tags, titles, texts, scanned, self._progress.languages)
        codes = {tag: language_code(tag) for tag in set(tags)}
        seed_of = {tag: xxh32_intdigest(code.encode()) for tag, code in codes.items()}
        seeds = np.repeat(np.array([seed_of[tag] for tag in tags], np.int64), 2)
        add_seeds(keys, word_bounds, seeds)
        if dotless := [seed_of[tag] for tag in codes if codes[tag] in DOTLESS_I_LANGUAGES]:
            _separate_capital_i(scanned, np.isin(seeds, dotless))

        known = self._lexicon
        words, firsts = known.spellings.number(keys)
        if len(firsts):
            their_seeds = seeds[np.searchsorted(word_bounds, firsts, "right") - 1]
            for seed, code in {seed_of[tag]: code for tag, code in codes.items()}.items():
                if len(new := firsts[their_seeds == seed]):
                    known.learn(words[new], np.frombuffer(text, np.uint8), spans[new], code)
            self._places = grown(self._places, len(known.stems) + 1)
        return Tokenised(scanned, words, known.attributes, titles, [codes[tag] for tag in tags])

    def count(self, tokenised: Tokenised) -> Bags:
        """Takes only the latest result of `tokenise`, whose numbers the next call may drop."""
        known, words = self._lexicon, tokenised.words
        bags = Bags(
            np.zeros(len(tokenised.titles) + 1, np.int64),
            self._scratch.numbers(len(words) * COLUMNS).reshape(-1, COLUMNS),
            known.words,
            tokenised.tokens(),
        )
        _fill(
            bags.bounds,
            bags.terms,
            bags.tokens,
            self._places,
            self._counters,
            letter_cases(),
            self._params,
        )
        return bags._replace(terms=bags.terms[: bags.bounds[-1]].copy())


def _separate_capital_i(words: Scan, fields: Flags) -> None:
    """Change the keys of words with an I in the chosen `fields`, where it is no capital of i."""
    places = np.flatnonzero(np.frombuffer(words.text, np.uint8) == ord("I"))
    places = places[fields[np.searchsorted(words.offsets, places, "right") - 1]]
    owners = np.searchsorted(words.spans[:, 0], places, "right") - 1
    np.bitwise_xor.at(words.keys, owners, 1 << (places - words.spans[owners, 0]) % 63)


@kernel
def _fill(
    bounds: Longs,
    terms: Ints,
    tokens: Tokens,
    places: Ints,
    counters: Longs,
    cases: Bytes,
    params: WeightParams,
) -> None:
    """Fill `bounds` and `terms`. `places` is scratch by stem, and `counters` by place in a bag."""
    for document in range(len(bounds) - 1):
        base = bounds[document]
        bounds[document + 1] = base + _count(
            tokens, document, base, terms, places, counters, params
        )
        if params.for_news:
            bag = terms[base : bounds[document + 1]]
            note_usage(tokens, document, base, bag, counters[2], counters[3], cases)


@kernel
def _count(
    tokens: Tokens,
    document: int,
    base: int,
    terms: Ints,
    places: Ints,
    counters: Longs,
    params: WeightParams,
) -> int:
    """Fill `terms` from row `base` with one document's terms, and return their number.

    Stems and places count from 1. A word that is no term takes the same steps under 0, as a branch
    here would often be mispredicted.
    """
    distinct = 0
    words, attributes, counts, firsts = (
        tokens.spellings,
        tokens.attributes,
        counters[0],
        counters[1],
    )
    for field in range(2):
        start, end = tokens.bounds[2 * document + field : 2 * document + field + 2]
        weight, rows = params.title_count if field else 1, tokens.rows[start:end]
        for at, word in enumerate(words[start:end]):
            rows[at] = attributes[word, STEM] - IGNORED
            prefetch(places, rows[at])
        for at in range(len(rows)):
            stem = rows[at]
            is_new = (places[stem] == 0) & (stem > 0) & (distinct < MAX_TERMS)
            firsts[distinct] = start + at
            distinct += is_new
            place = places[stem] = places[stem] + is_new * distinct
            counts[place] = counts[place] + weight | _IN_TITLE_BIT * field
            rows[at] = place + base * (place > 0) - 1
    for place in range(distinct):
        term, word = terms[base + place], words[firsts[place]]
        count, counts[place + 1] = counts[place + 1], 0
        term[HASH] = attributes[word, lexicon.HASH]
        term[CENTIBELS] = attributes[word, lexicon.CENTIBELS]
        term[IN_TITLE], term[COUNT] = count >= _IN_TITLE_BIT, count & _IN_TITLE_BIT - 1
        term[SPELLING], term[FIRST_WORD] = word, firsts[place]
        places[attributes[word, STEM] - IGNORED] = 0
    return distinct
