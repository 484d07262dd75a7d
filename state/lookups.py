"""What Redis keeps beside the rows to answer queries. All of it but `recent` follows from them.

Every batch pays for these writes, so they are few and made in bulk.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import msgspec

from clustering.model.breaking import NO_SURGE
from clustering.model.outlets import outlet
from clustering.model.prominence import chorus, standing
from clustering.model.rows import ArticleRow, ClusterRow
from clustering.model.times import DAY
from state.codec import Table, Tables, decode_article, decode_cluster, decode_storyline
from state.search.postings import SHELF, Amendment, Filing

RECENT_WRITES = 256
RECENT_BYTES = 2_000_000
"""A large write leaves only as many items in `recent` as would fit if all were its size."""

_STORYLINE_HALF_LIFE = 3 * DAY
"""After so long a silence, a storyline ranks as one with half its articles."""

EVERY_ARTICLE = "all"
"""The name of a list in `postings`."""

REVISED = "~"
"""In `members`, it stands before the id of a cluster that an article is `revised_from`."""

DAY_SCORE = 1 << 28
"""A score in `by_day` is the day's number times this, plus a count."""

_EPOCH_SHIFT = 1 << 48  # makes every date positive, so that its digits sort as it does
_encode = msgspec.json.Encoder().encode


_FILED = attrgetter("arrival", "title", "names", "words", "source", "lang", "published_at", "time")
"""What an article's entries follow from, besides its clusters."""

Argument = str | bytes | float


class Write(NamedTuple):
    command: str
    """Of Redis, or one of the procedures in `scripts`."""
    key: str
    """A field of `Keys`."""
    arguments: Sequence[Argument]


class Touched(NamedTuple):
    """An item of `recent`: the ids of the rows that one write set or deleted."""

    batch: int
    clusters: list[str]
    articles: list[str]
    storylines: list[str]


class Group(NamedTuple):
    """What the articles have in common that stand together in `groups`."""

    source: str | None
    lang: str | None
    clusters: tuple[str, ...]
    """Empty if there is only the one that they are listed under."""


class _Seats:
    """The entries that some articles have."""

    def __init__(self, articles: Sequence[ArticleRow]) -> None:
        self.members: list[str] = []
        self.groups: list[str] = []
        self.cards: dict[int, str] = {}
        days = []
        for article in articles:
            place, clusters = member_entry("", article), article.clusters
            group = _group(article.source, article.lang, clusters if len(clusters) > 1 else ())
            day = article_time(article) // DAY
            self.cards[article.arrival] = f"{','.join(clusters)} {article.id}"
            for cluster in article.revised_from:
                self.members.append(REVISED + cluster + place)
            for cluster in clusters:
                self.members.append(cluster + place)
                self.groups.append(f"{cluster} {group}\n{place}")
                days.append((day, cluster))
        self.days = Counter(days)


