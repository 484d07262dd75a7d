"""Records what an edit is about to change, and restores that when the edit is undone.

A record knows articles by their numbers of arrival, so a retraction leaves nothing to erase in it.
An edit with no record, as after a rebuild, is undone from the articles that it names.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clustering.edits.constraints import (
    StorylineConstraints,
    cannot_link_edits,
    contradicted,
    linked_groups,
)
from clustering.edits.division import FREE
from clustering.edits.store import EditStore, confining, standing
from clustering.edits.story_actions import sides_of
from clustering.edits.story_operations import StoryOperations
from clustering.edits.story_view import EXPIRED
from clustering.model.edits import ERASED, Edit
from clustering.model.rows import Before, EditRow, Origin
from clustering.native.kernel import NO_INTS, Flags, Ints

_MAX_MEMBERS = 100_000
"""The most members that a record lists, the smallest stories' first. It bounds the row."""
_MAX_SHARED = 1000
"""The same for the roundups."""
_ARRIVAL = np.dtype("<u4")
"""The low bits tell one story's members apart."""

Homes = dict[str, str]
"""By the id of a story before the edit, the story that stands for it now."""


def record(
    operations: StoryOperations, store: EditStore, edit: Edit, stories: Sequence[str]
) -> Before:
    """Call it before the edit is applied to these stories."""
    view, arrivals = operations.view, operations.view.articles["arrival"]
    others = (story for id_ in filter(view.knows, edit.documents) for story in view.stories_of(id_))
    members = {story: view.members(story) for story in dict.fromkeys([*stories, *others])}
    merging = set(stories) if (edit.action, edit.level) == ("together", "story") else set()
    room, origins = _MAX_MEMBERS * (len(merging) > 1), []
    for story, slots in sorted(members.items(), key=lambda pair: len(pair[1])):
        listed = slots[::-1][: room * (story in merging)]
        room -= len(listed)
        lead = view.field(story, "lead")
        attached = (row for row in store.of_stories([story]) if row.edit.text or story in row.left)
        origins.append(
            Origin(
                story,
                arrivals[listed].astype(_ARRIVAL).tobytes(),
                int(arrivals[view.articles.slot(lead)]) if view.knows(lead or "") else 0,
                view.field(story, "storyline"),
                tuple(row.edit.id for row in attached),
            )
        )
    every = np.unique(np.concatenate(list(members.values())))
    shared = every[view.are_shared(every) | operations.are_roundups(every)]
    shared = shared[np.argsort(arrivals[shared])][-_MAX_SHARED:]
    roundups = zip(*view.articles.read(shared, "arrival", "id"), strict=True)
    return Before(
        operations.progress.arrivals,
        tuple(origins),
        tuple((arrival, tuple(view.stories_of(id_))) for arrival, id_ in roundups),
    )


def undo(operations: StoryOperations, store: EditStore, row: EditRow) -> tuple[bool, list[str]]:
    """Reverse an edit that has been dropped from the store, as far as standing edits allow.

    Returns whether all of it was reversed, and the stories that it concerned.
    """
    view, homes, is_whole = operations.view, Homes(), True
    if row.edit.level == "story":
        reverse = {"together": _divide_again, "apart": _join_again}.get(row.edit.action, _move_back)
        is_whole = reverse(operations, store, row, homes)
    homes = {origin: view.survivor(home) for origin, home in homes.items()}
    for origin, home in homes.items():
        is_gone = view.has_story(origin) and (
            view.survivor(origin) != origin or not len(view.members(origin))
        )
        if is_gone and view.successor(origin) != view.successor(home):  # Or the links would circle.
            view.note_restored(origin, home)
    if row.before:
        homes = {origin.id: view.successor(origin.id) for origin in row.before.origins} | homes
        homes = {origin: home for origin, home in homes.items() if view.has_story(home)}
        _restore_articles(operations, store, row.before, homes)
        _restore_labels(operations, store, row, homes)
    return is_whole, list(homes.values())


