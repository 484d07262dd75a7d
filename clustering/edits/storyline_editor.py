"""Applies the edits of storylines, and keeps them satisfied as their articles' stories change.

The `Editor` takes such an edit in, and keeps track of its articles' stories. Here those stories are
moved, and pinned so that the storyline tracker leaves them where they are.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter

from msgspec.structs import replace

from clustering.edits import storyline_actions
from clustering.edits.constraints import StorylineConstraints, holds
from clustering.edits.store import EditStore, labels_of, standing
from clustering.edits.storyline_actions import Plan
from clustering.edits.storyline_operations import StorylineOperations
from clustering.model.rows import EditRow
from clustering.storylines.arrays import MUST_LINKED, PINNED, REMEMBERED
from clustering.storylines.table import StorylineTable

_CLOSED = "the storyline has closed, and a closed storyline does not change"


class StorylineEditor:
    """In each batch, call `follow_articles` before the stories are placed, and `apply` after."""

    def __init__(
        self, table: StorylineTable, store: EditStore, refuse: Callable[[EditRow, str], object]
    ) -> None:
        self._operations, self._store, self._refuse = StorylineOperations(table), store, refuse
        self._update_pins(store.stories if store.storyline_edit_count else ())
        table.refresh()

    def follow_articles(self) -> None:
        """When a named article has changed story, its new story joins the old one's storyline."""
        operations, store = self._operations, self._store
        for former in sorted(filter(None, store.before_batch.values()), key=attrgetter("serial")):
            row = store.get(former.edit.id)
            is_kept = row and row.serial == former.serial and row.edit.action != "headline"
            if row and is_kept and row.status == former.status == "standing":
                for old, new in zip(former.stories, row.stories, strict=True):
                    storyline = operations.storyline_of(old)
                    if new and storyline is not None and not operations.is_pinned(new):
                        operations.move_story(new, storyline)
                        operations.pin(new, PINNED)
        self._return_restored()
        self._update_pins(self._stories_of_changed_edits())

    def apply(self) -> None:
        if self._store.storyline_edit_count or self._store.before_batch:
            self._apply_edits()
        self._operations.close_unused()

    def _apply_edits(self) -> None:
        """Undo, then enforce each edit that has changed or whose story has moved, then label."""
        store = self._store
        stories = self._stories_of_changed_edits()  # Some may lose their edit, and so their pin.
        for row in store.undone:
            self._undo(row)
        of_moved = self._edits_of(self._operations.edited_that_moved())
        due = {*store.before_batch, *(row.edit.id for row in of_moved)}
        for row in sorted(filter(None, map(store.get, due)), key=attrgetter("serial")):
            row = store[row.edit.id]
            if row.edit.level == "storyline" and row.stories and row.status != "undone":
                if not row.origins and self._is_too_late(row):
                    self._refuse(replace(row, stories=()), _CLOSED)
                else:
                    self._enforce(row)
        self._keep_names()
        stories |= self._stories_of_changed_edits()
        self._update_pins(stories)
        self._label({*stories, *self._operations.edited_that_moved()})

    def _return_restored(self) -> None:
        """Put the stories that undoings have restored in their former storylines.

        If that has ended, one that is just as it was gets a new one, and any other is placed anew.
        """
        operations, made = self._operations, dict[str, int]()
        for story, former, is_as_it_was in self._store.returning:
            if not operations.can_move(story):
                continue
            if (storyline := made.get(former, operations.open_storyline(former))) is None:
                if not is_as_it_was:
                    continue
                storyline = made[former] = operations.create()
            if storyline != operations.storyline_of(story):
                operations.move_story(story, storyline)

    def _keep_names(self) -> None:
        """When the story that a name was given by leaves its storyline, the name stays there."""
        operations, store = self._operations, self._store
        rows = [
            *self._edits_of(operations.edited_that_moved()),
            *map(store.get, store.before_batch),
        ]
        for id_ in {row.edit.id for row in rows if row and row.edit.text} - store.reattached:
            row = store[id_]
            former = store.before_batch.get(id_, row)
            if not former or former.serial != row.serial or not former.stories:
                continue
            home = operations.published_storyline_of(former.stories[0] or "")
            has_left = home is not None and home != operations.storyline_of(row.stories[0])
            if home is not None and has_left and (others := operations.members(home)):
                store.put(row, stories=(others[0],))

    def _is_too_late(self, row: EditRow) -> bool:
        """Whether the edit would have to change a storyline that has closed."""
        closed = [*map(self._operations.closed_storyline_of, row.stories)]
        if row.edit.action in ("headline", "detach"):
            return any(closed)
        return any(closed) and not holds(row.edit, closed)

    def _enforce(self, row: EditRow) -> None:
        """Move stories to satisfy an edit, unless a later one contradicts it."""
        operations, store = self._operations, self._store
        storyline_of = operations.storyline_of
        storylines = map(storyline_of, row.stories)
        origins = tuple("" if slot is None else operations.id_of(slot) for slot in storylines)

        # Step 1: the cases in which nothing moves.
        if row.edit.action == "headline":
            store.put(row, origins=row.origins or origins)
            return
        if row.edit.action == "apart" and not holds(row.edit, row.stories):
            causes = [other.edit.id for other in standing(store.of_stories(row.stories))]
            store.put(row, status="overridden", overridden_by=causes[-1] if causes else "")
            return
        is_in_force = row.status == "standing" and bool(row.origins)
        if is_in_force and storyline_actions.is_satisfied(row, storyline_of):
            return

        # Step 2: plan, and let the later edit win any conflict.
        plan = storyline_actions.plan_edit(operations, store, row)
        conflicts = self._conflicts(row, plan)
        if conflicts and is_in_force and row.edit.is_tie:
            # A merge of stories must end no edit, so only the must-linked stories are regrouped.
            linked = StorylineConstraints(store).must_link(next(filter(None, row.stories)))
            plan = [[story for story in linked if storyline_of(story) is not None]]
            conflicts = self._conflicts(row, plan)
        if conflicts and (latest := max(conflicts, key=attrgetter("serial"))).serial > row.serial:
            store.put(row, status="overridden", overridden_by=latest.edit.id)
            return
        if conflicts and row.overridden_by is not None:
            return  # Only undoing the edit that overrode it lets it override others in turn.
        for earlier in conflicts:
            store.put(earlier, status="overridden", overridden_by=row.edit.id)

        # Step 3: record how to undo the plan, and carry it out.
        if any(origins) and (not row.origins or (plan and not is_in_force)):
            row = self._with_undo_record(row, origins, moves_stories=bool(plan))
        for group in plan:
            operations.regroup(group)
        left = tuple(s for s in row.left if storyline_of(s) != storyline_of(row.stories[0]))
        store.put(row, status="standing", overridden_by=None, left=left)

    def _conflicts(self, row: EditRow, plan: Plan) -> list[EditRow]:
        broken = storyline_actions.broken_by(self._operations, self._store, plan)
        return [other for other in broken if other != row]

    def _with_undo_record(
        self, row: EditRow, origins: tuple[str, ...], *, moves_stories: bool
    ) -> EditRow:
        """`left` gets the largest story that each mover leaves behind, as a cannot-link."""
        parts = storyline_actions.parts_before(self._operations, row)
        sources = parts[: len({*origins[: len(row.edit.movers)]})] if moves_stories else ()
        left = tuple(part[0] for part in sources if part)
        if not moves_stories or row.edit.action == "apart":  # Undoing those needs no parts.
            parts = ((),) * len(parts)
        return replace(row, origins=origins, parts=parts, left=left)

    def _undo(self, row: EditRow) -> None:
        """The stories stay where they are if moving them back would break a standing edit."""
        plan = storyline_actions.plan_undo(self._operations, self._store, row)
        if not storyline_actions.broken_by(self._operations, self._store, plan):
            for group in plan:
                self._operations.regroup(group)
            if row.edit.action == "together":  # Each part takes back the name that it had.
                rows = self._edits_of(story for group in plan for story in group)
                self._store.reattached.update(
                    one.edit.id for one in rows if one.serial < row.serial
                )

    def _label(self, stories: set[str]) -> None:
        """Label the storylines that these stories are in, and those that they have left."""
        operations, store = self._operations, self._store
        storylines = {
            *map(operations.storyline_of, stories),
            *map(operations.published_storyline_of, stories),
        }
        for storyline in storylines:
            if storyline is not None:
                rows = store.of_stories(operations.edited_members(storyline))
                labels = labels_of(rows, "storyline")
                for row in labels.headline_edits:
                    store.put(row)
                operations.label(storyline, labels.edits, labels.is_edited, labels.headline)

    def _stories_of_changed_edits(self) -> set[str]:
        """The stories of the edits that this batch has changed, before and after the change."""
        before = self._store.before_batch
        rows = filter(None, [*before.values(), *map(self._store.get, before)])
        return {story for row in rows for story in row.shapes}

    def _update_pins(self, stories: Iterable[str]) -> None:
        for story in stories:
            self._operations.pin(story, max(map(_pin_of, self._edits_of([story])), default=0))

    def _edits_of(self, stories: Iterable[str]) -> list[EditRow]:
        return [row for row in self._store.of_stories(stories) if row.edit.level == "storyline"]


def _pin_of(row: EditRow) -> int:
    if row.status == "undone" or (row.status != "standing" and row.edit.action != "headline"):
        return REMEMBERED
    return MUST_LINKED if row.edit.action == "together" else PINNED
