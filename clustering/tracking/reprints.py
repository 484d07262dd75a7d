"""Records which article each reprint copies, and updates that when the article is withdrawn."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from clustering.native.column_table import ABSENT
from clustering.native.kernel import Ints
from clustering.tracking.memberships import revise_all
from clustering.tracking.tables import NO_VERTEX, StoryTables

_MOST_COPIES = 500
"""The most copies that name one original. Further ones name the last of these copies, which bounds
the members that one retraction sends again.
"""


class Reprints:
    """No other class writes `reprint_of`."""

    def __init__(self, tables: StoryTables) -> None:
        self._tables = tables
        self.first_copies: list[int] = []
        """The reprints that were their original's first, since the labeller last looked."""
        self._copies: defaultdict[str, set[int]] = defaultdict(set)
        slots = tables.articles.slots()
        for slot, original in zip(
            slots.tolist(), tables.articles["reprint_of"][slots], strict=True
        ):
            if original is not None:
                self._copies[original].add(slot)

    def name(self, reprints: Ints, predecessors: Ints) -> None:
        """Give each reprint the original of its predecessor on the vertex, or else that article."""
        articles = self._tables.articles
        named: dict[int, Any] = {}
        ids, originals = articles["id"], articles["reprint_of"]
        for slot, before in zip(reprints.tolist(), predecessors.tolist(), strict=True):
            original = named.get(before, originals[before])
            if original not in articles or len(self._copies.get(original, ())) >= _MOST_COPIES:
                original = ids[before]
            named[slot] = None if original == ids[slot] else original
            if named[slot] is not None:
                if original not in self._copies:
                    self.first_copies.append(slot)
                self._copies[original].add(slot)
        are_copies = [original is not None for original in named.values()]
        articles.write(reprints, reprint_of=list(named.values()), is_copy=are_copies)

    def drop(self, slots: Ints) -> None:
        """Take articles off the lists of their originals' copies."""
        for slot, original in zip(
            slots.tolist(), self._tables.articles["reprint_of"][slots], strict=True
        ):
            if original is not None and (copies := self._copies.get(original)) is not None:
                copies.discard(slot)
                if not copies:
                    del self._copies[original]

    def promote_copy(self, original: str, copies_of: str | None = None) -> None:
        """Put an original's oldest copy in its place, preferring a live one."""
        if not (copies := self._copies.pop(original, None)):
            return
        articles, slots = self._tables.articles, np.array(sorted(copies), np.int32)
        slots = slots[
            np.lexsort((articles["arrival"][slots], articles["vertex"][slots] == NO_VERTEX))
        ]
        self._rename(slots[:1], None if copies_of == articles["id"][slots[0]] else copies_of)
        self._rename(slots[1:], articles["id"][slots[0]])

    def demote(self, original: int) -> None:
        """Make an original a copy of its own oldest copy."""
        articles = self._tables.articles
        successor = min(self._copies[articles["id"][original]], key=articles["arrival"].__getitem__)
        self.promote_copy(articles["id"][original])
        self._rename(np.array([original], np.int32), articles["id"][successor])

    def originals_around(self, id_: str) -> tuple[tuple[int, int], ...]:
        """By number of arrival: an article and its copies, each with its original or else 0."""
        articles = self._tables.articles
        slots = np.array([articles.slot(id_), *self._copies.get(id_, ())], np.int32)
        originals = articles.find(articles["reprint_of"][slots])
        numbers = np.where(originals == ABSENT, 0, articles["arrival"][originals])
        return tuple(
            sorted(zip(articles["arrival"][slots].tolist(), numbers.tolist(), strict=True))
        )

    def restore(self, originals: Mapping[str, str | None]) -> None:
        """Give these articles these originals."""
        for id_, original in originals.items():
            self._rename(self._tables.articles.find([id_]), original)

    def is_copied(self, id_: str) -> bool:
        return id_ in self._copies

    def _rename(self, slots: Ints, original: str | None) -> None:
        if len(slots):
            self.drop(slots)
            revise_all(self._tables.memberships, slots)
            self._tables.articles.write(slots, reprint_of=original, is_copy=original is not None)
            if original is not None:
                self._copies[original].update(slots.tolist())
