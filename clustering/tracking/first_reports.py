"""Notes when each outlet first wrote on a cluster, which tells how fast the story is breaking."""

import math

import numpy as np

from clustering.model.breaking import HALF_LIFE, NO_SURGE
from clustering.model.times import UNDATED
from clustering.native import lists
from clustering.native.kernel import Floats, inline, kernel, wide
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.tracking.differences import KINDS, Differences
from clustering.tracking.memberships import Memberships

_MINUTE = 60_000
_HALF_HOUR = 30
_SCHEDULED = 2
"""In this many minutes from each hour and half hour, reports are taken to be scheduled. At other
times a shared minute is more often that of a crawler's visit."""
_LATEST = (1 << 31) - 1


@kernel
def surges(memberships: Memberships, changes: Differences) -> Floats:
    """The surge of each changed cluster, as model/breaking.py defines it.

    Mutates `first_reports`, which needs room for all of `outlets`. A cluster's members are read
    again only if it has lost one, or one was revised.
    """
    found = np.empty(len(changes.clusters), np.float64)
    for place, cluster in enumerate(changes.clusters):
        resent, joined, left = changes.bounds[KINDS * place : KINDS * (place + 1)]
        if resent < joined or not memberships.counters.knows_first_reports[cluster]:
            memberships.counters.knows_first_reports[cluster] = True
            lists.clear(memberships.first_reports, wide(cluster))
            members = pairs_of(memberships.members, cluster)
            for i in range(len(members)):
                _hear(memberships, wide(cluster), wide(members[i, KEY]))
        else:
            for article in changes.articles[joined:left]:
                _hear(memberships, wide(cluster), wide(article))
        found[place] = _surge(memberships, wide(cluster))
    return found


@kernel
def _hear(memberships: Memberships, cluster: int, article: int) -> None:
    row = memberships.articles.rows[article]
    if row.is_copy or not row.outlet or row.time == UNDATED:
        return
    time = row.time if row.published_at == UNDATED else min(row.time, row.published_at)
    minute, first_reports = (
        min(time // _MINUTE, _LATEST),
        pairs_of(memberships.first_reports, cluster),
    )
    place = lists.place_of(first_reports, wide(row.outlet))
    if place < len(first_reports) and first_reports[place, KEY] == row.outlet:
        first_reports[place, VALUE] = min(first_reports[place, VALUE], minute)
    else:
        lists.insert(memberships.first_reports, cluster, wide(row.outlet), wide(minute))


@inline
def _surge(memberships: Memberships, cluster: int) -> float:
    first_reports = pairs_of(memberships.first_reports, cluster)
    if len(first_reports) < 2:
        return NO_SURGE
    minutes = np.sort(first_reports[:, VALUE])[1:]
    total, together, rate = 0.0, 0, _MINUTE / HALF_LIFE
    for i in range(len(minutes)):
        together += 1
        if i + 1 == len(minutes) or minutes[i + 1] != minutes[i]:
            weight = math.sqrt(together) if minutes[i] % _HALF_HOUR < _SCHEDULED else together
            total += weight * 2.0 ** ((minutes[i] - minutes[-1]) * rate)
            together = 0
    return float(minutes[-1] * rate + math.log2(total))
