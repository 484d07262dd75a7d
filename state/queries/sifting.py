"""Reads the postings for the latest articles that may match, with a bounded effort.

Reading and ranking draw on one allowance, counted in bytes. So a common word is looked for on a few
shelves, and a rare one on all that the allowance reaches.
"""

from collections.abc import Sequence

import numpy as np

from state.lookups import DAY_SCORE, EVERY_ARTICLE, labels
from state.queries.reader import Reader
from state.search.criteria import Criteria
from state.search.postings import SHELF, Hits, Probe, word_probes

ALLOWANCE = 6_000_000

_BYTES_PER_LIST = 2000
"""Asking for a list takes as long as reading so many."""
_BYTES_AT_ONCE = 500_000
"""Larger arrays come from the system afresh, at three times the cost."""
_FIRST_SHELVES = 2
"""The latest may be nearly empty."""
_MOST_PROBES = 6
_MOST_SPARED = 2
_MOST_DAYS = 64

_DAYS = """
local days, unit, day = {}, tonumber(ARGV[1]), tonumber(ARGV[2])
while #days <= tonumber(ARGV[4]) do
    local found = redis.call('ZRANGEBYSCORE', KEYS[1], day * unit, ARGV[3], 'LIMIT', 0, 1)[1]
    if not found then break end
    days[#days + 1] = tonumber(found:match('%S+'))
    day = days[#days] + 1
end
return days
"""


def sift(
    reader: Reader, criteria: Criteria, span: range, most: int, is_known: bool
) -> tuple[Hits, int]:
    """The latest hits in a span of arrivals, and the arrival down to which that is all of them.

    A span that `is_known` was covered by one earlier call, and so is covered whole again.
    """
    probes = _probes(reader, criteria)
    shelves = sorted(map(int, reader.best(reader.keys.shelves)), reverse=True) if probes else []
    probes = _planned(reader, probes, shelves[:_FIRST_SHELVES][::-1])
    shelves = [shelf for shelf in shelves if span.start - SHELF < shelf * SHELF < span.stop]
    arrivals = grades = np.zeros(0, np.int64)
    done, read, more = 0, 0, _FIRST_SHELVES
    while len(arrivals) <= most and (some := shelves[done : done + more]):
        hits, cost = _common(reader, probes, some[::-1])
        is_within = (hits.arrivals >= span.start) & (hits.arrivals < span.stop)
        arrivals = np.append(hits.arrivals[is_within], arrivals)
        grades = np.append(hits.grades[is_within], grades)
        done, read = done + len(some), read + cost
        spent = read + ALLOWANCE * len(arrivals) // most
        affordable = done * ALLOWANCE * (1 + is_known) // spent - done
        more = max(min(affordable, len(some) * _BYTES_AT_ONCE // cost + 1), 0)
    if len(arrivals) > most:
        return Hits(arrivals[-most:], grades[-most:]), int(arrivals[-most])
    return Hits(arrivals, grades), shelves[done - 1] * SHELF if done < len(shelves) else span.start


def _common(reader: Reader, probes: Sequence[Probe], shelves: list[int]) -> tuple[Hits, int]:
    """Also returns what it has cost."""
    hits, cost = None, 0
    for probe in probes:
        values = reader.values("postings", probe.fields(shelves))
        cost += sum(map(len, filter(None, values))) + _BYTES_PER_LIST * len(values)
        hits = probe.hits(shelves, values, hits)
        if not (shelves := sorted(set((hits.arrivals // SHELF).tolist()))):
            break
    assert hits
    return hits, cost


def _planned(reader: Reader, probes: list[Probe], shelves: list[int]) -> list[Probe]:
    """The rarest on these shelves first. What most articles have is sooner checked in them."""
    if len(probes) < 2 or not shelves:
        return probes
    counts = [one.tally(reader.values("postings", one.fields(shelves))) for one in probes]
    common = sum(count > SHELF // 2 for count in counts)
    order = sorted(range(len(probes)), key=counts.__getitem__)
    return [probes[n] for n in order[: len(probes) - min(common, _MOST_SPARED, len(probes) - 1)]]


def _probes(reader: Reader, criteria: Criteria) -> list[Probe]:
    """What they leave out is checked in the articles found."""
    if criteria.is_wordless:
        return []
    words = [probe for needle in criteria.needles for probe in word_probes(needle)]
    probes = sorted(words, key=lambda probe: -probe.letters)[:_MOST_PROBES]
    probes += (Probe([label]) for label in labels(criteria.source, criteria.lang, None))
    if criteria.since or criteria.until:
        days = criteria.days
        bounds = [DAY_SCORE, days.start, days.stop * DAY_SCORE, _MOST_DAYS]
        if not (held := reader.run(_DAYS, [reader.keys.by_day], bounds)):
            return []
        named = [label for day in held for label in labels(None, None, day)]
        if len(held) <= _MOST_DAYS:
            probes.append(Probe(named))
    return probes or [Probe([EVERY_ARTICLE])]
