"""Divides a story or a storyline into sides by content, given a few members of each side.

Document frequencies are counted among its own members, so what they all share counts little.
The engine and the page's preview both divide here, from what the rows hold.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from clustering.model.times import HOUR
from clustering.native.growable import Scratchpad
from clustering.native.kernel import Flags, Floats, Ints, Longs
from clustering.native.numbering import Numbering
from clustering.text.scanner import SENTENCE_END, scan
from clustering.text.topic_vectors import KEY_SHIFT, UNIT

FREE = -1
"""The seed of a member whose side is not given. Sides count from 0."""

_PERIODS = (8 * HOUR, 24 * HOUR)
"""An article's period of each length is one of its terms, where that tells the sides apart."""
_ROUNDS = 4
_SIZE_POWER = 0.2
"""A side attracts by this power of its size. Otherwise k-means tends to halve a story, even where
only a few articles are foreign to it."""


def divide_articles(
    titles: Sequence[str], words: Sequence[str], times: Longs, vertices: Longs, seeds: Longs
) -> Longs:
    """Each article's side. Those of one vertex keep together, unless their seeds differ.

    `words` has each article's heaviest, with spaces between. An expired one's vertex is negative.
    """
    # The heaviest words divide better than titles, but an article that was revised late has none.
    texts = words if all(words) else map("{} {}".format, titles, words)
    text = scan(list(map(str.encode, texts)), Scratchpad())
    is_word = text.keys != SENTENCE_END
    terms = [Numbering().number(text.keys[is_word])[0].astype(np.int64)]
    owners = [np.repeat(np.arange(len(words)), np.diff(text.bounds))[is_word]]
    for period in _PERIODS:
        periods = np.unique(times // period, return_inverse=True)[1]
        named = {*zip(periods[seeds != FREE].tolist(), seeds[seeds != FREE].tolist(), strict=True)}
        if len(named) == len(dict(named)):  # No period has articles of two sides.
            terms.append(periods + terms[-1].max(initial=0) + 1)
            owners.append(np.arange(len(words)))
    every = np.concatenate(terms)
    sides = _seeded_kmeans(np.concatenate(owners), every, np.ones(len(every)), seeds)

    seeded_first = np.argsort(seeds == FREE, kind="stable")
    held, firsts = np.unique(vertices[seeded_first], return_index=True)
    follows = (seeds == FREE) & (vertices >= 0)
    sides[follows] = sides[seeded_first[firsts]][held.searchsorted(vertices[follows])]
    return sides


def kept_together(sides: Longs, groups: Iterable[Flags]) -> Longs:
    """Mutates `sides`, so that each group of members follows its majority."""
    for group in filter(np.any, groups):
        sides[group] = np.bincount(sides[group]).argmax()
    return sides


def divide_stories(centroids: Ints, seeds: Longs) -> Longs:
    """Each story's side. A row of `centroids` is a topic vector."""
    owners, ranks = np.nonzero(centroids)
    packed = centroids[owners, ranks]
    terms = np.unique(packed >> KEY_SHIFT, return_inverse=True)[1]
    return _seeded_kmeans(owners, terms, (packed & UNIT).astype(float), seeds)


def _seeded_kmeans(owners: Longs, terms: Longs, weights: Floats, seeds: Longs) -> Longs:
    """Spherical k-means. The first three arrays list the terms that each member has.

    A member that shares no term with any side goes to the largest.
    """
    sides, is_free, members = seeds.copy(), seeds == FREE, len(seeds)
    if not is_free.any():
        return sides
    counts = np.bincount(terms)
    is_shared = counts[terms] > 1
    owners, terms = owners[is_shared], terms[is_shared]
    weights = weights[is_shared] * np.sqrt(np.log((members + 1) / counts.clip(1, members)))[terms]
    weights /= np.sqrt(np.bincount(owners, weights**2, members))[owners]
    for _ in range(_ROUNDS):
        best, closest = np.full(members, 1e-9), sides.copy()
        for side in np.unique(seeds[~is_free]).tolist():
            is_own = sides == side
            own = weights * is_own[owners]
            centre = np.bincount(terms, own, len(counts))
            # A member's own terms are left out, or it would never change sides.
            products = np.bincount(owners, weights * (centre[terms] - own), members)
            cosines = products / max(float(np.linalg.norm(centre)), 1e-9)
            scores = cosines * is_own.sum() ** _SIZE_POWER
            closest[is_free & (scores > best)] = side
            best = np.maximum(best, scores)
        sides = closest
    sides[sides == FREE] = np.bincount(sides[sides != FREE]).argmax()
    return sides
