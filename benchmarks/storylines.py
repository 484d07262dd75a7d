"""Storylines: how well they match labelled affairs, what the largest are, and what they cost."""

import gc
import gzip
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack
from time import process_time
from types import ModuleType
from unittest import mock

import msgspec
import numpy as np

from benchmarks.rig import data, dated, partly_labelled, table
from clustering.decoding.decoder import FieldDecoder
from clustering.engine import Engine, warm_up
from clustering.labelling import labeller
from clustering.matching.corpus import Corpus
from clustering.measures import bcubed
from clustering.model.chronicle import Chronicle
from clustering.model.settings import EngineSettings
from clustering.storylines.tracker import StorylineTracker
from clustering.text.topic_vectors import WIDTH

LABELLED = ("storylines/timeline17", "stories/wiki_2025")
WIRES = ("wire/lanka", "reuters21578")
VENEZUELA = {
    *("capture", "security-council", "court", "cubans", "sworn-in", "nobel", "barrels"),
    *("russian-tanker", "war-powers", "prisoners", "oil-executives"),
}
"""The labels of wire/rss_2026 that are developments of that one affair."""
WORK = {
    StorylineTracker: ("start_batch", "place", "assignments", "forget", "events"),
    Corpus: ("_find_topic_vectors",),
    labeller: ("story_centroids",),
}


def run(documents, batch, on_batch=lambda update: None, recipe=None):
    engine = Engine(EngineSettings(), recipe=recipe)
    for start in range(0, len(documents), batch):
        on_batch(engine.apply(documents[start : start + batch]))
    return engine


def with_storylines(documents, batch=1000, recipe=None):
    """Each document's storylines, and the storylines."""
    chronicle, storyline_ids = Chronicle(), defaultdict(set)

    def fold(update):
        chronicle.fold(update.events, update.storyline_events)

    run(documents, batch, fold, recipe)
    for story in chronicle.stories():
        for member in story.members:
            storyline_ids[member.id].add(story.storyline_id)
    return storyline_ids, chronicle.storylines()


def bcubed_f(name, batch=1000, recipe=None):
    """With the precision and the recall."""
    with gzip.open(data(f"{name}.jsonl.gz")) as lines:
        records = list(map(msgspec.json.decode, lines))
    documents = list(map(FieldDecoder().from_object, records))
    storyline_ids, _ = with_storylines(documents, batch, recipe)
    score = bcubed([storyline_ids[one.id] for one in documents], [one["labels"] for one in records])
    return score.f, score.precision, score.recall


def cyclone():
    """The storyline with most English titles that name Ditwah, after the share that it has."""
    documents = dated("wire/lanka")
    storyline_ids, storylines = with_storylines(documents)
    named = [one for one in documents if one.lang == "en" and "ditwah" in one.title.lower()]
    [(id_, count)] = Counter(id_ for one in named for id_ in storyline_ids[one.id]).most_common(1)
    return count / len(named), next(one for one in storylines if one.storyline_id == id_)


def venezuela(batch=1000, recipe=None):
    """The largest share of the labelled articles on Venezuela that one storyline has."""
    documents, labels = partly_labelled("wire/rss_2026")
    storyline_ids, _ = with_storylines(documents, batch, recipe)
    affair = [d for d, some in zip(documents, labels, strict=True) if VENEZUELA.intersection(some)]
    counts = Counter(id_ for one in affair for id_ in storyline_ids[one.id])
    return max(counts.values()) / len(affair)


def share_of_time(documents, batch):
    spent = 0.0

    def timed(method):
        def call(*arguments):
            nonlocal spent
            start = process_time()
            result = method(*arguments)
            spent += process_time() - start
            return result

        return call

    with ExitStack() as patches:
        for owner, names in WORK.items():
            timers = {name: timed(getattr(owner, name)) for name in names}
            patches.enter_context(mock.patch.multiple(owner, **timers))
        start = process_time()
        run(documents, batch)
        return spent / (process_time() - start)


def weight(root, seen):
    """The bytes of all that an object leads to, but what is `seen`, to which it adds.

    An array counts by its largest view, since the room that it reserves beyond is not in memory.
    """
    total, arrays, pending = 0, Counter(), [root]
    while pending:
        one = pending.pop()
        if id(one) in seen or isinstance(one, type | ModuleType) or callable(one):
            continue
        seen[id(one)] = one
        if isinstance(one, np.ndarray):
            whole = id(one if one.base is None else one.base)
            arrays[whole] = max(arrays[whole], one.nbytes)
            pending += one.ravel().tolist() if one.dtype == object else []
        else:
            total += sys.getsizeof(one)
            pending += gc.get_referents(one)
    return total + arrays.total()


def share_of_memory(documents):
    """The storylines' own state, the topic vectors and the centroids, over the whole engine."""
    seen, other, engine = {}, run(documents[::100], 1000), run(documents, 1000)
    weight(other, seen)  # What engines share, such as the word lists.
    own = (
        engine._storylines,
        engine._publisher._editor,
        engine._pipeline.corpus.texts._topic_vectors,
    )
    seen |= {id(part): part for part in own}
    rest, centroids = weight(engine, seen), 4 * WIDTH * engine._tracker.tables.clusters.capacity
    for part in own:
        del seen[id(part)]
    alone = weight(own, seen)
    return (alone + centroids) / (rest + alone)


def main():
    warm_up(EngineSettings())
    rows = [
        [name, batch, *(f"{x:.3f}" for x in bcubed_f(name, batch))]
        for name in LABELLED
        for batch in (10, 1000)
    ]
    table("Storylines", ["Set", "Batch", "BCubed F", "Precision", "Recall"], rows)
    share, storyline = cyclone()
    print(f"\n{share:.0%} of the titles with Ditwah are in {storyline.name!r}.")
    for name in WIRES:
        several = [one for one in with_storylines(dated(name))[1] if one.size > 1]
        rows = [[one.articles, one.size, one.name] for one in several[:15]]
        table(f"The largest of {name}", ["Articles", "Stories", "Name"], rows)
    rows = []
    for name in WIRES:
        times = (share_of_time(dated(name), batch) for batch in (10, 1000))
        rows.append([name, *(f"{x:.1%}" for x in (*times, share_of_memory(dated(name))))])
    table("Their share of the engine", ["Input", "Time, 10", "Time, 1,000", "Memory"], rows)


if __name__ == "__main__":
    main()
