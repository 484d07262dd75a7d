"""Writes a batch's journal as events: each cluster's net change, once."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import msgspec

from clustering.ledger.ledger import Ledger
from clustering.model.events import SCHEMA_VERSION, Event, EventType, Member
from clustering.model.rows import ArticleRow, ClusterRow
from clustering.model.times import to_datetime

MAX_EVENT_BYTES = 800_000

_SURE_TO_FIT = 16
"""This many members are under the limit, even if their every character needs an escape."""


class Occasion(NamedTuple):
    stream: str
    batch: int
    time: datetime


def publish(ledger: Ledger, occasion: Occasion, min_size: int) -> list[Event]:
    """Mutates the rows of the clusters that it publishes."""
    journal = ledger.journal
    joined, resent, left = _differences(ledger)
    events: list[Event] = []
    for name, cluster in journal.clusters.items():
        row = cluster.row
        if cluster.lost_a_date:
            cluster.mend_dates()
        new, again, removed = joined.get(name, []), resent.get(name, []), left.get(name, [])
        is_ending = name in journal.ended
        if not row.version:
            if row.size < min_size or (row.status != "open" and not is_ending):
                continue
            if len(new) != row.size:
                new = [_member(article, name) for _, article in sorted(cluster.members.items())]
            again, removed = [], []
        elif not (new or again or removed or is_ending or name in journal.redescribed):
            continue
        row.sources = len(cluster.sources)
        event = announce(row, "updated" if row.version > 0 else "created", occasion)
        event.added = again + new if again else new
        if removed:
            is_over = row.status != "open" and not is_ending
            event.removed = removed
            event.retracted = [gone for gone in removed if is_over or gone in journal.retracted]
        if len(event.added) + len(removed) <= _SURE_TO_FIT:
            events.append(event)
        else:
            events += _in_parts(event, len(again))
            row.version = events[-1].version
        if is_ending:
            if events[-1].type == "created":
                events.append(announce(row, "updated", occasion))
            last = events[-1]
            last.type = "merged" if row.into else "closed"
            last.into, last.reason = row.into, journal.ended[name]
    return events


def announce(row: ClusterRow, kind: EventType, occasion: Occasion) -> Event:
    """The cluster's next version, as yet with no change of members."""
    row.version += 1
    first = to_datetime(row.first_published_at)
    is_instant = row.first_published_at == row.last_published_at
    return Event(
        SCHEMA_VERSION,
        kind,
        occasion.stream,
        row.id,
        row.version,
        occasion.batch,
        occasion.time,
        row.size,
        row.headline,
        row.keywords,
        row.lead,
        row.sources,
        first,
        first if is_instant else to_datetime(row.last_published_at),
        [],
        [],
        [],
        split_from=row.split_from if kind == "created" else None,
    )


def _differences(
    ledger: Ledger,
) -> tuple[dict[str, list[Member]], dict[str, list[Member]], dict[str, list[str]]]:
    """By cluster: the members that joined, those to send again, and the ids that left."""
    journal, articles, clusters = ledger.journal, ledger.articles.by_id, ledger.clusters.by_id
    joined, resent, left = defaultdict(list), defaultdict(list), defaultdict(list)
    for article_id, before in journal.before.items():
        article = articles.get(article_id)
        after = article.clusters if article else ()
        kept = set(before).intersection(after) if before else ()
        for name in before:
            if name not in kept:
                left[name].append(article_id)
        if not article:
            continue
        is_revised = article_id in journal.revised
        primaries = (before[0], after[0]) if kept and before[0] != after[0] else ()
        for name in after:
            if name not in kept:
                joined[name].append(_member(article, name))
            elif is_revised or name in primaries:
                resent[name].append(_member(article, name))
                journal.clusters[name] = clusters[name]
    return joined, resent, left


def _member(article: ArticleRow, cluster_id: str) -> Member:
    return Member(
        article.id,
        article.clusters[0] == cluster_id,
        article.title,
        article.url,
        article.source,
        to_datetime(article.published_at),
        article.reprint_of,
    )


def _in_parts(event: Event, resent: int) -> list[Event]:
    """Halve an event until each part fits a record. Its first `resent` members are not new."""
    if len(msgspec.json.encode(event)) <= MAX_EVENT_BYTES:
        return [event]
    half = (len(event.removed) + len(event.added)) // 2
    removed, added = min(half, len(event.removed)), max(half - len(event.removed), 0)
    early = set(event.removed[:removed])
    still_to_join = len(event.added) - max(added, resent)
    first = msgspec.structs.replace(
        event,
        size=event.size - still_to_join + len(event.removed) - removed,
        added=event.added[:added],
        removed=event.removed[:removed],
        retracted=[gone for gone in event.retracted if gone in early],
    )
    parts = _in_parts(first, min(resent, added))
    second = msgspec.structs.replace(
        event,
        type="updated",
        version=parts[-1].version + 1,
        added=event.added[added:],
        removed=event.removed[removed:],
        retracted=[gone for gone in event.retracted if gone not in early],
        split_from=None,
    )
    return parts + _in_parts(second, max(resent - added, 0))
