"""What each kind of edit does to the stories, and what it forbids afterwards."""

from collections.abc import Collection, Sequence

import numpy as np

from clustering.edits.constraints import (
    StorylineConstraints,
    cannot_link_pairs,
    holds,
    linked_groups,
    must_linked,
)
from clustering.edits.division import FREE, kept_together
from clustering.edits.store import EditStore, confining, standing
from clustering.edits.story_operations import StoryOperations
from clustering.edits.story_view import EXPIRED
from clustering.model.edits import ERASED, Edit
from clustering.native.kernel import Ints, Longs


def stories_of_edit(operations: StoryOperations, edit: Edit) -> list[str]:
    """The story of each article. For a roundup it is the one that suits the edit best."""
    view = operations.view
    choices = [
        [primary, *(story for story in others if view.key(story) is not None)]
        for primary, *others in map(view.stories_of, edit.documents)
    ]
    chosen = [stories[0] for stories in choices]
    for place, stories in enumerate(choices):
        others = {*chosen[:place], *chosen[place + 1 :]} if len(stories) > 1 else set()
        should_share = edit.action != "apart"
        chosen[place] = max(stories, key=lambda story: (story in others) == should_share)
    return chosen


def is_too_late(operations: StoryOperations, edit: Edit, stories: Sequence[str]) -> bool:
    """Whether all the stories that the edit would change have ended."""
    is_satisfied = edit.action != "detach" and holds(edit, stories)
    if edit.action != "headline" and is_satisfied:
        return False
    are_open = [operations.view.key(story) is not None for story in stories]
    if edit.action == "apart":
        are_open = [operations.view.key(story) is not None for story in _divided(edit, stories)]
    return not (all(are_open) if edit.action in ("apart", "detach") else any(are_open))


def apply_edit(
    operations: StoryOperations, store: EditStore, edit: Edit, stories: Sequence[str]
) -> dict[str, str]:
    """No standing edit may contradict this one.

    Returns each story that articles have left, with the story of those that stayed.
    """
    view, rests = operations.view, {}
    for id_, story in zip(edit.documents, stories, strict=True):
        operations.confine(id_, story)
    if edit.action == "together" and not holds(edit, stories):
        operations.merge(stories)
    elif edit.action == "apart":
        for story in _divided(edit, stories):
            members = operations.movable(story)
            seeds = np.full(len(members), FREE)
            for side, named in enumerate(edit.sides(edit.documents)):
                seeds[np.isin(members, view.articles.find(must_linked(store, named)))] = side
            operations.split(
                story, members[sides_of(operations, store, story, members, seeds) == 0]
            )
    elif edit.action == "move" and not holds(edit, stories):
        *sources, target = stories
        movers = [id_ for id_, story in zip(edit.movers, sources, strict=True) if story != target]
        if view.key(target) is None:
            operations.merge([operations.move(movers, None), target])
        else:
            operations.move(movers, target)
        rests = {story: story for story in sources if story != target}
    elif edit.action == "detach":
        leaving = view.articles.find(edit.documents)
        parts = {story: operations.split(story, leaving) for story in dict.fromkeys(stories)}
        operations.merge(part for part, _ in parts.values())
        rests = {story: rest for story, (part, rest) in parts.items() if rest != part}
    return rests


def sides_of(
    operations: StoryOperations, store: EditStore, story: str, members: Ints, seeds: Longs
) -> Longs:
    """Each member's side. Those that edits link stay together."""
    groups = map(operations.view.articles.find, linked_groups(store, story))
    return kept_together(
        operations.sides(members, seeds), (np.isin(members, one) for one in groups)
    )


def link_articles_only(
    operations: StoryOperations, store: EditStore, edit: Edit, stories: Sequence[str]
) -> str | None:
    """Put the articles of a `together` in one of their stories, if that breaks no edit.

    It is for stories that must not merge. Returns the story, or None if nothing was done.
    """
    view, group = operations.view, must_linked(store, edit.documents)
    rows = list(confining(store.of_articles(group)))
    if not all(map(view.knows, group)) or any(view.key(story) is None for story in stories):
        return None
    if any(row.left or row.edit.level != "story" or ERASED in row.edit.documents for row in rows):
        return None
    cannot_link = [
        (id_, story)
        for row in rows
        if not row.edit.is_tie
        for id_, story in zip(row.edit.documents, row.stories, strict=True)
        if id_ not in group or set(row.edit.documents) <= set(group)
    ]
    if any(id_ in group for id_, _ in cannot_link):
        return None
    target = next((story for story in stories if story not in dict(cannot_link).values()), None)
    if target:
        for id_ in group:
            operations.confine(id_, target)
    return target


def update_constraints(
    operations: StoryOperations, store: EditStore, changed: Collection[str]
) -> None:
    """Tell the grouping which stories are edited and must not merge, for those `changed`."""
    view, keys = operations.view, operations.constrained_keys
    # A split can give a story a new key, which the stories that cannot link to it must learn.
    rekeyed = [story for story in changed if keys.get(story) != view.key(story)]
    old_keys = {keys[story] for story in rekeyed if story in keys}
    pairs = (pair for row in standing(store.of_stories(rekeyed)) for pair in cannot_link_pairs(row))
    stories = {*changed}.union(*pairs)
    of_storylines = StorylineConstraints(store) if store.storyline_edit_count else None
    for story in of_storylines.affected_by(stories) if of_storylines else stories:
        keys.pop(story, None)
        if (key := view.key(story)) is None:
            continue
        if rows := list(confining(store.of_stories([story]))):
            keys[story] = key
        pairs = (pair for row in standing(rows) for pair in cannot_link_pairs(row) if story in pair)
        others = {other for pair in pairs for other in pair}
        others |= of_storylines.cannot_link(story) if of_storylines else set()
        other_keys = (key for key in map(view.key, others - {story}) if key is not None)
        operations.grouping.constrain(key, bool(rows), other_keys)
    for key in old_keys and old_keys.difference(keys.values()):  # Now an unedited piece's.
        operations.grouping.constrain(key, False, ())


def free_pieces(
    operations: StoryOperations, store: EditStore, story: str, pieces: Sequence[Longs]
) -> list[Longs]:
    """The pieces that may leave an edited story, as an event that began inside it must be able to.

    A piece stays if an edit links it to anything outside it. Only live articles show which pieces
    an edit meant, so the story stays whole once a must-linked article has expired.
    """
    view, rows = operations.view, list(standing(store.of_stories([story])))
    piece_of: dict[int | None, int] = {}
    for number, piece in enumerate(pieces):
        piece_of |= dict.fromkeys(piece.tolist(), number)
    staying: set[int | None] = set()
    for row in rows:
        if row.edit.is_tie and story in row.stories:
            if not all(map(view.knows, row.edit.documents)):
                return []
            if EXPIRED in (vertices := view.vertices(view.articles.find(row.edit.documents))):
                return []
            if len(linked := {*map(piece_of.get, vertices.tolist())}) > 1:
                staying |= linked
    if None in staying or not staying or any(story in row.left for row in rows):
        staying.add(max(range(len(pieces)), key=lambda number: len(pieces[number])))
    return [piece for number, piece in enumerate(pieces) if number not in staying]


def _divided(edit: Edit, stories: Sequence[str]) -> list[str]:
    """The stories that hold articles of both sides of an `apart`."""
    first, second = edit.sides(stories)
    return [story for story in dict.fromkeys(first) if story in second]
