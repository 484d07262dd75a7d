"""Story quality, stability and overlap on the labelled sets and the wires, by default."""

from collections import defaultdict
from statistics import mean

from benchmarks.briefings import landed, with_briefings
from benchmarks.rig import dated, embedded, labelled, partly_labelled, table
from benchmarks.wires import reuters_companies
from clustering.engine import Engine
from clustering.measures import bcubed
from clustering.model.settings import EngineSettings
from clustering.model.table import Table
from consumer.offline.churn import Churn

EVENTS = ["groundnews", "ecbplus", "gva", "googlenews_snippets", "googlenews_titles"]
ENGLISH = [*EVENTS, "wiki_2025"]
SETS = [*ENGLISH, "vietnamese"]


def clustered(documents, profile="news", batch=1000, recipe=None):
    """Each document's clusters, the table of stories, and the share of documents that moved."""
    engine = Engine(EngineSettings.for_profile(profile), recipe=recipe)
    stories, churn = Table(), Churn()
    for start in range(0, len(documents), batch):
        events = engine.apply(documents[start : start + batch]).events
        churn.observe(events)
        for event in events:
            stories.fold(event)
    found = defaultdict(list)
    for story in stories.stories():
        for member in story.members:
            found[member.id].insert(
                0 if member.primary else len(found[member.id]), story.cluster_id
            )
    return [found[d.id] or [d.id] for d in documents], stories, churn.share


def labelled_f(clusters, labels):
    """Extended BCubed F of the documents that have labels."""
    scored = [pair for pair in zip(clusters, labels, strict=True) if pair[1]]
    return bcubed(*zip(*scored, strict=True)).f


def score(documents, labels, profile, batch, recipe=None):
    """`labelled_f`, and the share of all documents that moved."""
    clusters, _, moved = clustered(documents, profile, batch, recipe)
    return labelled_f(clusters, labels), moved


def briefings(documents, labels, *, is_first):
    """The shares of briefings that land in both of their stories, and that share one with both."""
    stream, truth = with_briefings(documents, labels, is_first)
    return landed(stream, truth, clustered(stream, batch=100)[0])


def largest(name, count=15):
    """A wire's largest stories, for a reader to judge."""
    _, stories, _ = clustered(dated(name))
    for story in sorted(stories.stories(), key=lambda story: -len(story.members))[:count]:
        titles = [member.title[:70] for member in story.members]
        sample = " / ".join(titles[len(titles) * i // 5] for i in range(5))
        yield len(titles), "routine" * story.routine, sample


def main():
    rows = {}
    for name in SETS:
        documents, labels = partly_labelled(f"stories/{name}")
        with_vectors = embedded(f"stories/{name}")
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
            briefings(*labelled(f"stories/{name}"), is_first=False)[0],
            briefings(*labelled(f"stories/{name}"), is_first=True)[0],
        ]
    rows["Mean of the first five"] = map(mean, zip(*map(rows.get, EVENTS), strict=True))
    header = ["Set", "news, 10", "news, 1,000", "semantic, 10", "semantic, 1,000"]
    header += ["Moved, news", "Moved, semantic", "Briefing last", "Briefing first"]
    table("Story quality", header, [[n, *(f"{x:.3f}" for x in row)] for n, row in rows.items()])
    companies = [f"{score(*reuters_companies(), 'news', batch)[0]:.3f}" for batch in (10, 1000)]
    table("Companies on the Reuters wire", ["news, 10", "news, 1,000"], [companies])
    for wire in ("reuters21578", "wire/lanka"):
        table(f"The largest stories of {wire}", ["Size", "Mark", "Titles"], largest(wire))


if __name__ == "__main__":
    main()
