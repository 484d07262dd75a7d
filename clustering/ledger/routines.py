"""Marks the clusters that are routine: tables of figures, and series such as a daily forecast.

A series says today, in the same outlet, what it said days ago. News moves on, so the longer a
story has run, the less it needs to repeat itself to be a series. And its words are at their usual
rate, while those of a daily toll or a long trial are far above it.
"""

import numpy as np

from clustering.ledger.books import Books, Seating
from clustering.ledger.samples import latest_live
from clustering.matching.background import DOCUMENTS
from clustering.matching.corpus import Corpus
from clustering.matching.index import Index
from clustering.matching.series import closest_wording, mean_burst, numeric_share
from clustering.model.times import DAY, UNDATED
from clustering.native.kernel import Flags, Ints, kernel, wide
from clustering.native.lists import pairs_of
from clustering.recipe import Recurring


def mark_routines(
    books: Books, slots: Ints, numbers: Ints, corpus: Corpus, rules: Recurring
) -> None:
    """`numbers` has each article's vertex."""
    slots = slots[books.clusters["size"][slots] >= rules.least_size]
    if len(slots):
        routine = _are_routine(books.seating, slots, numbers, corpus.index, corpus.hashes, rules)
        if (changed := routine != books.clusters["routine"][slots]).any():
            books.clusters.write(slots[changed], routine=routine[changed])
            books.redescribed.update(slots[changed].tolist())


@kernel
def _are_routine(
    seating: Seating, clusters: Ints, numbers: Ints, index: Index, hashes: Ints, rules: Recurring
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
        if _figures(seating, sample, numbers, index, rules) >= lenience:
            verdicts[i] = True
            continue
        days = 0.0
        if row.first_published_at != UNDATED:  # One wrong date must not make a story seem old.
            days = min((row.last_time - row.first_published_at) / DAY, 2 * row["size"])
        repeated = -1.0
        if days * DAY >= rules.gap:
            gap = min(max(int(days * DAY) // 4, rules.gap), 2 * rules.gap)
            repeated = _repetition(seating, sample, numbers, gap, index, rules)
        if repeated < 0:
            verdicts[i] &= len(sample) < rules.sample
            continue
        newest = sample[: rules.newest]
        span = (row.last_time - seating.articles.rows[newest[-1]].time) / DAY
        if not row.routine and len(newest) < span * rules.pace * row["size"] / days:
            continue  # News that dies down repeats itself too.
        burst = mean_burst(index, hashes, numbers[newest], rules.prior) - rules.steady
        is_known_steady = burst < 0 and index.background.totals[DOCUMENTS] >= rules.prior
        if not (row.routine and (is_known_steady or len(sample) <= rules.newest)):
            needed = max(rules.least_wording, rules.wording / max(days, 2) ** rules.ageing)
            needed += rules.novelty * max(burst, 0) * (not row.routine)
            verdicts[i] = repeated >= min(needed, rules.most_wording) * lenience
    return verdicts


@kernel
def _figures(
    seating: Seating, sample: Ints, numbers: Ints, index: Index, rules: Recurring
) -> float:
    """1 or more for tables, of which one outlet has sent several. With many, fewer numbers do."""
    outlets, texts, count = seating.articles.rows.outlet, np.empty(len(sample), np.int32), 0
    for article in sample:
        is_new = outlets[article] == outlets[sample[0]]
        for vertex in texts[:count]:
            is_new &= vertex != numbers[article]
        texts[count] = numbers[article]
        count += is_new
    few = numeric_share(index, texts[: min(count, rules.newest)], wide(0)) / rules.numbers
    if count < rules.many_texts:
        return float(few * (count > 1))
    return float(
        max(few, numeric_share(index, texts[:count], rules.table_terms) / rules.few_numbers)
    )


@kernel
def _repetition(
    seating: Seating, sample: Ints, numbers: Ints, gap: int, index: Index, rules: Recurring
) -> float:
    """How closely the newest articles repeat one of their outlet's from days before, on average.

    The closest is left out, as it may be a repost. It is -1 unless several have such a forerunner,
    and the sample comes from several days.
    """
    articles, days = seating.articles.rows, 0
    for i, article in enumerate(sample):
        is_new = True
        for other in sample[:i]:
            is_new &= articles.time[other] // DAY != articles.time[article] // DAY
        days += is_new
    if days < rules.least_days:
        return -1.0
    earlier, found, total, highest = np.empty(len(sample), np.int32), 0, 0.0, 0.0
    for article in sample[: rules.newest]:
        count = 0
        for other in sample:
            is_earlier = articles.time[article] - gap >= articles.time[other] > UNDATED
            earlier[count] = numbers[other]
            count += is_earlier and articles.outlet[other] == articles.outlet[article]
        if count:
            wording = closest_wording(
                index,
                wide(numbers[article]),
                earlier[: min(count, 2 * rules.newest)],
                rules.same_title,
            )
            found, total, highest = found + 1, total + wording, max(highest, wording)
    return (total - highest) / (found - 1) if found > 1 else -1.0
