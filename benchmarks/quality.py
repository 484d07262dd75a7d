"""Story quality, stability and overlap on the labelled sets, with default settings."""

import random
from collections import defaultdict
from statistics import mean

from msgspec.structs import replace

from benchmarks.rig import labelled, table
from clustering.engine import Engine
from clustering.measures import bcubed
from clustering.model.documents import Document
from clustering.model.settings import EngineSettings
from clustering.model.table import Table
from clustering.text.embedding import Embedder
from consumer.offline.churn import Churn

ENGLISH = ["groundnews", "ecbplus", "gva", "googlenews_snippets", "googlenews_titles", "wiki_2025"]
SETS = [*ENGLISH, "vietnamese"]


def score(documents, labels, profile, batch):
    """Extended BCubed F, and the share of documents that moved."""
    engine, stories, churn = Engine(EngineSettings.for_profile(profile)), Table(), Churn()
    for start in range(0, len(documents), batch):
        events = engine.apply(documents[start : start + batch]).events
        churn.observe(events)
        for event in events:
            stories.fold(event)
    found = defaultdict(list)
    for story in stories.stories():
        for member in story.members:
            found[member.id].append(story.cluster_id)
    return bcubed([found[d.id] or [d.id] for d in documents], labels).f, churn.share


def digests(documents, labels, trials=80):
    """The shares of digests of two unrelated live stories that land in both, and merge them."""
    engine, rng = Engine(EngineSettings()), random.Random(7)
    batch, outcomes = -(-len(documents) // trials), []
    for end in range(batch, len(documents), batch):
        engine.apply(documents[end - batch : end])
        rows = engine.rows().articles
        recent = range(max(end - 500, 0), end)
        live = [i for i in recent if (row := rows.get(documents[i].id)) and row.vertex]
        for one, other in (rng.sample(live, 2) for _ in range(20 * (len(live) > 1))):
            first, second = documents[one], documents[other]
            held = rows[first.id], rows[second.id]
            if set(labels[one]) & set(labels[other]) or held[0].clusters[0] == held[1].clusters[0]:
                continue
            text = "\n".join([first.title, first.text, second.title, second.text])
            date = documents[end - 1].published_at
            update = engine.apply([Document(f"digest-{end}", "", text, date, lang=first.lang)])
            told = {row.clusters[0] for row in held}
            landed = told <= set(update.rows.articles[f"digest-{end}"].clusters)
            outcomes.append((landed and len(told) == 2, len(told) == 1))
            break
    return [mean(column) for column in zip(*outcomes, strict=True)]


def embedded(name, documents):
    vectors = Embedder(EngineSettings.for_profile("semantic").model).embed(documents).tolist()
    return [replace(d, vector=vector) for d, vector in zip(documents, vectors, strict=True)]


def main(embed=embedded):
    rows = {}
    for name in SETS:
        documents, labels = labelled(f"stories/{name}")
        with_vectors = embed(name, documents)
        news, semantic = (
            score(documents, labels, "news", 10),
            score(with_vectors, labels, "semantic", 10),
        )
        rows[name] = [
            news[0],
            score(documents, labels, "news", 1000)[0],
            semantic[0],
            score(with_vectors, labels, "semantic", 1000)[0],
            news[1],
            semantic[1],
            *digests(documents, labels),
        ]
    rows["Mean of the English sets"] = map(mean, zip(*map(rows.get, ENGLISH), strict=True))
    header = ["Set", "news, 10", "news, 1,000", "semantic, 10", "semantic, 1,000"]
    header += ["Moved, news", "Moved, semantic", "Digests in both", "Digests that merge"]
    table("Story quality", header, [[n, *(f"{x:.3f}" for x in row)] for n, row in rows.items()])


if __name__ == "__main__":
    main()
