"""Picks a story's main names from those of some of its articles."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from clustering.model.rows import split_names

NAMES = 6

_CONTENDERS = 2 * NAMES
_SHARE = 4
"""A name needs more than a quarter of the votes that the first has."""


def main_names(of_articles: Sequence[str]) -> dict[str, int]:
    """The names that most articles give, each with the place of the first that spells it so.

    A name that is part of a longer one, as a surname is, counts for that. A tie goes to the name
    that comes first.
    """
    names = list(map(split_names, of_articles))
    if len(names) == 1:
        return dict.fromkeys(names[0], 0)
    votes = Counter(chain.from_iterable(names))
    totals: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for name, count in votes.most_common(_CONTENDERS):
        key = f" {name.casefold()} "
        for other in totals:
            if _are_one(key, other):
                is_fuller = len(key) > len(other) and _SHARE * count >= totals[other]
                if is_fuller or (key == other and spellings[other].isupper()):
                    totals[key], spellings[key] = totals.pop(other), name
                else:
                    key = other
                totals[key] += count
                break
        else:
            totals[key], spellings[key] = count, name
    least = max(totals.values(), default=0) / _SHARE
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:NAMES]
    chosen = (spellings[key] for key in ranked if totals[key] > least)
    return {name: next(i for i, some in enumerate(names) if name in some) for name in chosen}


def _are_one(first: str, second: str) -> bool:
    """As `Volcker` and `Paul Volcker` are, but not `Japan` and `Bank of Japan`."""
    short, long = sorted((first, second), key=len)
    return short in long and (" of " in short or " of " not in long)
