"""Marks the clusters that are routine: tables of figures, and series such as a daily forecast.

A series says today, in the same outlet, what it said days ago. News moves on, so the longer a
story has run, the less it needs to repeat itself to be a series. And its words are at their usual
rate, while those of a daily toll or a long trial are far above it. What many outlets
cover is news unless most of them repeat themselves, however much one of them writes.
"""

import numpy as np

from clustering.matching.background import DOCUMENTS
from clustering.matching.corpus import Corpus
from clustering.matching.index import Index
from clustering.model.times import DAY, UNDATED
from clustering.native.kernel import Flags, Ints, kernel, wide
from clustering.native.lists import KEY, VALUE, pairs_of
from clustering.ranking.repetition import closest_wording, mean_burst, numeric_share
from clustering.recipe import RoutineParams
from clustering.tracking.memberships import Memberships
from clustering.tracking.tables import NO_VERTEX
from clustering.tracking.tracker import StoryTracker

_ANY_OUTLET = -1


def mark_routines(
    tracker: StoryTracker, slots: Ints, corpus: Corpus, params: RoutineParams
) -> None:
    tables, numbers = tracker.tables, tracker.vertex_articles.numbers
    slots = slots[tables.clusters["size"][slots] >= params.min_size]
    if len(slots):
        routine = _are_routine(
            tables.memberships, slots, numbers, corpus.index, corpus.hashes, params
        )
        if (changed := routine != tables.clusters["routine"][slots]).any():
            tables.clusters.write(slots[changed], routine=routine[changed])
            tables.relabelled.update(slots[changed].tolist())


@kernel
def _are_routine(
    memberships: Memberships,
    clusters: Ints,
    numbers: Ints,
    index: Index,
    hashes: Ints,
    params: RoutineParams,
) -> Flags:
    verdicts = np.empty(len(clusters), np.bool_)
    for i, cluster in enumerate(clusters):
        verdicts[i] = _is_series(
            memberships, wide(cluster), numbers, index, hashes, params
        ) and not _is_widely_reported(memberships, wide(cluster), numbers, index, params)
    return verdicts


