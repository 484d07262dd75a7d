"""Gives a grouping's keys lasting cluster ids, and moves articles between the clusters."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter

from clustering.ledger.articles import Articles
from clustering.ledger.cluster import Cluster
from clustering.ledger.journal import Journal
from clustering.ledger.memory import Memory
from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow
from clustering.stories.contract import Moves


class Clusters:
    def __init__(
        self, history: str, progress: ProgressRow, articles: Articles, rows: Iterable[ClusterRow]
    ) -> None:
        self.by_id = {row.id: Cluster(row, {}, {}) for row in rows}
        self.journal = Journal()
        self.unsettled: dict[str, Cluster] = {}
        """Those whose members have changed since `settle`."""
        self._history, self._progress, self._articles = history, progress, articles
        self._by_key: dict[int, Cluster] = {}
        ended = [cluster for cluster in self.by_id.values() if cluster.row.status != "open"]
        self._ended = Memory(ended, lambda cluster: cluster.row.ended_at or 0)
        for article in articles.by_id.values():
            for cluster_id in article.clusters:
                self.by_id[cluster_id].recall(article)

    @property
    def open_count(self) -> int:
        return len(self._by_key)

    def rekey(self, serials: Sequence[int]) -> list[list[int]]:
        """Number the open clusters afresh. Returns the keys of each of these vertices."""
        self._by_key = dict(enumerate(c for c in self.by_id.values() if c.row.status == "open"))
        for key, cluster in self._by_key.items():
            cluster.key = key
        by_id, originals = self.by_id, self._articles.originals
        return [[by_id[name].key for name in originals[serial].clusters] for serial in serials]

    def place(self, article: ArticleRow, names: tuple[str, ...]) -> None:
        """Make these the article's clusters."""
        former, by_id, unsettled = article.clusters, self.by_id, self.unsettled
        self.journal.before.setdefault(article.id, former)
        kept = set(former).intersection(names) if former else ()
        for name in former:
            if name not in kept:
                unsettled[name] = cluster = by_id[name]
                cluster.leave(article)
        for name in names:
            if name not in kept:
                unsettled[name] = cluster = by_id[name]
                cluster.enter(article)
        article.clusters = names

    def follow(self, moves: Moves, serials: Sequence[int], time: int) -> None:
        for gone, kept in moves.merges:
            self._merge(gone, kept, time)
        by_key, articles = self._by_key, self._articles
        all_keys = dict.fromkeys(chain.from_iterable(map(itemgetter(1), moves.placed)))
        name_of = {key: (by_key.get(key) or self._found(key)).row.id for key in all_keys}
        for vertex, keys in moves.placed:
            names = tuple(map(name_of.__getitem__, keys))
            serial = serials[vertex]
            self.place(articles.originals[serial], names)
            if serial in articles.reprints:
                for reprint in articles.reprints[serial].values():
                    self.place(reprint, names)
        for new, former in moves.splits.items():
            if new in by_key and former in by_key:
                self._record_split(by_key[new], by_key[former])

    def note_expiry(self, article: ArticleRow) -> None:
        self.journal.before.setdefault(article.id, article.clusters)
        for name in article.clusters:
            cluster = self.by_id[name]
            cluster.live -= 1
            if not cluster.live:
                self.unsettled[name] = cluster

    def settle(self, time: int) -> list[Cluster]:
        """Close the clusters that have no live member left. Returns all that were unsettled."""
        unsettled = list(self.unsettled.values())
        self.journal.clusters.update(self.unsettled)
        self.unsettled.clear()
        for cluster in unsettled:
            if not cluster.live and cluster.row.status == "open":
                del self._by_key[cluster.key]
                self._end(cluster, None, time)
        return unsettled

    def forget(self, articles: Iterable[ArticleRow], horizon: int) -> None:
        """Drop these expired articles, and the clusters that ended before the horizon."""
        for article in articles:
            self.journal.before.setdefault(article.id, article.clusters)
            for name in article.clusters:
                cluster = self.by_id[name]
                if cluster.row.version:
                    cluster.forget(article)
                else:  # nobody was told of it, and now nobody can be
                    cluster.leave(article)
                    cluster.mend_dates()
                    self.journal.clusters[name] = cluster
        for cluster in self._ended.pop_before(horizon):
            self.journal.clusters[cluster.row.id] = self.by_id.pop(cluster.row.id)

    def remembers_before(self, horizon: int) -> bool:
        return self._ended.reaches_before(horizon)

    def _found(self, key: int) -> Cluster:
        self._progress.clusters_born += 1
        name = f"{self._history}-{self._progress.clusters_born}"
        cluster = self._by_key[key] = self.by_id[name] = Cluster(ClusterRow(name), {}, {}, 0, key)
        return cluster

    def _merge(self, gone_key: int, kept_key: int, time: int) -> None:
        """The larger cluster survives, but one that subscribers know outlives one they do not."""
        loser, survivor = self._by_key.pop(gone_key), self._by_key[kept_key]
        if _standing(loser) > _standing(survivor):
            loser, survivor = survivor, loser
        self._by_key[kept_key], survivor.key = survivor, kept_key
        renaming = {loser.row.id: survivor.row.id}
        for _, article in sorted(loser.members.items()):
            if article.expired_at is None or not loser.row.version:
                self._rename(article, renaming)
        self.unsettled[loser.row.id] = loser
        self._end(loser, survivor, time)

    def _record_split(self, new: Cluster, former: Cluster) -> None:
        """The part with more live articles, reprints included, keeps the id."""
        if new.live > former.live:
            renaming = {new.row.id: former.row.id, former.row.id: new.row.id}
            for _, article in sorted((new.members | former.members).items()):
                in_both = article.arrival in new.members and article.arrival in former.members
                if article.expired_at is None and (not in_both or article.clusters[0] in renaming):
                    self._rename(article, renaming)
            new.key, former.key = former.key, new.key
            self._by_key |= {new.key: new, former.key: former}
        before = self.journal.before
        took_members = any(former.row.id in before.get(a.id, ()) for a in new.members.values())
        if took_members and former.row.version and not new.row.version:
            new.row.split_from = former.row.id

    def _rename(self, article: ArticleRow, renaming: dict[str, str]) -> None:
        names = article.clusters
        self.place(article, tuple(dict.fromkeys(map(renaming.get, names, names))))

    def _end(self, cluster: Cluster, survivor: Cluster | None, time: int) -> None:
        row = cluster.row
        # It must not be forgotten before its members, even if time has gone back.
        row.ended_at = max([time, *[a.expired_at or time for a in cluster.members.values()]])
        if survivor:
            row.status, row.into = "merged", survivor.row.id
            self.journal.ended[row.id] = None
        else:
            row.status = "closed"
            self.journal.ended[row.id] = "expired" if row.size else "emptied"
        self._ended.add(cluster)


def _standing(cluster: Cluster) -> tuple[bool, int, int]:
    row = cluster.row
    birth = int(row.id.rpartition("-")[2])
    return row.version > 0, row.size, -birth
