"""Writes what a batch did to the storylines as events: each one's net change, once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from clustering.ledger.publisher import Occasion, datetimes
from clustering.model.events import SCHEMA_VERSION, Chapter, CloseReason, StorylineEvent
from clustering.model.recipe import Weaving
from clustering.model.rows import split_names
from clustering.model.times import UNDATED
from clustering.native.chains import END
from clustering.native.kernel import Flags, Ints
from clustering.native.register import Register, objects
from clustering.storylines.loom import Loom
from clustering.storylines.past import with_spells
from clustering.storylines.profiles import speakers_of
from clustering.storylines.titling import Speaker, naming

_NOTHING: Ints = np.zeros(0, np.int32)
_STORIES_PER_EVENT = 2000
_RENAMING = 32
"""A storyline is named afresh when it has grown by half, or by so many stories."""


@dataclass
class Minutes:
    """What one batch has done. The arrays hold stories, and beside some of them storylines."""

    joined: Ints = field(default_factory=lambda: _NOTHING)
    joined_to: Ints = field(default_factory=lambda: _NOTHING)
    left: Ints = field(default_factory=lambda: _NOTHING)
    left_from: Ints = field(default_factory=lambda: _NOTHING)
    forgotten: Ints = field(default_factory=lambda: _NOTHING)
    forgotten_from: Ints = field(default_factory=lambda: _NOTHING)
    resent: Ints = field(default_factory=lambda: _NOTHING)
    resent_to: Ints = field(default_factory=lambda: _NOTHING)
    described: Ints = field(default_factory=lambda: _NOTHING)
    endings: dict[int, CloseReason | None] = field(default_factory=dict)
    """The storylines that closed, with the reason, or that merged."""


def bulletins(
    loom: Loom,
    storylines: Register,
    stories: Register,
    minutes: Minutes,
    occasion: Occasion,
    rules: Weaving,
) -> list[StorylineEvent]:
    """Mutates the rows of the storylines that it publishes."""
    added, removed = _added(stories, minutes), _removed(stories, minutes)
    disturbed = {*loom.storylines_of(minutes.described).tolist(), *minutes.forgotten_from.tolist()}
    touched = {*added, *removed, *minutes.endings, *disturbed} - {END}
    if not touched:
        return []
    slots = np.array([*touched], np.int32)
    slots = slots[np.argsort(storylines["birth"][slots])]
    _note_lineage(loom, storylines, slots)
    sizes = (
        storylines["size"][slots]
        + _counts(minutes.joined_to, slots)
        - _counts(minutes.left_from, slots)
    )
    storylines.write(slots, size=sizes)
    is_told = _rename(loom, storylines, stories, slots, minutes, rules)
    is_told |= [
        slot in added or slot in removed or slot in minutes.endings for slot in slots.tolist()
    ]
    is_told &= (storylines["version"][slots] > 0) | (loom.wefts["into"][slots] == 0)
    _add_up(loom, storylines, slots := slots[is_told])

    events: list[StorylineEvent] = []
    versions = []
    for slot, event in zip(slots.tolist(), _drafts(storylines, slots, occasion), strict=True):
        event.added, event.removed = added.get(slot, []), removed.get(slot, [])
        if len(event.added) + len(event.removed) > _STORIES_PER_EVENT:
            events += _in_parts(event, {*stories["id"][minutes.joined]})
        else:
            events.append(event)
        if slot in minutes.endings:
            if (last := events[-1]).type == "created":
                events.append(
                    last := replace(last, version=last.version + 1, added=[], split_from=None)
                )
            last.into, last.reason = storylines["into"][slot], minutes.endings[slot]
            last.type = "merged" if last.into else "closed"
        versions.append(events[-1].version)
    storylines.write(slots, version=versions)
    return events


def _added(stories: Register, minutes: Minutes) -> dict[int, list[Chapter]]:
    """By storyline, the stories that have joined it or changed, in order of time."""
    slots = np.concatenate([minutes.joined, minutes.resent])
    homes = np.concatenate([minutes.joined_to, minutes.resent_to])
    slots, firsts = np.unique(slots, return_index=True)
    slots, homes = slots[homes[firsts] != END], homes[firsts][homes[firsts] != END]
    order = np.lexsort((stories["birth"][slots], stories["first_published_at"][slots]))
    slots = slots[order]
    dates = (datetimes(stories[end][slots]) for end in ("first_published_at", "last_published_at"))
    chapters = map(Chapter, *stories.read(slots, "id", "size"), *dates)
    added = defaultdict(list)
    for home, chapter in zip(homes[order].tolist(), chapters, strict=True):
        added[home].append(chapter)
    return added


def _removed(stories: Register, minutes: Minutes) -> dict[int, list[str]]:
    removed = defaultdict(list)
    for id_, home in sorted(
        zip(stories["id"][minutes.left], minutes.left_from.tolist(), strict=True)
    ):
        removed[home].append(id_)
    return removed


def _counts(storylines: Ints, among: Ints) -> Ints:
    ordered = np.sort(storylines)
    counts: Ints = ordered.searchsorted(among, "right") - ordered.searchsorted(among)
    return counts


def _note_lineage(loom: Loom, storylines: Register, slots: Ints) -> None:
    """A survivor takes over the past of the storyline that has merged into it."""
    wefts, ids, pasts = loom.wefts, storylines["id"], storylines["past"]
    for slot in slots[(wefts["into"][slots] > 0) | (wefts["origin"][slots] > 0)].tolist():
        one, origin, survivor = np.array([slot], np.int32), wefts["origin"][slot] - 1, slot
        while wefts["into"][survivor]:
            survivor = wefts["into"][survivor] - 1
        if survivor != slot:
            past = objects([with_spells(pasts[survivor], pasts[slot])])
            storylines.write(np.array([survivor], np.int32), past=past)
            storylines.write(one, into=ids[survivor], past=objects([()]))
        elif storylines["version"][origin]:
            storylines.write(one, split_from=ids[origin])
        wefts["origin"][slot] = 0


def _rename(
    loom: Loom,
    storylines: Register,
    stories: Register,
    slots: Ints,
    minutes: Minutes,
    rules: Weaving,
) -> Flags:
    """Name those that have outgrown their names, or lost what they cite. Returns which differ."""
    fields, wefts = ("name", "names", "keywords"), loom.wefts[slots]
    before = [storylines[name][slots] for name in fields]
    name, names, keywords = after = [column.copy() for column in before]
    cited, named_sizes = storylines["cited"][slots], storylines["named_size"][slots]

    are_alone, are_empty = wefts["stories"] == 1, wefts["stories"] == 0
    alone = wefts["head"][are_alone] - 1
    for column, source in zip(after, ("headline", "names", "keywords"), strict=True):
        column[are_alone], column[are_empty] = stories[source][alone], ""
    cited[are_alone | are_empty], named_sizes[are_alone] = objects([()]), 0

    if len(several := (wefts["stories"] > 1).nonzero()[0]):
        unsure = {
            *stories["id"][np.concatenate([minutes.described, minutes.left, minutes.forgotten])]
        }
        sizes, then = storylines["size"][slots[several]], named_sizes[several]
        is_due = abs(sizes - then) >= np.clip(then // 2, 1, _RENAMING)
        is_due |= [not unsure.isdisjoint(some or ()) for some in cited[several]]
        due, named_sizes[several[is_due]] = several[is_due], sizes[is_due]
        bounds, chosen = speakers_of(loom, slots[due], rules)
        speakers = list(map(Speaker, *stories.read(chosen, *Speaker._fields)))
        for at, (start, end) in zip(due.tolist(), pairwise(bounds.tolist()), strict=True):
            name[at], names[at], keywords[at], cited[at] = naming(speakers[start:end])
    storylines.write(
        slots, cited=cited, named_size=named_sizes, **dict(zip(fields, after, strict=True))
    )
    differs: Flags = (name != before[0]) | (names != before[1]) | (keywords != before[2])
    return differs


def _add_up(loom: Loom, storylines: Register, slots: Ints) -> None:
    wefts, pasts = loom.wefts[slots], storylines["past"][slots]
    articles, firsts = wefts["articles"], wefts["first_published_at"]
    for at in pasts.astype(np.bool_).nonzero()[0].tolist():
        articles[at] += sum(count for _, count in pasts[at])
        if (start := pasts[at][0][0]) is not None and (firsts[at] == UNDATED or start < firsts[at]):
            firsts[at] = start
    storylines.write(
        slots,
        articles=articles,
        first_published_at=firsts,
        last_published_at=wefts["last_published_at"],
        last_time=wefts["last_time"],
    )


def _drafts(storylines: Register, slots: Ints, occasion: Occasion) -> list[StorylineEvent]:
    """Each storyline's next version, as yet with no change of stories."""
    stream, batch, time = occasion
    fields = ("id", "version", "size", "articles", "name", "names", "keywords", "split_from")
    return [
        StorylineEvent(
            SCHEMA_VERSION,
            "updated" if version else "created",
            stream,
            id_,
            version + 1,
            batch,
            time,
            size,
            articles,
            name,
            split_names(names),
            keywords.split(),
            first,
            last,
            [],
            [],
            split_from=None if version else split_from,
        )
        for id_, version, size, articles, name, names, keywords, split_from, first, last in zip(
            *storylines.read(slots, *fields),
            datetimes(storylines["first_published_at"][slots]),
            datetimes(storylines["last_published_at"][slots]),
            strict=True,
        )
    ]


def _in_parts(event: StorylineEvent, new: set[str]) -> Iterator[StorylineEvent]:
    """Versions that each fit a record. Of the stories added, only the `new` raise its size."""
    size = event.size + len(event.removed) - sum(chapter.id in new for chapter in event.added)
    for start in range(0, max(len(event.added), len(event.removed)), _STORIES_PER_EVENT):
        span = slice(start, start + _STORIES_PER_EVENT)
        added, removed = event.added[span], event.removed[span]
        size += sum(chapter.id in new for chapter in added) - len(removed)
        yield replace(event, size=size, added=added, removed=removed)
        event = replace(event, type="updated", version=event.version + 1, split_from=None)
