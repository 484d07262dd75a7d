"""Finds the short phrase in a storyline's headlines that says what its stories share.

A phrase is quoted whole, so its spelling and inflection are a person's. No grammar is known, so
the headlines themselves must show that the phrase can begin and end where it does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clustering.model.rows import split_names

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_CLAUSE_END = re.compile(
    r"[:;|!?()\[\]\"«»\u201c-\u201e\u2013\u2014\u2018\u2026\u3001-\u3011\uff01-\uff0f\uff1a-\uff1f]"
    r"|[,'\u2019](?!\w)|\s['-]|^'|(?<=[^\s.]{4})\.(?!\w)"
)
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_MAX_WORDS = 5
"""In a script without spaces each character counts as a word, and twice as many are allowed."""
_MAIN_KEYWORDS = 3
"""A phrase needs one of the largest story's first keywords, or it may be a name met in passing."""
_MAX_LINK_LENGTH = 3
"""Letters. A phrase may have one word that is no keyword or name, if it is as short as "of"."""
_MIN_SUPPORT = 0.45
"""The share of the articles whose stories must mention a phrase, or it names only a part."""
_MIN_HEADLINES_FOR_NAME = 5
"""The headlines that must have a lone word. In fewer, it is seldom the whole subject."""
_INCUMBENT_ADVANTAGE = 2.0
"""The present name's support counts this many times, so that the name seldom changes."""


class StoryWords(NamedTuple):
    """All in lower case, except the clauses' text."""

    clauses: tuple[tuple[str, tuple[str, ...]], ...]
    """Each clause of the headline, with its words."""
    names: frozenset[tuple[str, ...]]
    terms: frozenset[str]
    """The words of its keywords and names."""
    main_terms: frozenset[str]
    """The words of its first keywords."""
    mentioned: frozenset[str]
    """Its terms, and the words of its headline."""


class _Use(NamedTuple):
    """A run of words in a clause of a story's headline."""

    story: int
    clause: str
    start: int
    end: int
    closes_clause: bool

    def text(self) -> str:
        words = list(_WORD.finditer(self.clause))
        return self.clause[words[self.start].start() : words[self.end - 1].end()]


@lru_cache(1 << 12)
def story_words(headline: str, names: str, keywords: str) -> StoryWords:
    clauses = [
        (clause, words)
        for clause in _CLAUSE_END.split(headline)
        if (words := tuple(_WORD.findall(clause.casefold())))
    ]
    named = frozenset(tuple(_WORD.findall(name.casefold())) for name in split_names(names))
    terms = frozenset(_WORD.findall(keywords.casefold())).union(*named)
    main = frozenset(_WORD.findall(" ".join(keywords.casefold().split()[:_MAIN_KEYWORDS])))
    mentioned = terms.union(*[words for _, words in clauses])
    return StoryWords(tuple(clauses), named, terms, main, mentioned)


def shared_phrase(
    stories: Sequence[StoryWords], sizes: Sequence[int], incumbent: str
) -> tuple[str, int] | None:
    """The best phrase, and the place of the story whose headline has it. The first wins a tie.

    A phrase scores the number of its terms times its support: the share of the articles that are
    in stories that mention all those terms. The largest story and one other must do so.
    """
    largest = stories[chief := sizes.index(max(sizes))]
    others = [one.mentioned for place, one in enumerate(stories) if place != chief]
    terms = largest.mentioned & frozenset[str]().union(*others)
    terms &= frozenset[str]().union(*[one.terms for one in stories])
    if not (main_terms := terms & largest.main_terms):
        return None
    names = frozenset[tuple[str, ...]]().union(*[one.names for one in stories])
    openers = {name[0] for name in names if name}
    closers = {name[-1] for name in names if name}
    closers.update(words[-1] for one in stories for _, words in one.clauses)

    best, most, present = None, 0.0, tuple(_WORD.findall(incumbent.casefold()))
    for words, uses in _candidates(stories, terms, main_terms, names).items():
        if words != present and not _stands_alone(words, uses, names, openers, closers):
            continue
        needed = terms.intersection(words)
        backers = [n for n, one in zip(sizes, stories, strict=True) if needed <= one.mentioned]
        support = sum(backers) / max(sum(sizes), 1)
        support *= _INCUMBENT_ADVANTAGE if words == present else 1
        is_better = len(backers) > 1 and support >= _MIN_SUPPORT and support * len(needed) > most
        if is_better and (spelt := _best_spelling(uses, incumbent)):
            best, most = spelt, support * len(needed)
    return best


def _candidates(
    stories: Sequence[StoryWords],
    terms: frozenset[str],
    main_terms: frozenset[str],
    names: frozenset[tuple[str, ...]],
) -> dict[tuple[str, ...], list[_Use]]:
    """The runs of `terms` that have one of the `main_terms`, and cut no name in two."""
    within_names = {pair for name in names for pair in pairwise(name)}
    uses = defaultdict[tuple[str, ...], list[_Use]](list)
    for place, story in enumerate(stories):
        for clause, words in story.clauses:
            if main_terms.isdisjoint(words):
                continue
            for start, end in _runs(words, terms):
                run = words[start:end]
                if not (
                    main_terms.isdisjoint(run) or _cuts_a_name(words, start, end, within_names)
                ):
                    uses[run].append(_Use(place, clause, start, end, end == len(words)))
    return uses


def _runs(words: tuple[str, ...], terms: frozenset[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of `terms`, which may have one linking word inside."""
    for first in [at for at, word in enumerate(words) if word in terms]:
        is_linked = False
        longest = _MAX_WORDS * (2 if _UNSPACED_LETTER.match(words[first]) else 1)
        for last in range(first, min(first + longest, len(words))):
            if words[last] in terms:
                yield first, last + 1
            elif is_linked or len(words[last]) > _MAX_LINK_LENGTH:
                break
            else:
                is_linked = True


def _cuts_a_name(
    words: tuple[str, ...], start: int, end: int, within_names: set[tuple[str, str]]
) -> bool:
    """A number that follows counts as part of a name, as in "Apollo 11"."""
    if start and (words[start - 1], words[start]) in within_names:
        return True
    return end < len(words) and (
        words[end].isdigit() or (words[end - 1], words[end]) in within_names
    )


def _stands_alone(
    words: tuple[str, ...],
    uses: list[_Use],
    names: frozenset[tuple[str, ...]],
    openers: set[str],
    closers: set[str],
) -> bool:
    """Whether the words are a phrase, and no fragment such as "Senate passes".

    `openers` begin a name. `closers` end a name or a clause, which a verb that needs an object, or
    an adjective, seldom does.
    """
    headlines = len({use.story for use in uses})
    if len(words) == 1:
        return words in names and headlines >= _MIN_HEADLINES_FOR_NAME
    if any(use.start == 0 and use.closes_clause for use in uses):
        return True
    can_open = words[0] in openers or any(use.start == 0 for use in uses)
    return headlines > 1 and can_open and words[-1] in closers


def _best_spelling(uses: list[_Use], incumbent: str) -> tuple[str, int] | None:
    """The present one, or else the one with the fewest capitals. It must not be in lower case."""
    spellings = [(use.text(), use.story) for use in uses]
    return min(
        (one for one in spellings if not one[0].partition(" ")[0].islower()),
        key=lambda one: (one[0] != incumbent, sum(map(str.isupper, one[0]))),
        default=None,
    )
