"""What was published in a period: its days, its stories, and their headlines of the time."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import msgspec

from clustering.labelling.headlines import plainness
from clustering.model.rows import ArticleRow, ClusterRow
from clustering.model.times import DAY
from state.indexes import DAY_SCORE, article_time, entry_id, time_place
from state.queries.reader import FAMILY, Reader

CHUNK_SIZE = 1000
"""How many stories of a period are ranked together."""
MOST_DAYS = 1000

_SAMPLE = 12
"""A headline is chosen among this many of the period's latest articles."""

_DAYS = """
local days, unit, day, stop = {}, tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
while #days <= tonumber(ARGV[4]) do
    local found = redis.call('ZRANGEBYSCORE', KEYS[1], day * unit, stop, 'LIMIT', 0, 1)[1]
    if not found then break end
    day = tonumber(found:match('%S+')) + 1
    days[#days + 1] = {day - 1, redis.call('ZCOUNT', KEYS[1], (day - 1) * unit, day * unit - 1)}
end
return days
"""

_COUNTS = f"""{FAMILY}
local by_day, members, merges, unit, from, to = KEYS[1], KEYS[2], KEYS[3], unpack(ARGV)
local counts, is_counted = {{}}, {{}}
for _, part in ipairs(cjson.decode(ARGV[4])) do
    local day, skip, count = unpack(part)
    local high, low = (day + 1) * unit - 1, day * unit
    local entries = redis.call('ZREVRANGEBYSCORE', by_day, high, low, 'LIMIT', skip, count)
    for _, entry in ipairs(entries) do
        local id = entry:match(' (.*)')
        local into = id
        while into do id, into = into, redis.call('HGET', merges, into) end
        if not is_counted[id] then
            local total = 0
            for _, one in ipairs(family(merges, id)) do
                local first, stop = '[' .. one .. from, '(' .. one .. to
                total = total + redis.call('ZLEXCOUNT', members, first, stop)
            end
            is_counted[id] = true
            if total > 0 then counts[#counts + 1] = {{-total, id}} end
        end
    end
end
return cmsgpack.pack(counts)
"""

_LATEST = f"""{FAMILY}
local members, merges, from, to, count, found = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3], {{}}
for i, story in ipairs(cjson.decode(ARGV[4])) do
    found[i] = {{}}
    for _, id in ipairs(family(merges, story)) do
        local high, low = '(' .. id .. to, '[' .. id .. from
        local entries = redis.call('ZREVRANGEBYLEX', members, high, low, 'LIMIT', 0, count)
        for _, entry in ipairs(entries) do
            table.insert(found[i], entry:sub(#id + 1))
        end
    end
end
return cmsgpack.pack(found)
"""


def days_of(reader: Reader, period: range, most: int) -> dict[int, int]:
    """The period's days that have articles, each with its number of stories: `most` and one."""
    bounds = DAY_SCORE, period.start // DAY, -(-period.stop // DAY) * DAY_SCORE - 1, most
    return dict(reader.run(_DAYS, [reader.keys.by_day], bounds)) if period else {}


def largest_in(
    reader: Reader, period: range, days: dict[int, int], skip: int
) -> tuple[list[str], bool]:
    """A chunk of the period's stories, by their articles in it, and whether it is the last.

    The chunks take each day's stories from the largest down. `skip` is a multiple of their size.
    """
    taken, wanted = _shares(days, skip), _shares(days, skip + CHUNK_SIZE)
    parts = [
        (day, taken[day], wanted[day] - taken[day]) for day in days if wanted[day] > taken[day]
    ]
    keys = [reader.keys.by_day, reader.keys.members, reader.keys.merges]
    found = reader.run(_COUNTS, keys, [DAY_SCORE, *_places(period), msgspec.json.encode(parts)])
    return [id for _, id in sorted(msgspec.msgpack.decode(found))], wanted == days


def headlines_in(
    reader: Reader, period: range, stories: Sequence[ClusterRow], lang: str
) -> list[str]:
    """Each story's own headline if that is of the period, or else a typical title of the period."""
    ids = msgspec.json.encode([story.id for story in stories])
    keys = [reader.keys.members, reader.keys.merges]
    found = msgspec.msgpack.decode(reader.run(_LATEST, keys, [*_places(period), _SAMPLE, ids]))
    samples = [[*map(entry_id, sorted(set(places), reverse=True)[:_SAMPLE])] for places in found]
    leads = [story.lead or "" for story in stories]
    articles = {one.id: one for one in reader.articles([*{*leads, *chain.from_iterable(samples)}])}
    headlines = []
    for story, sample in zip(stories, samples, strict=True):
        lead = articles.get(story.lead or "")
        is_timely = lead and article_time(lead) in period and lang in ("", lead.lang)
        if story.retitled:  # An editor may have written it with any of the articles in mind.
            is_timely = (story.last_published_at or 0) < period.stop
        candidates = [articles[id] for id in sample if id in articles]
        headlines.append(
            story.headline if is_timely or not candidates else _typical(candidates, lang)
        )
    return headlines


def _places(period: range) -> tuple[str, str]:
    return time_place(period.start), time_place(period.stop)


def _shares(days: dict[int, int], total: int) -> dict[int, int]:
    """Divides a total evenly among the days, but gives none more than it has stories."""
    shares = {}
    for done, day in enumerate(sorted(days, key=days.__getitem__)):
        shares[day] = min(days[day], total // (len(days) - done))
        total -= shares[day]
    return shares


def _typical(articles: Sequence[ArticleRow], lang: str) -> str:
    """The plain title whose article shares most words with the others. Roundups come last."""
    uses = Counter(word for one in articles for word in one.words.split())

    def merit(one: ArticleRow) -> tuple[bool, bool, float]:
        shared = 1 + sum(uses[word] - 1 for word in one.words.split())
        return lang == one.lang, len(one.clusters) == 1, shared * plainness(one.title, one.url)

    best = max(articles, key=merit)
    return best.headline or best.title
