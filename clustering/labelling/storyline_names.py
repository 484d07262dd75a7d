"""Labels a storyline with the phrase, names and keywords that its representative stories share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clustering.labelling.headlines import plainness
from clustering.labelling.phrases import shared_phrase, story_words
from clustering.model.rows import NAME_SEPARATOR, split_names

_MAX_NAMES = 6
_MAX_KEYWORDS = 6
_CHIEF_ADVANTAGE = 2.0
"""A story must be this many times as large to replace the one whose headline is the name."""


class StoryLabels(NamedTuple):
    id: str
    size: int
    headline: str
    names: str
    keywords: str


class StorylineLabels(NamedTuple):
    name: str
    names: str
    keywords: str
    cited: tuple[str, ...]
    """The stories that the words come from. When one of them changes, the labels are redone."""


def label_storyline(stories: Sequence[StoryLabels], incumbent: str = "") -> StorylineLabels:
    """The name is a phrase from a headline, like "Orla relief", or else the chief story's headline.

    `incumbent` is the present name. It is favoured for as long as a headline has it.
    """
    votes = [story.size**0.5 for story in stories]
    names = _distinct(_shared([split_names(story.names) for story in stories], votes), _MAX_NAMES)
    in_names = {word for name in names for word in name.casefold().split()}
    by_story = [[word for word in one.keywords.split() if word not in in_names] for one in stories]
    keywords = dict(list(_shared(by_story, votes).items())[:_MAX_KEYWORDS])
    name, source = _name(stories, incumbent)
    if not names or not (keywords or len(names) > 1):
        largest = max(stories, key=lambda story: story.size)
        cited = dict.fromkeys([stories[source].id, largest.id])
        return StorylineLabels(name, largest.names, largest.keywords, tuple(cited))
    places = source, *names.values(), *keywords.values()
    cited = dict.fromkeys(stories[place].id for place in places)
    return StorylineLabels(name, NAME_SEPARATOR.join(names), " ".join(keywords), tuple(cited))


def _name(stories: Sequence[StoryLabels], incumbent: str) -> tuple[str, int]:
    """The name, and the place of the story whose headline has it."""
    words = [story_words(story.headline, story.names, story.keywords) for story in stories]
    if phrase := shared_phrase(words, [story.size for story in stories], incumbent):
        return phrase
    standings = [
        size * plainness(headline, None) * (_CHIEF_ADVANTAGE if headline == incumbent else 1)
        if headline
        else 0
        for _, size, headline, _, _ in stories
    ]
    chief = standings.index(max(standings))
    return stories[chief].headline, chief


def _shared(lists: Iterable[list[str]], votes: list[float]) -> dict[str, int]:
    """The items that are in several lists, by votes, each with the place of its first list."""
    firsts: dict[str, int] = {}
    sums: dict[str, float] = {}
    for place, items in enumerate(lists):
        for item in items:
            if (first := firsts.setdefault(item, place)) != place:
                sums[item] = sums.get(item, votes[first]) + votes[place]
    return {item: firsts[item] for item in sorted(sums, key=sums.__getitem__, reverse=True)}


def _distinct(names: dict[str, int], limit: int) -> dict[str, int]:
    """The first names that do not repeat an earlier one, as "Iranian" repeats "Iran"."""
    kept: dict[str, int] = {}
    seen: set[str] = set()
    for name, place in names.items():
        prefixes = {word[:4] for word in name.casefold().split()}
        if len(kept) < limit and seen.isdisjoint(prefixes):
            kept[name] = place
            seen |= prefixes
    return kept
