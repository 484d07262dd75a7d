"""Picks a story's main names from those of some of its articles."""

from collections.abc import Sequence

from clustering.model.rows import split_names

NAMES = 6

_CONTENDERS = 2 * NAMES
_SHARE = 4
"""A name needs more than one vote for every this many that the commonest name has."""


def main_names(of_articles: Sequence[str], weights: Sequence[float] = ()) -> dict[str, int]:
    """The names that most articles give, each with the place of the first article that has it.

    A name that is part of a longer one, as a surname is, counts for the longer one. A tie goes to
    the name that comes first. Without `weights`, each article has one vote.
    """
    if len(of_articles) == 1:
        return dict.fromkeys(split_names(of_articles[0]), 0)
    votes: dict[str, float] = {}
    firsts: dict[str, int] = {}
    for place, names in enumerate(of_articles):
        weight = weights[place] if weights else 1
        for name in split_names(names):
            if name in votes:
                votes[name] += weight
            else:
                votes[name], firsts[name] = weight, place
    totals: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for name in sorted(votes, key=votes.__getitem__, reverse=True)[:_CONTENDERS]:
        key, count = f" {name.casefold()} ", votes[name]
        for other in totals:
            if (key in other or other in key) and _are_one(key, other):
                is_fuller = len(key) > len(other) and _SHARE * count >= totals[other]
                if is_fuller or (key == other and spellings[other].isupper()):
                    totals[key], spellings[key] = totals.pop(other), name
                else:
                    key = other
                totals[key] += count
                break
        else:
            totals[key], spellings[key] = count, name
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:NAMES]
    chosen = [key for key in ranked if _SHARE * totals[key] > totals[ranked[0]]]
    listed = "|".join(chosen)
    whole = [
        key
        for key in chosen
        if listed.count(key) == 1
        or not any(key in other and key != other and _are_one(key, other) for other in chosen)
    ]
    return {spellings[key]: firsts[spellings[key]] for key in whole}


def _are_one(first: str, second: str) -> bool:
    """Given that one name contains the other, whether both name the same thing.

    `Volcker` is `Paul Volcker`, but `Japan` is not the `Bank of Japan`.
    """
    return f" of{first}" not in second and f" of{second}" not in first
