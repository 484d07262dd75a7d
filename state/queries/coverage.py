"""Who covers a story, in which languages, how it grew and what it overlaps.

Redis counts a story's articles a group at a time, so the work follows the number of its sources
and neighbours, and not its size.
"""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from clustering.model.outlets import outlet
from clustering.model.prominence import coverage_weight, decay
from clustering.model.rows import ClusterRow
from state.indexes import Group, entry_id, entry_time, time_place
from state.queries.answers import Step, moment, wall_clock
from state.queries.reader import FAMILY, Reader

_STEPS = 32
_REMEMBERED = 2000
_PER_CALL = 10  # a script holds up Redis, and with it the stream's writes

# Ranks in an index shift with every batch, so they are used in the call that finds them.
_COUNTS = f"""{FAMILY}
local members, groups, merges, most_steps = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[1])
local from, to = ARGV[2], ARGV[3]
local first_time, stop_time = tonumber(from, 16), tonumber(to, 16)

local function count(id)
    return redis.call('ZLEXCOUNT', members, '[' .. id .. ' ', '(' .. id .. '!')
end

-- Small groups are sooner read whole, many in a call. A large one is counted and jumped over.
local function groups_of(id)
    local found = {{}}
    local low, high, at_once = '[' .. id .. ' ', '(' .. id .. '!', 64
    while true do
        local entries = redis.call('ZREVRANGEBYLEX', groups, high, low, 'LIMIT', '0', at_once .. '')
        local start, before = '\\n', #found
        for _, entry in ipairs(entries) do
            if entry:sub(1, #start) ~= start then
                local cut, n = entry:find('\\n', 1, true), #found
                start = entry:sub(1, cut)
                found[n + 1], found[n + 2] = start:sub(#id + 2), entry:sub(cut + 1)
                found[n + 3], found[n + 4] = 0, 0
            end
            local n = #found
            local time = from ~= to and tonumber(entry:sub(#start + 1, #start + #from), 16)
            found[n - 1] = found[n - 1] + 1
            if time and first_time <= time and time < stop_time then found[n] = found[n] + 1 end
        end
        if #entries < at_once then return found end
        local n, passed = #found, redis.call('ZLEXCOUNT', groups, '(' .. start, high)
        found[n - 1] = passed
        for i = before + 3, n - 4, 4 do found[n - 1] = found[n - 1] - found[i] end
        if from ~= to then
            found[n] = redis.call('ZLEXCOUNT', groups, '[' .. start .. from, '(' .. start .. to)
        end
        at_once = passed <= 8 * (n - before) / 4 and math.min(at_once * 4, 64) or 1
        high = '(' .. start
    end
end

local function steps(id, total)
    local first = redis.call('ZLEXCOUNT', members, '-', '(' .. id .. ' ')
    local found, wanted = {{}}, math.min(total, most_steps)
    local is_few = total > 0 and total <= most_steps
    local all = is_few and redis.call('ZRANGE', members, first, first + total - 1)
    for i = 1, wanted do
        local rank = total - 1 - math.floor((wanted - i) * (total - 1) / math.max(wanted - 1, 1))
        local entry = all and all[i] or redis.call('ZRANGE', members, first + rank, first + rank)[1]
        found[i] = {{entry:match('^%S+ %S+'), rank + 1}}
    end
    return found
end

local results = {{}}
for at = 4, #ARGV, 2 do
    local ids, counts, found, growth = family(merges, ARGV[at]), {{}}, {{}}, {{}}
    for i, id in ipairs(ids) do counts[i] = count(id) end
    local sizes = table.concat(counts, ' ')
    if sizes ~= ARGV[at + 1] then
        for i, id in ipairs(ids) do found[i] = counts[i] > 0 and groups_of(id) or {{}} end
        growth = steps(ids[1], counts[1])
    end
    results[at / 2 - 1] = {{sizes, ids, found, growth}}
end
return cmsgpack.pack(results)
"""


class _Counts(NamedTuple):
    sizes: str
    """The member count of each cluster of the family. Forgetting changes it with no event."""
    family: list[str]
    groups: list[list[Any]]
    """For each of the family, in fours: a `Group` as JSON, its latest article's place, its size,
    and its articles in the period."""
    steps: list[tuple[str, int]]


_decode_counts = msgspec.msgpack.Decoder(list[_Counts]).decode
_decode_group = msgspec.json.Decoder(Group).decode


class Coverage(NamedTuple):
    listed: int
    own: int
    """How many of the listed articles the story's `size` counts."""
    sources: int
    breadth: float
    weight: float
    """`breadth` and `weight` are as of the story's latest article."""
    by_source: list[tuple[str, int]]
    """Each source's name and articles, the most active first."""
    growth: list[Step]
    headline_ids: dict[str, str]
    """For each language, the id of an article whose title may stand for the story."""
    neighbours: Counter[tuple[str, ...]]
    """The articles that are in other clusters too, by those clusters."""
    articles_in_period: int
    sources_in_period: int


class _Known(NamedTuple):
    version: int
    period: range | None
    sizes: str
    coverage: Coverage


