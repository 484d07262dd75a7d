"""Documents as bags of terms."""

from typing import NamedTuple

from clustering.native.bundles import Bundle
from clustering.native.kernel import Bytes, Ints, Longs
from clustering.text.spellings import Spellings

HASH, COUNT, CENTIBELS, SPELLING, IN_TITLE = range(5)
"""A term's hash and count, and the rarity and number of its first spelling."""
KIND, FIRST_WORD, FIRST_SENTENCE, LAST_SENTENCE = range(5, 9)
"""What its spelling shows it to be, and where it is used. A title is no sentence."""
COLUMNS = 9

UNSURE, COMMON, NAME, NUMBER, GUESSED_NAME = range(5)
"""The kinds. Matching guesses which of the unsure terms are names."""

MAX_TERMS = 4096
"""A document's later terms are ignored."""


class Prose(Bundle):
    """The documents word by word, from which names are spelled."""

    text: Bytes
    spans: Ints
    rows: Ints
    """For each word, its row among the terms; negative for a word that is no term."""
    cases: Bytes
    bounds: Longs
    """As in `Scan`."""
    spellings: Ints
    meanings: Ints
    """By spelling, as in `Lexicon`."""


class Bags(NamedTuple):
    bounds: Longs
    """The document `i` has `terms[bounds[i] : bounds[i + 1]]`, in order of first use.

    The title comes last, as it may name in one line what the text tells in turn.
    """
    terms: Ints
    spellings: Spellings
    prose: Prose

    def written(self, rows: Ints) -> list[str]:
        """For each line of `rows`, which negative numbers fill up, those terms with spaces."""
        return self.spellings.written(self.terms[:, SPELLING], rows)
