"""Marks the clusters that are routine: tables of figures, and series such as a daily forecast.

A series says today, in the same outlet, what it said days ago. News moves on, so the longer a
story has run, the less it needs to repeat itself to be a series.
"""

import numpy as np

from clustering.ledger.books import Books, Seating
from clustering.ledger.samples import latest_live
from clustering.matching.index import Index
from clustering.matching.series import closest_wording, numeric_share
from clustering.model.recipe import Recurring
from clustering.model.times import DAY, UNDATED
from clustering.native.kernel import Flags, Ints, kernel, wide
from clustering.native.lists import pairs_of


def mark_routines(books: Books, slots: Ints, numbers: Ints, index: Index, rules: Recurring) -> None:
    """`numbers` has each article's vertex."""
    slots = slots[books.clusters["size"][slots] >= rules.least_size]
    if len(slots):
        routine = _are_routine(books.seating, slots, numbers, index, rules)
        if (changed := routine != books.clusters["routine"][slots]).any():
            books.clusters.write(slots[changed], routine=routine[changed])
            books.redescribed.update(slots[changed].tolist())


@kernel
def _are_routine(
    seating: Seating, clusters: Ints, numbers: Ints, index: Index, rules: Recurring
) -> Flags:
    """A cluster stays as it is while its live members are too few to tell."""
    verdicts = np.empty(len(clusters), np.bool_)
    latest = np.empty(rules.sample, np.int32)
    for i, cluster in enumerate(clusters):
        row = seating.clusters.rows[cluster]
        members = pairs_of(seating.members, cluster)
        sample = latest[: latest_live(seating.articles.rows, members, latest)]
        verdicts[i] = row.routine
        if len(sample) < 2:
            continue
        lenience = rules.lenience if row.routine else 1.0
        if numeric_share(index, numbers[sample[: rules.newest]]) >= rules.numbers * lenience:
            verdicts[i] = True
            continue
        days = 0.0
        if row.first_published_at != UNDATED:  # One wrong date must not make a story seem old.
            days = min((row.last_time - row.first_published_at) / DAY, 2 * row["size"])
        repeated = (
            _repetition(seating, sample, numbers, index, rules) if days * DAY >= rules.gap else 0.0
        )
        is_dwindling = row.routine and len(sample) <= rules.newest
        if (repeated >= 0 and not is_dwindling) or len(sample) == rules.sample:
            needed = max(rules.least_wording, rules.wording / max(days, 2) ** rules.ageing)
            verdicts[i] = repeated >= needed * lenience
    return verdicts


@kernel
def _repetition(
    seating: Seating, sample: Ints, numbers: Ints, index: Index, rules: Recurring
) -> float:
    """The median of how closely the newest articles repeat one of their outlet's from days before.

    It is -1 unless several have such a forerunner, and the sample comes from several days.
    """
    articles, days = seating.articles.rows, 0
    for i, article in enumerate(sample):
        is_new = True
        for other in sample[:i]:
            is_new &= articles.time[other] // DAY != articles.time[article] // DAY
        days += is_new
    if days < rules.least_days:
        return -1.0
    earlier, wordings = np.empty(len(sample), np.int32), np.empty(rules.newest)
    found = 0
    for article in sample[: rules.newest]:
        count = 0
        for other in sample:
            is_earlier = articles.time[article] - rules.gap >= articles.time[other] > UNDATED
            earlier[count] = numbers[other]
            count += is_earlier and articles.outlet[other] == articles.outlet[article]
        if count:
            wordings[found] = closest_wording(
                index, wide(numbers[article]), earlier[: min(count, 2 * rules.newest)]
            )
            found += 1
    median = -1.0
    for wording in wordings[:found]:
        reached = 0
        for other_wording in wordings[:found]:
            reached += other_wording >= wording
        if 2 * reached > found > 1:
            median = max(median, wording)
    return median
