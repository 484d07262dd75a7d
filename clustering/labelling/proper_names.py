"""Picks a story's main names from those of some of its articles."""

from collections.abc import Sequence

from clustering.model.rows import split_names

NAMES = 6

_CONTENDERS = 2 * NAMES
_SHARE = 4
"""A name needs more than one vote for every this many that the commonest name has."""
_AGREED_VOTES = 1.5
"""A name is agreed on if it has more than this many times the votes of an average article."""
_AGREED_NAMES = 2
"""If this many names are agreed on, the others are left out."""
_MANY_ARTICLES = 5
"""Among this many articles, a name that is not agreed on is always left out."""
_SHORTEST_STEM = 4
"""Letters that two forms of a word share. With fewer, `Iran` would be a form of `Iraq`."""
_END_OF_LATIN = "\u0370"


def main_names(of_articles: Sequence[str], weights: Sequence[float] = ()) -> dict[str, int]:
    """The names that most articles give, each with the place of the first article that has it.

    A name that is part of a longer one, as a surname is, counts for the longer one, and an
    inflected form for the plain one. A tie goes to the name that comes first. Without `weights`,
    each article has one vote.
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
            if _are_one(key, other):
                if _is_better(name, count, spellings[other], totals[other]):
                    totals[key], spellings[key] = totals.pop(other), name
                else:
                    key = other
                totals[key] += count
                break
        else:
            totals[key], spellings[key] = count, name
    mean_weight = sum(weights) / len(weights) if weights else 1
    agreed = {key: total for key, total in totals.items() if total > _AGREED_VOTES * mean_weight}
    if len(agreed) >= _AGREED_NAMES or len(of_articles) >= _MANY_ARTICLES:
        totals = agreed
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:NAMES]
    chosen = [key for key in ranked if _SHARE * totals[key] > totals[ranked[0]]]
    whole = [
        key
        for key in chosen
        if not any(key in other and key != other and _are_one(key, other) for other in chosen)
    ]
    return {spellings[key]: firsts[spellings[key]] for key in whole}


def _are_one(first: str, second: str) -> bool:
    """Whether two names, each between spaces, name the same thing.

    `Volcker` is `Paul Volcker`, but `Japan` is not the `Bank of Japan`.
    """
    if first in second or second in first:
        return f" of{first}" not in second and f" of{second}" not in first
    if first[1:4] not in second and second[1:4] not in first:
        return False
    shorter, longer = sorted((first.split(), second.split()), key=len)
    if len(shorter) < len(longer) and "of" in longer:
        return False
    is_full = len(shorter) > 1
    return all(any(_are_forms(word, other, is_full) for other in longer) for word in shorter)


def _are_forms(first: str, second: str, is_full: bool) -> bool:
    """Whether two words differ only by an ending. `is_full` if other words of the name agree too.

    In Latin script a lone word may only gain an `s`, since `Nigeria` is no form of `Niger`.
    """
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) <= _SHORTEST_STEM or (shorter < _END_OF_LATIN and not is_full):
        return longer in (shorter, f"{shorter}s")
    return longer.startswith(shorter[:-1])


def _is_better(name: str, votes: float, rival: str, rival_votes: float) -> bool:
    """Whether to show `name` in place of a commoner form of the same name."""
    words, rival_words = name.count(" "), rival.count(" ")
    if words == rival_words:  # The shorter form is the uninflected one.
        return len(name) < len(rival) or (len(name) == len(rival) and rival.isupper())
    # What a few articles add to a full name is mostly a description, as `Billionaire`.
    is_fuller = words > rival_words and _SHARE * votes >= rival_votes
    return is_fuller and (not rival_words or not name.endswith(rival))
