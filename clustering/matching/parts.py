"""Cuts an article into parts where it changes the subject, so that each can be matched alone."""

import numpy as np

from clustering.matching.index import NO_PART, PART_SHIFT, Index
from clustering.matching.query import Query, query_buffers
from clustering.matching.similarity import Shortlist
from clustering.native.bundles import Bundle
from clustering.native.kernel import Floats, Ints, Longs, grown, kernel
from clustering.recipe import MatchParams, RoundupParams
from clustering.text.bags import (
    CENTIBELS,
    COUNT,
    FIRST_SENTENCE,
    KIND,
    LAST_SENTENCE,
    MAX_TERMS,
    NAME,
    NUMBER,
)
from clustering.text.weights import WeightTables, document_share


class Parts(Bundle):
    """Buffers for cutting an article into parts, and for matching those."""

    bounds: Longs
    """Part `i` is `bag[bounds[i] : bounds[i + 1]]`: the terms that it is the first to use."""
    masses: Floats
    """By row of the bag, how much the term counts towards cohesion."""
    ending: Floats
    """By sentence, the mass of the terms that it is the last to use."""
    matches: Longs
    """`similarity << 32 | vertex` for each part that has a match."""
    query: Query
    shortlist: Shortlist
    params: MatchParams
    """For scoring a part. The probability counts in full, since one match decides its story."""

    @staticmethod
    def empty(params: MatchParams) -> "Parts":
        return Parts(
            bounds=np.empty(NO_PART + 1, np.int64),
            masses=np.empty(MAX_TERMS),
            ending=np.zeros(0),
            matches=np.empty(NO_PART, np.int64),
            query=query_buffers(),
            shortlist=Shortlist.empty(params),
            params=params._replace(log_odds_bias=0.0, probability_power=1.0),
        )

    def with_capacity(self, sentences: int) -> "Parts":
        return self._replace(ending=grown(self.ending, sentences + 1))


@kernel
def cut_into_parts(
    index: Index, query: Query, parts: Parts, weight_tables: WeightTables, params: RoundupParams
) -> int:
    """Fill `parts.bounds`, put each term's part in its flags, and return the number of parts.

    Cuts fall between sentences, where few rare words are used on both sides. The cut of least
    cohesion is made first, the earlier in a tie. Terms that only the title has are in no part.
    """
    bag, length, documents = query.bag, len(query.bag), index.document_count[0]
    while length and not bag[length - 1, FIRST_SENTENCE]:
        length -= 1
    bounds = parts.bounds
    bounds[0], bounds[1], count = 0, length, 1
    if length and bag[0, FIRST_SENTENCE] < bag[length - 1, FIRST_SENTENCE]:
        unseen = 1 / (documents + weight_tables.params.prior_documents + 1)
        for place in range(length):
            frequency, kind = index.frequency[query.terms[place]], bag[place, KIND]
            share = document_share(frequency, documents, bag[place, CENTIBELS], weight_tables)
            uses = min(bag[place, COUNT], params.max_uses) * (1 + (kind == NAME)) * (kind != NUMBER)
            parts.masses[place] = uses / (params.common_share + share - unseen)
        count = _cut(bag, parts, params)
    for rank, place in enumerate(query.places):
        part = 0
        while part < count and place >= bounds[part + 1]:
            part += 1
        query.term_flags[rank] |= (part if part < count else NO_PART) << PART_SHIFT
    return count


@kernel
def _cut(bag: Ints, parts: Parts, params: RoundupParams) -> int:
    """Insert cuts into `parts.bounds`, which starts as one part. Returns the number of parts."""
    bounds, count = parts.bounds, 1
    while count < NO_PART:
        least, at = params.max_cohesion * (1 if count == 1 else params.further_cut_share), 0
        for part in range(count):
            start, stop = bounds[part], bounds[part + 1]
            masses = parts.masses[start:stop]
            cohesion, place = _best_cut(bag[start:stop], masses, parts.ending, params)
            if cohesion < least:
                least, at = cohesion, start + place
        if not at:
            break
        count += 1
        for part in range(count, 0, -1):
            bounds[part] = max(bounds[part - 1], at)
            if bounds[part] == at:
                break
    return count


@kernel
def _best_cut(
    bag: Ints, masses: Floats, ending: Floats, params: RoundupParams
) -> tuple[float, int]:
    """The least cohesion across any cut, and that cut's place. `ending` is scratch.

    Cohesion is the share of the mass that both sides use, raised if the sides are unequal.
    """
    first, last = bag[0, FIRST_SENTENCE], bag[len(bag) - 1, FIRST_SENTENCE]
    for sentence in range(first, last + 1):
        ending[sentence] = 0
    total = before = ended = 0.0
    for place, mass in enumerate(masses):
        ending[min(bag[place, LAST_SENTENCE], last)] += mass
        total += mass
    least, at, sentence = np.inf, 0, first
    for place, mass in enumerate(masses):
        if bag[place, FIRST_SENTENCE] > sentence:
            while sentence < bag[place, FIRST_SENTENCE]:
                ended += ending[sentence]
                sentence += 1
            balance = 4 * ended * (total - before) / total**2
            shared = (before - ended) / total + params.cohesion_prior
            cohesion = shared / balance if balance else 0.0
            if 0 < cohesion < least and min(place, len(bag) - place) >= params.min_part_terms:
                least, at = cohesion, place
        before += mass
    return least, at
