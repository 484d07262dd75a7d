"""Scores a story or a storyline against a storyline, and finds the most similar storyline.

Both the names and the other words of the two centroids must agree. A shared term is discounted by
its exclusivity: the pair's share of the term's total weight in all storylines. So a cyclone's name
links its stories, but the home country's name, which thousands of storylines have, links none.

A query is a centroid, its weight, and `own`: the storyline that it describes, or END for a story.
"""

import math

import numpy as np

from clustering.model.times import UNDATED
from clustering.native.kernel import Ints, double, inline, kernel, wide
from clustering.native.linked_lists import END, following
from clustering.recipe import StorylineParams
from clustering.storylines.arrays import StorylineArrays
from clustering.storylines.centroids import BIRTH_BITS, keep_best
from clustering.storylines.inverted_index import (
    AMOUNT,
    HEAD,
    INDEXED_TERMS,
    LARGE,
    SMALL,
    TOTAL,
    find_entry,
    is_indexed,
)
from clustering.text.topic_vectors import IS_NAME, KEY_SHIFT, UNIT, WIDTH

_MAX_VOTES = (1 << 23) - 1
"""The most that fits in a sort key, above the birth number."""


@kernel
def most_similar(
    arrays: StorylineArrays, query: Ints, weight: int, own: int, params: StorylineParams
) -> tuple[int, float]:
    """The best storyline, or END, and its `similarity`. Ties go to more votes, then the younger."""
    keys, slots = arrays.scratch.keys[: params.max_candidates], arrays.scratch.slots
    count = 0
    for storyline in arrays.scratch.candidates[: _find_candidates(arrays, query, own, params)]:
        totals = arrays.totals[storyline]
        votes, totals.votes = min(totals.votes, _MAX_VOTES), 0
        key = wide(votes) << BIRTH_BITS | arrays.storylines.rows[storyline].birth
        count = keep_best(keys, slots, wide(count), key, wide(storyline))
    best, best_score = wide(END), 0.0
    for storyline in slots[:count]:
        score = similarity(arrays, query, weight, own, wide(storyline), params)
        if score > best_score:
            best, best_score = wide(storyline), score
    return best, best_score


@kernel
def similarity(
    arrays: StorylineArrays,
    query: Ints,
    weight: int,
    own: int,
    storyline: int,
    params: StorylineParams,
) -> float:
    """The score over its threshold, so that 1 is just enough to join or to merge."""
    totals, centroid = arrays.totals[storyline], arrays.centroids[storyline]

    # Step 1: rule the pair out by its plain cosines, of names and of other words, or by its dates.
    names, words = _dot_products(query, centroid, arrays.scratch.matches)
    if not names or not words or (own != END and totals.pinned and arrays.totals[own].pinned):
        return 0.0
    name_norm, word_norm = _smoothed_norms(query, centroid, params)
    by_names, by_words = names / name_norm, words / word_norm
    if by_names * by_words < params.min_cosine**2:
        return 0.0
    if _are_far_apart(arrays, own, storyline, params):
        return 0.0
    is_template = by_words - by_names > params.template_margin
    if is_template and totals.stories < params.template_exempt_stories:
        return 0.0

    # Step 2: take the geometric mean of the cosines, with each term discounted.
    rare_names, rare_words = _discounted_products(arrays, query, weight, own, storyline, params)
    if is_template and rare_words < params.template_exempt_share * words:
        return 0.0
    score = (rare_names / name_norm) ** params.name_exponent
    score *= (rare_words / word_norm) ** (1 - params.name_exponent)

    # Step 3: compare it with the threshold, which is higher if both sides have several stories.
    if own == END or min(arrays.totals[own].stories, totals.stories) == 1:
        return float(score / params.join_threshold)
    if name_cosine(query, centroid) < params.merge_name_cosine:
        return 0.0
    return float(score / (params.join_threshold * params.merge_factor))


@inline
def _are_far_apart(
    arrays: StorylineArrays, own: int, storyline: int, params: StorylineParams
) -> bool:
    """Whether the earlier would have closed before the later began, as an archive's would have."""
    first, last, stories = arrays.scratch.dates[0], arrays.scratch.dates[1], wide(1)
    if own != END:
        first, last, stories = _dates_and_size(arrays, own)
    other_first, other_last, other_stories = _dates_and_size(arrays, storyline)
    if min(first, other_first) == UNDATED:
        return False
    gap = max(other_first - last, first - other_last)
    wait = (stories if first < other_first else other_stories) * params.wait_per_story
    return bool(gap - min(wait, params.max_wait) > params.max_gap)


@inline
def _dates_and_size(arrays: StorylineArrays, storyline: int) -> tuple[int, int, int]:
    totals = arrays.totals[storyline]
    first = totals.first_published_at
    if totals.past_articles and totals.past_start != UNDATED:
        first = min(first, totals.past_start)
    return first, totals.last_published_at, wide(totals.stories)


