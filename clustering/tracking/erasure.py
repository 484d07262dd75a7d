"""Takes a forgotten article out of the clusters that still count or quote it.

Such a cluster may be remembered for longer than the article, which can still be withdrawn.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from clustering.native.column_table import ABSENT
from clustering.native.kernel import Ints
from clustering.native.lists import LENGTH
from clustering.native.sparse_set import add_all_to_set
from clustering.tracking.memberships import are_members
from clustering.tracking.tables import MERGED, StoryTables


def quoted_by(tables: StoryTables, cluster: int) -> list[str]:
    """The ids of the articles that a cluster's labels come from, as far as they are known."""
    lead = tables.clusters["lead"][cluster]
    return [*([] if lead is None else [lead]), *(tables.clusters["quoted"][cluster] or ())]


class Erasure:
    def __init__(self, tables: StoryTables) -> None:
        self._tables = tables
        self._by_article: defaultdict[str, set[int]] = defaultdict(set)
        self._by_cluster: dict[int, list[str]] = {}
        self._by_birth: dict[int, int] = {}
        slots, clusters = tables.clusters.slots(), tables.clusters
        self.note(slots[tables.memberships.members.spans[slots, LENGTH] < clusters["size"][slots]])
        merged = slots[clusters["status"][slots] == MERGED].tolist()
        self._untraced = sorted(clusters["id"][slot] for slot in merged if self._is_untraced(slot))

    def note(self, clusters: Ints) -> None:
        """Index the clusters that have forgotten a member, by birth and by what they quote."""
        tables = self._tables
        self.release(clusters)
        births = tables.clusters["birth"][clusters].tolist()
        self._by_birth.update(zip(births, clusters.tolist(), strict=True))
        pairs = [(id_, slot) for slot in clusters.tolist() for id_ in quoted_by(tables, slot)]
        if not pairs:
            return
        ids, slots = zip(*pairs, strict=True)
        in_cluster = are_members(
            tables.memberships.clusters_of, tables.articles.find(ids), np.array(slots, np.int32)
        )
        for id_, slot, is_member in zip(ids, slots, in_cluster.tolist(), strict=True):
            if not is_member and not self._is_untraced(slot):
                self._by_article[id_].add(slot)
                self._by_cluster.setdefault(slot, []).append(id_)

    def release(self, clusters: Ints) -> None:
        """Take forgotten clusters out of the indexes."""
        for birth in self._tables.clusters["birth"][clusters].tolist():
            self._by_birth.pop(birth, None)
        for slot in self._by_cluster.keys() & clusters.tolist():
            for id_ in self._by_cluster.pop(slot):
                self._by_article[id_].discard(slot)
                if not self._by_article[id_]:
                    del self._by_article[id_]

    def quoting(self, id_: str) -> set[int]:
        """The clusters that quote an article, and have forgotten it."""
        tables = self._tables
        if id_ not in self._by_article:
            return set()
        slot = tables.articles.slot(id_)
        holding = () if slot == ABSENT else tables.memberships.clusters_of.keys(slot).tolist()
        return {c for c in self._by_article[id_] if id_ in quoted_by(tables, c)}.difference(holding)

    def remove_id(self, id_: str, births: Iterable[int]) -> None:
        """Remove a forgotten article. `births` are the clusters that its fingerprints name."""
        tables, quoting = self._tables, self.quoting(id_)
        counting = {self._by_birth[birth] for birth in births if birth in self._by_birth}
        for slot in sorted(quoting | counting, key=tables.clusters["id"].__getitem__):
            cluster = np.array([slot], np.int32)
            tables.clusters.write(cluster, size=tables.clusters["size"][slot] - 1)
            tables.removed_ids.setdefault(slot, []).append(id_)
            tables.memberships.counters["lost_a_member"][slot] |= slot in quoting
            add_all_to_set(tables.memberships.journal.to_settle, cluster)

    def relabel_untraced(self) -> None:
        """Have the merged clusters of format 1 labelled again.

        That format did not record their labels' sources, which may be articles that have left.
        """
        if self._untraced:
            slots = self._tables.clusters.find(self._untraced)
            self.unsettle(slots[slots >= 0])
            self._untraced = []

    def _is_untraced(self, slot: int) -> bool:
        clusters = self._tables.clusters
        return clusters["quoted"][slot] is None and clusters["status"][slot] == MERGED

    def unsettle(self, clusters: Ints) -> None:
        """Have these clusters' labels checked against their members."""
        self._tables.memberships.counters["lost_a_member"][clusters] = True
        add_all_to_set(self._tables.memberships.journal.to_settle, clusters)
