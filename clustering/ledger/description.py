"""Chooses a cluster's lead article, whose title is its headline, and its keywords."""

from collections.abc import Iterable

import numpy as np

from clustering.ledger.cluster import Cluster
from clustering.ledger.ledger import Ledger
from clustering.matching.corpus import Corpus
from clustering.matching.index import Index
from clustering.matching.join import WORDS
from clustering.model.rows import ArticleRow
from clustering.native.kernel import Flags, Ints, Longs, kernel, rank_largest, wide
from clustering.native.lists import KEY, VALUE, pairs_of

KEYWORDS = 6

_SAMPLE = 24
_INCUMBENCY = 1.15
"""A lead keeps its place until another article is this much more typical."""


def describe(clusters: Iterable[Cluster], ledger: Ledger, corpus: Corpus) -> None:
    """Describe afresh each cluster that has much grown or shrunk, or has lost its lead.

    That is seldom enough for a headline not to flicker.
    """
    articles, journal = ledger.articles, ledger.journal
    due: list[tuple[Cluster, list[ArticleRow]]] = []
    for cluster in clusters:
        row = cluster.row
        lead = articles.by_id.get(row.lead) if row.lead else None
        if lead and lead.arrival not in cluster.members:
            lead = None
        if not cluster.live:
            if lead:
                _adopt(cluster, lead, row.keywords, ledger)
            elif row.lead and (row.lead in journal.before or not row.size):
                latest = cluster.members[max(cluster.members)] if cluster.members else None
                if row.status == "closed" or latest or row.lead in journal.retracted:
                    _adopt(cluster, latest, [], ledger)
        elif (
            not lead
            or lead.vertex is None
            or lead.title != row.headline
            or _has_outgrown(row.described_size, row.size)
        ):
            due.append((cluster, _sample(cluster, lead, ledger)))
    if not due:
        return

    vertices = corpus.numbers([a.vertex or 0 for _, sample in due for a in sample])
    bounds = np.cumsum([0, *[len(sample) for _, sample in due]])
    leads, spelled = _summarise(corpus.index, corpus.graph.roundup, bounds, vertices)
    words = corpus.words
    for (cluster, sample), lead_place, places in zip(due, leads.tolist(), spelled, strict=True):
        if len(sample) == 1:
            found = words[places[0, 0]].split()
        else:
            found = [words[v].split()[rank] for v, rank in places.tolist() if rank >= 0]
        keywords = [word for word in found if not word[0].isdigit()][:KEYWORDS]
        _adopt(cluster, sample[lead_place], keywords, ledger)


def _has_outgrown(described: int, size: int) -> bool:
    """A small cluster must double or halve. A large one needs a new sample, and an eighth more."""
    return 2 * size <= described or size - described >= min(described, max(_SAMPLE, described // 8))


def _sample(cluster: Cluster, lead: ArticleRow | None, ledger: Ledger) -> list[ArticleRow]:
    """The originals of its latest live members, the lead first, or else the oldest."""
    members, originals = cluster.members, ledger.articles.originals
    if len(members) == 1:
        return list(members.values())
    live = [arrival for arrival, article in members.items() if article.vertex is not None]
    latest = [members[arrival] for arrival in sorted(live)[-_SAMPLE:]]
    serials = dict.fromkeys(a.vertex for a in ([lead, *latest] if lead else latest))
    return [originals[serial] for serial in serials if serial is not None]


def _adopt(cluster: Cluster, lead: ArticleRow | None, keywords: list[str], ledger: Ledger) -> None:
    row = cluster.row
    description = (lead.id, lead.title, keywords) if lead else (None, "", keywords)
    if description != (row.lead, row.headline, row.keywords):
        row.lead, row.headline, row.keywords = description
        ledger.journal.redescribed.add(row.id)
    row.described_size = row.size


@kernel
def _summarise(index: Index, roundup: Flags, bounds: Longs, vertices: Ints) -> tuple[Ints, Ints]:
    """For each sample, the place of the vertex closest to its sum, and the sum's heaviest terms.

    A term is given as a (vertex, rank) that spells it, or with rank -1 if there are too few. A
    roundup is never the lead while there is another, and a tie goes to the earlier place.
    """
    total = index.scratch.query
    leads = np.zeros(len(bounds) - 1, np.int32)
    spelled = np.full((len(leads), WORDS, 2), -1, np.int32)
    keys = np.empty((_SAMPLE + 1) * WORDS, np.int64)
    for group in range(len(leads)):
        sample = vertices[bounds[group] : bounds[group + 1]]
        spelled[group, 0, 0] = sample[0]
        if len(sample) == 1:
            continue
        for vertex in sample:
            vector = pairs_of(index.vectors, vertex)
            for i in range(len(vector)):
                total[vector[i, KEY]] += max(vector[i, VALUE], 0) >> 3 * roundup[vertex]
        best = 0.0
        for place, vertex in enumerate(sample):
            vector = pairs_of(index.vectors, vertex)
            product = 0
            for i in range(len(vector)):
                product += total[vector[i, KEY]] * max(vector[i, VALUE], 0)
            fit = product * (1.0 if place else _INCUMBENCY) * (not roundup[vertex])
            if fit > best:
                leads[group], best = place, fit
        count = 0
        for place, vertex in enumerate(sample):
            vector = pairs_of(index.vectors, vertex)
            for rank in range(min(WORDS, len(vector))):
                if vector[rank, VALUE] > 0 and total[vector[rank, KEY]]:
                    keys[count] = (
                        wide(total[vector[rank, KEY]]) << 16 | 0xFFFF - place * WORDS - rank
                    )
                    total[vector[rank, KEY]] = 0
                    count += 1
        for i in range(rank_largest(keys[:count], wide(WORDS))):
            place, rank = divmod(0xFFFF - (keys[i] & 0xFFFF), WORDS)
            spelled[group, i, 0], spelled[group, i, 1] = sample[place], rank
        for vertex in sample:
            vector = pairs_of(index.vectors, vertex)
            for i in range(len(vector)):
                total[vector[i, KEY]] = 0
    return leads, spelled
