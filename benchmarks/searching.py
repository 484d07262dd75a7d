"""Search and a story's queries on generated rows, without Kafka or the engine.

`python -m benchmarks.searching 100000` takes that many articles in place of a million.
"""

import gc
import random
import sys
import time
from functools import partial
from itertools import accumulate

import numpy as np
import wordfreq

from benchmarks.rig import table
from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow, Rows, StorylineRow
from clustering.model.times import to_datetime
from deploy.servers import Redis
from state.keys import KEY_NAMES
from state.queries.listings import Stories
from state.queries.timelines import search_storylines
from state.search.criteria import Criteria
from tests.web.sizes import QUERIES_OF_A_STORY, write_story
from tests.web.stored_stream import DAY, HOUR, NOON, StoredStream

BATCH, QUERIES, SOURCES = 1000, 300, 300
SIZES = 3000, 30_000, 150_000
FREQUENCIES = wordfreq.get_frequency_dict("en")
WORDS = [word for word in FREQUENCIES if word.isalpha()][:100_000]
SHARES = list(accumulate(map(FREQUENCIES.get, WORDS)))

chance = random.Random(0)


def title():
    return " ".join(chance.choices(WORDS, cum_weights=SHARES, k=10))


def batches(count):
    """A week of news. Half the articles begin a story, and the rest join that of a recent one.

    A fifth of the stories are in storylines of four.
    """
    clusters, joined = [], []
    for start in range(0, count, BATCH):
        rows = Rows(ProgressRow(start // BATCH + 1, NOON))
        for n in range(start, start + BATCH):
            if not joined or chance.random() < 0.5:
                clusters.append(story := ClusterRow(f"h-{len(clusters)}", headline=title()))
                number = len(clusters)
                in_four = number % 20 < 4
                story.storyline = id = f"h-s{number - number % 20 * in_four}"
                rows.storylines[id] = StorylineRow(id, 1, 4 if in_four else 1, name=story.headline)
            else:
                story = joined[-chance.randint(1, min(len(joined), 20_000))]
            joined.append(story)
            at = story.last_time = NOON - (count - n) * 7 * DAY // count
            story.size, story.version = story.size + 1, story.version + 1
            source, rare = f"Paper {chance.randrange(SOURCES)}", chance.choices(WORDS[300:], k=10)
            row = ArticleRow(f"a{n}", (story.id,), at, title(), None, source, None, 0, n, at, n)
            row.lang, row.words, row.names = "en", " ".join(rare), "|".join(rare[:3])
            row.mentions = "|".join(chance.choices(WORDS[300:], k=12))
            rows.articles[row.id], rows.clusters[story.id] = row, story
        yield rows


def redis_seconds(client):
    used = client.info("cpu")
    return used["used_cpu_user"] + used["used_cpu_sys"]


def milliseconds(client, query):
    """Of the processor, ours and Redis's."""
    theirs, ours = redis_seconds(client), time.process_time()
    query()
    return 1000 * (time.process_time() - ours + redis_seconds(client) - theirs)


def fill(stored, count):
    for rows in batches(count):
        stored.commit(rows)
    keys = stored.store.keys
    sizes = {name: stored.redis.memory_usage(getattr(keys, name), 5000) for name in KEY_NAMES}
    rows = [[name, f"{size / count:.0f}"] for name, size in sizes.items() if size]
    table("In Redis", ["Key", "Bytes an article"], rows)


def words(count=1):
    return " ".join(title().split()[:count])


def times(hours):
    start = NOON - chance.randrange(hours * HOUR, 7 * DAY)
    return {"since": to_datetime(start), "until": to_datetime(start + hours * HOUR)}


def board(reader, criteria, limit):
    return Stories(reader).top_of(criteria.period, limit)


KINDS = {
    "A word of a title, drawn by its frequency": lambda: Criteria(words()),
    "A rare word": lambda: Criteria(chance.choice(WORDS)),
    "An absent word": lambda: Criteria(chance.choice(WORDS) + "qzx"),
    "An absent word that starts like a common one": lambda: Criteria(words() + "qzx"),
    "Two words": lambda: Criteria(words(2)),
    "Five words": lambda: Criteria(words(5)),
    "Either of three rare words": lambda: Criteria(" OR ".join(chance.sample(WORDS[300:], 3))),
    "A word without another": lambda: Criteria(f"{words()} -{words()}"),
    "A word in six hours": lambda: Criteria(words(), **times(6)),
    "A rare word and a language": lambda: Criteria(chance.choice(WORDS), lang="en"),
    "A word, a source and a language": lambda: Criteria(
        words(), source=f"Paper {chance.randrange(SOURCES)}", lang="en"
    ),
}


def time_searches(stored, count):
    """Each has a `Stories` of its own, so that no story is remembered."""
    searches = {kind: (criteria, None) for kind, criteria in KINDS.items()}
    searches["Storylines, by a word of a title"] = lambda: Criteria(words()), search_storylines
    for hours in (1, 8, 24, 120):
        searches[f"The top stories of {hours} h"] = lambda h=hours: Criteria(**times(h)), board
    rows = []
    for kind, (criteria, other) in searches.items():
        spent = []
        for _ in range(QUERIES):
            search = partial(other, stored.reader) if other else Stories(stored.reader).search
            spent.append(milliseconds(stored.redis, partial(search, criteria(), 20)))
        rows.append([kind, *(f"{t:.1f}" for t in np.percentile(spent, [50, 99]))])
    table(f"Search in {count:,} articles, ms of processor time", ["For", "p50", "p99"], rows)


def time_stories(client):
    columns = []
    for size in SIZES:
        row = write_story(stored := StoredStream(client, stream=f"of {size}"), size, SOURCES)
        columns.append(
            [
                np.median(
                    [milliseconds(client, partial(ask, stored.reader, row)) for _ in range(15)]
                )
                for ask in QUERIES_OF_A_STORY.values()
            ]
        )
    rows = [
        [n, *(f"{t:.1f}" for t in ts)] for n, *ts in zip(QUERIES_OF_A_STORY, *columns, strict=True)
    ]
    table("A story's queries, ms of processor time", ["Query", *(f"{n:,}" for n in SIZES)], rows)


def main(count):
    gc.disable()  # The collector would walk the rows that are generated, which a server lacks.
    with Redis() as server, server.client() as client:
        client.config_set("appendonly", "no")
        fill(stored := StoredStream(client), count)
        time_searches(stored, count)
        time_stories(client)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
