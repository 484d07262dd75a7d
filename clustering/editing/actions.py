"""What each kind of edit does to the stories, and how that is taken back."""

from collections.abc import Sequence

from clustering.editing.circles import Circles
from clustering.editing.conflicts import barring, contradicted, holding, standing, tied
from clustering.editing.docket import Docket
from clustering.editing.workbench import Workbench
from clustering.model.edits import ERASED, Edit
from clustering.model.rows import EditRow
from clustering.stories.division import FIRST, SECOND


def homes(bench: Workbench, edit: Edit) -> list[str]:
    """The story of each article. For a roundup it is the one that suits the edit best."""
    view = bench.view
    choices = [
        [primary, *(story for story in others if view.key(story) is not None)]
        for primary, *others in map(view.stories_of, edit.documents)
    ]
    chosen = [stories[0] for stories in choices]
    for place, stories in enumerate(choices):
        others = {*chosen[:place], *chosen[place + 1 :]} if len(stories) > 1 else set()
        is_wanted = edit.action != "apart"
        chosen[place] = max(stories, key=lambda story: (story in others) == is_wanted)
    return chosen


def is_too_late(bench: Workbench, edit: Edit, stories: Sequence[str]) -> bool:
    """Whether all the stories that it would change have ended."""
    is_moot = edit.action != "detach" and (len(set(stories)) == 1) == edit.is_tie
    if edit.action != "headline" and is_moot:
        return False
    are_open = [bench.view.key(story) is not None for story in stories]
    return not (all(are_open) if edit.action == "detach" else any(are_open))


def perform(bench: Workbench, docket: Docket, edit: Edit, stories: Sequence[str]) -> list[str]:
    """Make the edit true, which no standing one forbids. Returns the stories that articles left."""
    if edit.action == "headline":
        return []
    for id_, story in zip(edit.documents, stories, strict=True):
        bench.confine(id_, story)
    is_one = len(set(stories)) == 1
    if edit.action == "together" and not is_one:
        bench.unite(stories)
    elif edit.action == "apart" and is_one:
        first, second = (set(tied(docket, [id_])) for id_ in edit.documents)
        sides = bench.sides(stories[0], first, second)
        bench.part(stories[0], _first_side(docket, sides, first | second))
    elif edit.action == "move" and not is_one:
        if bench.view.key(stories[1]) is None:
            bench.unite([bench.carry(edit.documents[0], None), stories[1]])
        else:
            bench.carry(edit.documents[0], stories[1])
        return [stories[0]]
    elif edit.action == "detach":
        parts = [bench.part(story, set(edit.documents)) for story in dict.fromkeys(stories)]
        bench.unite(part for part, _ in parts)
        return [rest for part, rest in parts if rest != part]
    return []


def tie_alone(bench: Workbench, docket: Docket, edit: Edit, stories: Sequence[str]) -> str | None:
    """Put the articles of a `together` in one of their stories, if that breaks no edit.

    It serves where the stories themselves are kept apart. Returns the story.
    """
    view, group = bench.view, tied(docket, edit.documents)
    rows = list(holding(docket.naming(group)))
    if not all(map(view.knows, group)) or any(view.key(story) is None for story in stories):
        return None
    if any(row.left or row.edit.level != "story" or ERASED in row.edit.documents for row in rows):
        return None
    shunned = [
        (id_, story)
        for row in rows
        if not row.edit.is_tie
        for id_, story in zip(row.edit.documents, row.stories, strict=True)
        if id_ not in group or set(row.edit.documents) <= set(group)
    ]
    if any(id_ in group for id_, _ in shunned):
        return None
    target = next((story for story in stories if story not in dict(shunned).values()), None)
    for id_ in group if target else ():
        bench.confine(id_, target or "")
    return target


def revert(bench: Workbench, docket: Docket, row: EditRow) -> None:
    """Take back what an edit did, as far as those that still stand allow. It has been dropped."""
    view, edit = bench.view, row.edit
    stories = [story for story in dict.fromkeys(row.stories) if story]
    if edit.action == "together" and view.key(stories[0]) is not None:
        if not _part_again(bench, docket, row):
            bench.review(stories[0])
    elif edit.action in ("apart", "detach"):
        was_one = len(set(row.origins)) == 1
        stories = list(dict.fromkeys([*stories, *filter(None, row.left)]))
        if was_one and any(view.key(story) is not None for story in stories):
            is_barred = barring(docket, stories) or _are_rivals(docket, stories)
            if len(stories) > 1 and not is_barred:
                bench.unite(stories)
        elif edit.action == "detach":
            _send_back(bench, docket, row)
    elif edit.action == "move" and len(set(row.origins)) > 1:
        _send_back(bench, docket, row)


def _are_rivals(docket: Docket, stories: Sequence[str]) -> bool:
    """Whether edits of storylines keep any two of them apart."""
    circles = Circles(docket)
    return any(not circles.rivals(story).isdisjoint(stories) for story in stories)


def _first_side(docket: Docket, sides: dict[str, int], decided: set[str]) -> set[str]:
    """The members that go FIRST, once those that are tied go as most of them would."""
    for id_ in docket.named_among(sides):
        if id_ not in decided:
            group = [one for one in tied(docket, [id_]) if one in sides]
            votes = [sides[one] for one in group]
            sides |= dict.fromkeys(group, max((FIRST, SECOND), key=votes.count))
            decided.update(group)
    return {id_ for id_, side in sides.items() if side == FIRST}


def _part_again(bench: Workbench, docket: Docket, row: EditRow) -> bool:
    """Divide a story into those that were joined. Returns whether it came apart at all."""
    view, (story, *_) = bench.view, row.stories
    assert story
    known = {
        id_: origin
        for id_, origin in zip(row.edit.documents, row.origins, strict=True)
        if view.knows(id_)
    }
    ties = [other for other in standing(docket.shaping([story])) if other.edit.is_tie]
    if not all(view.knows(id_) for tie in ties for id_ in tie.edit.documents if id_ != ERASED):
        return False  # A forgotten article could not be taken to its side.
    confirmations = [tie.edit.documents for tie in ties if len(set(tie.origins)) == 1]
    has_parted = False
    for origin in list(dict.fromkeys(known.values()))[1:]:
        first = set(tied(docket, [id_ for id_ in known if known[id_] == origin]))
        second = set(tied(docket, [id_ for id_ in known if known[id_] != origin]))
        sides = bench.sides(story, first, second)
        if first.isdisjoint(second) and not any(
            {FIRST, SECOND} <= set(map(sides.get, named)) for named in confirmations
        ):
            leaving = _first_side(docket, sides, first | second)
            story, has_parted = bench.part(story, leaving)[1], True
    return has_parted


def _send_back(bench: Workbench, docket: Docket, row: EditRow) -> None:
    """Return moved articles to their stories, or else start those afresh."""
    view, targets = bench.view, dict[str, str]()
    for id_, origin in zip(row.edit.movers, row.origins, strict=False):
        if not view.knows(id_) or view.key(here := view.stories_of(id_)[0]) is None:
            continue
        former = targets.get(origin) or view.survivor(origin)
        target = former if view.key(former) is not None else None
        back = EditRow(Edit(row.edit.id, "move", (id_, ERASED)), row.serial)
        pair = [here, target or ""]
        if target != here and not (contradicted(docket, back, pair) or _are_rivals(docket, pair)):
            targets[origin] = bench.carry(id_, target)
