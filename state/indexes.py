"""The indexes that Redis keeps to answer queries. All but `recent` are derived from the rows.

Every batch pays for these writes, so they are few and made in bulk.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress
from operator import attrgetter, not_
from typing import NamedTuple, TypeVar

import msgspec

from clustering.model.breaking import NO_SURGE
from clustering.model.outlets import outlet_name, source_or_host
from clustering.model.prominence import coverage_weight, rank_score
from clustering.model.rows import ArticleRow, ClusterRow
from clustering.model.times import DAY, HOUR
from state.codec import Table, Tables, decode_edit_row, decode_storyline, skimmer
from state.search.postings import SEGMENT_SIZE, IndexEntry, PostingsUpdate

RECENT_WRITES = 256
"""The most items in `recent`. A live client that is further behind must query afresh."""
RECENT_BYTES = 2_000_000
"""Bounds `recent`: a write trims the list to as many items of its own size as would fit."""

_STORYLINE_HALF_LIFE = 3 * DAY
"""After this long without an article, a storyline ranks as if it had half its articles."""

EVERY_ARTICLE = "all"
"""The name of the list in `postings` that holds every article."""

REVISED = "~"
"""In `members`, it stands before the id of a cluster that an article is `revised_from`."""

DAY_SCORE = 1 << 28
"""A score in `by_day` is the day's number times this, plus a count."""

_EPOCH_SHIFT = 1 << 48  # makes every date positive, so that its digits sort as it does
_encode = msgspec.json.Encoder().encode
_skim_article = skimmer(ArticleRow, "headline", "own_vertex", "extra")
_skim_cluster = skimmer(
    ClusterRow, "headline", "keywords", "quoted", "names", "languages", "centroid"
)


_INDEXED_FIELDS = attrgetter(
    "arrival",
    "title",
    "names",
    "mentions",
    "words",
    "source",
    "url",
    "lang",
    "published_at",
    "time",
)
"""The fields that an article's index entries depend on, besides its clusters."""
_STORYLINE_FIELDS = attrgetter("storyline", "size", "into", "first_published_at", "last_time")

Argument = str | bytes | float
Row = TypeVar("Row", ArticleRow, ClusterRow)
Tallied = TypeVar("Tallied")


class Write(NamedTuple):
    command: str
    """A Redis command, or one of the procedures in `scripts`."""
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
    """The values shared by the articles that sort next to each other in `groups`."""

    source: str | None
    lang: str | None
    clusters: tuple[str, ...]
    """Empty if the articles are only in the cluster that they are listed under."""


class TimeLabels(NamedTuple):
    """The names of the lists in `postings` for an article's time."""

    day: str
    hour: str


