"""Who covers a story, how it grew and what it overlaps, judged from its latest articles."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from clustering.model.outlets import outlet
from clustering.model.rows import ArticleRow, ClusterRow
from state.codec import decode_article
from state.lookups import HALF_LIFE, article_time, entry_time
from state.queries.answers import Source, Step, moment
from state.queries.reader import Reader

SAMPLE = 200
"""How many of a story's latest articles are read, however large it is."""

_STEPS = 32
_TOP_SOURCES = 12
_OVERLAPS = 10
_REMEMBERED = 2000
_PER_CALL = 10  # a script holds up Redis, and with it the stream's writes

# Ranks in the index shift with every batch, so they are used in the call that finds them.
_OUTLINES = """
local members, articles = KEYS[1], KEYS[2]
local sample, most_steps = tonumber(ARGV[1]), tonumber(ARGV[2])
local outlines = {}
for i = 3, #ARGV do
    local low, high = '[' .. ARGV[i] .. ' ', '(' .. ARGV[i] .. '!'
    local latest = redis.call('ZREVRANGEBYLEX', members, high, low, 'LIMIT', 0, sample)
    local rows, steps = {}, {}
    if #latest > 0 then
        local ids = {}
        for j, entry in ipairs(latest) do ids[j] = string.match(entry, '^%S+ %S+ (.*)$') end
        rows = redis.call('HMGET', articles, unpack(ids))
        local total = redis.call('ZLEXCOUNT', members, low, high)
        local last = redis.call('ZRANK', members, latest[1])
        local count = math.min(total, most_steps)
        for j = 1, count do
            local later = math.floor((count - j) * (total - 1) / math.max(count - 1, 1))
            local entry = latest[later + 1]
                or redis.call('ZRANGE', members, last - later, last - later)[1]
            steps[j] = {entry, total - later}
        end
    end
    outlines[i - 2] = {rows, steps}
end
return outlines
"""


class Coverage(NamedTuple):
    breadth: float
    """As of the story's latest article."""
    top_sources: list[Source]
    growth: list[Step]
    overlaps: list[tuple[str, int]]


class Coverages:
    """Works each story out once for each of its versions. Not thread-safe."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._known: OrderedDict[str, tuple[int, Coverage]] = OrderedDict()

    def of(self, clusters: Sequence[ClusterRow]) -> list[Coverage]:
        reader, known = self._reader, self._known
        stale = [row for row in clusters if known.get(row.id, (None,))[0] != row.version]
        for start in range(0, len(stale), _PER_CALL):
            some = stale[start : start + _PER_CALL]
            keys = [reader.keys.members, reader.keys.articles]
            outlines = reader.run(_OUTLINES, keys, [SAMPLE, _STEPS, *(row.id for row in some)])
            for row, (articles, steps) in zip(some, outlines, strict=True):
                growth = [Step(moment(entry_time(entry.decode())), size) for entry, size in steps]
                rows = [decode_article(article) for article in articles if article]
                known[row.id] = row.version, _cover(row, rows, growth)
        for row in clusters:
            known.move_to_end(row.id)
        coverages = [known[row.id][1] for row in clusters]
        while len(known) > _REMEMBERED:
            known.popitem(last=False)
        return coverages


def decay(age: int) -> float:
    return float(0.5 ** (max(age, 0) / HALF_LIFE))


def _cover(cluster: ClusterRow, newest_first: list[ArticleRow], growth: list[Step]) -> Coverage:
    named = [
        article.source for article in newest_first if article.source and outlet(article.source)
    ]
    outlets = Counter(map(outlet, named))
    # Of an outlet's spellings, a name reads better than an address.
    spelling = {
        outlet(s): s.strip() for s in sorted(named, key=lambda s: ("." not in s, s != s.lower()))
    }
    others = Counter(id for article in newest_first for id in article.clusters if id != cluster.id)
    # In a story that names no sources, each article is a voice of its own.
    last_heard = {
        outlet(article.source) if cluster.sources else article.id: article
        for article in reversed(newest_first)
    }
    last_heard.pop("", None)
    latest = cluster.last_time or 0
    return Coverage(
        breadth=sum(decay(latest - article_time(article)) for article in last_heard.values()),
        top_sources=[Source(spelling[key], n) for key, n in outlets.most_common(_TOP_SOURCES)],
        growth=growth,
        overlaps=others.most_common(_OVERLAPS),
    )