@kernel
def name_cosine(one: Ints, other: Ints) -> float:
    """Over the terms that `one` takes for names, so it is not quite symmetric."""
    product = 0
    for rank in range(WIDTH):
        term = one[rank]
        if term & IS_NAME:
            product += (term & UNIT) * (_match(term, other) & UNIT)
    return product / math.sqrt(max(_squared_norms(one)[0] * _squared_norms(other)[0], 1))


@kernel
def _find_candidates(
    arrays: StorylineArrays, query: Ints, own: int, params: StorylineParams
) -> int:
    """Fill the scratch `candidates` from the posting lists of a query's heaviest terms.

    Each gets `votes`: more for a heavier term, a shorter list and a large storyline. Returns how
    many candidates there are.
    """
    entries, links = arrays.index.entries, arrays.index.links
    count = names = words = 0
    for rank in range(WIDTH):
        term = wide(query[rank])
        if not term:
            break
        for posting_list in range(SMALL, LARGE + 1 if is_indexed(term, names, words) else 0):
            row = find_entry(entries, term, posting_list)
            length = entries[row, AMOUNT]
            if 0 < length <= params.max_postings:
                boost = 2 if posting_list == LARGE else 1
                votes = 1 + int(16 * (term & UNIT) * boost / math.sqrt(length + 1))
                node = wide(entries[row, HEAD] - 1)
                while node != END:
                    storyline = node // INDEXED_TERMS
                    if storyline != own:
                        arrays.scratch.candidates[count] = storyline
                        count += not arrays.totals[storyline].votes
                        arrays.totals[storyline].votes += votes
                    node = following(links, node)
        names, words = (names + 1, words) if term & IS_NAME else (names, words + 1)
    return count


@inline
def _dot_products(query: Ints, centroid: Ints, matches: Ints) -> tuple[int, int]:
    """Over the terms that either takes for names, and over the rest. Fills `matches`."""
    names = total = 0
    for rank in range(WIDTH):
        matches[rank] = _match(query[rank], centroid)
    for rank in range(WIDTH):
        product = (query[rank] & UNIT) * (matches[rank] & UNIT)
        names += product * ((query[rank] | matches[rank]) & IS_NAME > 0)
        total += product
    return names, total - names


@inline
def _discounted_products(
    arrays: StorylineArrays,
    query: Ints,
    weight: int,
    own: int,
    storyline: int,
    params: StorylineParams,
) -> tuple[float, float]:
    """As `_dot_products`, whose `matches` it reads, with each term discounted."""
    entries, totals = arrays.index.entries, arrays.totals[storyline]
    query_size = weight if own == END else arrays.totals[own].mean_story_size
    story_size = math.sqrt(query_size * double(totals.mean_story_size))
    prior = params.prior_weight * UNIT * story_size**params.prior_exponent
    names = words = 0.0
    for rank in range(WIDTH):
        term, match = query[rank], arrays.scratch.matches[rank]
        if term and match:
            in_query, in_storyline = weight * (term & UNIT), totals.weight * (match & UNIT)
            in_all = entries[find_entry(entries, wide(term), TOTAL), AMOUNT]
            in_all += in_query * (own == END)  # The index does not have a story that is unplaced.
            exclusivity = (in_query + in_storyline) / (in_all + prior)
            discount = min(exclusivity / params.full_exclusivity, 1.0) ** params.discount_exponent
            product = (term & UNIT) * (match & UNIT) * discount
            if (term | match) & IS_NAME:
                names += product
            else:
                words += product
    return names, words


@inline
def _smoothed_norms(one: Ints, other: Ints, params: StorylineParams) -> tuple[float, float]:
    """The denominators of the cosine of names, and of the cosine of other words."""
    (names, words), (other_names, other_words) = _squared_norms(one), _squared_norms(other)
    extra = params.norm_smoothing * (names + words)
    other_extra = params.norm_smoothing * (other_names + other_words)
    return (
        math.sqrt((names + extra) * (other_names + other_extra)),
        math.sqrt((words + extra) * (other_words + other_extra)),
    )


@inline
def _squared_norms(centroid: Ints) -> tuple[int, int]:
    """Of its names, and of its other words."""
    names = total = 0
    for rank in range(WIDTH):
        square = (centroid[rank] & UNIT) ** 2
        names, total = names + square * (centroid[rank] & IS_NAME > 0), total + square
    return names, total - names


@inline
def _match(term: int, centroid: Ints) -> int:
    """The centroid's entry for the same term, or 0. It has no branch, so that it is vectorised."""
    match = np.int32(0)
    for rank in range(WIDTH):
        is_same = np.int32(centroid[rank] ^ term) < np.int32(1 << KEY_SHIFT)
        match = np.int32(match | (centroid[rank] if is_same else np.int32(0)))
    return wide(match)
