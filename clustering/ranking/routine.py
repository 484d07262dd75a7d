"""Marks the clusters that are routine: tables of figures, and series such as a daily forecast.

A series says today, in the same outlet, what it said days ago. News moves on, so the longer a
story has run, the less it needs to repeat itself to be a series. And its words are at their usual
rate, while those of a daily toll or a long trial are far above it.
"""

import numpy as np

from clustering.matching.background import DOCUMENTS
from clustering.matching.corpus import Corpus
from clustering.matching.index import Index
from clustering.model.times import DAY, UNDATED
from clustering.native.column_table import Records
from clustering.native.kernel import Flags, Ints, kernel, wide
from clustering.native.lists import KEY, pairs_of
from clustering.ranking.repetition import closest_wording, mean_burst, numeric_share
from clustering.recipe import RoutineParams
from clustering.tracking.memberships import Memberships
from clustering.tracking.tables import NO_VERTEX
from clustering.tracking.tracker import StoryTracker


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
    """Whether each story is routine. One with too few live members keeps its mark."""
    verdicts = np.empty(len(clusters), np.bool_)
    latest = np.empty(params.sample_size, np.int32)
    for i, cluster in enumerate(clusters):
        row = memberships.clusters.rows[cluster]
        members = pairs_of(memberships.members, cluster)
        sample = latest[: _latest_live(memberships.articles.rows, members, latest)]
        verdicts[i] = row.routine
        if len(sample) < 2:
            continue
        lenience = params.keep_share if row.routine else 1.0
        if _figures(memberships, sample, numbers, index, params) >= lenience:
            verdicts[i] = True
            continue
        days = 0.0
        if row.first_published_at != UNDATED:  # One wrong date must not make a story seem old.
            days = min((row.last_time - row.first_published_at) / DAY, 2 * row["size"])
        repeated = -1.0
        if days * DAY >= params.repeat_gap:
            gap = min(max(int(days * DAY) // 4, params.repeat_gap), 2 * params.repeat_gap)
            repeated = _repetition(memberships, sample, numbers, gap, index, params)
        if repeated < 0:
            verdicts[i] &= len(sample) < params.sample_size
            continue
        newest = sample[: params.newest]
        span = (row.last_time - memberships.articles.rows[newest[-1]].time) / DAY
        if not row.routine and len(newest) < span * params.min_pace * row["size"] / days:
            continue  # News that dies down repeats itself too.
        burst = (
            mean_burst(index, hashes, numbers[newest], params.background_prior)
            - params.steady_burst
        )
        is_known_steady = (
            burst < 0 and index.background.totals[DOCUMENTS] >= params.background_prior
        )
        if not (row.routine and (is_known_steady or len(sample) <= params.newest)):
            needed = max(
                params.min_repeat_share, params.repeat_share / max(days, 2) ** params.repeat_decay
            )
            needed += params.burst_penalty * max(burst, 0) * (not row.routine)
            verdicts[i] = repeated >= min(needed, params.max_repeat_share) * lenience
    return verdicts


@kernel
def _latest_live(articles: Records, members: Ints, latest: Ints) -> int:
    """Fill `latest` with live members, the latest first. Returns how many there are."""
    count = 0
    for i in range(len(members) - 1, -1, -1):
        article, place = members[i, KEY], count
        if articles.vertex[article] == NO_VERTEX:
            continue
        while place and articles.arrival[latest[place - 1]] < articles.arrival[article]:
            if place < len(latest):
                latest[place] = latest[place - 1]
            place -= 1
        if place < len(latest):
            latest[place] = article
        count = min(count + 1, len(latest))
    return count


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
                index,
                wide(numbers[article]),
                earlier[: min(count, 2 * params.newest)],
                params.same_title_share,
            )
            found, total, highest = found + 1, total + wording, max(highest, wording)
    return (total - highest) / (found - 1) if found > 1 else -1.0
