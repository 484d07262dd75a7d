"""Boolean queries, periods and names, against a plain scan of the folded events and the input."""

import random
import re
from collections import Counter
from datetime import timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.rig import dated
from clustering.engine import Engine
from clustering.model.documents import Document, Retraction
from clustering.model.settings import EngineSettings
from clustering.model.table import Table
from consumer.clients.saved_search import SavedSearch
from state.queries import periods
from tests.clustering.newsroom import articles, report
from tests.web.news import START
from tests.web.stored_stream import DAY, HOUR, article, cluster, story
from tests.web.test_stories import ids, pages

NAMES = ["Chevron", "Exxon", "Apple", "World Bank", "Mara Lind", "Oslo", "Lind", "Bank"]


def history(chance):
    """Four days of stories that pause and merge, with names anywhere in their texts."""
    for n in range(360):
        id_ = str(max(n - chance.randrange(30), 0) if chance.random() < 0.1 else n)
        if id_ != str(n) and chance.random() < 0.5:
            yield Retraction(id_)
            continue
        topics = [f"t{n // 40 + chance.randrange(4)}" for _ in range(1 + (chance.random() < 0.15))]
        text = ". ".join(report(topic, n) for topic in topics)
        text += "".join(f", said {name}" for name in chance.sample(NAMES, chance.randrange(4)))
        time, source = START + timedelta(minutes=16 * n), f"paper {chance.randrange(7)}"
        yield Document(id_, f"report {n} on {topics[0]}", text, time, source=source, lang="en")


class Folded(dict):
    def _repr_pretty_(self, printer, _):
        """Hypothesis would print every document."""
        printer.text("...")


@pytest.fixture
def folded(stored):
    """By story, the documents that its folded events leave it."""
    records, table = list(history(random.Random(0))), Table()
    engine = Engine(EngineSettings(window=timedelta(hours=12)), history="h")
    for start in range(0, len(records), 7):
        update = engine.apply(records[start : start + 7])
        stored.commit(update.rows)
        for event in update.events:
            table.fold(event)
    latest = {record.id: record for record in records}
    return Folded({one.cluster_id: [latest[m.id] for m in one.members] for one in table.stories()})


def term(name):
    return f'"{name}"' if " " in name else name, lambda text: name in text


def negated(sign, inner):
    return f"{sign}({inner[0]})", lambda text: not inner[1](text)


def combined(operator, parts):
    each = any if operator == " OR " else all
    query = operator.join(f"({text})" if " " in text else text for text, _ in parts)
    return query, lambda text: each(holds(text) for _, holds in parts)


