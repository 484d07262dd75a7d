"""Samples the members from which a story is labelled, and says when its labels are outdated."""

import numpy as np

from clustering.native.column_table import ABSENT, Records
from clustering.native.kernel import Flags, Ints, Longs, ascending, keep_largest, kernel
from clustering.native.lists import KEY, Lists, length_of, pairs_of
from clustering.recipe import LabelParams
from clustering.tracking.memberships import Memberships
from clustering.tracking.tables import NO_VERTEX


@kernel
def are_outdated(
    memberships: Memberships, clusters: Ints, leads: Ints, params: LabelParams
) -> Flags:
    """Which stories have changed enough since they were labelled, or have no live lead.

    A story must halve, or double, or grow by a whole sample and by an eighth. Any change is enough
    for a small one, and a little growth for one whose latest article is much later than its lead.
    A story of many outlets keeps its labels once the articles of all but a few have expired.
    """
    articles, rows = memberships.articles.rows, memberships.clusters.rows
    outdated = np.empty(len(clusters), np.bool_)
    for i, cluster in enumerate(clusters):
        size, then = (
            rows["size"][cluster],
            rows.described_size[cluster],
        )
        has_outgrown = 2 * size <= then or size - then >= min(
            then, max(params.sample_size, then // 8)
        )
        has_outgrown |= size != then and size <= params.small_size
        has_lead = leads[i] != ABSENT and articles.vertex[leads[i]] != NO_VERTEX
        outdated[i] = has_outgrown or not has_lead
        if has_lead and (size - then) * params.sample_size > then:
            age = rows.last_time[cluster] - articles.time[leads[i]]
            outdated[i] |= 2 * age > params.half_life
        is_broad = length_of(memberships.outlets, cluster) > params.development_reports
        if outdated[i] and is_broad and then and leads[i] != ABSENT:
            members = pairs_of(memberships.members, cluster)
            outdated[i] = not _has_few_live_outlets(articles, members, params)
    return outdated


@kernel
def _has_few_live_outlets(articles: Records, members: Ints, params: LabelParams) -> bool:
    """Whether the live members come from too few outlets to report a development."""
    seen, count = np.empty(params.development_reports, np.int32), 0
    for i in range(len(members) - 1, -1, -1):
        article = members[i, KEY]
        is_new = articles.vertex[article] != NO_VERTEX
        for outlet in seen[:count]:
            is_new &= not outlet or outlet != articles.outlet[article]
        seen[count] = articles.outlet[article]
        count += is_new
        if count == len(seen):
            return False
    return True


@kernel
def sample_members(
    articles: Records, members: Lists, clusters: Ints, leads: Ints, params: LabelParams
) -> tuple[Longs, Ints]:
    """Each cluster's lead, if it is live, and then its outlets' latest live members, by arrival."""
    bounds = np.zeros(len(clusters) + 1, np.int64)
    sampled = np.empty(len(clusters) * (params.sample_size + 1), np.int32)
    for i, cluster in enumerate(clusters):
        live, end = _live_by_arrival(articles, pairs_of(members, cluster)), bounds[i]
        if leads[i] != ABSENT and articles.vertex[leads[i]] != NO_VERTEX:
            sampled[end], end = leads[i], end + 1
        outlets = np.empty(len(live), np.int64)
        for place, article in enumerate(live):
            outlets[place] = articles.outlet[article]
        for place in latest_by_outlet(outlets, params.sample_size):
            if live[place] != leads[i]:
                sampled[end], end = live[place], end + 1
        bounds[i + 1] = end
    return bounds, sampled[: bounds[-1]]


@kernel
def latest_by_outlet(outlets: Longs, limit: int) -> Longs:
    """The places, in order, of every outlet's last article, then its last but one, up to `limit`.

    The later article wins a tie. One whose outlet is 0 counts as an outlet's last.
    """
    if len(outlets) <= limit:
        return np.arange(len(outlets))
    order, keys, turn = ascending(outlets), np.empty(len(outlets), np.int64), 0
    for i in range(len(order) - 1, -1, -1):
        keys[i] = (len(order) - turn) * len(order) + order[i]
        has_more = i > 0 and outlets[order[i]] != 0 and outlets[order[i]] == outlets[order[i - 1]]
        turn = turn + 1 if has_more else 0
    places = keys[: keep_largest(keys, limit)]
    for i in range(len(places)):
        places[i] %= len(order)
    return places[ascending(places)]


@kernel
def _live_by_arrival(articles: Records, members: Ints) -> Ints:
    live, arrivals, count = np.empty(len(members), np.int32), np.empty(len(members), np.int64), 0
    is_sorted = True
    for i in range(len(members)):
        if articles.vertex[members[i, KEY]] != NO_VERTEX:
            live[count], arrivals[count] = members[i, KEY], articles.arrival[members[i, KEY]]
            is_sorted &= count == 0 or arrivals[count - 1] < arrivals[count]
            count += 1
    return live[:count] if is_sorted else live[ascending(arrivals[:count])]