class _Entries:
    """The index entries of some articles. The loop runs for every article, so it is inlined."""

    def __init__(self, added: Sequence[ArticleRow], moved: Sequence[ArticleRow]) -> None:
        """`moved` articles have only changed clusters, and so keep their postings."""
        self.members: list[str] = []
        self.groups: list[str] = []
        self.by_arrival: list[str] = []
        """Each article's number of arrival, followed by its value in `by_arrival`."""
        self.entries: list[IndexEntry] = []
        days, sources = [], []
        for has_postings, articles in ((True, added), (False, moved)):
            for article in articles:
                time, clusters, id = article_time(article), article.clusters, article.id
                place, day = f" {time + _EPOCH_SHIFT:013x} {id}", time // DAY
                shared = clusters if len(clusters) > 1 else ()
                source = source_or_host(article.source, article.url)
                group, its_labels = _group_and_labels(source, article.lang, shared)
                self.by_arrival += str(article.arrival), f"{','.join(clusters)} {id}"
                for cluster in article.revised_from:
                    self.members.append(REVISED + cluster + place)
                for cluster in clusters:
                    self.members.append(cluster + place)
                    self.groups.append(f"{cluster} {group}\n{place}")
                    days.append((day, cluster))
                if has_postings:
                    words = f"{article.names} {article.mentions} {article.words}"
                    its_labels += time_labels(time // HOUR)
                    sources.append(source)
                    self.entries.append(
                        IndexEntry(article.arrival, article.title, words, its_labels)
                    )
        self.days, self.sources = Counter(days), Counter(filter(None, sources))
        self.segments = Counter([article.arrival // SEGMENT_SIZE for article in added])


class Reindexing:
    """The index writes for changed articles. `former` has their previous rows."""

    def __init__(self, changes: Tables, former: Mapping[bytes, bytes | None]) -> None:
        removed, added, moved_from, moved = [], [], [], []
        for new, old in _pairs(changes.articles, former, _skim_article):
            if old is None or new is None or _INDEXED_FIELDS(old) != _INDEXED_FIELDS(new):
                if old is not None:
                    removed.append(old)
                if new is not None:
                    added.append(new)
            elif old.clusters != new.clusters or old.revised_from != new.revised_from:
                moved_from.append(old)
                moved.append(new)
        self._before, self._after = _Entries(removed, moved_from), _Entries(added, moved)
        self.postings = PostingsUpdate(self._before.entries, self._after.entries)

    def writes(self, postings: Sequence[bytes | None]) -> Iterator[Write]:
        """`postings` are the present values of `self.postings.fields`."""
        before, after = self._before, self._after
        yield from _replacing("members", before.members, after.members)
        yield from _replacing("groups", before.groups, after.groups)
        yield Write("HDEL", "by_arrival", before.by_arrival[::2])
        yield Write("HSET", "by_arrival", after.by_arrival)
        lists = self.postings.applied(postings)
        yield Write("HDEL", "postings", [*compress(lists, map(not_, lists.values()))])
        yield Write("HSET", "postings", _flat(compress(lists.items(), lists.values())))
        days = _gains(before.days, after.days)
        counts = [(f"{day} {id}", day * DAY_SCORE, gain) for (day, id), gain in days]
        yield Write("ADD_COUNTS", "by_day", _flat(counts))
        gains = _gains(before.segments, after.segments)
        yield Write("ADD_COUNTS", "segments", _flat((str(n), 0, gain) for n, gain in gains))
        sources = _gains(before.sources, after.sources)
        yield Write("ADD_COUNTS", "sources", _flat((name, 0, gain) for name, gain in sources))


def cluster_writes(changes: Tables, former: Mapping[bytes, bytes | None]) -> Iterator[Write]:
    """The index writes for changed clusters and storylines. `former` has the clusters' old rows."""
    pairs = [*_pairs(changes.clusters, former, _skim_cluster)]
    yield from _ranking_writes(pairs)
    merged = [new for new, _ in pairs if new is not None and new.into]
    gone = [old.id for new, old in pairs if new is None and old is not None]
    yield Write("HDEL", "merges", gone + ["+" + id for id in gone])
    yield Write("HSET", "merges", _flat((cluster.id, cluster.into or "") for cluster in merged))
    yield Write("LINK_MERGED", "merges", _flat((cluster.id, cluster.size) for cluster in merged))
    entries = [
        (_storyline_entry(old), _storyline_entry(new))
        for new, old in pairs
        if not _keeps_its_entry(new, old)
    ]
    yield from _replacing(
        "storyline_members", *([one[side] for one in entries if one[side]] for side in (0, 1))
    )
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


def edit_writes(changes: Tables) -> Iterator[Write]:
    rows = (decode_edit_row(row) for row in changes.edits.values() if row)
    texts = ((row.edit.id, row.edit.text) for row in rows if row.status == "standing")
    yield Write("HDEL", "headlines", [*changes.edits])
    yield Write("HSET", "headlines", _flat((id, text) for id, text in texts if text))


def _pairs(
    rows: Table, former: Mapping[bytes, bytes | None], decode: Callable[[bytes], Row]
) -> Iterator[tuple[Row | None, Row | None]]:
    """Each changed row, and what it was."""
    sides = rows.values(), map(former.get, rows)
    new, old = ([decode(row) if row else None for row in side] for side in sides)
    return zip(new, old, strict=True)


def _replacing(key: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Write]:
    """Replaces entries in a sorted set whose scores are all 0, and so sorts by entry."""
    scored = ["0"] * (2 * len(new))
    scored[1::2] = new
    yield Write("ZREM", key, old)
    yield Write("ZADD", key, scored)


def _gains(before: Counter[Tallied], after: Counter[Tallied]) -> list[tuple[Tallied, int]]:
    gains = {key: after.get(key, 0) - count for key, count in before.items()}
    return [pair for pair in (dict(after) | gains).items() if pair[1]]


def _keeps_its_entry(new: ClusterRow | None, old: ClusterRow | None) -> bool:
    return new is not None and old is not None and _STORYLINE_FIELDS(new) == _STORYLINE_FIELDS(old)


def _storyline_entry(row: ClusterRow | None) -> str:
    if row is None or not row.is_in_storyline:
        return ""
    return f"{row.storyline}{time_place(story_time(row))} {row.id}"


def story_time(cluster: ClusterRow) -> int:
    """The story's first published date, or else its time in the window."""
    first = cluster.first_published_at
    return cluster.last_time or 0 if first is None else first


def latest_time(cluster: ClusterRow, now: int) -> int:
    """The story's last published date, unless that is after `now` on the wall clock.

    `last_time` alone would not do: it waits at the watermark, which lags after a quiet spell.
    """
    last = cluster.last_published_at
    return cluster.last_time or 0 if last is None or last > now else last


def recent_writes(changes: Tables, batch: int) -> Iterator[Write]:
    tables = changes.clusters, changes.articles, changes.storylines
    ids = ([*map(bytes.decode, table)] for table in tables)
    item = msgspec.json.encode(Touched(batch, *ids))
    yield Write("LPUSH", "recent", [item])
    yield Write("LTRIM", "recent", [0, min(RECENT_WRITES - 1, RECENT_BYTES // len(item))])


def _flat(tuples: Iterable[Sequence[Argument]]) -> list[Argument]:
    return [*chain.from_iterable(tuples)]


@lru_cache(1 << 14)
def _group_and_labels(
    source: str | None, lang: str | None, clusters: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """An article's `Group` as JSON, and its labels other than those of its time."""
    return _encode((source, lang, clusters)).decode(), (EVERY_ARTICLE, *labels(source, lang))


def labels(source: str | None, lang: str | None) -> list[str]:
    """The names of the lists in `postings` for a source and a language, where given."""
    named = {"source": outlet_name(source), "lang": lang}
    return [f"{kind} {value}" for kind, value in named.items() if value]


@lru_cache(1 << 12)
def time_labels(hour: int) -> TimeLabels:
    return TimeLabels(f"day {hour * HOUR // DAY}", f"hour {hour}")


def _ranking_writes(
    pairs: Iterable[tuple[ClusterRow | None, ClusterRow | None]],
) -> Iterator[Write]:
    times: list[Argument] = []
    sizes: list[Argument] = []
    breadths: list[Argument] = []
    surges: list[Argument] = []
    unlisted, unranked, not_breaking = [], [], []
    for new, old in pairs:
        if old is not None and is_listed(old):
            stays = new is not None and is_listed(new)
            if not stays:
                unlisted.append(old.id)
            if old.size > 1 and not (stays and new and new.size > 1):
                unranked.append(old.id)
            if old.surge != NO_SURGE and not (stays and new and new.surge != NO_SURGE):
                not_breaking.append(old.id)
        if new is not None and is_listed(new):
            times += new.last_time or 0, new.id
            if new.size > 1:
                sizes += new.size, new.id
                breadths += best_rank_score(new), new.id
            if new.surge != NO_SURGE:
                surges += new.surge, new.id
    for ranking, gone, scores in (
        ("by_time", unlisted, times),
        ("by_size", unranked, sizes),
        ("by_breadth", unranked, breadths),
        ("by_surge", not_breaking, surges),
    ):
        yield Write("ZREM", ranking, gone)
        yield Write("ZADD", ranking, scores)


def is_listed(cluster: ClusterRow) -> bool:
    """Whether it is open, and subscribers have been told of it."""
    return cluster.status == "open" and cluster.version > 0


def best_rank_score(cluster: ClusterRow) -> float:
    """An upper bound: the rank score if every article were as recent as the latest."""
    weight = coverage_weight(cluster.size, cluster.sources)
    return rank_score(weight, cluster.last_time or 0, cluster.routine)


def article_time(article: ArticleRow) -> int:
    """The article's published date, or else its time in the window."""
    return article.time or 0 if article.published_at is None else article.published_at


def member_entry(cluster_id: str, article: ArticleRow) -> str:
    return f"{cluster_id}{time_place(article_time(article))} {article.id}"


def time_place(time: int) -> str:
    """In an entry, what follows the id. Entries of this time or later sort after it."""
    return f" {time + _EPOCH_SHIFT:013x}"


def entry_time(entry: str) -> int:
    return int(entry.split(" ", 2)[1], 16) - _EPOCH_SHIFT


def entry_id(entry: str) -> str:
    return entry.split(" ", 2)[2]
