"""Takes an edit through its life: waiting, standing or overridden, and undone or dropped.

A standing edit records the story of each of its articles, and follows those stories through merges.
So it still holds after the articles have expired, and after they are forgotten.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from operator import attrgetter

from msgspec.structs import replace

from clustering.edits import story_actions, story_undo
from clustering.edits.constraints import cannot_link_pairs, contradicted, holds, must_linked
from clustering.edits.store import EditStore, confining, labels_of, standing
from clustering.edits.story_operations import StoryOperations
from clustering.edits.story_view import StoryView
from clustering.model.edits import ERASED, Edit, Submission
from clustering.model.rows import ArticleRow, EditRow
from clustering.model.updates import Update

_ONLY_HEADLINES = (
    "only headlines can be edited under the paper profile, or an algorithm without stars"
)
_ENDED = "the story has ended, and an ended story does not change"
_ONE_STORY = "these articles are in one story, so set them apart as stories first"
_RETRACTED = "an article that it names was retracted"
_HELD = "its stories stay as they are, since another edit holds them so or they have ended"


class Editor:
    """It applies the edits of stories. The `StorylineEditor` applies those of storylines."""

    def __init__(self, rows: Mapping[str, EditRow | None]) -> None:
        self.store = EditStore(rows)
        self._unlabelled: set[str] = set()
        self._now: int | None = None

    def adopt(self, view: StoryView, operations: StoryOperations | None) -> None:
        """Call it when the vertices are renumbered. With no `operations`, only headlines work."""
        self._view, self._operations = view, operations
        self._constrain(self.store.stories)
        # In format 2, an ended story kept an edit's headline after the edit was undone.
        self._unlabelled.update(s for s in view.retitled() if not self._has_headline(s))

    def start_batch(self, update: Update, now: int | None) -> None:
        self._update, self._now = update, now
        self.store.start_batch()

    def submit(self, submissions: Sequence[Submission], time: int) -> None:
        """Sending an edit again changes nothing. A different edit with the same id replaces it."""
        for place, one in enumerate(submissions):
            former = self.store.get(one.id)
            if former and former.edit == one.edit and former.status != "refused":
                continue
            self._start_change(time)
            if former and former.status != "undone":
                self._undo(self.store[one.id], one)
            if one.edit:
                row = EditRow(one.edit, (self._update.batch, place), one.at, one.origin, self._now)
                self._apply(self.store.put(row))

    def named_among(self, articles: Iterable[ArticleRow]) -> list[str]:
        return self.store.named_among(map(attrgetter("id"), articles)) if self.store else []

    def put_back(self, articles: Sequence[str], time: int) -> None:
        """Return named articles to their edits' stories, after they were revised or read again."""
        for id_ in articles:
            self._start_change(time)
            if (row := next(confining(self.store.of_articles([id_])), None)) and self._operations:
                story = row.stories[row.edit.documents.index(id_)]
                if story and self._view.key(story) is not None:
                    self._operations.confine(id_, story)
                else:
                    self._start_new_story(self._operations, id_)

    def apply_waiting(self, articles: Sequence[str], time: int) -> None:
        """Apply the edits that waited for these articles."""
        for row in self.store.of_articles(articles):
            if row.status == "waiting":
                self._start_change(time)
                self._apply(row, has_waited=True)

    def split_stories(self, time: int) -> bool:
        """Split edited stories like any others, where edits allow. Returns whether any split."""
        if not (operations := self._operations):
            return False
        has_split = False
        for key, pieces in operations.grouping.split_candidates(operations.corpus.graph):
            self._start_change(time)
            rest = story = self._view.story_at(key)
            if free := story_actions.free_pieces(operations, self.store, story, pieces):
                for piece in free:
                    rest, has_split = operations.split_off(rest, piece), True
                self._follow_rearranging("", [story])
        return has_split

    def erase(self, retracted: Iterable[str]) -> None:
        """Remove retracted articles from their edits. What an edit did to other articles stays."""
        for row in self.store.of_articles(gone := set(retracted)):
            edit = row.edit
            rest = _with_erased(row, [id_ in gone for id_ in edit.documents])
            if row.status == "waiting":
                self.refuse(rest, _RETRACTED)
            elif any(rest.edit.movers or rest.edit.documents):
                self.store.put(rest)
            else:
                self.store.drop(edit.id)
            self._spend(row)
        self._follow_merges()
        self._flush_touched()

    def overdue(self, before: int | None) -> list[EditRow]:
        """The edits that began to wait, or were refused, before a time."""
        if before is None:
            return []
        return [row for row in self.store.pending() if (row.since or 0) < before]

    def finish_batch(self, give_up_before: int | None) -> None:
        """Give up on overdue edits, and label the stories whose edits have changed.

        The story tracker must be settled.
        """
        if not (self.store or self.store.touched or self._unlabelled):
            return
        for row in self.overdue(give_up_before):
            if row.status == "refused":
                self.store.drop(row.edit.id)
            else:
                missing = self._missing(row.edit) or row.edit.documents[0]
                self.refuse(row, f"no article has the id {missing!r:.200}")
        self._follow_merges()
        self._locate(self.store.of_articles(self.store.named_among(self._view.moved())))
        self._flush_touched()
        for story in sorted(self._unlabelled):
            labels = labels_of(self.store.of_stories([story]))
            for row in labels.headline_edits:
                self.store.put(row)
            self._view.label(story, labels.edits, labels.is_edited, labels.headline)
        self._unlabelled.clear()
        self.store.touched.clear()

    def forget(self, stories: Sequence[str]) -> None:
        """Remove forgotten stories from their edits. An edit is dropped with its last story."""
        for row in self.store.of_stories(gone := set(stories)) if self.store else ():
            rest = _with_erased(row, [story in gone for story in row.stories])
            if rest.edit != row.edit:
                self._spend(row)
            if set(row.shapes) <= gone:
                self.store.drop(row.edit.id)
            else:
                self.store.put(
                    rest,
                    stories=tuple(None if story in gone else story for story in row.stories),
                    left=tuple(story for story in row.left if story not in gone),
                )
        self._constrain(self.store.touched)
        self.store.touched.clear()

    def refuse(self, row: EditRow, reason: str) -> None:
        row = self.store.put(row, status="refused", reason=reason, since=self._now)
        self._update.refused_edits.append(row)
        self._spend(row)

    def _spend(self, row: EditRow) -> None:
        """Have its record deleted from the topic, as its undoing has done already."""
        if row.status != "undone":
            self._update.spent_edits.append(row.edit.id)

    def _has_headline(self, story: str) -> bool:
        return labels_of(self.store.of_stories([story])).headline is not None

    def _start_change(self, time: int) -> None:
        self._follow_merges()
        if self._operations:
            self._operations.time = time
            self._operations.separations.clear()

    def _missing(self, edit: Edit) -> str | None:
        """The first unknown id. An edit of storylines may name a story in place of an article."""
        view, takes_stories = self._view, edit.level == "storyline"
        unknown = (id_ for id_ in edit.documents if not view.knows(id_))
        return next((id_ for id_ in unknown if not (takes_stories and view.has_story(id_))), None)

    def _story_of(self, id_: str) -> str:
        view = self._view
        return view.stories_of(id_)[0] if view.knows(id_) else view.survivor(id_)

    def _apply(self, row: EditRow, *, has_waited: bool = False) -> None:
        """Apply an edit, unless it must wait for an article or is refused."""
        operations, edit = self._operations, row.edit
        if not operations and edit.action != "headline":
            self.refuse(row, _ONLY_HEADLINES)
        elif self._missing(edit) is not None:
            return
        elif not operations or edit.action == "headline":
            self._accept_headline(row)
        elif edit.level == "storyline":
            self._accept_storyline_edit(operations, row)
        else:
            self._apply_to_stories(operations, row, has_waited=has_waited)

    def _accept_headline(self, row: EditRow) -> None:
        """The text is written when the story or the storyline is labelled."""
        story = self._story_of(row.edit.documents[0])
        if row.edit.level == "story" and self._view.key(story) is None:
            self.refuse(row, _ENDED)
        else:
            self.store.put(row, status="standing", since=None, stories=(story,))

    def _apply_to_stories(
        self, operations: StoryOperations, row: EditRow, *, has_waited: bool
    ) -> None:
        """Rearrange stories to satisfy an edit, unless a later one contradicts it."""
        store, edit = self.store, row.edit
        stories = tuple(story_actions.stories_of_edit(operations, edit))
        if row.before and _is_in_effect(operations, row):
            store.put(row, status="standing", overridden_by=None)
            self._flush_touched()
            return
        if story_actions.is_too_late(operations, edit, stories):
            if row.status == "waiting":
                self.refuse(row, _ENDED)
            return
        conflicts = contradicted(store, row, stories)
        # Its author had not seen these stories, and so did not mean to undo their division.
        is_uninformed = conflicts and has_waited and edit.action == "together"
        if is_uninformed and (
            story := story_actions.link_articles_only(operations, store, edit, stories)
        ):
            self._after_rearranging(edit.id, stories)
            stories, conflicts = (story,) * len(stories), []
        row = replace(row, since=None, stories=stories, origins=stories, left=(), before=None)
        if conflicts and (latest := max(conflicts, key=attrgetter("serial"))).serial > row.serial:
            store.put(row, status="overridden", overridden_by=latest.edit.id)
            return
        for earlier in conflicts:
            store.put(earlier, status="overridden", overridden_by=edit.id)
        before = story_undo.record(operations, store, edit, stories)
        rests = story_actions.apply_edit(operations, store, edit, stories)
        before = before._replace(separations=(*operations.separations,), rests=(*rests.items(),))
        left = tuple(map(self._view.survivor, rests.values()))
        store.put(row, status="standing", overridden_by=None, left=left, before=before)
        self._after_rearranging(edit.id, [origin.id for origin in before.origins])

    def _accept_storyline_edit(self, operations: StoryOperations, row: EditRow) -> None:
        """Record the edit's stories. The `StorylineEditor` applies it at the end of the batch."""
        edit, stories = row.edit, tuple(map(self._story_of, row.edit.documents))
        if edit.action == "apart" and not holds(edit, stories):
            self.refuse(row, _ONE_STORY)
            return
        view, before = self._view, None
        named = [pair for pair in zip(edit.documents, stories, strict=True) if view.knows(pair[0])]
        are_roundups = operations.are_roundups(view.articles.find(id_ for id_, _ in named))
        if are_roundups.any():
            before = story_undo.record(operations, self.store, edit, stories)
            for id_, story in compress(named, are_roundups):
                operations.confine(id_, story)
            before = before._replace(separations=(*operations.separations,))
        self.store.put(row, status="standing", since=None, stories=stories, before=before)
        self._after_rearranging(edit.id, [one.id for one in before.origins] if before else stories)

    def _undo(self, row: EditRow, undoing: Submission) -> None:
        """Reverse an edit's effect. The edits that it overrode are applied again."""
        store, id_, is_whole = self.store, row.edit.id, True
        store.drop(id_)
        self._update.undone_edits.append(row.edit)
        has_moved_articles = any(standing([row])) or (row.before and row.edit.level == "storyline")
        if self._operations and has_moved_articles and any(row.stories):
            self._flush_touched()
            is_whole, restored = story_undo.undo(self._operations, store, row)
            self._after_rearranging(id_, [*row.shapes, *restored])
        if row.origins and any(standing([row], "storyline")):
            store.undone.append(row)
        if row.stories and not undoing.edit:
            self._remember_undone(row, undoing, None if is_whole else _HELD)
        for earlier in store.overridden_by(id_):
            earlier = store.put(store[earlier.edit.id], overridden_by=row.overridden_by)
            is_of_stories = earlier.edit.level == "story" and earlier.edit.action != "headline"
            if row.status == "standing" and is_of_stories:
                self._apply(earlier)

    def _remember_undone(self, row: EditRow, undoing: Submission, reason: str | None) -> None:
        """Keep who did and undid what, for the list of edits. A headline's text is erased."""
        survivor = self._view.survivor
        kept = EditRow(replace(row.edit, text=None), row.serial, row.at, status="undone")
        kept = self.store.put(
            kept,
            stories=tuple(story and survivor(story) for story in row.stories),
            left=tuple(map(survivor, row.left if row.edit.level == "storyline" else row.shapes)),
            reason=reason,
            undone_by=undoing.by,
            undone_at=undoing.at,
        )
        self._locate([kept])

    def _start_new_story(self, operations: StoryOperations, article: str) -> None:
        """Start a story for an article whose own has ended, and for the must-linked articles."""
        story, group = operations.move([article], None), must_linked(self.store, [article])
        for id_ in filter(self._view.knows, group):
            operations.confine(id_, story)
        for row in standing(self.store.of_articles(group)):
            are_forgotten = [not self._view.knows(id_) for id_ in row.edit.documents]
            if row.edit.is_tie and not all(are_forgotten):
                rest = _with_erased(row, are_forgotten)  # Those cannot leave the ended story.
                if rest.edit != row.edit:
                    self._spend(row)
                self.store.put(rest, stories=(story,) * len(row.stories))
        self._locate(row for row in self.store.of_articles(group) if not _links_articles(row))
        self._flush_touched()

    def _after_rearranging(self, cause: str, stories: Sequence[str]) -> None:
        """An editor asked for a change of stories, and so it must set off none of storylines."""
        self._follow_rearranging(cause, stories)
        made = row.shapes if (row := self.store.get(cause)) else ()
        self._view.note_rearranged(map(self._view.survivor, [*stories, *made]))

    def _follow_rearranging(self, cause: str, stories: Iterable[str]) -> None:
        """Update the edits of stories that the edit `cause` has rearranged.

        A forgotten article cannot move, so an edit that names one may now be untrue. `cause`
        overrides such an edit.
        """
        self._follow_merges()
        survivors = set(map(self._view.survivor, stories))
        self._locate(rows := self.store.of_stories(survivors))
        self._constrain(survivors)  # A split may change a story's key, and none of its edits.
        for row in standing(self.store[row.edit.id] for row in rows):
            if any(row.stories) and not holds(row.edit, row.stories):
                self.store.put(row, status="overridden", overridden_by=cause)
        self._flush_touched()

    def _locate(self, rows: Iterable[EditRow]) -> None:
        """Update the edits' `stories`. An erased article follows those it was must-linked to.

        A headline or a name belongs to its story or storyline, wherever its article goes.
        """
        view = self._view
        for row in rows:
            if row.stories and row.edit.action != "headline":
                found = [view.knows(id_) and view.stories_of(id_)[0] for id_ in row.edit.documents]
                if _links_articles(row) and (known := next(filter(None, found), None)):
                    found = [
                        known if id_ == ERASED else story
                        for id_, story in zip(row.edit.documents, found, strict=True)
                    ]
                stories = tuple(new or old for new, old in zip(found, row.stories, strict=True))
                self.store.put(row, stories=stories)

    def _follow_merges(self) -> None:
        survivor = self._view.survivor
        for row in self.store.of_stories(merged) if (merged := self._view.merged()) else ():
            stories = tuple(story and survivor(story) for story in row.stories)
            self.store.put(row, stories=stories, left=tuple(map(survivor, row.left)))

    def _flush_touched(self) -> None:
        """Update the constraints of the stories whose edits changed, and queue them for labels."""
        self._constrain(self.store.touched)
        self._unlabelled |= self.store.touched
        self.store.touched.clear()

    def _constrain(self, stories: Collection[str]) -> None:
        if self._operations and stories:
            story_actions.update_constraints(self._operations, self.store, stories)


def _is_in_effect(operations: StoryOperations, row: EditRow) -> bool:
    """Whether the stories are as an edit once made them, so that it can stand with no change."""
    view = operations.view
    slots = view.articles.find([id_ for id_ in row.edit.documents if view.knows(id_)])
    are_loose = view.are_shared(slots) | operations.are_roundups(slots)
    has_returned = len(row.left) > len([*cannot_link_pairs(row)]) and row.edit.is_tie
    return holds(row.edit, row.stories) and not (has_returned or are_loose.any())


def _links_articles(row: EditRow) -> bool:
    return row.edit.is_tie and row.edit.level == "story"


def _with_erased(row: EditRow, are_gone: Sequence[bool]) -> EditRow:
    pairs = zip(row.edit.documents, are_gone, strict=True)
    documents = tuple(ERASED if is_gone else id_ for id_, is_gone in pairs)
    reason = _RETRACTED if row.status == "refused" else row.reason  # It may quote an id.
    return replace(row, edit=replace(row.edit, documents=documents), reason=reason)
