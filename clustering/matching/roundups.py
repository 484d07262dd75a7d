"""Recognises a roundup: an article whose parts report unrelated stories.

Every text is cut into parts where it changes the subject. A part's match is a vertex that is
similar to that part alone, and two unrelated matches make the article a roundup. A match may arrive
before the roundup (`match_parts`) or after it (`similarity_to_part`).
"""

from clustering.graph.graph import Graph
from clustering.matching.index import (
    FLAGGED_TERMS,
    IS_TITLED,
    LOW,
    NO_PART,
    PART_SHIFT,
    SCORE_SCALE,
    Index,
    TermFlags,
    can_take_edge,
)
from clustering.matching.parts import Parts
from clustering.matching.query import (
    WEIGHT,
    WEIGHT_BITS,
    Query,
    load_query,
    query_of,
    unload_query,
)
from clustering.matching.scorer import EVERY_TERM, Scorer
from clustering.matching.similarity import (
    NO_EMBEDDING,
    Shortlist,
    fill_shortlist,
    similarity,
    term_cosine,
)
from clustering.model.rows import WEIGHT_SCALE
from clustering.native.kernel import Ints, Longs, inline, kernel, rank_largest, wide
from clustering.native.lists import KEY, VALUE, keys_of, pairs_of
from clustering.recipe import MatchParams, RoundupParams
from clustering.text.bags import (
    FIRST_SENTENCE,
    IN_TITLE,
    LAST_SENTENCE,
    MAX_TERMS,
)
from clustering.text.weights import WeightTables

_LOW_BITS = MAX_TERMS - 1
"""Masks a term's number to a place in `Scratch.marks`."""


@kernel
def match_parts(
    index: Index,
    graph: Graph,
    whole: Query,
    bounds: Longs,
    closest: int,
    parts: Parts,
    scorer: Scorer,
    weight_tables: WeightTables,
    params: MatchParams,
    roundups: RoundupParams,
) -> int:
    """Fill `parts.matches` for the loaded query, `whole`, and return how many it has.

    Each part is searched for as an article would be. `closest` is the whole's best candidate.
    """
    if _covering_part(index, whole, bounds, closest, roundups) < 0:
        return 0  # In a roundup, even the best candidate is similar to one part alone.
    matches, shortlist, count = parts.matches, parts.shortlist, 0
    for part in range(len(bounds) - 1):
        if not count and part == len(bounds) - 2:  # One match would make no roundup.
            break
        start, stop = bounds[part], bounds[part + 1]
        bag, terms = whole.bag[start:stop], whole.terms[start:stop]
        query = query_of(
            index, bag, terms, terms[:0], whole.time, parts.query, weight_tables, params
        )
        unload_query(index.scratch, whole)
        load_query(index.scratch, query)
        found = fill_shortlist(index, query, wide(NO_EMBEDDING), shortlist, scorer, parts.params)
        unload_query(index.scratch, query)
        load_query(index.scratch, whole)
        for key in shortlist.keys[: rank_largest(shortlist.keys[:found], roundups.max_candidates)]:
            other = key & LOW
            if key >> 32 < roundups.min_similarity * SCORE_SCALE:
                break
            if _is_related(index, other, matches[:count], roundups):
                break
            if (
                not graph.roundup[other]
                and can_take_edge(index, graph, other, params)
                and _covering_part(index, whole, bounds, other, roundups) == part
                and _covers_neighbours(index, graph, other, params.min_match, roundups)
            ):
                matches[count], count = key, count + 1
                break
    return count


@kernel
def _covering_part(
    index: Index, whole: Query, bounds: Longs, vertex: int, params: RoundupParams
) -> int:
    """The part of the loaded query that reports a vertex's story, or -1.

    The query must cover much of the vertex's vector, and the part more than the other parts do.
    That margin is wider if the title leaves the part out, since plain articles have asides.
    """
    vector, loaded = pairs_of(index.vectors, vertex)[:FLAGGED_TERMS], index.scratch.query
    for part in range(len(bounds) - 1):
        covered, margin, is_titled = 0, 0, False
        opening = whole.bag[bounds[part], FIRST_SENTENCE]
        for rank in range(len(vector)):
            place = (loaded[vector[rank, KEY]] >> WEIGHT_BITS) - 1
            if 0 <= place < bounds[-1]:
                is_within = bounds[part] <= place < bounds[part + 1]
                mass = max(vector[rank, VALUE], 0) ** 2
                recurs = place < bounds[part] and whole.bag[place, LAST_SENTENCE] >= opening
                covered, margin = covered + mass, margin + (2 * is_within - 1 + recurs) * mass
                is_titled |= is_within and whole.bag[place, IN_TITLE] > 0
        if covered < params.min_covered * SCORE_SCALE:
            break
        if margin >= params.min_margin * SCORE_SCALE:
            is_aside = not is_titled and whole.bag[: bounds[-1], IN_TITLE].any()
            needed = params.min_margin + params.aside_margin * is_aside
            return part if margin >= needed * SCORE_SCALE else -1
    return -1


@kernel
def _is_related(index: Index, vertex: int, matches: Longs, params: RoundupParams) -> bool:
    for key in matches:
        if _cosine_between(index, vertex, wide(EVERY_TERM), key & LOW) >= params.unrelated_cosine:
            return True
    return False


