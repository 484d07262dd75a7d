"""Reads the postings for the latest articles that may match, with a bounded effort.

Reading and ranking share one budget, counted in bytes. So a common word is looked for in a few
segments, and a rare one in all that the budget reaches.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.model.times import DAY, HOUR
from state.indexes import EVERY_ARTICLE, labels, time_labels
from state.queries.periods import days_of
from state.queries.reader import Reader
from state.search.criteria import Criteria
from state.search.expressions import Expression
from state.search.postings import SEGMENT_SIZE, Hits, Probe, word_probes

BYTE_BUDGET = 6_000_000

_BYTES_PER_LIST = 2000
"""The fixed cost of asking for a list, as the number of bytes that take as long to read."""
_BYTES_AT_ONCE = 500_000
"""The most to read in one call: the system allocates larger arrays afresh, at thrice the cost."""
_FIRST_SEGMENTS = 2
"""How many segments the first read takes. The latest alone may be nearly empty."""
_MOST_PROBES = 6
_MOST_PROBES_IN_A_BRANCH = 2
_MOST_UNREAD = 2
"""How many very common terms are checked in the articles found, instead of in the index."""
_MOST_DAYS = 64


class _Either(NamedTuple):
    """Finds the articles that pass all the conditions of any one branch."""

    branches: list[list["_Condition"]]


_Condition = Probe | _Either


def latest_hits(
    reader: Reader, criteria: Criteria, span: range, most: int, is_known: bool
) -> tuple[Hits, int]:
    """The latest hits in a span of arrivals, and the lowest arrival that was searched.

    A span that `is_known` was covered by one earlier call, and so is covered whole again.
    """
    conditions = _conditions(reader, criteria)
    segments = sorted(map(int, reader.best(reader.keys.segments))) if conditions else []
    conditions = _planned(reader, conditions, segments[-_FIRST_SEGMENTS:])
    segments = [
        n for n in segments[::-1] if span.start - SEGMENT_SIZE < n * SEGMENT_SIZE < span.stop
    ]
    arrivals = grades = np.zeros(0, np.int64)
    done, read, more = 0, 0, _FIRST_SEGMENTS
    while len(arrivals) <= most and (some := segments[done : done + more]):
        hits, cost = _common(reader, conditions, some[::-1], None)
        is_within = (hits.arrivals >= span.start) & (hits.arrivals < span.stop)
        arrivals = np.append(hits.arrivals[is_within], arrivals)
        grades = np.append(hits.grades[is_within], grades)
        done, read = done + len(some), read + cost
        spent = read + BYTE_BUDGET * len(arrivals) // most
        affordable = done * BYTE_BUDGET * (1 + is_known) // spent - done
        more = max(min(affordable, len(some) * _BYTES_AT_ONCE // cost + 1), 0)
    if len(arrivals) > most:
        return Hits(arrivals[-most:], grades[-most:]), int(arrivals[-most])
    searched_to = segments[done - 1] * SEGMENT_SIZE if done < len(segments) else span.start
    return Hits(arrivals, grades), searched_to


def _common(
    reader: Reader, conditions: Sequence[_Condition], segments: list[int], hits: Hits | None
) -> tuple[Hits, int]:
    """Those of the `hits`, or of all articles, that pass the conditions, and the cost in bytes."""
    cost = 0
    for condition in conditions:
        if isinstance(condition, _Either):
            each = [_common(reader, branch, segments, hits) for branch in condition.branches]
            hits = Hits.union([found for found, _ in each])
            cost += sum(spent for _, spent in each)
        else:
            values = reader.values("postings", condition.fields(segments))
            cost += sum(map(len, filter(None, values))) + _BYTES_PER_LIST * len(values)
            hits = condition.hits(segments, values, hits)
        if not (segments := sorted(set((hits.arrivals // SEGMENT_SIZE).tolist()))):
            break
    assert hits
    return hits, cost


def _planned(reader: Reader, conditions: list[_Condition], segments: list[int]) -> list[_Condition]:
    """Orders the probes, rarest first, and drops a few that most articles would pass.

    A period stays, since one that is common in the latest segments can still exclude their end.
    """
    if len(conditions) < 2 or not segments:
        return conditions
    probes = [one for one in conditions if isinstance(one, Probe)]
    counts = [one.tally(reader.values("postings", one.fields(segments))) for one in probes]
    common = sum(count > SEGMENT_SIZE // 2 for count in counts)
    order = sorted(range(len(probes)), key=counts.__getitem__)
    kept = order[: len(probes) - min(common, _MOST_UNREAD, len(conditions) - 1)]
    kept += [n for n in order[len(kept) :] if probes[n].is_period]
    return [*(probes[n] for n in kept), *(one for one in conditions if isinstance(one, _Either))]


def _conditions(reader: Reader, criteria: Criteria) -> list[_Condition]:
    """Criteria that get no condition are checked later, in the articles found."""
    if criteria.is_wordless:
        return []
    conditions = _of_words(criteria.expression, _MOST_PROBES) if criteria.expression else []
    conditions += (Probe([label]) for label in labels(criteria.source, criteria.lang))
    if criteria.since or criteria.until:
        if not (days := days_of(reader, criteria.period, _MOST_DAYS)):
            return []
        if len(days) <= _MOST_DAYS:
            lists = [label for day in days for label in _of_day(day, criteria)]
            conditions.append(Probe(lists, is_period=True))
    return conditions or [Probe([EVERY_ARTICLE])]


def _of_words(expression: Expression, most: int) -> list[_Condition]:
    """Up to `most` probes, for the longest words. Postings cannot show that a word is absent."""
    conditions: list[_Condition] = []
    if isinstance(expression, str):
        conditions += word_probes(expression)
    elif expression.operator == "AND":
        conditions += (one for part in expression.operands for one in _of_words(part, most))
    elif expression.operator == "OR":
        branches = [_of_words(part, _MOST_PROBES_IN_A_BRANCH) for part in expression.operands]
        return [_Either(branches)] if all(branches) else []
    return sorted(conditions, key=lambda one: -one.letters if isinstance(one, Probe) else 0)[:most]


def _of_day(day: int, criteria: Criteria) -> list[str]:
    """The day's label, or those of its hours if the period has only a part of it."""
    start, stop = max(day * DAY, criteria.period.start), min((day + 1) * DAY, criteria.period.stop)
    if stop - start == DAY:
        return [time_labels(start // HOUR).day]
    return [time_labels(hour).hour for hour in range(start // HOUR, -(-stop // HOUR))]
