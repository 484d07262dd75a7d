"""A storyline's life: founded for a story, joined by others, dormant, and at last closed."""

from collections.abc import Callable

import numpy as np

from clustering.ledger.books import MERGED, OPEN, Books
from clustering.ledger.publisher import Occasion, retell
from clustering.ledger.storage import columns_of, rows_at
from clustering.model.events import CloseReason, Event, StorylineEvent
from clustering.model.recipe import Weaving
from clustering.model.rows import Rows, StorylineRow
from clustering.model.times import UNDATED
from clustering.native.agenda import Agenda
from clustering.native.chains import END
from clustering.native.kernel import Flags, Ints
from clustering.native.register import ABSENT, objects
from clustering.native.roster import enrol_all
from clustering.storylines import profiles, weaving
from clustering.storylines.bulletins import Minutes, bulletins
from clustering.storylines.concordance import CUES
from clustering.storylines.loom import BORN, TAKEN, Loom, storyline_register
from clustering.storylines.past import with_spells

_NOTHING: Ints = np.zeros(0, np.int32)
_ADOPTIONS = 5000
"""So many stories that were published without a storyline get one in a batch."""


class Weaver:
    """In each batch, call `start_batch`, `weave`, `keeps` and `publish`, in this order."""

    def __init__(self, books: Books, history: str, rows: Rows, window: int, rules: Weaving) -> None:
        self._books, self._stories, self._progress = books, books.clusters, rows.progress
        self._history, self._window, self._rules = history, window, rules
        self._storylines = storylines = storyline_register()
        stored = [*filter(None, rows.storylines.values())]
        columns = columns_of(stored, StorylineRow.__struct_fields__[1:])
        storylines.write(
            storylines.claim([row.id for row in stored]),
            birth=[int(row.id.rpartition("-s")[2]) for row in stored],
            **{name: objects(values) for name, values in columns.items()},
        )
        self._stories.vacancies(2)  # Or the gists are contiguous, and kernels compile twice.
        self._loom = Loom.empty(self._stories, storylines, 2 * CUES * rules.reach + 1)
        self._waiting = Agenda()  # The dormant, and the merged.
        self._minutes = Minutes()
        slots = storylines.slots()
        merged = slots[storylines["into"][slots].astype(np.bool_)]
        self._loom.wefts["has_ended"][merged] = True
        self._await(merged)
        self._merged = len(merged)
        self.seat(self._members(self._stories.slots()))
        bare = slots[
            (self._loom.wefts["stories"][slots] == 0) & ~self._loom.wefts["has_ended"][slots]
        ]
        self._await(bare)  # Only a rebuild from lost state leaves any.
        self._has_strays = len(self._strays()) > 0

    @property
    def open(self) -> int:
        return len(self._storylines) - self._merged

    @property
    def dormant(self) -> int:
        return len(self._waiting) - self._merged

    def due(self, time: int) -> bool:
        return self._has_strays or self._waiting.earliest() < time

    def seat(self, stories: Ints) -> None:
        """Put stories in the open storylines that their rows name."""
        storylines = self._storylines.find(self._stories["storyline"][stories])
        are_open = storylines != ABSENT
        are_open[are_open] = ~self._loom.wefts["has_ended"][storylines[are_open]]
        profiles.attach_all(self._loom, stories[are_open], storylines[are_open])
        self._loom.moved.drain()
        self._settle()

    def warm_up(self) -> None:
        """Load the kernel that only a storyline of several stories calls."""
        profiles.speakers_of(self._loom, np.zeros(0, np.int32), self._rules)

    def start_batch(self) -> None:
        """Has the ledger describe the next stories that lack a storyline, as format 1's do."""
        self._storylines.start_batch()
        self._minutes = Minutes()
        if self._has_strays:
            strays = self._strays()
            self._has_strays, strays = len(strays) > _ADOPTIONS, strays[:_ADOPTIONS]
            self._stories.write(strays, storyline=None)
            strays = strays[self._stories["status"][strays] == OPEN]
            self._stories.write(strays, described_size=0)
            enrol_all(self._books.seating.journal.unsettled, strays)

    def weave(self, events: list[Event], occasion: Occasion, time: int) -> None:
        """Place the stories that have changed. Mutates their `events`, and may add some."""
        stories, minutes = self._stories, self._minutes
        loom = self._loom = self._loom.fitted(stories, self._storylines)
        changed = stories.sheet.changed.members()
        if not (events or len(changed)):
            return
        weaving.prune(loom, changed)
        heirs = {e.cluster_id: e.into for e in events if e.into}
        retitled = np.array([*self._books.redescribed], np.int32)
        minutes.described = np.concatenate([retitled, *self._books.described])
        changed = self._members(changed)
        are_new = self._are_strays(changed)
        reconsidered = np.concatenate([minutes.described, stories.find(heirs.values())])
        self._place(np.unique(np.concatenate([changed[are_new], reconsidered])), time)
        self._record_moves()
        for gone in heirs:
            self._follow_merge(gone)
        self._settle()
        bereft = np.unique(minutes.left_from)
        wefts = self._loom.wefts[bereft]
        self._end(bereft[(wefts["stories"] == 0) & ~wefts["has_ended"]], "emptied")

        told = stories.find([event.cluster_id for event in events])
        minutes.resent = told[[bool(event.added or event.removed) for event in events]]
        minutes.resent_to = self._loom.storylines_of(minutes.resent)
        untold = minutes.joined[stories["status"][minutes.joined] == OPEN]
        if len(untold := np.setdiff1d(untold, told)):
            untold = untold[np.argsort(stories["birth"][untold])]
            events += retell(self._books, untold, occasion)
            told = np.concatenate([told, untold])
        self._label(events, told)

    def keeps(self, stories: Ints) -> Flags:
        """Which of the stories, whose time is up, speak for a storyline. The others are let go."""
        loom = self._loom
        homes = loom.storylines_of(stories)
        are_held = homes != END
        are_held[are_held] = ~loom.wefts["has_ended"][homes[are_held]]
        are_alone = are_held & (loom.wefts["stories"][homes] == 1) if are_held.any() else are_held
        self._end(homes[are_alone], "expired")
        are_kept: Flags = are_held & ~are_alone & loom.threads["speaks"][stories]
        if (are_past := are_held & ~are_alone & ~are_kept).any():
            self._let_go(stories[are_past], homes[are_past])
        return are_kept

    def publish(self, occasion: Occasion, time: int, live: int) -> list[StorylineEvent]:
        rules, storylines, minutes = self._rules, self._storylines, self._minutes
        excess = len(self._waiting) - max(rules.dormant, int(rules.dormant_share * live))
        self._close_due(time, excess)
        events = bulletins(self._loom, storylines, self._stories, minutes, occasion, rules)
        if minutes.endings:
            ended = np.array([*minutes.endings], np.int32)
            profiles.release_all(self._loom, ended)
            # Links to a storyline that has merged lead on to the survivor for a while.
            lingers = storylines["into"][ended].astype(np.bool_) & (
                storylines["version"][ended] > 0
            )
            storylines.write(ended[lingers], last_time=time)
            self._await(ended[lingers])
            self._merged += int(lingers.sum())
            self._drop(ended[~lingers])
        return events

    def rows(self, *, changed: bool) -> dict[str, StorylineRow | None]:
        """All of them, or those that this batch changed."""
        storylines = self._storylines
        slots, dropped = storylines.changes() if changed else (storylines.slots(), [])
        written = {row.id: row for row in rows_at(StorylineRow, storylines, slots)}
        return written | dict.fromkeys(dropped)

    def _members(self, stories: Ints) -> Ints:
        """Those that belong in a storyline."""
        rows = self._stories.sheet.rows
        fit = (rows["version"][stories] > 0) & (rows["size"][stories] > 0)
        members: Ints = stories[fit & (rows["status"][stories] != MERGED)]
        return members

    def _are_strays(self, members: Ints) -> Flags:
        """Which have no storyline yet. An ended story stays in one that has closed."""
        stories = self._stories
        wanting = (stories["status"][members] == OPEN) | ~stories["storyline"][members].astype(bool)
        are_strays: Flags = wanting & (self._loom.storylines_of(members) == END)
        return are_strays

    def _strays(self) -> Ints:
        stories = self._stories
        loose = self._members(stories.slots())
        loose = loose[self._are_strays(loose)]
        return loose[np.lexsort((-stories["birth"][loose], stories["status"][loose]))]

    def _place(self, stories: Ints, time: int) -> None:
        """In order of time. An archive is taken in spells, between which storylines close."""
        rows, stories = self._stories, self._members(stories)
        if not len(stories):
            return
        stories = stories[np.lexsort((rows["birth"][stories], rows["last_time"][stories]))]
        times = rows["last_time"][stories]
        start = 0
        while start < len(stories):
            end = int(times.searchsorted(times[start] + self._rules.patience // 2))
            self._place_spell(stories[start:end])
            if (start := end) < len(stories):
                self._settle()
                self._close_due(min(int(times[start]), time), 0)

    def _place_spell(self, stories: Ints) -> None:
        storylines, progress = self._storylines, self._progress
        are_new = self._are_strays(stories)

        def place(start: int) -> int:
            vacant = storylines.vacancies(len(stories) - start + weaving.MOST_FOUNDED)
            loom = self._loom = self._loom.fitted(self._stories, storylines)
            loom.counters[TAKEN], loom.counters[BORN] = 0, progress.storylines_born
            done = weaving.place_all(loom, stories[start:], are_new[start:], vacant, self._rules)
            self._found(int(loom.counters[TAKEN]))
            return done

        self._drive(place, len(stories))

    def _drive(self, step: Callable[[int], int], count: int) -> None:
        """Go on with a kernel that stops when it needs room."""
        done = 0
        while (done := done + step(done)) < count:
            self._loom = self._loom._replace(concordance=self._loom.concordance.with_entries())

    def _found(self, count: int) -> Ints:
        born = self._progress.storylines_born
        self._progress.storylines_born += count
        births = range(born + 1, born + 1 + count)
        slots = self._storylines.claim([f"{self._history}-s{birth}" for birth in births])
        self._storylines.write(slots, birth=births, past=objects([()]))
        self._loom = self._loom.fitted(self._stories, self._storylines)
        return slots

    def _settle(self) -> None:
        """Profile the storylines that have changed, and time their ends."""
        if not len(stirred := self._loom.stirred.drain()):
            return
        self._drive(
            lambda start: profiles.profile_all(self._loom, stirred[start:], self._rules),
            len(stirred),
        )
        wefts = self._loom.wefts[stirred]
        if (have_merged := wefts["into"] > 0).any():
            for gone in stirred[have_merged].tolist():
                self._minutes.endings[gone] = None
        waits = ~wefts["has_ended"] & wefts["is_dormant"] & (wefts["stories"] > 0)
        self._waiting.cancel(stirred[~waits])
        self._await(stirred[waits])

    def _await(self, slots: Ints) -> None:
        if not len(slots):
            return
        wefts, storylines, rules = self._loom.wefts[slots], self._storylines, self._rules
        since = np.where(wefts["has_ended"], storylines["last_time"][slots], wefts["last_time"])
        stories = np.maximum(wefts["stories"], 1, dtype=np.int64)
        ends = since + self._window + np.minimum(stories * rules.patience, rules.longest_silence)
        self._waiting.schedule(slots, ends, storylines["birth"][slots], storylines.capacity)

    def _close_due(self, time: int, excess: int) -> None:
        if len(due := self._waiting.take(time, excess)):
            have_merged = self._loom.wefts["has_ended"][due]
            self._merged -= int(have_merged.sum())
            self._drop(due[have_merged])
            self._end(due[~have_merged], "expired")

    def _end(self, slots: Ints, reason: CloseReason | None) -> None:
        if len(slots):
            profiles.end_all(self._loom, slots)
            self._waiting.cancel(slots)
            self._minutes.endings |= dict.fromkeys(slots.tolist(), reason)

    def _drop(self, slots: Ints) -> None:
        self._loom.wefts[slots] = 0
        self._storylines.drop(slots)

    def _record_moves(self) -> None:
        """Write each story's storyline in its row."""
        stories, storylines, minutes = self._stories, self._storylines, self._minutes
        moved = self._loom.moved.drain()
        homes, former = (
            self._loom.storylines_of(moved),
            storylines.find(stories["storyline"][moved]),
        )
        has_left, has_joined = (
            (former != homes) & (former != ABSENT),
            (former != homes) & (homes != END),
        )
        minutes.left, minutes.left_from = moved[has_left], former[has_left]
        minutes.joined, minutes.joined_to = moved[has_joined], homes[has_joined]
        stories.write(minutes.joined, storyline=storylines["id"][minutes.joined_to])

    def _follow_merge(self, gone: str) -> None:
        """A merged story goes by its survivor's storyline, into which its own merges if empty."""
        stories, wefts = self._stories, self._loom.wefts
        merged = survivor = stories.find([gone])
        while into := stories["into"][survivor[0]]:
            survivor = stories.find([into])
        [former] = self._storylines.find(stories["storyline"][merged])
        [home] = self._loom.storylines_of(survivor)
        if home != END:
            stories.write(merged, storyline=self._storylines["id"][home])
            if former != ABSENT and not (wefts["stories"][former] or wefts["has_ended"][former]):
                wefts["into"][former] = home + 1
                self._end(np.array([former], np.int32), None)

    def _label(self, events: list[Event], stories: Ints) -> None:
        """A notice, which has no story, gets an empty storyline that closes at once."""
        ids = (
            self._stories["storyline"][stories]
            if len(self._stories)
            else objects([None] * len(events))
        )
        blanks: dict[str, str] = {}
        for event, story, id_ in zip(events, stories.tolist(), ids.tolist(), strict=True):
            if story == ABSENT or not id_:
                if not (id_ := blanks.get(event.cluster_id)):
                    self._end(blank := self._found(1), "emptied")
                    id_ = blanks[event.cluster_id] = self._storylines["id"][blank[0]]
                if story != ABSENT:
                    self._stories.write(np.array([story], np.int32), storyline=id_)
            event.storyline_id = id_

    def _let_go(self, stories: Ints, homes: Ints) -> None:
        pasts = self._storylines["past"]
        spells = zip(*self._stories.read(stories, "first_published_at", "size"), strict=True)
        for home, (start, size) in zip(homes.tolist(), spells, strict=True):
            past = with_spells(pasts[home], [(None if start == UNDATED else start, size)])
            self._storylines.write(np.array([home], np.int32), past=objects([past]))
        profiles.detach_all(self._loom, stories)
        self._loom.moved.drain()
        self._minutes.forgotten, self._minutes.forgotten_from = stories, homes
        self._settle()
