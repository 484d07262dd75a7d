"""What Redis keeps beside the rows to answer queries. All of it but `recent` follows from them.

Every batch pays for these writes, so they are few and made in bulk.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from clustering.model.rows import ArticleRow, ClusterRow
from state.codec import Table, Tables, decode_article, decode_cluster

RECENT_WRITES = 256
RECENT_BYTES = 2_000_000
"""A large write leaves only as many items in `recent` as would fit if all were its size."""

HALF_LIFE = 12 * 3_600_000
"""The milliseconds after which a source's coverage counts half towards a story's breadth."""

_EPOCH_SHIFT = 1 << 48  # makes every date positive, so that its digits sort as it does
_ACCENT = re.compile("[\u0300-\u036f]")


class Write(NamedTuple):
    command: str
    key: str
    """A field of `Keys`."""
    arguments: Sequence[str | bytes | float]


class Touched(NamedTuple):
    """An item of `recent`: the ids of the rows that one write set or deleted."""

    batch: int
    clusters: list[str]
    articles: list[str]


def index_writes(changes: Tables, former: Mapping[bytes, bytes | None]) -> Iterator[Write]:
    """`former` has the rows that the changed articles had before."""
    yield from _member_writes(changes.articles, former)
    yield from _story_writes(changes.clusters)


def recent_writes(changes: Tables, batch: int) -> Iterator[Write]:
    ids = ([*map(bytes.decode, table)] for table in (changes.clusters, changes.articles))
    item = msgspec.json.encode(Touched(batch, *ids))
    yield Write("LPUSH", "recent", [item])
    yield Write("LTRIM", "recent", [0, min(RECENT_WRITES - 1, RECENT_BYTES // len(item))])


def _member_writes(articles: Table, former: Mapping[bytes, bytes | None]) -> Iterator[Write]:
    left: list[str] = []
    joined: list[str] = []
    for id, row in articles.items():
        place, clusters = _membership(row)
        if earlier := former.get(id):
            old_place, old_clusters = _membership(earlier)
            kept = {*clusters}.intersection(old_clusters) if place == old_place else ()
            left += [cluster + old_place for cluster in old_clusters if cluster not in kept]
            clusters = [cluster for cluster in clusters if cluster not in kept]
        for cluster in clusters:
            joined += "0", cluster + place
    yield Write("ZREM", "members", left)
    yield Write("ZADD", "members", joined)


def _membership(row: bytes) -> tuple[str, Sequence[str]]:
    """What follows the cluster's id in the article's entries, and its clusters."""
    if not row:
        return "", ()
    article = decode_article(row)
    return member_entry("", article), article.clusters


def _story_writes(clusters: Table) -> Iterator[Write]:
    times: list[float | bytes] = []
    sizes: list[float | bytes] = []
    breadths: list[float | bytes] = []
    texts: list[str | bytes] = []
    unlisted: list[bytes] = []
    unranked: list[bytes] = []
    for id, row in clusters.items():
        if not row or not is_listed(cluster := decode_cluster(row)):
            unlisted.append(id)
            unranked.append(id)
            continue
        times += cluster.last_time or 0, id
        texts += id, story_text(cluster)
        if cluster.size > 1:
            sizes += cluster.size, id
            breadths += best_standing(cluster), id
        elif cluster.version > 1:
            unranked.append(id)
    yield Write("HDEL", "words", unlisted)
    yield Write("HSET", "words", texts)
    for ranking, gone, scores in (
        ("by_time", unlisted, times),
        ("by_size", unranked, sizes),
        ("by_breadth", unranked, breadths),
    ):
        yield Write("ZREM", ranking, gone)
        yield Write("ZADD", ranking, scores)


def is_listed(cluster: ClusterRow) -> bool:
    """Whether it is open, and subscribers have been told of it."""
    return cluster.status == "open" and cluster.version > 0


def standing(cluster: ClusterRow, breadth: float) -> float:
    """A score that orders stories as their decaying breadths do, whatever the time is now.

    `breadth` is as of the story's latest article.
    """
    return math.log2(breadth or 1e-9) + (cluster.last_time or 0) / HALF_LIFE


def best_standing(cluster: ClusterRow) -> float:
    """Its standing if every source had written when the latest one did."""
    return standing(cluster, cluster.sources or cluster.size)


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


def story_text(cluster: ClusterRow) -> str:
    return fold(f"{cluster.headline} {' '.join(cluster.keywords)}")


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