QUERIES = st.recursive(
    st.sampled_from(NAMES).map(term),
    lambda inner: (
        st.builds(negated, st.sampled_from(["-", "NOT "]), inner)
        | st.builds(
            combined,
            st.sampled_from([" OR ", " ", " AND "]),
            st.lists(inner, min_size=2, max_size=3),
        )
    ),
    max_leaves=5,
)
ZONES = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
TIMES = st.builds(
    lambda minutes, zone: (START + timedelta(minutes=minutes)).astimezone(zone),
    st.integers(-30, 1500).map(lambda n: 4 * n),
    ZONES,
)
PERIODS = st.lists(TIMES, min_size=2, max_size=2).map(sorted)
THE_SAME_STREAM = settings(
    max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def articles_of(api, id_, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/stories/{id_}/articles", params=query | {"cursor": cursor}).json()
        found, cursor = found + [one["id"] for one in page["articles"]], page["next"]
    return found


@THE_SAME_STREAM
@given(QUERIES, st.none() | PERIODS, st.sampled_from(["newest", "oldest"]))
def test_any_query_in_any_period_finds_what_a_scan_finds(folded, api, query, period, order):
    (q, holds), (since, until) = query, period or (START, START + timedelta(9))
    asked = {"q": q} | ({"since": since.isoformat(), "until": until.isoformat()} if period else {})
    expected = {
        id_: {one.id for one in held if holds(one.text) and since <= one.published_at < until}
        for id_, held in folded.items()
    }
    assert set(pages(api, "/search", limit=100, **asked)) == {*filter(expected.get, expected)}
    largest = max(folded, key=lambda id_: len(folded[id_]))
    listed = articles_of(api, largest, limit=7, order=order, **asked)
    assert sorted(listed) == sorted(expected[largest])


@THE_SAME_STREAM
@given(PERIODS)
def test_any_period_has_the_stories_and_figures_that_a_scan_finds(folded, api, period):
    since, until = period
    asked = {"since": since.isoformat(), "until": until.isoformat(), "limit": 100}
    found = api.get("/stories", params=asked).raise_for_status().json()["stories"]
    within = {
        id_: some
        for id_, held in folded.items()
        if (some := [one for one in held if since <= one.published_at < until])
    }
    assert {one["cluster_id"] for one in found} == within.keys()
    for one in found:
        some = within[one["cluster_id"]]
        assert one["period"]["articles"] == len(some)
        assert one["period"]["sources"] == len({document.source for document in some})
        assert one["period"]["headline"] in {document.title for document in some}
    ranks = [(one["routine"], -one["period"]["articles"]) for one in found]
    assert ranks == sorted(ranks)


@pytest.mark.parametrize(
    ("q", "cause"),
    [
        ("(oil OR gas", "`(` is never closed"),
        ("oil) gas", "`)` has no `(`"),
        ("oil OR", "missing at the end"),
        ("OR oil", "missing before `OR`"),
        ("oil ()", "missing before `)`"),
        ('"world bank', "quotation mark is never closed"),
        ("(" * 11 + "oil" + ")" * 11, "more than 10 deep"),
        ("NOT " * 200 + "oil", "more than 10 deep"),
        ("oil " * 41, "more than 40 words"),
        ("o" * 1001, "longer than 1,000"),
    ],
)
def test_a_query_that_is_malformed_or_too_large_is_refused(api, q, cause):
    for path in ("/search", "/feed", "/live", "/storylines", "/stories/h-1/articles"):
        answer = api.get(path, params={"q": q})
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
    with pytest.raises(ValueError, match=re.escape(cause)):
        SavedSearch.parse(q)


def test_and_binds_before_or_and_only_capitals_are_operators(stored, api):
    titles = {"a": "Oil or gas", "b": "Oil rises", "c": "Coal - not now", "d": "Gas-fired"}
    stored.write(*(row for id_, title in titles.items() for row in story(id_, headline=title)))
    expected = {
        "oil rises OR coal": "bc",
        "oil or gas": "a",
        "coal - not": "c",
        "oil -gas": "b",
        '-"or gas" gas-fired': "d",
        "-oil": "cd",
        "coal OR -oil OR ***": "cd",
    }
    found = {q: "".join(sorted(ids(api.get("/search", params={"q": q})))) for q in expected}
    assert found == expected


def test_a_past_period_has_the_headline_of_its_time(stored, api):
    early = [
        article(f"e{n}", "vote", age=DAY + n, title="Count goes on", source="A") for n in (1, 2)
    ]
    late = [article(f"l{n}", "vote", title="Okafor wins", source=f"B{n}") for n in range(3)]
    stored.write(cluster("vote", early + late, "Okafor wins", lead="l0"), *early, *late)

    def period(query):
        [found] = api.get(f"/stories?{query}").json()["stories"]
        return tuple(found["period"].values())

    assert period("day=2026-03-01") == period("until=2026-03-02T13:00+01:00")
    assert period("day=2026-03-01") == ("Count goes on", 2, 1)
    assert period("since=2026-03-02T17:30%2B05:30") == ("Okafor wins", 3, 3)
    for query in ("since=2026-03-02T12:00", "until=2026-02-30", "day=2026-03-01&since=2026-03-01"):
        assert api.get(f"/stories?{query}").status_code == 422


def test_pages_reach_every_story_of_a_period(stored, api, monkeypatch):
    monkeypatch.setattr(periods, "CHUNK_SIZE", 10)
    stories = [story(f"h-{n}", "abc"[: n % 3 + 1], age=n * n * HOUR // 9) for n in range(40)]
    stored.write(*(row for rows in stories for row in rows))
    found = pages(api, "/stories", since="2026-02-01", limit=4)
    assert Counter(found) == Counter(row.id for row, *_ in stories)


def test_a_part_of_a_name_finds_a_source_until_its_articles_are_gone(stored, api):
    rows = story("h-1", ["Le Monde", "Le Monde", "le monde", "Isles Wire", "Mönde Bote"])
    stored.write(*rows)
    assert api.get("/sources?q=mond").json()["sources"] == [
        {"name": "Le Monde", "articles": 3},
        {"name": "Mönde Bote", "articles": 1},
    ]
    stored.write(gone=rows[1:4])
    assert len(api.get("/sources").json()["sources"]) == 2


def test_a_name_deep_in_a_text_is_found_and_erased(stored, api):
    engine = Engine(EngineSettings(), history="h")
    others = "".join(f", said {word.title()}" for word in report("names", 0).split())
    text = f"{report('mill', 0)}{others}, and later said Ada Hollowmere."
    stored.commit(engine.apply([Document("a", "Mill fire", text, START), *articles("x", 2)]).rows)
    assert ids(api.get("/search?name=ada+hollowmere"))
    stored.commit(engine.apply([Retraction("a")]).rows)
    assert not ids(api.get("/search?name=ada+hollowmere"))
    assert b"Hollowmere" not in b"".join(stored.redis.hvals(stored.reader.keys.articles))


def test_names_from_the_bodies_of_long_articles_find_every_article(stored, api, data_dir):
    documents = dated("long_articles")[:1500]
    engine = Engine(EngineSettings(window=None), history="h")
    stored.commit(engine.apply(documents).rows)
    rows = engine.rows().articles
    name = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}\b")
    names = sorted({found for one in documents for found in name.findall(one.text)})
    complete = 0
    for drawn in random.Random(0).sample(names, 100):
        has_it = re.compile(rf"\b{drawn}\b").search
        holders = {rows[one.id].clusters[0] for one in documents if has_it(one.text)}
        complete += holders <= set(pages(api, "/search", name=drawn, limit=100))
    assert complete >= 95
