"""Carries edits through a rebuild: an edited story keeps its members and its id."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from clustering.edits.store import confining, labels_of, standing
from clustering.engine import Engine
from clustering.model import merges
from clustering.model.edits import Edit, Submission
from clustering.model.rows import ArticleRow, EditRow, Rows


def edited_stories(held: Rows) -> set[str]:
    return {story for row in confining(filter(None, held.edits.values())) for story in row.shapes}


def regroup(engine: Engine, held: Rows) -> list[EditRow]:
    """In the fresh engine, make one story of the live members of each edited story.

    Returns the held edits, refused if the new settings do not allow them.
    """
    edited, groups = edited_stories(held), defaultdict(list)
    for row in filter(None, engine.rows().articles.values() if edited else ()):
        was = held.articles.get(row.id)
        if was and row.vertex is not None and len(was.clusters) == 1 and was.clusters[0] in edited:
            groups[was.clusters[0]].append(row.id)
    edits = [Submission(story, Edit(story, "detach", tuple(ids))) for story, ids in groups.items()]
    rows = list(filter(None, held.edits.values()))
    if edits and (refused := engine.apply([], edits=edits).refused_edits):
        refusal = {"status": "refused", "reason": refused[0].reason, "stories": (), "left": ()}
        are_kept = (row.edit.action == "headline" or row.status == "undone" for row in rows)
        return [
            r if kept else replace(r, **refusal) for r, kept in zip(rows, are_kept, strict=True)
        ]
    return rows


def regrouped(fresh: Rows) -> dict[str, str]:
    """For each story that `regroup` made, the held one that it stands for."""
    return {
        row.stories[0] or "": row.edit.id for row in standing(filter(None, fresh.edits.values()))
    }


def write_edits(rows: Rows, held: Rows, edits: list[EditRow], new_ids: Mapping[str, str]) -> None:
    """Put the edits and their labels in `rows`. `new_ids` maps held ids to rebuilt ones."""

    def survivor(story: str) -> str:
        return merges.survivor(new_ids.get(story, story), rows.merged_into)

    def story_of(article: ArticleRow | None, story: str | None) -> str | None:
        return survivor(article.clusters[0]) if article else story and survivor(story)

    rows.edits, by_story = {}, defaultdict(list)
    for row in sorted(edits, key=lambda row: row.serial):
        stories: Iterable[str | None]
        stories = map(story_of, map(rows.articles.get, row.edit.documents), row.stories)
        own = rows.clusters.get(survivor(row.stories[0] or "")) if row.stories else None
        was = own and held.clusters.get(own.id)
        has_just_ended = own and own.status != "open" and (not was or was.status == "open")
        if row.edit.action == "headline" and own and not has_just_ended:
            stories = [own.id]
        rows.edits[row.edit.id] = row = replace(
            row,
            before=None,  # The articles have new numbers of arrival.
            stories=tuple(stories),
            origins=tuple(new_ids.get(story, story) for story in row.origins),
            left=tuple(map(survivor, row.left)),
        )
        for story in row.shapes:
            by_story[story].append(row)
    for cluster in filter(None, rows.clusters.values()):
        labels = labels_of(by_story[cluster.id])
        rows.edits.update((row.edit.id, row) for row in labels.headline_edits)
        was = held.clusters.get(cluster.id)
        if was and was.status != "open" and not (was.retitled and labels.headline is None):
            continue
        if cluster.retitled or (was and was.retitled):
            lead = rows.articles.get(cluster.lead or "")
            cluster.headline = lead.headline or lead.title if lead else ""
        cluster.headline, cluster.retitled = (
            labels.headline or cluster.headline,
            bool(labels.headline),
        )
        cluster.edited, cluster.edits = labels.is_edited, labels.edits
