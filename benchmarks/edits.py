"""What edits gain on the labelled sets, and what standing ones cost a stream."""

import random
from collections import Counter, defaultdict
from itertools import combinations

from msgspec import msgpack

from benchmarks.rig import articles, labelled, table, timed
from clustering.engine import Engine, warm_up
from clustering.measures import bcubed
from clustering.model.edits import Edit, Submission
from clustering.model.rows import Rows
from clustering.model.settings import EngineSettings
from clustering.model.table import Table
from clustering.native.gc_pause import collector_paused

SETS = ("googlenews_titles", "groundnews")
COUNTS = (0, 5, 10, 20, 50, 100, 200)
BATCH = 100


def stream(documents, edits=()):
    """Each article's stories at the end, the primary one first, and the edits' rows."""
    engine, stories = Engine(EngineSettings()), Table()
    pending = [Submission(edit.id, edit) for edit in edits]
    for start in range(0, len(documents), BATCH):
        for event in engine.apply(documents[start : start + BATCH], edits=pending).events:
            stories.fold(event)
        pending = []
    found = defaultdict(list)
    for story in stories.stories():
        for member in story.members:
            found[member.id].insert(0 if member.primary else len(found), story.cluster_id)
    return found, engine.edits()


def corrections(documents, labels):
    """Edits for the errors among these articles, the most wrong pairs first.

    A part is the articles of one label in one story. An edit names the middle one of each part.
    Parts are joined only where each is most of its story, as an editor would not join the rest.
    """
    found, parts = stream(documents)[0], defaultdict(list)
    for document, (label, *others) in zip(documents, labels, strict=True):
        if not others and len(found[document.id]) == 1:
            parts[label, found[document.id][0]].append(document.id)
    by_label, by_story = defaultdict(list), defaultdict(list)
    for (label, story), ids in sorted(parts.items(), key=lambda item: -len(item[1])):
        if not by_story[story]:
            by_label[label].append(ids)
        by_story[story].append(ids)
    errors = [
        (len(first) * len(other), action, (first[len(first) // 2], other[len(other) // 2]))
        for action, groups in (("together", by_label), ("apart", by_story))
        for first, *others in groups.values()
        for other in others
    ]
    errors.sort(key=lambda error: -error[0])
    return [Edit(f"e{n}", action, named) for n, (_, action, named) in enumerate(errors)]


def corrected_by_oracle(documents, labels, found, edits):
    """The unedited stories at the end, with each edit made by an oracle that knows every label."""
    stories = {d.id: found[d.id] or [d.id] for d in documents}
    parts = {d.id: (some[0], stories[d.id][0]) for d, some in zip(documents, labels, strict=True)}
    story_of = {part: part[1] for part in parts.values()}
    for edit in edits:
        one, other = map(parts.get, edit.documents)
        if edit.action == "together":
            story_of |= {
                part: story_of[one] for part, was in story_of.items() if was == story_of[other]
            }
        elif story_of[one] == story_of[other]:
            story_of[other] = str(other)
    return [[story_of[parts[d.id]], *stories[d.id][1:]] for d in documents]


def gains(name):
    documents, labels = labelled(f"stories/{name}")
    half = len(documents) // 2
    edits, before, unedited = corrections(documents[:half], labels[:half]), None, None
    trials = [edits[:count] for count in dict.fromkeys(min(count, len(edits)) for count in COUNTS)]
    trials += ([edit for edit in edits[:50] if edit.action == one] for one in ("together", "apart"))
    for chosen in trials:
        found, rows = stream(documents, chosen)
        unedited = unedited or found
        score = bcubed([found[d.id] or [d.id] for d in documents], labels).f
        before = before or score
        untrue = sum(
            set(found[one]).isdisjoint(found[other]) == (edit.action == "together")
            for edit in chosen
            for one, other in combinations(edit.documents, 2)
        )
        kinds = Counter(edit.action for edit in chosen)
        not_standing = sum(row.status != "standing" for row in rows)
        made = kinds["together"], kinds["apart"]
        allowed = (
            bcubed(corrected_by_oracle(documents, labels, unedited, chosen), labels).f - before
        )
        yield (
            name,
            *made,
            f"{score:.3f}",
            f"{score - before:+.3f}",
            f"{allowed:+.3f}",
            not_standing,
            untrue,
        )


def standing_edits(rows, count):
    """Edits that agree with the stories as they are, so that both engines have the same work."""
    rng, stories = random.Random(0), defaultdict(list)
    for row in rows.articles.values():
        if len(row.clusters) == 1:
            stories[row.clusters[0]].append(row.id)
    groups = list(stories.values())
    large = [ids for ids in groups if len(ids) > 1]
    for number in range(count):
        action = ("together", "apart", "move", "headline")[number % 4]
        named = rng.sample(rng.choice(large), 2)
        if action == "apart":
            named = [rng.choice(ids) for ids in rng.sample(groups, 2)]
        elif action == "headline":
            named = groups[number // 4 % len(groups)][:1]
        text = f"Headline {number}" if action == "headline" else None
        yield Submission(f"e{number}", Edit(f"e{number}", action, tuple(named), text))


def cost(batch, count=10_000, turns=5):
    """Half of Reuters is read and edited; the other half is timed, batch by batch in turn."""
    documents, settings = articles("reuters21578"), EngineSettings(window=None)
    half, engine = len(documents) // 2, Engine(settings)
    engine.apply(documents[:half])
    plain = msgpack.encode(engine.rows())
    making = timed(engine.apply, [], None, 0, list(standing_edits(engine.rows(), count)))[1]
    standing = sum(row.status == "standing" for row in engine.edits())
    states, ratios = (plain, msgpack.encode(engine.rows())), []
    for _ in range(turns):
        engines = [Engine(settings, rows=msgpack.decode(state, type=Rows)) for state in states]
        seconds = [0, 0]
        for number, start in enumerate(range(half, len(documents), batch)):
            records = documents[start : start + batch]
            for which in (number % 2, 1 - number % 2):
                seconds[which] += timed(_with_rows, engines[which], records)[1]
        ratios.append(seconds[1] / seconds[0])
    slower = sorted(ratios)[turns // 2] - 1
    return batch, f"{standing:,}", f"{slower:+.1%}", f"{1000 * making / count:.2f}"


@collector_paused()  # A full collection would fall on one engine by chance.
def _with_rows(engine, records):
    return engine.apply(records).rows


def main():
    warm_up(EngineSettings())
    header = [
        "Set",
        "together",
        "apart",
        "F",
        "Gain",
        "If perfect",
        "Not standing",
        "Untrue at the end",
    ]
    table("Edits from the first half's labels", header, (r for n in SETS for r in gains(n)))
    header = ["Batch", "Standing edits", "CPU time", "Milliseconds to make one"]
    table("The cost of standing edits", header, map(cost, (10, 100, 1000)))


if __name__ == "__main__":
    main()
