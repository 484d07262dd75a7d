"""Stems a language that has no Snowball stemmer, by the affixes that its word list shows."""

from collections import Counter
from collections.abc import Mapping

_SHORTEST_STEM = 3
"""Letters. A prefix may leave a listed word this short. Any other stem has one more."""
_LONGEST_STEM = 5
"""Letters. The cut removes the endings that were not learned, or all where there is no list."""
_AFFIX_LENGTHS = (3, 2, 1)
_MIN_PREFIX_SHARE = 0.025
"""Of the listed words. Articles and prepositions reach it, and prefixes that change sense don't."""
_MIN_SUFFIX_SHARE = 0.004
"""Of the listed words. Rarer endings are left to the cut."""
_MIN_ENDINGS = 3
"""A stem that is no word itself is known by this many listed words that add one letter to it."""
_AFTER_LATIN = "\u0370"
_MAX_RARER = 100
"""Centibels. If the rest of a word is rarer than the word by more, its start is no prefix."""


class AffixStemmer:
    """An affix is what many listed words add to another listed word, or to a stem."""

    def __init__(self, centibels: Mapping[str, int]) -> None:
        self._centibels = centibels
        prefixes, suffixes = Counter[str](), Counter[str]()
        self._is_latin = bool(centibels) and next(iter(centibels)) < _AFTER_LATIN
        endings = Counter(word[:-1] for word in centibels)
        stems = {*centibels, *(stem for stem in endings if endings[stem] >= _MIN_ENDINGS)}
        for n in _AFFIX_LENGTHS:
            words = [word for word in centibels if len(word) >= n + _SHORTEST_STEM]
            prefixes.update(word[:n] for word in words if word[n:] in centibels)
            suffixes.update(word[-n:] for word in words if word[:-n] in stems)
        self._prefixes = {p for p in prefixes if prefixes[p] >= _MIN_PREFIX_SHARE * len(centibels)}
        self._suffixes = {s for s in suffixes if suffixes[s] >= _MIN_SUFFIX_SHARE * len(centibels)}

    def stem(self, word: str) -> str:
        """Numbers stay whole. So do Latin words, as foreign names, unless the list is in Latin."""
        if any(map(str.isdigit, word)) or (word < _AFTER_LATIN and not self._is_latin):
            return word
        for n in _AFFIX_LENGTHS:
            if word[:n] in self._prefixes and self._is_base(word[n:], word):
                return self.stem(word[n:])
        for n in _AFFIX_LENGTHS:
            if word[-n:] in self._suffixes and len(word) - n > _SHORTEST_STEM:
                return word[:-n][:_LONGEST_STEM]
        return word[:_LONGEST_STEM]

    def _is_base(self, rest: str, word: str) -> bool:
        """Whether `word` is `rest` with a prefix. An unlisted word, such as a name, may be."""
        listed = self._centibels
        if rest not in listed:
            return word not in listed and len(rest) > _SHORTEST_STEM
        limit = listed.get(word, listed[rest]) + _MAX_RARER
        return len(rest) >= _SHORTEST_STEM and listed[rest] <= limit
