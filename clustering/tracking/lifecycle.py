"""A cluster's life: created for a key of the grouping, merged or split, closed, and forgotten."""

import numpy as np

from clustering import lineage
from clustering.model import merges
from clustering.model.rows import ProgressRow
from clustering.model.times import DAY, UNDATED
from clustering.native import lists
from clustering.native.column_table import objects
from clustering.native.indexed_heap import IndexedHeap
from clustering.native.kernel import Ints, Longs, grown, kernel
from clustering.native.lists import KEY, LENGTH, Lists, pairs_of
from clustering.native.renumbering import Renumbering
from clustering.native.sparse_set import add_all_to_set
from clustering.stories.grouping import Assignment, Moves
from clustering.tracking.memberships import place_all
from clustering.tracking.tables import CLOSED, MERGED, OPEN, StoryTables
from clustering.tracking.vertex_articles import VertexArticles

_REPRIEVE = 14 * DAY


class Lifecycle:
    def __init__(self, tables: StoryTables, history: str, progress: ProgressRow) -> None:
        self._tables, self._history, self._progress = tables, history, progress
        self._by_key: Ints = np.zeros(0, np.int32)  # By key, the cluster's slot plus one, or 0.
        self._ended = IndexedHeap()
        self._absorbed: dict[str, set[str]] = {}  # By id, the clusters that merged into it.
        slots = tables.clusters.slots()
        for id_, into in zip(*tables.clusters.read(slots, "id", "into"), strict=True):
            if into in tables.clusters:
                self._absorbed.setdefault(into, set()).add(id_)
        self._remember(slots[tables.clusters["status"][slots] != OPEN])

    @property
    def open_count(self) -> int:
        return len(self._tables.clusters) - len(self._ended)

    def rekey(self, originals: Ints) -> Assignment:
        """Give the open clusters the keys 0, 1, 2... Returns those of these articles' clusters."""
        memberships, slots = self._tables.memberships, self._tables.clusters.slots()
        slots = slots[self._tables.clusters["status"][slots] == OPEN]
        self._by_key = slots + 1
        memberships.counters["key"][slots] = np.arange(len(slots))
        starts, entries = lists.flatten(memberships.clusters_of, originals)
        return Assignment(starts, memberships.counters["key"][entries[:, KEY]])

    def compact(self) -> Renumbering:
        """Drop the keys that no open cluster has."""
        keys = Renumbering.of(self._by_key != 0)
        self._by_key = self._by_key[keys.kept]
        self._tables.memberships.counters["key"][self._by_key - 1] = np.arange(len(self._by_key))
        return keys

    def follow(self, moves: Moves, holders: VertexArticles, time: int) -> None:
        if moves.merges:
            self._end_merged([self._merge(gone, kept) for gone, kept in moves.merges], time)
        if not len(moves.vertices):
            return
        starts, keys = moves.memberships
        self._by_key = grown(self._by_key, int(keys.max()) + 1)
        founded = self._found(list(dict.fromkeys(keys[self._by_key[keys] == 0].tolist())))
        holders.place(moves.vertices, starts, self._by_key[keys] - 1)
        add_all_to_set(self._tables.memberships.journal.to_settle, founded)
        for new, former in moves.splits.items():
            if max(new, former) < len(self._by_key) and self._by_key[new] and self._by_key[former]:
                self._split(new, former)

    def settle(self, time: int) -> Ints:
        """Close the clusters that have no live member left.

        Returns every cluster whose members have changed since the last call.
        """
        tables, memberships = self._tables, self._tables.memberships
        if not len(to_settle := memberships.journal.to_settle.drain()):
            return to_settle
        add_all_to_set(memberships.journal.clusters, to_settle)
        idle = to_settle[memberships.counters["live"][to_settle] == 0]
        if len(idle):
            over = idle[tables.clusters["status"][idle] == OPEN]
            self._by_key[memberships.counters["key"][over]] = 0
            self._end(over, CLOSED, time)
            for slot, size in zip(
                over.tolist(), tables.clusters["size"][over].tolist(), strict=True
            ):
                tables.ended[slot] = "expired" if size else "emptied"
        return to_settle

    def take_ended_before(self, horizon: int) -> Ints:
        """The caller must pass each cluster that this returns to `postpone` or `forget`."""
        return self._ended.take(horizon)

    def postpone(self, slots: Ints, horizon: int) -> None:
        if len(slots):
            self._tables.clusters.write(slots, ended_at=horizon + _REPRIEVE)
            self._remember(slots)

    def forget(self, slots: Ints) -> dict[str, str | None]:
        """Returns each one's id, with the remembered story that a link to it leads to, if any."""
        clusters, following = self._tables.clusters, {}
        fields = clusters.read(slots, "id", "into", "restored_as", "version")
        for id_, into, restored_as, version in zip(*fields, strict=True):
            self._absorbed.pop(id_, None)
            self._absorbed.get(into, set()).discard(id_)
            following[id_] = (restored_as or into) if version else None
        clusters.drop(slots)
        targets = {id_: merges.survivor(id_, following.get) for id_ in following}
        return {id_: target if target in clusters else None for id_, target in targets.items()}

    def with_absorbed(self, id_: str) -> list[str]:
        """A cluster, and the remembered ones that have merged into it, directly or not."""
        found = [id_]
        for one in found:
            found += self._absorbed.get(one, ())
        return found

    def slot_for(self, key: int) -> int:
        """The slot of a key's cluster, which is created if there is none."""
        self._by_key = grown(self._by_key, key + 1)
        return self._slot(key) if self._by_key[key] else int(self._found([key])[0])

    def remembers_before(self, horizon: int) -> bool:
        return self._ended.earliest() < horizon

    def _found(self, keys: list[int]) -> Ints:
        if not keys:
            return self._by_key[:0]
        ids = lineage.new_story_ids(self._history, self._progress, len(keys))
        self._tables.clusters.write(
            slots := self._tables.add_clusters(ids),
            headline="",
            keywords="",
            names="",
            languages=objects([{}]),
            quoted=objects([()]),
        )
        self._tables.memberships.counters["key"][slots] = keys
        self._by_key[keys] = slots + 1
        return slots

    def _merge(self, gone_key: int, kept_key: int) -> tuple[int, int]:
        """Move the members. Returns the slots of the loser and the survivor, for `_end_merged`."""
        tables, clusters = self._tables, self._tables.clusters
        loser, survivor = self._slot(gone_key), self._slot(kept_key)
        if lineage.outlives(self._standing(loser), self._standing(survivor)):
            loser, survivor = survivor, loser
        self._by_key[gone_key] = 0
        self._give(kept_key, survivor)
        outlets = tables.memberships.outlets.spans[:, LENGTH]
        if outlets[loser] > outlets[survivor]:  # The survivor's labels speak for too few.
            clusters.write(np.array([survivor], np.int32), described_size=0)
        members = tables.members_of(loser)
        if clusters["version"][loser]:  # Subscribers keep its expired members where they are.
            members = self._live(members)
        self._exchange(members, loser, survivor, both_ways=False)
        add_all_to_set(tables.memberships.journal.to_settle, np.array([loser], np.int32))
        return loser, survivor

    def _end_merged(self, pairs: list[tuple[int, int]], time: int) -> None:
        tables, ids = self._tables, self._tables.clusters["id"]
        losers, survivors = np.array(pairs, np.int32).T.copy()
        tables.clusters.write(losers, into=ids[survivors])
        self._end(losers, MERGED, time)
        for loser, survivor in pairs:
            tables.ended[loser] = None
            tables.merged.append(ids[loser])
            self._absorbed.setdefault(ids[survivor], set()).add(ids[loser])

    def _split(self, new_key: int, former_key: int) -> None:
        tables, clusters = self._tables, self._tables.clusters
        new, former = self._slot(new_key), self._slot(former_key)
        live = tables.memberships.counters["live"]
        if lineage.breakaway_keeps_id(live[new], live[former]):
            self._swap(new, former)
            self._give(former_key, new)
            self._give(new_key, former)
        is_news = clusters["version"][former] and not clusters["version"][new]
        if is_news and former in tables.former_clusters(tables.members_of(new)):
            clusters.write(np.array([new], np.int32), split_from=clusters["id"][former])

    def _swap(self, one: int, other: int) -> None:
        """Exchange two clusters' live members, so that their ids change places.

        An article in both is exchanged only if it is primary in one of them.
        """
        tables = self._tables
        members, counts = np.unique(
            np.concatenate([tables.members_of(one), tables.members_of(other)]), return_counts=True
        )
        starts, entries = lists.flatten(tables.memberships.clusters_of, members)
        primary = entries[starts[:-1], KEY]
        members = members[(counts == 1) | (primary == one) | (primary == other)]
        members = members[np.argsort(tables.articles["arrival"][members])]
        self._exchange(self._live(members), one, other, both_ways=True)

    def _exchange(self, articles: Ints, one: int, other: int, *, both_ways: bool) -> None:
        starts, entries = lists.flatten(self._tables.memberships.clusters_of, articles)
        clusters = entries[:, KEY].copy()
        clusters[entries[:, KEY] == one] = other
        if both_ways:
            clusters[entries[:, KEY] == other] = one
        place_all(self._tables.make_room(len(clusters)), articles, starts, clusters)

    def _end(self, slots: Ints, status: int, time: int) -> None:
        ended_at = _latest_expiries(
            self._tables.articles["expired_at"], self._tables.memberships.members, slots, time
        )
        self._tables.clusters.write(slots, status=status, ended_at=ended_at)
        self._remember(slots)

    def _remember(self, ended: Ints) -> None:
        clusters = self._tables.clusters
        times, births = clusters["ended_at"][ended], clusters["birth"][ended]
        self._ended.schedule(ended, times, births, clusters.capacity)

    def _standing(self, slot: int) -> lineage.MergeRank:
        version, size, birth = (
            self._tables.clusters[f][slot] for f in ("version", "size", "birth")
        )
        return lineage.MergeRank(version > 0, size, birth)

    def _live(self, articles: Ints) -> Ints:
        live: Ints = articles[self._tables.articles["expired_at"][articles] == UNDATED]
        return live

    def _slot(self, key: int) -> int:
        return int(self._by_key[key]) - 1

    def _give(self, key: int, slot: int) -> None:
        self._by_key[key], self._tables.memberships.counters["key"][slot] = slot + 1, key


@kernel
def _latest_expiries(expired_at: Longs, all_members: Lists, clusters: Ints, time: int) -> Longs:
    """When each cluster's last member expired, or `time` if that is later.

    A cluster must not be forgotten before its members, even if the clock has gone back.
    """
    latest = np.empty(len(clusters), np.int64)
    for i, cluster in enumerate(clusters):
        members, latest[i] = pairs_of(all_members, cluster), time
        for j in range(len(members)):
            latest[i] = max(latest[i], expired_at[members[j, KEY]])
    return latest