def _divide_again(
    operations: StoryOperations, store: EditStore, row: EditRow, homes: Homes
) -> bool:
    """Give each merged story its members back, and divide those that have arrived since."""
    view, origins = operations.view, list(dict.fromkeys(row.origins))
    story = next(filter(None, row.stories))
    if len(origins) == 1 or view.key(story) is None:
        return len(origins) == 1
    members = operations.movable(story)
    recorded = np.full(len(members), FREE)
    for origin in row.before.origins if row.before else ():
        if origin.members:
            recorded[_are_listed(operations, members, [origin])] = origins.index(origin.id)
    for id_, former in zip(row.edit.documents, row.origins, strict=True):
        recorded[members == view.articles.slot(id_)] = origins.index(former)
    if (recorded == FREE).all():
        return False
    largest = int(np.bincount(recorded[recorded != FREE]).argmax())
    keeper = origins.index(story) if story in origins else largest

    seeds, is_whole = recorded.copy(), True
    if row.before:  # These came with a later merge, or did not fit in the record.
        is_old = view.articles["arrival"][members] <= row.before.arrivals
        seeds[is_old & (recorded == FREE)] = keeper
    for group in linked_groups(store, story):
        is_linked = np.isin(members, view.articles.find(group))
        linked = {*seeds[is_linked & (recorded != FREE)].tolist()}
        if not all(map(view.knows, group)):  # A forgotten article cannot leave.
            linked.add(keeper)
        if linked:
            side, is_whole = (
                keeper if keeper in linked else min(linked),
                is_whole and len(linked) < 2,
            )
            links = (link.before for link in standing(store.of_articles(group)) if link.before)
            brought = _are_listed(operations, members, [one for b in links for one in b.origins])
            is_linked |= np.isin(seeds, list(linked)) | (brought & (recorded == FREE))
            seeds[is_linked] = side

    sides = sides_of(operations, store, story, members, seeds)
    for side, origin_id in enumerate(origins):
        if side != keeper and (leaving := members[sides == side]).size:
            homes[origin_id] = operations.split(story, leaving, may_keep_id=False)[0]
    return is_whole


def _join_again(operations: StoryOperations, store: EditStore, row: EditRow, homes: Homes) -> bool:
    parts = defaultdict[str, dict[str, None]](dict)
    for origin, story in zip(row.origins, row.stories, strict=True):
        if story:
            parts[origin][story] = None
    is_whole = True
    for origin, some in parts.items():
        stories = list(dict.fromkeys(map(operations.view.survivor, some)))
        if len(stories) > 1 and _may_merge(operations, store, stories):
            operations.merge(stories)
            homes[origin] = next(s for s in stories if _is_open(operations, s))
        else:
            is_whole &= len(stories) == 1
    return is_whole


def _move_back(operations: StoryOperations, store: EditStore, row: EditRow, homes: Homes) -> bool:
    """Return moved articles to their stories. One that has ended is restored under a new id."""
    view, edit, by_origin = operations.view, row.edit, defaultdict[str, list[str]](list)
    for id_, origin in zip(edit.movers, row.origins, strict=False):
        if view.knows(id_) and (edit.action, origin) != ("move", row.origins[-1]):
            by_origin[origin].append(id_)
    is_single = len(set(row.origins)) == 1
    rests = dict(row.before.rests if row.before else zip(row.origins * is_single, row.left))  # noqa: B905
    is_whole = True
    for origin, ids in by_origin.items():
        here, former = view.stories_of(ids[0])[0], view.successor(rests.get(origin, origin))
        was_absorbed = edit.action == "detach" and not is_single and origin not in (here, *rests)
        if here == former and not was_absorbed:
            continue
        target = former if here != former and view.key(former) is not None else None
        goes_whole = (
            edit.action == "detach" and is_single and _has_only_grown(operations, store, row)
        )
        back = EditRow(Edit(edit.id, "move", (*ids, ERASED)), row.serial)
        if goes_whole and target and _may_merge(operations, store, [here, target]):
            operations.merge([here, target])
            homes[origin] = target
        elif contradicted(store, back, [*[here] * len(ids), target or ""]) or (
            target in StorylineConstraints(store).cannot_link(here)
        ):
            is_whole = False
        else:
            has_ended = not target and former != here and view.has_story(former)
            if has_ended and _may_reopen(operations, store, former):
                target = operations.reopen(former)
            homes[origin] = operations.move(ids, target)
    if edit.action == "move" and row.stories[-1]:  # If the target had ended, it has a new id.
        homes.setdefault(row.origins[-1], row.stories[-1])
    return is_whole


def _has_only_grown(operations: StoryOperations, store: EditStore, row: EditRow) -> bool:
    """Whether the story that a `detach` made has gained only articles that arrived afterwards."""
    view, story = operations.view, next(filter(None, row.stories))
    others = np.setdiff1d(operations.movable(story), view.articles.find(row.edit.documents))
    arrivals, ids = view.articles.read(others, "arrival", "id")
    is_mixed = row.before and arrivals and min(arrivals) <= row.before.arrivals
    return not (is_mixed or any(standing(store.of_articles(ids))))


