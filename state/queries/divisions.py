"""What a division would do, for an editor to see first."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Struct

from clustering.edits.constraints import contradicted, linked_groups, must_linked
from clustering.edits.division import FREE, divide_articles, divide_stories, kept_together
from clustering.edits.store import EditStore
from clustering.model.edits import Edit
from clustering.model.rows import ClusterRow, EditRow
from clustering.native.kernel import Longs
from clustering.text.topic_vectors import AS_BYTES
from state.indexes import entry_id
from state.queries.answers import about
from state.queries.reader import Reader, Stale
from state.queries.timelines import stories_of

MOST_ARTICLES = 5000

_TITLES = 5


class Side(Struct):
    """One of the two parts."""

    size: Annotated[int, about("Its articles, or a storyline's stories.")]
    titles: Annotated[list[str], about("A few of theirs, from the earliest to the latest.")]


class Division(Struct):
    """The parts that an `apart` would make. In a storyline, earlier edits may yet move a few."""

    sides: Annotated[list[Side], about("The first and the second.")]
    complete: Annotated[bool, about("If false, only the latest 5,000 articles are counted.")]


def story_division(
    reader: Reader, story: ClusterRow, first: Sequence[str], second: Sequence[str]
) -> Division:
    family = reader.family(story.id)
    ids = [*map(entry_id, reader.members(family, MOST_ARTICLES + 1, "", backwards=True))]
    found = reader.articles([*dict.fromkeys([*first, *second, *ids[:MOST_ARTICLES]])])
    articles = [one for one in found if not set(one.clusters).isdisjoint(family)]
    articles.sort(key=lambda one: one.arrival)
    members, edits = [one.id for one in articles], _edits_that_stay(reader, story, first, second)
    seeds = _seeds(members, first, second)
    for side, named in enumerate((first, second)):
        seeds[np.isin(members, must_linked(edits, named))] = side
    titles = [one.headline or one.title for one in articles]
    times = np.array([one.time or 0 for one in articles])
    vertices = np.array([one.vertex or -1 for one in articles])
    sides = divide_articles(titles, [one.words for one in articles], times, vertices, seeds)
    sides = kept_together(sides, (np.isin(members, one) for one in linked_groups(edits, story.id)))
    return Division(_sides(titles, sides), len(ids) <= MOST_ARTICLES)


def _edits_that_stay(
    reader: Reader, story: ClusterRow, first: Sequence[str], second: Sequence[str]
) -> EditStore:
    """The story's latest edits, less those that the division would override."""
    edits = EditStore({row.edit.id: row for row in reader.edits(story.edits or ())})
    apart = Edit("", "apart", (*first, *second), split_at=len(first))
    for row in contradicted(edits, EditRow(apart, (0, 0)), [story.id] * len(apart.documents)):
        edits.drop(row.edit.id)
    return edits


def storyline_division(
    reader: Reader, storyline_id: str, first: Sequence[str], second: Sequence[str]
) -> Division:
    stories = stories_of(reader, storyline_id)[::-1]
    seeds = _seeds([story.id for story in stories], first, second)
    centroids = np.array([story.centroid for story in stories], AS_BYTES)[:, None].view("<i4")
    sides = divide_stories(centroids, seeds)
    return Division(_sides([story.headline for story in stories], sides), complete=True)


def _seeds(ids: list[str], first: Sequence[str], second: Sequence[str]) -> Longs:
    given = dict.fromkeys(first, 0) | dict.fromkeys(second, 1)
    if not given.keys() <= set(ids):
        raise Stale("One of those that were picked is no longer here.")
    return np.array([given.get(id_, FREE) for id_ in ids])


def _sides(titles: list[str], sides: Longs) -> list[Side]:
    parts = ([titles[place] for place in np.flatnonzero(sides == side)] for side in (0, 1))
    return [Side(len(part), _spread(list(dict.fromkeys(part)))) for part in parts]


def _spread(titles: list[str]) -> list[str]:
    places = np.linspace(0, len(titles) - 1, min(len(titles), _TITLES))
    return [titles[round(place)] for place in places]
