"""Plans what each kind of edit does to the storylines, and how it is undone.

A plan is a list of groups of stories. Each group becomes one storyline, and other stories stay.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from clustering.edits.constraints import cannot_link_pairs
from clustering.edits.store import EditStore, standing
from clustering.edits.storyline_operations import StorylineOperations
from clustering.model.rows import EditRow

Plan = list[list[str]]

_MAX_UNDO_STORIES = 2000
"""The most stories that an edit records, to put them back when it is undone. It bounds the row."""


def is_satisfied(row: EditRow, storyline_of: Callable[[str | None], int | None]) -> bool:
    """A story that is in no open storyline breaks no edit."""
    if row.edit.is_tie and len({*map(storyline_of, row.stories)} - {None}) > 1:
        return False
    pairs = (map(storyline_of, pair) for pair in cannot_link_pairs(row))
    return not any(one is not None and one == other for one, other in pairs)


def broken_by(operations: StorylineOperations, store: EditStore, plan: Plan) -> list[EditRow]:
    """The applied edits that are satisfied now, and would not be after the plan."""
    planned = {story: -1 - number for number, group in enumerate(plan) for story in group}

    def planned_storyline_of(story: str | None) -> int | None:
        return planned.get(story or "") or operations.storyline_of(story)

    return [
        row
        for row in _applied(store.of_stories(planned))
        if is_satisfied(row, operations.storyline_of)
        and not is_satisfied(row, planned_storyline_of)
    ]


def plan_edit(operations: StorylineOperations, store: EditStore, row: EditRow) -> Plan:
    named = _placed(operations, row.stories)
    storylines = {*map(operations.storyline_of, named)}
    match row.edit.action:
        case "together" if len(storylines) > 1:
            return [_whole_storylines(operations, named)]
        case "apart":
            return _plan_apart(operations, store, row)
        case "move" if len(storylines) > 1:
            movers, target = (_placed(operations, s) for s in (row.stories[:-1], row.stories[-1:]))
            return [list(dict.fromkeys([*movers, *_whole_storylines(operations, target)]))]
        case "detach" if named:
            return [named]
    return []


def _plan_apart(operations: StorylineOperations, store: EditStore, row: EditRow) -> Plan:
    """The first side of each storyline that has stories of both."""
    by_storyline = defaultdict[int | None, dict[str, int]](dict)
    for side, stories in enumerate(row.edit.sides(row.stories)):
        for story in _placed(operations, stories):
            by_storyline[operations.storyline_of(story)][story] = side
    divided = (seeds for seeds in by_storyline.values() if len({*seeds.values()}) > 1)
    return [_sides(operations, store, seeds, cuts_links=True)[0] for seeds in divided]


def parts_before(operations: StorylineOperations, row: EditRow) -> tuple[tuple[str, ...], ...]:
    """For each storyline that an edit names, its largest stories besides those about to leave."""
    storylines = dict.fromkeys(map(operations.storyline_of, row.stories))
    movers = row.stories[: len(row.edit.movers)]
    limit = max(_MAX_UNDO_STORIES // len(storylines), 1)
    members = ([] if slot is None else operations.members(slot) for slot in storylines)
    return tuple(tuple(s for s in stories if s not in movers)[:limit] for stories in members)


def plan_undo(operations: StorylineOperations, store: EditStore, row: EditRow) -> Plan:
    """The edit must have been dropped from the store. An origin is a storyline before the edit."""
    stories = (story and operations.survivor(story) for story in row.stories)
    origin_of = {
        story: origin
        for story, origin in zip(stories, row.origins, strict=True)
        if story and origin and operations.storyline_of(story) is not None
    }
    if not origin_of or (_had_one_origin(row) and row.edit.action in ("together", "move")):
        return []
    if row.edit.action == "apart":
        by_origin = defaultdict(list)
        for story, origin in origin_of.items():
            by_origin[origin].append(story)
        return [_whole_storylines(operations, some) for some in by_origin.values() if len(some) > 1]
    parts = dict(zip(dict.fromkeys(row.origins), row.parts, strict=True))
    if row.edit.action != "together":
        return _plan_return(operations, row, origin_of, parts)
    side_of = {origin: side for side, origin in enumerate(parts)}
    seeds = {story: side_of[origin] for story, origin in origin_of.items()}
    for origin, part in parts.items():
        seeds |= dict.fromkeys(_survivors(operations, part), side_of[origin])
    return _sides(operations, store, seeds, cuts_links=False)[1:]


def _plan_return(
    operations: StorylineOperations,
    row: EditRow,
    origin_of: Mapping[str, str],
    parts: Mapping[str, tuple[str, ...]],
) -> Plan:
    """Send the stories of a `move` or `detach` back to the stories that they left behind."""
    movers = {story and operations.survivor(story) for story in row.stories[: len(row.edit.movers)]}
    by_origin = defaultdict(list)
    for story in filter(movers.__contains__, origin_of):
        by_origin[origin_of[story]].append(story)
    groups: dict[object, list[str]] = {}
    for origin, returning in by_origin.items():
        left = _survivors(operations, row.left) if parts[origin] and len(by_origin) == 1 else []
        target = (left or _survivors(operations, parts[origin]))[:1]
        group = groups.setdefault(operations.storyline_of(target[0]) if target else origin, [])
        group += _whole_storylines(operations, returning) if _had_one_origin(row) else returning
        group += [story for story in _whole_storylines(operations, target) if story not in movers]
    return [list(dict.fromkeys(group)) for group in groups.values()]


def _sides(
    operations: StorylineOperations, store: EditStore, seeds: Mapping[str, int], *, cuts_links: bool
) -> Plan:
    """Divide the first seed's storyline. Must-linked stories go to the side of their majority.

    With `cuts_links`, the oldest link is ignored in each chain that connects two sides.
    """
    storyline = operations.storyline_of(next(iter(seeds)))
    assert storyline is not None
    sides, linked_with = operations.sides(storyline, seeds), dict[str, set[str]]()
    for row in reversed(_applied(store.of_stories(sides))):
        if row.edit.is_tie:
            named = (story for story in row.stories if story and story in sides)
            linked = set().union(*(linked_with.get(story, {story}) for story in named))
            if not (cuts_links and len({seeds[story] for story in linked & seeds.keys()}) > 1):
                linked_with |= dict.fromkeys(linked, linked)
    for linked in {id(linked): linked for linked in linked_with.values()}.values():
        votes = Counter(sides[story] for story in (linked & seeds.keys()) or linked)
        sides |= dict.fromkeys(linked, max(sorted(votes), key=votes.__getitem__))
    groups = defaultdict(list)
    for story, side in sides.items():
        groups[side].append(story)
    return list(groups.values())


def _whole_storylines(operations: StorylineOperations, stories: Iterable[str]) -> list[str]:
    """Every story that shares a storyline with one of these."""
    storylines = dict.fromkeys(map(operations.storyline_of, stories))
    return [story for slot in storylines if slot is not None for story in operations.members(slot)]


def _placed(operations: StorylineOperations, stories: Iterable[str | None]) -> list[str]:
    """Those that are in an open storyline, each once."""
    return [s for s in dict.fromkeys(stories) if s and operations.storyline_of(s) is not None]


def _survivors(operations: StorylineOperations, stories: Iterable[str]) -> list[str]:
    return _placed(operations, map(operations.survivor, stories))


def _had_one_origin(row: EditRow) -> bool:
    return len({*row.origins} - {""}) == 1


def _applied(rows: Iterable[EditRow]) -> list[EditRow]:
    """An edit of storylines gets its `origins` when it is first applied."""
    return [row for row in standing(rows, "storyline") if row.origins]