class Reindexing:
    """What some changed rows do to the indexes. `former` has the rows that articles had before."""

    def __init__(self, changes: Tables, former: Mapping[bytes, bytes | None]) -> None:
        self._clusters = changes.clusters
        unfiled, filed, unseated, seated = [], [], [], []
        for id, row in changes.articles.items():
            new = decode_article(row) if row else None
            old = decode_article(earlier) if (earlier := former.get(id)) else None
            if not (old and new and _FILED(old) == _FILED(new)):
                unfiled += [old] if old else []
                filed += [new] if new else []
            elif (old.clusters, old.revised_from) != (new.clusters, new.revised_from):
                unseated.append(old)
                seated.append(new)
        self._before, self._after = _Seats(unseated + unfiled), _Seats(seated + filed)
        self._shelves = Counter(article.arrival // SHELF for article in filed)
        self._shelves.subtract(article.arrival // SHELF for article in unfiled)
        self.postings = Amendment([*map(_filing, unfiled)], [*map(_filing, filed)])

    def writes(self, postings: Sequence[bytes | None]) -> Iterator[Write]:
        """`postings` are the values that `self.postings.fields` have before."""
        before, after = self._before, self._after
        for key in ("members", "groups"):
            old, new = set(getattr(before, key)), getattr(after, key)
            yield Write("ZREM", key, [*old.difference(new)])
            yield Write("ZADD", key, _flat(("0", entry) for entry in new if entry not in old))
        yield Write("HDEL", "cards", [*map(str, before.cards.keys() - after.cards.keys())])
        yield Write("HSET", "cards", _flat((str(n), card) for n, card in after.cards.items()))
        lists = dict(self.postings.applied(postings))
        yield Write("HDEL", "postings", [field for field, value in lists.items() if not value])
        yield Write("HSET", "postings", _flat(pair for pair in lists.items() if pair[1]))
        days = after.days.copy()
        days.subtract(before.days)
        tallies = ((f"{day} {id}", day * DAY_SCORE, n) for (day, id), n in days.items() if n)
        yield Write("TALLY", "by_day", _flat(tallies))
        yield Write("TALLY", "shelves", _flat((str(s), 0, n) for s, n in self._shelves.items()))
        yield from _story_writes(self._clusters)


def storyline_writes(changes: Tables, former: Mapping[bytes, bytes | None]) -> Iterator[Write]:
    """`former` has the rows that the changed clusters had before."""
    old, new = _chapters(former.values()), _chapters(changes.clusters.values())
    yield Write("ZREM", "chapters", [*old - new])
    yield Write("ZADD", "chapters", _flat(("0", entry) for entry in new - old))
    scores: list[Argument] = []
    unranked = []
    for id, data in changes.storylines.items():
        if data and (row := decode_storyline(data)).size > 1 and not row.into:
            recency = (row.last_time or 0) / _STORYLINE_HALF_LIFE
            scores += math.log2(max(row.articles, 1)) + recency, id
        elif not data or row.version > 1:
            unranked.append(id)
    yield Write("ZREM", "by_volume", unranked)
    yield Write("ZADD", "by_volume", scores)


def _chapters(clusters: Iterable[bytes | None]) -> set[str]:
    rows = filter(attrgetter("is_chapter"), map(decode_cluster, filter(None, clusters)))
    return {f"{row.storyline} {story_time(row) + _EPOCH_SHIFT:013x} {row.id}" for row in rows}


def story_time(cluster: ClusterRow) -> int:
    """When it began, which a wrong date cannot put after its latest article."""
    return min(filter(None, (cluster.first_published_at, cluster.last_time)), default=0)


def recent_writes(changes: Tables, batch: int) -> Iterator[Write]:
    tables = changes.clusters, changes.articles, changes.storylines
    ids = ([*map(bytes.decode, table)] for table in tables)
    item = msgspec.json.encode(Touched(batch, *ids))
    yield Write("LPUSH", "recent", [item])
    yield Write("LTRIM", "recent", [0, min(RECENT_WRITES - 1, RECENT_BYTES // len(item))])


def _flat(tuples: Iterable[Sequence[Argument]]) -> list[Argument]:
    return [*chain.from_iterable(tuples)]


@lru_cache(1 << 14)
def _group(*fields: object) -> str:
    return _encode(fields).decode()


def _filing(article: ArticleRow) -> Filing:
    its_labels = labels(article.source, article.lang, article_time(article) // DAY)
    return Filing(
        article.arrival,
        article.title,
        f"{article.names} {article.words}",
        (EVERY_ARTICLE, *its_labels),
    )


@lru_cache(1 << 14)
def labels(source: str | None, lang: str | None, day: int | None) -> tuple[str, ...]:
    """The names of the lists in `postings` for those that are given."""
    named = {"source": outlet(source), "lang": lang or "", "day": "" if day is None else day}
    return tuple(f"{kind} {value}" for kind, value in named.items() if value != "")


def _story_writes(clusters: Table) -> Iterator[Write]:
    times: list[float | bytes] = []
    sizes: list[float | bytes] = []
    breadths: list[float | bytes] = []
    surges: list[float | bytes] = []
    merged: list[ClusterRow] = []
    calm: list[bytes] = []
    unlisted: list[bytes] = []
    unranked: list[bytes] = []
    for id, row in clusters.items():
        if not row or not is_listed(cluster := decode_cluster(row)):
            unlisted.append(id)
            unranked.append(id)
            calm.append(id)
            merged += [cluster] if row and cluster.into else []
            continue
        times += cluster.last_time or 0, id
        if cluster.surge != NO_SURGE:
            surges += cluster.surge, id
        elif cluster.version > 1:
            calm.append(id)
        if cluster.size > 1:
            sizes += cluster.size, id
            breadths += best_standing(cluster), id
        elif cluster.version > 1:
            unranked.append(id)
    yield Write("HDEL", "merges", _flat((id, b"+" + id) for id in unlisted if not clusters[id]))
    yield Write("HSET", "merges", _flat((cluster.id, cluster.into or "") for cluster in merged))
    yield Write("BEQUEATH", "merges", _flat((cluster.id, cluster.size) for cluster in merged))
    for ranking, gone, scores in (
        ("by_time", unlisted, times),
        ("by_size", unranked, sizes),
        ("by_breadth", unranked, breadths),
        ("by_surge", calm, surges),
    ):
        yield Write("ZREM", ranking, gone)
        yield Write("ZADD", ranking, scores)


def is_listed(cluster: ClusterRow) -> bool:
    """Whether it is open, and subscribers have been told of it."""
    return cluster.status == "open" and cluster.version > 0


def best_standing(cluster: ClusterRow) -> float:
    """Its standing if every article had come when the latest one did."""
    return standing(chorus(cluster.size, cluster.sources), cluster.last_time or 0, cluster.routine)


def article_time(article: ArticleRow) -> int:
    """When it was published, unless that is unknown or later than its place in the window."""
    published, time = article.published_at, article.time
    if published is None or (time is not None and time < published):
        return time or 0
    return published


def member_entry(cluster_id: str, article: ArticleRow) -> str:
    return f"{cluster_id} {article_time(article) + _EPOCH_SHIFT:013x} {article.id}"


def entry_time(entry: str) -> int:
    return int(entry.split(" ", 2)[1], 16) - _EPOCH_SHIFT


def entry_id(entry: str) -> str:
    return entry.split(" ", 2)[2]
