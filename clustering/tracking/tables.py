"""The tracker's state: the articles, the clusters, their memberships, and a batch's journal."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from clustering.lineage import birth_of
from clustering.model.events import CloseReason
from clustering.model.outlets import outlet_number, source_or_host
from clustering.model.rows import NAME_SEPARATOR, ArticleRow, ClusterRow, split_names
from clustering.native import lists
from clustering.native.column_table import no_records
from clustering.native.kernel import Ints, Longs, grown
from clustering.native.lists import HELD, KEY, Lists
from clustering.native.sparse_set import SparseSet
from clustering.text.topic_vectors import AS_BYTES
from clustering.tracking.language_counts import language_number
from clustering.tracking.memberships import COUNTERS, Journal, Memberships, place_all, restore_all
from clustering.tracking.row_table import Column, RowTable, each, number, optional_number

STATUSES = ("open", "merged", "closed")
OPEN, MERGED, CLOSED = range(3)
NO_VERTEX = 0


@lru_cache(1 << 16)
def _shared(text: str | None) -> str | None:
    """One object for all the articles that have this text."""
    return text


_ARTICLE_COLUMNS = {
    "arrival": number(np.int64),
    "digest": number(np.uint64),
    "vertex": optional_number(NO_VERTEX),
    "source": Column(from_rows=lambda values: list(map(_shared, values))),
    "lang": Column(from_rows=lambda values: list(map(_shared, values))),
    "extra": Column(to_events=each(lambda extra: json.decode(extra) if extra else None)),
    # Rows lack the rest, which are for kernels.
    "outlet": number(np.int32),  # Its `outlet_number`.
    "language_number": number(np.int32),  # Its `lang` as a number.
    "is_copy": number(np.bool_),
}
_CLUSTER_COLUMNS = {
    "status": Column(
        np.uint8, OPEN, lambda values: list(map(STATUSES.index, values)), each(STATUSES.__getitem__)
    ),
    "centroid": number(AS_BYTES, b""),
    # One string takes far less memory than a list of them.
    "keywords": Column(
        from_rows=lambda values: list(map(" ".join, values)), to_rows=each(str.split)
    ),
    "names": Column(
        from_rows=lambda values: list(map(NAME_SEPARATOR.join, values)), to_rows=each(split_names)
    ),
    "languages": Column(to_events=each(dict.copy)),  # Clusters with the same counts share a dict.
    "birth": number(np.int64),  # The number that ends its id; rows lack it.
}


class StoryTables:
    def __init__(self) -> None:
        self.articles = RowTable(ArticleRow, _ARTICLE_COLUMNS, elsewhere=["clusters"])
        self.clusters = RowTable(ClusterRow, _CLUSTER_COLUMNS)
        self._memberships = Memberships(
            articles=self.articles.arrays,
            clusters=self.clusters.arrays,
            counters=no_records(COUNTERS.dtype),
            clusters_of=Lists.empty(),
            members=Lists.empty(),
            outlets=Lists.empty(),
            languages=Lists.empty(),
            first_reports=Lists.empty(),
            journal=Journal(
                articles=SparseSet.empty(),
                bounds=np.zeros(1, np.int64),
                before=np.zeros(0, np.int32),
                revised=SparseSet.empty(),
                to_settle=SparseSet.empty(),
                clusters=SparseSet.empty(),
            ),
        )
        self.retracted: set[str] = set()
        self.relabelled: set[int] = set()
        self.retitled: set[int] = set()
        """The clusters whose headlines an edit has changed, ended ones too."""
        self.described: list[Ints] = []
        """The clusters whose centroids and names this batch has replaced."""
        self.removed_ids: dict[int, list[str]] = {}
        """By cluster, the members that it had forgotten and that this batch retracted."""
        self.ended: dict[int, CloseReason | None] = {}
        """By slot, the clusters that ended in this batch: the reason for closing, or None for a
        merge.
        """
        self.merged: list[str] = []
        """The ids of the clusters that merged, until the editor has followed them."""
        self.rearranged: set[int] = set()
        """The clusters whose members an edit or its undoing has changed in this batch."""
        self.restored_leads: dict[int, int] = {}
        """By cluster, the lead that an undoing has given back in this batch."""

    @property
    def memberships(self) -> Memberships:
        """With room for every slot that has been claimed."""
        memberships, articles, clusters = self._memberships, self.articles, self.clusters
        if (
            memberships.articles is not articles.arrays
            or memberships.clusters is not clusters.arrays
        ):
            journal = memberships.journal
            self._memberships = memberships._replace(
                articles=articles.arrays,
                clusters=clusters.arrays,
                counters=grown(memberships.counters, clusters.capacity),
                clusters_of=memberships.clusters_of.with_capacity(articles.capacity, 0),
                members=memberships.members.with_capacity(clusters.capacity, 0),
                outlets=memberships.outlets.with_capacity(clusters.capacity, 0),
                languages=memberships.languages.with_capacity(clusters.capacity, 0),
                journal=journal._replace(
                    articles=journal.articles.with_capacity(articles.capacity),
                    bounds=grown(journal.bounds, articles.capacity + 1),
                    revised=journal.revised.with_capacity(articles.capacity),
                    to_settle=journal.to_settle.with_capacity(clusters.capacity),
                    clusters=journal.clusters.with_capacity(clusters.capacity),
                ),
            )
        return self._memberships

    def make_room(self, entries: int) -> Memberships:
        """The memberships, with room for this many more of them."""
        memberships = self.memberships
        for name in ("clusters_of", "members", "outlets", "languages"):
            held = getattr(memberships, name)
            if (larger := held.with_capacity(0, entries)) is not held:
                self._memberships = self._memberships._replace(**{name: larger})
        return self._memberships

    def reserve_first_reports(self) -> Memberships:
        memberships = self.memberships
        first_reports = memberships.first_reports.with_capacity(
            self.clusters.capacity, int(memberships.outlets.totals[HELD])
        )
        if first_reports is not memberships.first_reports:
            self._memberships = memberships._replace(first_reports=first_reports)
        return self._memberships

    def start_batch(self) -> None:
        journal, entries = self.memberships.journal, self.memberships.clusters_of.totals[HELD]
        for roster in (journal.articles, journal.revised, journal.clusters):
            roster.drain()
        if len(journal.before) < entries:
            journal = journal._replace(before=np.empty(2 * entries, np.int32))
            self._memberships = self._memberships._replace(journal=journal)
        self.articles.start_batch()
        self.clusters.start_batch()
        self.retracted, self.relabelled, self.removed_ids, self.ended = set(), set(), {}, {}
        self.merged, self.retitled = [], set()
        self.described, self.rearranged, self.restored_leads = [], set(), {}

    @classmethod
    def restored(cls, articles: Iterable[Sequence[ArticleRow]], clusters: list[ClusterRow]) -> Self:
        """The articles come in chunks."""
        tables = cls()
        tables.clusters.write_rows(tables.add_clusters([row.id for row in clusters]), clusters)
        for chunk in articles:
            slots = tables.articles.claim([row.id for row in chunk])
            tables.write_articles(slots, chunk)
            starts, held = tables.clusters_named_by(chunk)
            restore_all(tables.make_room(len(held)), slots, starts, held)
        return tables

    def add_clusters(self, ids: list[str]) -> Ints:
        slots = self.clusters.claim(ids)
        self.clusters.write(slots, birth=list(map(birth_of, ids)))
        return slots

    def write_articles(
        self, slots: Ints, rows: Sequence[ArticleRow], fields: Iterable[str] | None = None
    ) -> None:
        """Write rows, and the columns that follow from them.

        The articles must be in no cluster, since clusters count their members' outlets and
        languages.
        """
        self.articles.write_rows(slots, rows, fields)
        sources, urls, languages, originals = self.articles.read(
            slots, "source", "url", "lang", "reprint_of"
        )
        self.articles.write(
            slots,
            outlet=list(map(outlet_number, map(source_or_host, sources, urls))),
            language_number=list(map(language_number, languages)),
            is_copy=[original is not None for original in originals],
        )

    def article_rows(self, slots: Ints) -> list[ArticleRow]:
        starts, entries = lists.flatten(self.memberships.clusters_of, slots)
        ids = tuple(self.clusters["id"][entries[:, KEY]])
        clusters = [ids[start:end] for start, end in pairwise(starts.tolist())]
        return self.articles.rows(slots, clusters=clusters)

    def clusters_named_by(self, rows: Sequence[ArticleRow]) -> tuple[Longs, Ints]:
        """The bounds of each row's clusters, and the slots of all those clusters."""
        clusters = self.clusters.find([id_ for row in rows for id_ in row.clusters])
        if (clusters < 0).any():
            raise ValueError("an article's row names a cluster that has none")
        return np.cumsum([0, *[len(row.clusters) for row in rows]]), clusters

    def remove_from_clusters(self, articles: Ints) -> None:
        place_all(self.memberships, articles, np.zeros(len(articles) + 1, np.int64), articles[:0])

    def headlines(self, articles: Ints) -> NDArray[np.object_]:
        """The articles' titles, without the names of outlets."""
        cut = self.articles["headline"][articles]
        return np.where(cut.astype(np.bool_), cut, self.articles["title"][articles])

    def former_clusters(self, articles: Ints) -> set[int]:
        """The clusters in which these articles began the batch, for those that it has touched."""
        journal = self.memberships.journal
        numbers = filter(None, journal.articles.place[articles].tolist())
        return {
            c
            for n in numbers
            for c in journal.before[journal.bounds[n - 1] : journal.bounds[n]].tolist()
        }

    def clusters_of(self, articles: Ints) -> Ints:
        return lists.flatten(self.memberships.clusters_of, articles)[1][:, KEY]

    def members_of(self, cluster: int) -> Ints:
        """A cluster's live and remembered articles, in order of arrival."""
        members = self.memberships.members.keys(cluster)
        return members[np.argsort(self.articles["arrival"][members])]