@kernel
def _is_series(
    memberships: Memberships,
    cluster: int,
    numbers: Ints,
    index: Index,
    hashes: Ints,
    params: RoutineParams,
) -> bool:
    """Whether the latest members are tables or repeats. With too few, the story keeps its mark."""
    row = memberships.clusters.rows[cluster]
    was_routine = bool(row.routine)
    sample = _latest_live(memberships, cluster, wide(_ANY_OUTLET), params)
    if len(sample) < 2:
        return was_routine
    lenience = params.keep_share if was_routine else 1.0
    if _figures(memberships, sample, numbers, index, params) >= lenience:
        return True
    days = 0.0
    if row.first_published_at != UNDATED:  # One wrong date must not make a story seem old.
        days = min((row.last_time - row.first_published_at) / DAY, 2 * row["size"])
    repeated = -1.0
    if days * DAY >= params.repeat_gap:
        gap = min(max(int(days * DAY) // 4, params.repeat_gap), 2 * params.repeat_gap)
        repeated = _repetition(memberships, sample, numbers, gap, index, params)
    if repeated < 0:
        return was_routine and len(sample) < params.sample_size
    newest = numbers[sample[: params.newest]]
    burst = mean_burst(index, hashes, newest, params.background_prior) - params.steady_burst
    is_known_steady = burst < 0 and index.background.totals[DOCUMENTS] >= params.background_prior
    if was_routine and (is_known_steady or len(sample) <= params.newest):
        return True
    needed = max(params.min_repeat_share, params.repeat_share / max(days, 2) ** params.repeat_decay)
    needed += params.burst_penalty * max(burst, 0) * (not was_routine)
    return bool(repeated >= needed * lenience)


@kernel
def _is_widely_reported(
    memberships: Memberships, cluster: int, numbers: Ints, index: Index, params: RoutineParams
) -> bool:
    """Whether the story has many outlets, and at most half of them run it as a series."""
    # Outlets are in the order of their hashes, so the first ones are a fair sample.
    outlets = pairs_of(memberships.outlets, cluster)[: params.sample_size]
    if len(outlets) < params.many_outlets:
        return False
    lenience = params.keep_share if memberships.clusters.rows.routine[cluster] else 1.0
    series = 0
    for i in range(len(outlets)):
        if outlets[i, VALUE] >= params.min_size:
            own = _latest_live(memberships, cluster, wide(outlets[i, KEY]), params)
            series += len(own) > 1 and (
                _figures(memberships, own, numbers, index, params) >= lenience
                or _repetition(memberships, own, numbers, params.repeat_gap, index, params)
                >= params.min_repeat_share * lenience
            )
    return 2 * series <= len(outlets)


@kernel
def _latest_live(
    memberships: Memberships, cluster: int, outlet: int, params: RoutineParams
) -> Ints:
    """A sample of the story's live members from one outlet or _ANY_OUTLET, the latest first."""
    articles, members = memberships.articles.rows, pairs_of(memberships.members, cluster)
    latest, count = np.empty(params.sample_size, np.int32), 0
    for i in range(len(members) - 1, -1, -1):
        article, place = members[i, KEY], count
        is_wanted = outlet == _ANY_OUTLET or articles.outlet[article] == outlet
        if not is_wanted or articles.vertex[article] == NO_VERTEX:
            continue
        while place and articles.arrival[latest[place - 1]] < articles.arrival[article]:
            if place < len(latest):
                latest[place] = latest[place - 1]
            place -= 1
        if place < len(latest):
            latest[place] = article
        count = min(count + 1, len(latest))
    return latest[:count]


@kernel
def _figures(
    memberships: Memberships, sample: Ints, numbers: Ints, index: Index, params: RoutineParams
) -> float:
    """A score that is 1 or more if one outlet has sent several tables of figures.

    With many such texts, a smaller share of numbers is enough.
    """
    outlets, texts, count = memberships.articles.rows.outlet, np.empty(len(sample), np.int32), 0
    for article in sample:
        is_new = outlets[article] == outlets[sample[0]]
        for vertex in texts[:count]:
            is_new &= vertex != numbers[article]
        texts[count] = numbers[article]
        count += is_new
    few = numeric_share(index, texts[: min(count, params.newest)], wide(0)) / params.number_share
    if count < params.many_texts:
        return float(few * (count > 1))
    return float(
        max(
            few, numeric_share(index, texts[:count], params.table_terms) / params.lower_number_share
        )
    )


@kernel
def _repetition(
    memberships: Memberships,
    sample: Ints,
    numbers: Ints,
    gap: int,
    index: Index,
    params: RoutineParams,
) -> float:
    """How closely the newest articles repeat an earlier one from their own outlet, on average.

    The closest pair is left out, as it may be a repost. The result is -1 unless several articles
    have an earlier one, and the sample comes from several days.
    """
    articles, days = memberships.articles.rows, 0
    for i, article in enumerate(sample):
        is_new = True
        for other in sample[:i]:
            is_new &= articles.time[other] // DAY != articles.time[article] // DAY
        days += is_new
    if days < params.min_days:
        return -1.0
    earlier, found, total, highest = np.empty(len(sample), np.int32), 0, 0.0, 0.0
    for article in sample[: params.newest]:
        count = 0
        for other in sample:
            is_earlier = articles.time[article] - gap >= articles.time[other] > UNDATED
            earlier[count] = numbers[other]
            count += is_earlier and articles.outlet[other] == articles.outlet[article]
        if count:
            wording = closest_wording(
                index, wide(numbers[article]), earlier[: min(count, 2 * params.newest)]
            )
            found, total, highest = found + 1, total + wording, max(highest, wording)
    return (total - highest) / (found - 1) if found > 1 else -1.0