class Coverages:
    """Works a story out again only when it has changed. Not thread-safe."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._known: OrderedDict[str, _Known] = OrderedDict()

    def of(self, clusters: Sequence[ClusterRow], period: range | None = None) -> list[Coverage]:
        """Without a period, those that were counted for any will serve."""
        known = self._known
        for start, end in pairwise([*range(0, len(clusters), _PER_CALL), len(clusters)]):
            self._refresh(clusters[start:end], period)
        coverages = [known[row.id].coverage for row in clusters]
        while len(known) > _REMEMBERED:
            known.popitem(last=False)
        return coverages

    def afresh(self, cluster: ClusterRow) -> Coverage:
        """Skips the cache, since `neighbours` can change with no event of this story."""
        self._known.pop(cluster.id, None)
        return self.of([cluster])[0]

    def _refresh(self, clusters: Sequence[ClusterRow], period: range | None) -> None:
        keys, known, known_sizes = self._reader.keys, self._known, {}
        for row in clusters:
            was = known.get(row.id)
            is_current = was and was.version == row.version and period in (None, was.period)
            known_sizes[row.id] = was.sizes if was and is_current else ""
        asked = [part for row in clusters for part in (row.id, known_sizes[row.id])]
        bounds = map(time_place, (period.start, period.stop) if period else (0, 0))
        found = self._reader.run(
            _COUNTS, [keys.members, keys.groups, keys.merges], [_STEPS, *bounds, *asked]
        )
        for row, counts in zip(clusters, _decode_counts(found), strict=True):
            if counts.sizes != known_sizes[row.id]:
                known[row.id] = _Known(row.version, period, counts.sizes, _cover(row, counts))
            known.move_to_end(row.id)


def shared_articles(reader: Reader, story: ClusterRow, coverage: Coverage) -> Counter[str]:
    """By each other story, how many of this one's articles it has too."""
    survivors = reader.survivors(id for ids in coverage.neighbours for id in ids)
    shared: Counter[str] = Counter()
    for ids, articles in coverage.neighbours.items():
        shared.update(dict.fromkeys(map(survivors.__getitem__, ids), articles))
    del shared[story.id]
    return shared


def _cover(cluster: ClusterRow, counts: _Counts) -> Coverage:
    outlets: dict[str, int] = {}
    neighbours: Counter[tuple[str, ...]] = Counter()
    spellings: dict[str, _Spelling] = {}
    latest_entries: dict[str, str] = {}
    headline_ids: dict[str | None, tuple[bool, int, str]] = {}
    articles_in_period, outlets_in_period = 0, set()
    for id, fours in zip(counts.family, counts.groups, strict=False):
        groups = zip(map(_read_group, fours[::4]), *(fours[n::4] for n in (1, 2, 3)), strict=True)
        for (key, spelling, lang, clusters), latest, size, in_period in groups:
            if clusters:
                if id != next(merged for merged in counts.family if merged in clusters):
                    continue  # It is counted under an earlier one of the family.
                neighbours[clusters] += size
            if in_period:
                articles_in_period += in_period
                outlets_in_period.add(key)
            if key in outlets:
                outlets[key] += size
                spellings[key] = max(spelling, spellings[key])
                latest_entries[key] = max(latest, latest_entries[key])
            else:
                outlets[key], spellings[key], latest_entries[key] = size, spelling, latest
            priority = (not clusters, size, latest)
            if lang not in headline_ids or priority > headline_ids[lang]:
                headline_ids[lang] = priority
    listed, own = sum(outlets.values()), counts.steps[-1][1] if counts.steps else 0
    if "" in outlets:
        del outlets[""], latest_entries[""]
    steps = [(entry_time(entry), rank) for entry, rank in counts.steps]
    now = cluster.last_time or 0
    # An article may be dated after `now`: rightly after a quiet spell, or wrongly in the future.
    present = wall_clock()
    end = max([now, *(time for time, _ in steps if time <= present)])
    articles = sum(
        (rank - lower) * decay(max(now - time, 0))
        for (_, lower), (time, rank) in pairwise([(0, 0), *steps])
    )
    recent_sources = sum(
        decay(max(now - entry_time(place), 0)) for place in latest_entries.values()
    )
    most_active = sorted(outlets, key=outlets.__getitem__, reverse=True)
    return Coverage(
        listed=listed,
        own=own,
        sources=len(outlets),
        breadth=recent_sources if latest_entries else articles,
        weight=coverage_weight(max(articles, recent_sources), recent_sources),
        by_source=[(spellings[key].text, outlets[key]) for key in most_active],
        growth=[Step(moment(min(time, end)), rank + listed - own) for time, rank in steps],
        headline_ids={
            lang: entry_id(latest) for lang, (_, _, latest) in headline_ids.items() if lang
        },
        neighbours=neighbours,
        articles_in_period=articles_in_period,
        sources_in_period=len(outlets_in_period - {""}),
    )


class _Spelling(NamedTuple):
    """One spelling of an outlet's name. The greatest in sort order is the one to show."""

    is_no_address: bool
    has_capitals: bool
    text: str


@lru_cache(1 << 15)
def _read_group(group: str) -> tuple[str, _Spelling, str | None, tuple[str, ...]]:
    """A group's outlet, its spelling of the outlet's name, its language and its clusters."""
    source, lang, clusters = _decode_group(group)
    text = (source or "").strip()
    return outlet(source), _Spelling("." not in text, text != text.lower(), text), lang, clusters
