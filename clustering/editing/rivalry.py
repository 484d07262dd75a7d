"""Tells the grouping which stories edits have shaped, and which of them must not merge."""

from collections.abc import Collection

from clustering.editing.circles import Circles
from clustering.editing.conflicts import bars, holding, standing
from clustering.editing.docket import Docket
from clustering.editing.workbench import Workbench


def restrain(bench: Workbench, docket: Docket, stories: Collection[str]) -> None:
    """`stories` are those whose edits have changed."""
    # A split can hand an id to the piece that leaves, and its rivals must hear of that too.
    rekeyed = [story for story in stories if bench.keys.get(story) != bench.view.key(story)]
    pairs = (pair for row in standing(docket.shaping(rekeyed)) for pair in bars(row))
    stories = {*stories}.union(*pairs)
    circles = Circles(docket) if docket.of_storylines else None
    for story in circles.around(stories) if circles else stories:
        bench.keys.pop(story, None)
        if (key := bench.view.key(story)) is not None:
            if rows := list(holding(docket.shaping([story]))):
                bench.keys[story] = key
            rivals = {
                s for row in standing(rows) for pair in bars(row) if story in pair for s in pair
            }
            rivals |= circles.rivals(story) if circles else set()
            keys = map(bench.view.key, rivals - {story})
            bench.grouping.restrain(key, bool(rows), (key for key in keys if key is not None))