def _restore_articles(
    operations: StoryOperations, store: EditStore, before: Before, homes: Homes
) -> None:
    """Make reprints and roundups of the articles that were, and give roundups their stories."""
    if not (before.separations or before.roundups):
        return
    view = operations.view
    members = np.concatenate([NO_INTS, *map(view.members, homes.values())])
    ids: dict[int, str] = dict(zip(*view.articles.read(members, "arrival", "id"), strict=True))
    remade: dict[int, int] = {}
    for arrival, serial, originals, edges in reversed(before.separations):
        own = view.vertices(view.articles.find([id_]))[0] if (id_ := ids.get(arrival)) else EXPIRED
        if not id_ or own == EXPIRED or (edges is not None and _is_confined(store, id_)):
            continue
        vertex = remade.get(serial, operations.corpus.vertex_of(serial))
        if vertex is None and edges is not None:
            remade[serial] = operations.make_roundup(id_, edges)
        elif vertex in (None, own) or not _may_rejoin(operations, store, id_, vertex):
            continue
        else:
            operations.make_reprint(id_, vertex)
        known = {ids[one]: ids.get(original) for one, original in originals if one in ids}
        operations.tracker.reprints.restore(known)
    for arrival, stories in before.roundups:
        if (id_ := ids.get(arrival)) and not _is_confined(store, id_):
            gained = [story for story in view.stories_of(id_) if story not in homes.values()]
            for story in stories:
                is_out = story in homes and homes[story] not in view.stories_of(id_)
                if is_out and _may_reopen(operations, store, homes[story]):
                    view.note_restored(homes[story], new := operations.reopen(homes[story]))
                    homes[story] = new
            former = (homes.get(story) or view.successor(story) for story in stories)
            operations.share(id_, list(dict.fromkeys([*former, *gained])))


def _may_reopen(operations: StoryOperations, store: EditStore, story: str) -> bool:
    """Whether it has ended, and no edit links a member to a forgotten one, which cannot follow."""
    view, groups = operations.view, linked_groups(store, story)
    return view.key(story) is None and all(view.knows(id_) for group in groups for id_ in group)


def _may_rejoin(operations: StoryOperations, store: EditStore, article: str, vertex: int) -> bool:
    """Whether the article would stay in its story, and bring no edit to a roundup."""
    view = operations.view
    original = view.articles["id"][operations.tracker.vertex_articles.of(vertex)[0]]
    if operations.corpus.graph.roundup[vertex]:
        return not _is_confined(store, article)
    return view.stories_of(original) == view.stories_of(article)


def _restore_labels(
    operations: StoryOperations, store: EditStore, row: EditRow, homes: Homes
) -> None:
    """Give stories their edits back, and their leads and storylines if nothing has arrived."""
    assert row.before
    view, arrivals = operations.view, operations.view.articles["arrival"]
    for origin in row.before.origins:
        if not (home := homes.get(origin.id)):
            continue
        for other in filter(None, map(store.get, origin.edits)):
            _reattach(store, other, view.survivor(origin.id), home)
        members = view.members(home)
        is_as_it_was = arrivals[members].max(initial=0) <= row.before.arrivals
        leads = members[arrivals[members] == origin.lead]
        if is_as_it_was and len(leads) and view.may_change(home):
            view.restore_lead(home, int(leads[0]))
        if row.edit.level == "story" and origin.storyline and (is_as_it_was or home != origin.id):
            store.returning.append((home, origin.storyline, is_as_it_was))


def _reattach(store: EditStore, row: EditRow, story: str, home: str) -> None:
    """Take an edit's headline, or its cannot-link, from a story to the one that was restored."""
    if story == home:
        return
    if row.edit.text and row.stories == (story,):
        store.put(row, stories=(home,))
        store.reattached.add(row.edit.id)
    elif story in row.left:
        at = row.left.index(story)
        store.put(row, left=(*row.left[:at], home, *row.left[at + 1 :]))


def _are_listed(operations: StoryOperations, members: Ints, origins: Sequence[Origin]) -> Flags:
    listed = np.frombuffer(b"".join(origin.members for origin in origins), _ARRIVAL)
    return np.isin(operations.view.articles["arrival"][members].astype(_ARRIVAL), listed)


def _may_merge(operations: StoryOperations, store: EditStore, stories: Sequence[str]) -> bool:
    """Whether one is open, and no edit of either level keeps any two apart."""
    constraints = StorylineConstraints(store)
    return (
        any(_is_open(operations, story) for story in stories)
        and not cannot_link_edits(store, stories)
        and all(constraints.cannot_link(story).isdisjoint(stories) for story in stories)
    )


def _is_open(operations: StoryOperations, story: str) -> bool:
    return operations.view.key(operations.view.survivor(story)) is not None


def _is_confined(store: EditStore, article: str) -> bool:
    return any(confining(store.of_articles([article])))
