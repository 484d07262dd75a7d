"""Search on generated rows, without Kafka or the engine, and what Redis's indexes cost.

`python -m benchmarks.searching 100000` takes that many articles in place of a million.
"""

import random
import sys
import time
from collections import Counter
from itertools import accumulate

import numpy as np
import wordfreq

from benchmarks.rig import table
from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow, Rows
from deploy.servers import Redis
from state.keys import KEY_NAMES
from state.queries.listings import Stories
from state.search.criteria import Criteria
from tests.web.wire import DAY, NOON, Wire

BATCH, QUERIES, SOURCES = 1000, 100, 300
FREQUENCIES = wordfreq.get_frequency_dict("en")
WORDS = [word for word in FREQUENCIES if word.isalpha()][:100_000]
SHARES = list(accumulate(map(FREQUENCIES.get, WORDS)))

chance = random.Random(0)


def title():
    return " ".join(chance.choices(WORDS, cum_weights=SHARES, k=10))


def batches(count):
    """A week of news. Half the articles begin a story, and the rest join that of a recent one."""
    clusters, joined = [], []
    for start in range(0, count, BATCH):
        rows = Rows(ProgressRow(start // BATCH + 1, NOON))
        for n in range(start, start + BATCH):
            if not joined or chance.random() < 0.5:
                clusters.append(story := ClusterRow(f"h-{len(clusters)}", headline=title()))
            else:
                story = joined[-chance.randint(1, min(len(joined), 20_000))]
            joined.append(story)
            at = story.last_time = NOON - (count - n) * 7 * DAY // count
            story.size, story.version = story.size + 1, story.version + 1
            source, rare = f"Paper {chance.randrange(SOURCES)}", chance.choices(WORDS[300:], k=10)
            row = ArticleRow(f"a{n}", (story.id,), at, title(), None, source, None, 0, n, at, n)
            row.lang, row.words, row.names = "en", " ".join(rare), "|".join(rare[:3])
            rows.articles[row.id], rows.clusters[story.id] = row, story
        yield rows


def redis_seconds(client):
    used = client.info("cpu")
    return used["used_cpu_user"] + used["used_cpu_sys"]


def fill(wire, count):
    spent = Counter()
    for rows in batches(count):
        wire.commit(rows, sync=False)
        ours, theirs = time.process_time(), redis_seconds(wire.redis)
        wire.store.sync(wire.replica)
        spent["The service"] += time.process_time() - ours
        spent["Redis"] += redis_seconds(wire.redis) - theirs
    costs = [[who, f"{1e6 * seconds / count:.0f}"] for who, seconds in spent.items()]
    table("Writing rows and indexes", ["Processor time of", "µs an article"], costs)
    sizes = {
        name: wire.redis.memory_usage(getattr(wire.store.keys, name), 5000) for name in KEY_NAMES
    }
    rows = [[name, f"{size / count:.0f}"] for name, size in sizes.items() if size]
    table("In Redis", ["Key", "Bytes an article"], rows)


def main(count):
    kinds = {
        "A word of a title": lambda: Criteria(title().split()[0]),
        "A rare word": lambda: Criteria(chance.choice(WORDS)),
        "An absent word": lambda: Criteria(chance.choice(WORDS) + "qzx"),
        "Two words": lambda: Criteria(" ".join(title().split()[:2])),
        "A word, a source and a language": lambda: Criteria(
            title().split()[0], source=f"Paper {chance.randrange(SOURCES)}", lang="en"
        ),
    }
    with Redis() as server, server.client() as client:
        client.config_set("appendonly", "no")
        fill(wire := Wire(client), count)
        rows = []
        for kind, criteria in kinds.items():
            times = []
            for _ in range(QUERIES):
                asked, stories = criteria(), Stories(wire.reader)  # so that nothing is remembered
                ours, theirs = time.process_time(), redis_seconds(client)
                stories.search(asked, 20)
                times.append(time.process_time() - ours + redis_seconds(client) - theirs)
            rows.append([kind, *(f"{1000 * t:.1f}" for t in np.percentile(times, [50, 99]))])
        table(f"Search in {count:,} articles, ms of processor time", ["For", "p50", "p99"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
