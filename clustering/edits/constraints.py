"""Reads edits as must-link and cannot-link constraints, and finds those that a new edit breaks."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from operator import attrgetter

from clustering.edits.store import EditStore, standing
from clustering.model.edits import ERASED, Edit
from clustering.model.rows import EditRow


def cannot_link_pairs(row: EditRow) -> Iterator[tuple[str, str]]:
    """The pairs of stories that a standing edit keeps from merging.

    A moved article keeps its edges, which would otherwise pull its former story in after it.
    """
    if row.edit.action == "apart":
        pairs = list(product(*map(dict.fromkeys, row.edit.sides(row.stories))))
    else:
        pairs = [(row.stories[0], story) for story in row.left]
    return ((one, other) for one, other in pairs if one and other and one != other)


def cannot_link_edits(store: EditStore, stories: Collection[str]) -> list[EditRow]:
    """The edits of stories that keep any two of these from merging."""
    return [
        row
        for row in standing(store.of_stories(stories))
        if any(one in stories and other in stories for one, other in cannot_link_pairs(row))
    ]


def must_linked(store: EditStore, articles: Iterable[str]) -> list[str]:
    """These articles, and all that a chain of edits keeps in one story with them."""
    return list(_search_links(store, articles, ()))


def linked_groups(store: EditStore, story: str) -> list[list[str]]:
    """The groups of a story's articles that chains of edits keep together."""
    groups, seen = [], {ERASED}
    for row in standing(store.of_stories([story])):
        if row.edit.is_tie and story in row.stories and not seen.issuperset(row.edit.documents):
            groups.append(must_linked(store, filter(None, row.edit.documents)))
            seen.update(groups[-1])
    return groups


def holds(edit: Edit, stories: Sequence[str | None]) -> bool:
    """Whether its articles are together or apart as it asks, given the story of each."""
    if edit.is_tie:
        return len(set(stories)) == 1
    first, second = edit.sides(stories)
    return {*filter(None, first)}.isdisjoint(second)  # A forgotten story is None.


def contradicted(store: EditStore, row: EditRow, stories: Sequence[str]) -> list[EditRow]:
    """The standing edits that cannot hold beside `row`, whose articles are now in `stories`."""
    edit = row.edit
    if edit.action == "apart":
        return [] if holds(edit, stories) else _links_to_cut(store, *edit.sides(edit.documents))
    if edit.action == "detach":
        return _broken_by_move(store, edit.movers, None)
    if edit.action == "headline" or len(set(stories)) == 1:
        return []
    later_moves = [
        other
        for other in standing(store.of_articles(edit.documents))
        if other.serial > row.serial and set(other.edit.movers) & set(edit.documents)
    ]
    if edit.action == "move":
        return later_moves + _broken_by_move(store, edit.movers, stories[-1])
    return later_moves + [
        other for other in cannot_link_edits(store, set(stories)) if other.edit.action != "move"
    ]


def _broken_by_move(store: EditStore, movers: Sequence[str], target: str | None) -> list[EditRow]:
    """The edits that break if only these articles go to the target, or to a new story."""
    broken = []
    for row in standing(store.of_articles(movers)):
        named = list(zip(row.edit.documents, row.stories, strict=True))
        if row.edit.is_tie:
            is_broken = row.edit.action == "detach" or not set(row.edit.documents) <= set(movers)
        else:
            after = [target or "" if id_ in movers else story for id_, story in named]
            is_broken = not holds(row.edit, after)
        if is_broken:
            broken.append(row)
    return broken


def _links_to_cut(store: EditStore, first: Sequence[str], second: Sequence[str]) -> list[EditRow]:
    """The oldest edit of each chain of must-links between two groups of articles."""
    cut: list[EditRow] = []
    while reached := sorted((steps := _search_links(store, first, cut)).keys() & second):
        chain, article = [], reached[0]
        while step := steps[article]:
            article, row = step
            chain.append(row)
        cut.append(min(chain, key=attrgetter("serial")))
    return cut


def _search_links(
    store: EditStore, articles: Iterable[str], without: Collection[EditRow]
) -> dict[str, tuple[str, EditRow] | None]:
    """Breadth first along must-links: for each article, the article and edit that led to it."""
    steps: dict[str, tuple[str, EditRow] | None] = dict.fromkeys(articles)
    queue, seen = deque(steps), {row.edit.id for row in without}
    while queue:
        article = queue.popleft()
        for row in standing(store.of_articles([article])):
            if row.edit.is_tie and row.edit.id not in seen:
                seen.add(row.edit.id)
                new = [id_ for id_ in row.edit.documents if id_ not in steps and id_ != ERASED]
                steps.update(dict.fromkeys(new, (article, row)))
                queue += new
    return steps


class StorylineConstraints:
    """What edits of storylines imply for stories. It caches, so make a new one after any change."""

    def __init__(self, store: EditStore) -> None:
        self._store = store
        self._groups: dict[str, list[str]] = {}
        self._cannot_link: dict[str, set[str]] = {}

    def must_link(self, story: str) -> list[str]:
        """This story, and all that a chain of edits keeps in one storyline with it."""
        if story not in self._groups:
            group, seen = [story], set()
            self._groups[story] = group
            for member in group:  # The list grows as it is read.
                for row in self._edits([member]):
                    if row.edit.is_tie and row.edit.id not in seen and member in row.stories:
                        seen.add(row.edit.id)
                        new = {s: group for s in row.stories if s and s not in self._groups}
                        self._groups |= new
                        group += new
        return self._groups[story]

    def cannot_link(self, story: str) -> set[str]:
        """The stories that cannot share a storyline with this one, and so cannot merge with it."""
        first = (group := self.must_link(story))[0]
        if first not in self._cannot_link:
            self._cannot_link[first] = {
                excluded
                for row in self._edits(group)
                for pair in cannot_link_pairs(row)
                for one, other in (pair, pair[::-1])
                if self._groups.get(one) is group
                for excluded in self.must_link(other)
            }
        return self._cannot_link[first]

    def affected_by(self, stories: Iterable[str]) -> set[str]:
        """These stories, and all whose cannot-links change when the edits of these do."""
        firsts = {self.must_link(story)[0] for story in stories}
        return {s for story in firsts for s in (*self.must_link(story), *self.cannot_link(story))}

    def _edits(self, stories: Iterable[str]) -> Iterator[EditRow]:
        return standing(self._store.of_stories(stories), "storyline")
