"""Decides which new cluster carries on which old one. Clusters are named by their leaders."""

from collections import defaultdict
from typing import NamedTuple

from clustering.native.kernel import Longs


class Overlap(NamedTuple):
    old: int
    new: int
    members: int


class Succession(NamedTuple):
    keeps: dict[int, int]
    """For a new cluster, the old one whose key it has."""
    merges: list[tuple[int, int]]
    """(gone, kept), both old."""
    splits: dict[int, int]
    """For a new cluster with a new key, the surviving old one that gave it most members."""


def settle(overlaps: list[Overlap], born: list[int], old_size: Longs) -> Succession:
    """Match the redrawn clusters with the `born` ones, the largest overlap first.

    A key passes only to the largest part of its cluster, or to half of it at least. A cluster left
    over merges into one that holds half of it, and the larger of the two keeps its key. Failing
    that it has dispersed, and ends. Ties go to an unchanged leader, then to the earlier ones.
    """
    overlaps = sorted(overlaps, key=lambda o: (-o.members, o.old != o.new, o.old, o.new))
    largest: dict[int, Overlap] = {}
    for overlap in overlaps:
        largest.setdefault(overlap.old, overlap)

    keeps: dict[int, int] = {}
    unclaimed, unmatched = set(born), dict(largest)
    for old, new, members in overlaps:
        free = old in unmatched and new in unclaimed
        if free and (members == largest[old].members or 2 * members >= old_size[old]):
            keeps[new] = old
            unclaimed.remove(new)
            del unmatched[old]

    joining = defaultdict(list)
    for old, new, members in unmatched.values():
        if 2 * members >= old_size[old]:
            joining[new].append(old)
    merges = []
    for new, others in joining.items():
        parts = [keeps.get(new, new), *others]
        keeps[new] = kept = max(parts, key=lambda old: int(old_size[old]))
        merges += [(old, kept) for old in parts if old != kept]

    splits: dict[int, int] = {}
    survivors = set(keeps.values())
    for old, new, _ in overlaps:
        if new in unclaimed and old in survivors:
            splits.setdefault(new, old)
    return Succession(keeps, merges, splits)