@kernel
def _covers_neighbours(
    index: Index, graph: Graph, match: int, min_similarity: float, params: RoundupParams
) -> bool:
    """Whether the loaded query has some terms of a match's own latest matches, if it has any.

    Otherwise the two may share only a dateline.
    """
    neighbours, newest = pairs_of(graph.edges, match), index.scratch.new_neighbour[match] - 1
    covered, count = 0.0, 0
    for i in range(wide(newest < 0), len(neighbours) + 1):
        if i and neighbours[len(neighbours) - i, VALUE] < min_similarity * WEIGHT_SCALE:
            continue
        if count == params.max_candidates:
            break
        neighbour = wide(neighbours[len(neighbours) - i, KEY] if i else newest)
        for term, weight in pairs_of(index.vectors, neighbour)[:FLAGGED_TERMS]:
            covered += (index.scratch.query[term] > 0) * max(weight, 0) ** 2 / SCORE_SCALE
        count += 1
    return covered >= params.neighbours_min_covered * count


@kernel
def similarity_to_part(
    index: Index,
    graph: Graph,
    query: Query,
    shortlist: Shortlist,
    row: int,
    closest: int,
    parts: Parts,
    scorer: Scorer,
    params: MatchParams,
    roundups: RoundupParams,
) -> float:
    """The loaded query's similarity to one part of a candidate, if it is the part's first match.

    Otherwise 0. `closest` is the query's best neighbour, which must resemble the part too, or -1.
    Marks the vertex as a roundup if another of its parts already has a match.
    """
    other = shortlist.keys[row] & LOW
    flags = index.term_flags[other]
    if not _has_parts(flags):
        return 0.0
    ranks = _matched_part(index, other, roundups)
    needed = roundups.later_min_covered + roundups.later_aside_margin * _is_aside(flags, ranks)
    if not ranks or _share_of_query(index, other) < needed:
        return 0.0
    if closest >= 0 and _cosine_between(index, other, ranks, closest) < roundups.closest_min_cosine:
        return 0.0
    neighbours, newest = pairs_of(graph.edges, other), index.scratch.new_neighbour[other] - 1
    has_other_match = False
    for i in range(wide(newest < 0), len(neighbours) + 1):
        if i and neighbours[i - 1, VALUE] < params.min_match * WEIGHT_SCALE:
            continue
        neighbour = wide(neighbours[i - 1, KEY] if i else newest)
        cosine = term_cosine(index, neighbour, params)
        if cosine >= roundups.related_cosine:
            return 0.0
        if not has_other_match and cosine < roundups.unrelated_cosine:
            whole = _cosine_between(index, other, wide(EVERY_TERM), neighbour)
            here = _cosine_between(index, other, ranks, neighbour)
            has_other_match = (
                here <= (1 - roundups.min_part_share) * whole
                and whole - here >= roundups.other_parts_min_cosine
            )
    score = similarity(index, query, other, ranks, shortlist, row, scorer, parts.params)
    if score < roundups.min_similarity:
        return 0.0
    graph.roundup[other] |= has_other_match and not index.scratch.has_new_roundup[other]
    return score


@inline
def _part_of(flags: int) -> int:
    return flags >> PART_SHIFT & NO_PART


@inline
def _has_parts(flags: TermFlags) -> bool:
    parts = 0
    for rank in range(FLAGGED_TERMS):
        parts |= (flags[rank] > 0) << _part_of(wide(flags[rank]))
    parts &= ~(1 << NO_PART)
    return parts & parts - 1 > 0


@inline
def _is_aside(flags: TermFlags, ranks: int) -> bool:
    """Whether the title has terms of the text, but none of those at these ranks."""
    titled = 0
    for rank in range(FLAGGED_TERMS):
        titled |= (flags[rank] & IS_TITLED > 0 and _part_of(wide(flags[rank])) != NO_PART) << rank
    return titled > 0 and not titled & ranks


@inline
def _share_of_query(index: Index, vertex: int) -> float:
    """The share of the loaded query's squared weight that is in terms which a vertex has."""
    vector, mass = pairs_of(index.vectors, vertex), 0
    for i in range(len(vector)):
        mass += (index.scratch.query[vector[i, KEY]] & WEIGHT) ** 2
    for term in keys_of(index.unweighted, vertex):
        mass += (index.scratch.query[term] & WEIGHT) ** 2
    return mass / SCORE_SCALE


@inline
def _matched_part(index: Index, other: int, params: RoundupParams) -> int:
    """The vertex's part that gives most of its cosine with the query: its ranks as bits, or 0."""
    vector, flags = pairs_of(index.vectors, other)[:FLAGGED_TERMS], index.term_flags[other]
    best = heaviest = total = within = ranks = 0
    for rank in range(len(vector)):
        product = (index.scratch.query[vector[rank, KEY]] & WEIGHT) * vector[rank, VALUE]
        if product > heaviest:
            best, heaviest = _part_of(wide(flags[rank])), product
    for rank in range(len(vector)):
        product = (index.scratch.query[vector[rank, KEY]] & WEIGHT) * vector[rank, VALUE]
        is_within = flags[rank] > 0 and _part_of(wide(flags[rank])) == best
        total, within = total + product, within + product * is_within
        ranks |= is_within << rank
    return ranks if best != NO_PART and within >= params.min_part_share * total else 0


@kernel
def _cosine_between(index: Index, one: int, ranks: int, other: int) -> float:
    """What the terms at these ranks of `one` add to two vertices' cosine."""
    ones: Ints = pairs_of(index.vectors, one)[:FLAGGED_TERMS]
    others: Ints = pairs_of(index.vectors, other)[:FLAGGED_TERMS]
    may_share, product = index.scratch.marks, 0
    for j in range(len(others)):
        may_share[others[j, KEY] & _LOW_BITS] = 1
    for i in range(len(ones)):
        if may_share[ones[i, KEY] & _LOW_BITS] and ranks >> i & 1:
            for j in range(len(others)):
                if ones[i, KEY] == others[j, KEY]:
                    product += max(ones[i, VALUE], 0) * others[j, VALUE]
    for j in range(len(others)):
        may_share[others[j, KEY] & _LOW_BITS] = 0
    return product / SCORE_SCALE
