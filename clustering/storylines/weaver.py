"""Takes the storylines through a batch: stories are placed, then told of, and some let go."""

import numpy as np

from clustering.ledger.books import OPEN, Books
from clustering.ledger.publisher import Occasion, retell
from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import Rows
from clustering.model.times import UNDATED
from clustering.native.chains import END
from clustering.native.kernel import Flags, Ints
from clustering.native.register import ABSENT
from clustering.native.roster import enrol_all
from clustering.recipe import Weaving
from clustering.storylines import rounds, weaving
from clustering.storylines.bulletins import Minutes, bulletins
from clustering.storylines.fabric import Fabric
from clustering.storylines.loom import ABSORBED, BORN, EMPTIED, TAKEN
from clustering.storylines.rounds import NEWS, STORY, STORYLINE, UNTOLD

_NOTHING: Ints = np.zeros(0, np.int32)
_ADOPTIONS = 5000
"""So many stories that were published without a storyline get one in a batch."""


class Weaver:
    """In each batch, call `start_batch`, `place`, `tell`, `keeps` and `publish`, in this order."""

    def __init__(self, books: Books, history: str, rows: Rows, window: int, rules: Weaving) -> None:
        self._books, self._stories, self._rules = books, books.clusters, rules
        self.fabric = Fabric(books.clusters, history, rows, window, rules)
        self._minutes = Minutes()
        self._has_strays = len(self._strays()) > 0

    def due(self, time: int) -> bool:
        return self._has_strays or self.fabric.closes_before(time)

    def start_batch(self) -> None:
        """Has the ledger describe the next stories that lack a storyline, as format 1's do."""
        self.fabric.storylines.start_batch()
        self._minutes = Minutes()
        if self._has_strays:
            strays = self._strays()
            self._has_strays, strays = len(strays) > _ADOPTIONS, strays[:_ADOPTIONS]
            self._stories.write(strays, storyline=None)
            strays = strays[self._stories["status"][strays] == OPEN]
            self._stories.write(strays, described_size=0)
            enrol_all(self._books.seating.journal.unsettled, strays)

    def place(self, time: int) -> None:
        """In order of time. An archive is taken in spells, between which storylines close."""
        books, fabric = self._books, self.fabric
        if not len(changed := self._stories.sheet.changed.members()):
            return
        described = np.concatenate([_NOTHING, *books.described])
        retitled = np.fromiter(books.redescribed, np.int32)
        self._minutes.described = np.concatenate([described, retitled])
        stories = rounds.due_for_placing(fabric.loom, changed, described)
        times, start = self._stories["last_time"][stories], 0
        while start < len(stories):
            end = int(times.searchsorted(times[start] + self._rules.patience // 2))
            self._place_spell(stories[start:end])
            if (start := end) < len(stories):
                fabric.settle()
                fabric.close_due(min(int(times[start]), time))

    def tell(self, events: list[Event], occasion: Occasion) -> None:
        """Put the stories' storylines in their rows and in their `events`, and add any events."""
        stories, fabric, minutes = self._stories, self.fabric, self._minutes
        fabric.settle()
        loom = fabric.loom
        if not (events or loom.moved.order[0]):
            return
        told = stories.find([event.cluster_id for event in events])
        are_resent = np.array([bool(event.added or event.removed) for event in events], np.bool_)
        changes, count = rounds.record_moves(loom, loom.moved.drain(), told, are_resent)
        minutes.events, minutes.changes, minutes.joined = events, changes, changes[:count, STORY]
        if count:
            homes = fabric.storylines["id"][changes[:count, STORYLINE]]
            stories.write(minutes.joined.copy(), storyline=homes)
            untold = minutes.joined[changes[:count, NEWS] == UNTOLD]
            if len(untold) and len(untold := untold[stories["status"][untold] == OPEN]):
                untold = untold[np.argsort(stories["birth"][untold])]
                events += retell(self._books, untold, occasion)
                told = np.concatenate([told, untold])
        for gone in dict.fromkeys([event.cluster_id for event in events if event.into]):
            self._follow_merge(gone)
        self._label(events, told)

    def keeps(self, stories: Ints) -> Flags:
        """Which of the stories, whose time is up, a storyline needs. The others are let go."""
        fabric = self.fabric
        are_kept, homes = rounds.let_go(fabric.loom, stories)
        if fabric.loom.moved.order[0]:
            fabric.loom.moved.drain()
            self._minutes.forgotten = gone = stories[homes != END]
            spells = self._stories.read(gone, "first_published_at", "size")
            for home, start, size in zip(homes[homes != END].tolist(), *spells, strict=True):
                fabric.add_to_past(home, [(None if start == UNDATED else start, size)])
        return are_kept

    def publish(self, occasion: Occasion, time: int, live: int) -> list[StorylineEvent]:
        rules, fabric = self._rules, self.fabric
        fabric.settle()
        touched = fabric.loom.touched.members()
        fabric.stop_waiting(touched[fabric.loom.wefts["ending"][touched] > 0])
        fabric.close_due(time, max(rules.dormant, int(rules.dormant_share * live)))
        events, ended = bulletins(fabric, self._minutes, occasion)
        if len(ended):
            fabric.bury(ended, time)
        return events

    def _strays(self) -> Ints:
        """Those with no storyline yet. An ended story stays in one that has closed."""
        stories, threads = self._stories, self.fabric.loom.threads
        loose = stories.slots()
        loose = loose[self.fabric.are_members(loose) & (threads["storyline"][loose] == 0)]
        loose = loose[(stories["status"][loose] == OPEN) | ~threads["was_placed"][loose]]
        strays: Ints = loose[np.lexsort((-stories["birth"][loose], stories["status"][loose]))]
        return strays

    def _place_spell(self, stories: Ints) -> None:
        fabric = self.fabric
        while True:
            vacant = fabric.storylines.vacancies(len(stories) + weaving.MOST_FOUNDED)
            loom = fabric.loom
            loom.counters[TAKEN], loom.counters[BORN] = 0, fabric.progress.storylines_born
            stories = stories[weaving.place_all(loom, stories, vacant, self._rules) :]
            if founded := int(loom.counters[TAKEN]):
                fabric.found(founded)
            if not len(stories):
                return
            fabric.make_room_for_terms()

    def _follow_merge(self, gone: str) -> None:
        """A merged story goes by its survivor's storyline, into which its own merges if empty."""
        stories, storylines, loom = self._stories, self.fabric.storylines, self.fabric.loom
        merged = survivor = stories.find([gone])
        while into := stories["into"][survivor[0]]:
            survivor = stories.find([into])
        [former] = storylines.find(stories["storyline"][merged])
        if (home := loom.storylines_of(survivor)[0]) != END:
            stories.write(merged, storyline=storylines["id"][home])
            if former != ABSENT and loom.wefts["ending"][former] == EMPTIED:
                loom.wefts["ending"][former], loom.wefts["into"][former] = ABSORBED, home + 1

    def _label(self, events: list[Event], stories: Ints) -> None:
        """A notice, which has no story, gets an empty storyline that closes at once."""
        ids = self._stories["storyline"][stories]
        ids[stories == ABSENT] = None
        blanks: dict[str, str] = {}
        for event, id_ in zip(events, ids.tolist(), strict=True):
            event.storyline_id = id_ or blanks.get(event.cluster_id) or self._blank(event, blanks)

    def _blank(self, event: Event, blanks: dict[str, str]) -> str:
        fabric, story = self.fabric, self._stories.find([event.cluster_id])
        blank = fabric.found(1)
        rounds.end_all(fabric.loom, blank, EMPTIED)
        blanks[event.cluster_id] = fabric.storylines["id"][blank[0]]
        self._stories.write(story[story != ABSENT], storyline=blanks[event.cluster_id])
        return blanks[event.cluster_id]
