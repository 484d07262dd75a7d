"""Carries the storylines through a rebuild: each keeps its id, and the stories that keep theirs."""

from copy import deepcopy
from operator import attrgetter

from clustering.editing.docket import Docket
from clustering.editing.storyline_editor import StorylineEditor
from clustering.ledger import storage
from clustering.ledger.publisher import Occasion
from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import Rows
from clustering.model.settings import EngineSettings
from clustering.model.times import milliseconds, to_time
from clustering.recipe import Recipe
from clustering.storylines.weaver import Weaver

_DESCRIPTION = attrgetter("headline", "keywords", "names", "gist")


def reweave(
    held: Rows,
    rows: Rows,
    events: list[Event],
    occasion: Occasion,
    history: str,
    settings: EngineSettings,
) -> list[StorylineEvent]:
    """Place the stories of `rows` as one batch would. Mutates those, and the stories' `events`."""
    rows.storylines = deepcopy(held.storylines)
    rows.progress.storylines_born = held.progress.storylines_born
    clusters, leaving, described = [*filter(None, rows.clusters.values())], [], []
    for row in clusters:
        old = held.clusters.get(row.id)
        row.storyline = old.storyline if old else None
        if old and old.is_chapter and not row.is_chapter:
            leaving.append(row.id)
        elif old and _DESCRIPTION(old) != _DESCRIPTION(row):
            described.append(row.id)

    books, time = storage.restore([], clusters), to_time(occasion.time)
    window = milliseconds(settings.window) if settings.window else 0
    weaver = Weaver(books, history, rows, window, Recipe.of(settings).weaving)
    weaver.fabric.seat(books.clusters.find(leaving))
    books.described.append(books.clusters.find(described))

    docket = Docket(held.edits)
    editor = StorylineEditor(weaver.fabric, docket)
    for edit in filter(None, rows.edits.values()):
        docket.put(edit)
    editor.follow()
    weaver.place(time)
    editor.make(lambda edit, reason: docket.put(edit, status="refused", reason=reason))
    rows.edits = docket.rows(changed=False)

    weaver.tell(events, occasion)
    live = sum(row.expired_at is None for row in filter(None, rows.articles.values()))
    told = weaver.publish(occasion, time, live)
    rows.clusters = {row.id: row for row in storage.cluster_rows(books, books.clusters.slots())}
    rows.storylines = weaver.fabric.rows(changed=False)
    return told
