"""What a storyline remembers of its forgotten stories: how many articles, and about when."""

from collections.abc import Iterable

Spell = tuple[int | None, int]
"""Its start, and its articles."""

_MOST_SPELLS = 64


def with_spells(past: Iterable[Spell], more: Iterable[Spell]) -> tuple[Spell, ...]:
    """In order of time. While they are too many, the two that start closest together are joined."""
    spells = sorted([*past, *more], key=lambda spell: (spell[0] is None, spell[0] or 0, spell[1]))
    while len(spells) > _MOST_SPELLS:
        starts = [start or 0 for start, _ in spells]
        at = min(range(len(spells) - 1), key=lambda i: abs(starts[i + 1] - starts[i]))
        spells[at : at + 2] = [(spells[at][0], spells[at][1] + spells[at + 1][1])]
    return tuple(spells)
