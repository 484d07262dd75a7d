"""Puts freshly clustered rows under the ids that subscribers know, by overlap."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from clustering.lineage import Overlap, match_ids, new_story_ids
from clustering.model.merges import survivor
from clustering.model.rows import REDIRECT, ArticleRow, ClusterRow, EditRow, Rows
from clustering.rebuild.edits import edited_stories, regrouped, write_edits
from clustering.rebuild.labels import members_by_cluster, relabelled
from clustering.tracking.forgotten import ROW_PREFIX

_KEPT = (ROW_PREFIX, REDIRECT)
"""The learned rows that are about what subscribers hold, and so outlast a rebuild."""
_PRIMARY_WEIGHT = 4
"""In an overlap, an article counts this many times in its primary cluster, and once in others."""


class RebuildBatch(NamedTuple):
    """The batch in which a rebuild is published."""

    history: str
    """Starts the ids of new clusters."""
    batch: int
    time: int
    keeps_ids: bool = True
    """If not, every open cluster goes on under a new id, with all its members."""


class _Matching(NamedTuple):
    kept_ids: dict[str, str]
    """For a fresh cluster, the held one whose id it takes."""
    merges: dict[str, str]
    """For a held cluster that merges, its held survivor."""
    splits: dict[str, str]
    """For a fresh cluster that gets a new id, the held one that it split from."""


def with_known_ids(
    held: Rows, fresh: Rows, withdrawn: Collection[str], batch: RebuildBatch, edits: list[EditRow]
) -> Rows:
    """The articles of `fresh` go to its clusters. Other held ones stay in theirs, as expired.

    The fingerprints of forgotten articles are those of `held`. No argument is changed.
    """
    moving = [_after_merges(row, fresh) for row in fresh.articles.values() if row]
    progress = replace(
        deepcopy(fresh.progress),
        batch=batch.batch,
        clusters_born=held.progress.clusters_born,
        arrivals=max(held.progress.arrivals, fresh.progress.arrivals),
        has_forgotten=held.progress.has_forgotten,
    )
    if progress.watermark is None and not moving:
        progress.watermark = held.progress.watermark

    # Step 1: choose an id for each fresh cluster.
    kept_ids, merges, splits = _match(held, moving, regrouped(fresh))
    id_of = {
        name: kept_ids[name]
        if name in kept_ids and batch.keeps_ids
        else new_story_ids(batch.history, progress, 1)[0]
        for name in dict.fromkeys(name for row in moving for name in row.clusters)
    }
    new_ids = {old: id_of[new] for new, old in kept_ids.items()}
    into = {gone: new_ids[kept] for gone, kept in merges.items()}
    for gone in merges:  # Members stay in a merged cluster only if subscribers have that cluster.
        if not (batch.keeps_ids and _row(held, gone).version):
            new_ids[gone] = into.pop(gone)

    # Step 2: the articles.
    articles = {row.id: _renamed(row, id_of) for row in moving}
    for row in articles.values():  # The fresh `revised_from` names clusters that nobody has seen.
        row.revised_from = former.revised_from if (former := held.articles.get(row.id)) else ()
    taken = {row.arrival for row in moving}
    for row in _expired_in_place(held, articles.keys() | withdrawn, batch.time):
        articles[row.id] = row = _renamed(row, new_ids)
        if row.reprint_of in withdrawn:
            row.reprint_of = None
        if row.arrival in taken:
            progress.arrivals = row.arrival = progress.arrivals + 1

    # Step 3: the clusters. A held one ends, unless a fresh one takes its id.
    clusters = {row.id: _ended(row, into, batch.time) for row in held.clusters.values() if row}
    for name, id_ in id_of.items():
        old = held.clusters.get(id_)
        origin = old.split_from if old else splits.get(name) if batch.keeps_ids else None
        version = old.version if old else 0
        clusters[id_] = replace(_row(fresh, name), id=id_, version=version, split_from=origin)
    before = members_by_cluster(held.articles.values())
    after = members_by_cluster(articles.values())
    for id_, cluster in clusters.items():
        clusters[id_] = relabelled(cluster, after[id_], held.clusters.get(id_), before[id_])

    # Step 4: what was learned, and the edits.
    learned = {name: row for name, row in fresh.learned.items() if not name.startswith(_KEPT)}
    learned |= {name: row for name, row in held.learned.items() if name.startswith(_KEPT)}
    rows = Rows(progress, {**articles}, fresh.vertices, {**clusters}, learned)
    write_edits(rows, held, edits, new_ids)
    return rows


def _match(held: Rows, moving: list[ArticleRow], fixed_ids: dict[str, str]) -> _Matching:
    """`fixed_ids` match the edited stories, which take no part in the matching by overlap."""
    edited = edited_stories(held) if fixed_ids else set()
    shared: Counter[tuple[str, str]] = Counter()
    sizes: Counter[str] = Counter()
    for row in moving:
        if row.vertex is not None and (former := held.articles.get(row.id)):
            for old, weight in _weighted(former):
                if _row(held, old).status == "open" and old not in edited:
                    sizes[old] += weight
                    for new, new_weight in _weighted(row):
                        if new not in fixed_ids:
                            shared[old, new] += min(weight, new_weight)
    olds, news = list(sizes), list(dict.fromkeys(new for _, new in shared))
    old_number, new_number = dict(zip(olds, count())), dict(zip(news, count(len(olds))))
    overlaps = [Overlap(old_number[old], new_number[new], n) for (old, new), n in shared.items()]
    found = match_ids(overlaps, [*new_number.values()], np.array([*sizes.values()], np.int64))
    name = (olds + news).__getitem__
    return _Matching(
        {name(new): name(old) for new, old in found.keeps.items()} | fixed_ids,
        {name(gone): name(kept) for gone, kept in found.merges},
        {
            name(new): name(old)
            for new, old in found.splits.items()
            if _row(held, name(old)).version
        },
    )


def _weighted(row: ArticleRow) -> Iterable[tuple[str, int]]:
    return ((name, 1 if place else _PRIMARY_WEIGHT) for place, name in enumerate(row.clusters))


def _after_merges(row: ArticleRow, fresh: Rows) -> ArticleRow:
    """Subscribers never see the merges that happened while the input was read again."""
    return _renamed(row, {name: survivor(name, fresh.merged_into) for name in row.clusters})


def _renamed(row: ArticleRow, names: dict[str, str]) -> ArticleRow:
    return replace(row, clusters=tuple(dict.fromkeys(map(names.get, row.clusters, row.clusters))))


def _expired_in_place(held: Rows, others: Collection[str], time: int) -> Iterator[ArticleRow]:
    for row in held.articles.values():
        if row and row.id not in others:
            is_live = row.expired_at is None
            yield (
                replace(row, vertex=None, centre=False, own_vertex=b"", expired_at=time)
                if is_live
                else row
            )


def _ended(row: ClusterRow, into: dict[str, str], time: int) -> ClusterRow:
    if row.status != "open":
        return replace(row)
    survivor = into.get(row.id)
    return replace(row, status="merged" if survivor else "closed", into=survivor, ended_at=time)


def _row(rows: Rows, cluster: str) -> ClusterRow:
    row = rows.clusters[cluster]
    assert row
    return row
