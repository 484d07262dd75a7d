"""What is known of each language: its stemmer, its stop words and how common its words are."""

from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import Stemmer

from clustering.text import word_lists
from clustering.text.affixes import AffixStemmer
from clustering.text.normalisation import plain_spelling
from clustering.text.package_data import wordfreq_data

_STOP_WORD_COUNT = 100
_ALIASES = {"no": "nb", "nn": "nb", "sr": "sh", "hr": "sh", "bs": "sh", "tl": "fil"}
_STEMMER_ALIASES = {"nb": "no", "nn": "no", "sh": "sr", "hr": "sr", "bs": "sr"}
_UNSTEMMED = frozenset(["ja", "km", "ko", "lo", "my", "th", "vi", "yue", "zh"])
"""Their terms are syllables or pairs of characters, which have no affixes."""


class Language(NamedTuple):
    stem: Callable[[list[str]], list[str]]
    stop_words: Set[str]
    centibels: Mapping[str, int]
    """For each common word, -100 log10 of its share of running text."""
    marked: Mapping[str, str]
    """By plain spelling, the commonest spelling, where that has marks. Stemmers need the marks."""

    def usual_spellings(self, written: list[str], plain: list[str]) -> list[str]:
        """One spelling for all that share a plain one, unless marks tell it from a stop word."""
        usual = map(self.marked.get, plain, plain)
        return [
            word if word != bare and one in self.stop_words and word in self.centibels else one
            for word, bare, one in zip(written, plain, usual, strict=True)
        ]


@lru_cache(256)
def language_code(tag: str) -> str:
    """The bare code of a tag: `en` for `en-GB`, `EN_us`, `eng` or `English`."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    if code == "english":
        return "en"
    if len(code) == 3 and code.isascii() and code.isalpha():
        import langcodes

        return langcodes.standardize_tag(code).partition("-")[0]
    return code


@lru_cache(1 << 10)
def published_code(tag: str) -> str | None:
    """A member's `lang`: the bare code, unless the tag has none."""
    code = language_code(tag)
    return code if 2 <= len(code) <= 3 and code.isascii() and code.isalpha() else None


@lru_cache(64)
def language(code: str) -> Language:
    """An unknown language has no stop words, and all its words count as rare."""
    centibels = common_words(code)
    if code == "en":  # Its stemmer reads no marks.
        return Language(_stemmer(code, centibels), word_lists.STOP_WORDS, centibels, {})
    rarest_first = list(reversed(centibels))
    plain = plain_spelling("\n".join(rarest_first), code).split("\n")
    commonest = dict(zip(plain, rarest_first, strict=False))
    return Language(
        _stemmer(code, centibels),
        set(islice(centibels, _STOP_WORD_COUNT)),
        centibels,
        {bare: word for bare, word in commonest.items() if bare != word},
    )


@lru_cache(64)
def common_words(code: str) -> dict[str, int]:
    """A language's `centibels` alone, which load several times sooner than the whole of it."""
    return word_frequencies(_ALIASES.get(code, code))


def word_frequencies(code: str, size: str = "small") -> dict[str, int]:
    """The centibels of the words in one of wordfreq's lists, commonest first."""
    _header, *bands = wordfreq_data(f"{size}_{code}") or [None]
    return {word: centibels for centibels, words in enumerate(bands) for word in words}


def _stemmer(code: str, centibels: Mapping[str, int]) -> Callable[[list[str]], list[str]]:
    if code in _UNSTEMMED:
        return list
    algorithm = _STEMMER_ALIASES.get(code, code)
    try:
        Stemmer.Stemmer(algorithm)
    except (KeyError, UnicodeError):
        affixes = AffixStemmer(centibels)
        return lambda words: list(map(affixes.stem, words))
    # A stemmer serves one thread. It needs no cache: it sees each word once.
    return lambda words: Stemmer.Stemmer(algorithm, 0).stemWords(words)
