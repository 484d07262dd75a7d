"""How exactly a merge is undone, how well a story divides, and how long a large one stalls."""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import combinations, product

from benchmarks.rig import partly_labelled, table, timed
from benchmarks.storylines import VENEZUELA, run
from clustering.engine import Engine, warm_up
from clustering.model.chronicle import Chronicle
from clustering.model.documents import Document, Retraction
from clustering.model.edits import Edit, Submission
from clustering.model.settings import EngineSettings
from clustering.native.gc_pause import collector_paused
from state.codec import encode_rows

WIRE = "wire/rss_2026"
AFFAIRS = [
    sorted(VENEZUELA),
    ["minneapolis", "portland"],
    ["bar-inspections", "bar-owner"],
    ["grok-indonesia", "grok-paywall"],
]
LARGE = 20_000


class Desk:
    """An engine that has read the wire, and its subscriber's table."""

    def __init__(self, documents):
        self.table = Chronicle()
        self.engine = run(documents, 1000, self._fold)
        self.stories = self.table.stories()

    def edit(self, id_, action=None, *documents, **more):
        """With no action, it undoes the edit. Returns the events."""
        edit = action and Edit(id_, action, documents, **more)
        return self._fold(self.engine.apply([], edits=[Submission(id_, edit)]))

    def _fold(self, update):
        self.table.fold(update.events, update.storyline_events)
        return update.events


def as_seen(stories):
    """What an undoing must give back: the members, reprints, headlines and storylines."""
    storylines = defaultdict(list)
    for story in stories:
        members = sorted((one.id, one.primary, one.reprint_of or "") for one in story.members)
        storylines[story.storyline_id].append((members, story.headline))
    return sorted(map(sorted, storylines.values()))


def undone_merges(desk, count=100):
    """Merges open stories of one storyline, and undoes each. Returns how many stories changed."""
    related, rng = defaultdict(list), random.Random(0)
    for story in desk.stories:
        if story.status == "open" and story.size > 1:
            related[story.storyline_id].append(story)
    pairs = [pair for some in related.values() for pair in combinations(some[:5], 2)]
    for number, pair in enumerate(rng.sample(pairs, count)):
        assert desk.edit(f"merge {number}", "together", *(story.lead for story in pair))
        desk.edit(f"merge {number}")
    before, after = (set(map(str, as_seen(one))) for one in (desk.stories, desk.table.stories()))
    return len(before - after)


def divisions(desk, documents, labels):
    """For each two events of an affair, forced into one story and divided by two articles of each:
    how many of their articles end on the right side, and of how many.
    """
    rng, events = random.Random(0), defaultdict(list)
    for document, some in zip(documents, labels, strict=True):
        if some:
            events[some[0]].append(document.id)
    for affair in AFFAIRS:
        for pair in combinations(map(events.get, affair), 2):
            desk.edit("force", "together", *pair[0], *pair[1])
            first, second = (rng.sample(ids, 2) for ids in pair)
            divided = desk.edit("divide", "apart", *first, *second, split_at=2)
            moved = {m.id for event in divided for m in event.added}
            rights = (
                (id_ in moved) == (named[0] in moved)
                for ids, named in zip(pair, (first, second), strict=True)
                for id_ in ids
            )
            if divided:  # The stories of both may have closed.
                yield sum(rights), len(pair[0]) + len(pair[1])
            desk.edit("divide")
            desk.edit("force")


def stalls(size=LARGE):
    """The longest of several batches, rows included, for each change to one very large story."""
    rng, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)
    words = ["".join(letters) for letters in product("bdgkmptvz", "aou", repeat=3)]

    def report(number):
        own = rng.sample(words[20 + 10 * (number % 2) :][:10], 5)
        text = " ".join([*rng.sample(words[:20], 12), *own, *rng.sample(words[100:], 5)])
        time, source = start + timedelta(seconds=number), f"outlet {number % 50}"
        return Document(f"d{number}", text[:60], text, time, source=source, lang="en")

    engine = run(list(map(report, range(size))), 1000)
    stories = {row.clusters[0]: row.id for row in engine.rows().articles.values()}
    if len(named := list(stories.values())) > 1:
        for number, at in enumerate(range(1, len(named), 999)):
            edit = Edit(f"e{number}", "together", (named[0], *named[at : at + 999]))
            engine.apply([], edits=[Submission(edit.id, edit)])
    sizes = Counter(row.clusters[0] for row in engine.rows().articles.values())
    assert max(sizes.values()) == size
    seconds = defaultdict(list)
    for n in range(100, 130, 6):
        apart = Edit("apart", "apart", tuple(f"d{n + i}" for i in (0, 2, 1, 3)), split_at=2)
        changes = {
            "A retraction": ([Retraction(f"d{n + 4}")], []),
            "A revision": ([report(n + 5)], []),
            "A division": ([], [Submission("apart", apart)]),
            "Its undoing": ([], [Submission("apart", None)]),
        }
        for name, change in changes.items():
            seconds[name].append(timed(_committed, engine, *change)[1])
    return {name: max(some) for name, some in seconds.items()}


@collector_paused()
def _committed(engine: Engine, records, edits):
    return encode_rows(engine.apply(records, edits=edits).rows)


def main():
    warm_up(EngineSettings())
    documents, labels = partly_labelled(WIRE)
    changed = undone_merges(desk := Desk(documents))
    right, named = zip(*divisions(desk, documents, labels), strict=True)
    header = ["Storylines changed by 100 undone merges", "Divisions", "On the right side"]
    table(
        f"Corrections on {WIRE}", header, [[changed, len(right), f"{sum(right) / sum(named):.3f}"]]
    )
    rows = ((name, f"{1000 * seconds:.0f}") for name, seconds in stalls().items())
    table(f"A story of {LARGE:,} members", ["Change", "Milliseconds"], rows)


if __name__ == "__main__":
    main()
