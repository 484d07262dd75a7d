from urllib.parse import quote

import pytest
from msgspec.structs import replace

from clustering.model.times import to_datetime
from state.search.postings import SEGMENT_SIZE
from tests.web.sizes import QUERIES_OF_A_STORY, write_story
from tests.web.stored_stream import DAY, HOUR, MINUTE, NOON, StoredStream, article, cluster, story


def ids(response):
    return [one["cluster_id"] for one in response.raise_for_status().json()["stories"]]


def test_each_order_ranks_by_its_own_measure(stored, api):
    stored.write(
        *story("broad", "abcd", age=HOUR),
        *story("one-voice", "aaaaaaaa", age=10 * MINUTE),
        *story("old", "abcdef", age=48 * HOUR),
        *story("single", "a"),
    )
    assert ids(api.get("/stories")) == ["broad", "one-voice", "old", "single"]
    assert ids(api.get("/stories?order=size")) == ["one-voice", "old", "broad", "single"]
    assert ids(api.get("/stories?order=recency")) == ["single", "one-voice", "broad", "old"]
    assert ids(api.get("/stories?limit=1")) == ["broad"]


def test_three_outlets_outrank_one_however_much_it_writes(stored, api):
    stored.write(*story("offers", "a" * 200), *story("news", "bcd"))
    assert ids(api.get("/stories")) == ["news", "offers"]


def test_a_wire_with_one_source_ranks_by_its_articles(stored, api):
    stored.write(*story("crash", "a" * 30, age=3 * HOUR), *story("minor", "aa"))
    assert ids(api.get("/stories")) == ["crash", "minor"]
    assert ids(api.get("/stories?limit=1")) == ["crash"]


def test_a_routine_series_is_marked_and_comes_after_the_news(stored, api):
    weather, *forecasts = story("weather", "abcdef")
    stored.write(replace(weather, routine=True), *forecasts, *story("news", "ab", age=96 * HOUR))
    listed = api.get("/stories").json()["stories"]
    assert [(one["cluster_id"], one["routine"]) for one in listed] == [
        ("news", False),
        ("weather", True),
    ]
    assert ids(api.get("/stories?order=size")) == ["weather", "news"]


def test_one_outlet_under_several_spellings_is_one_source(stored, api):
    spellings = ["www.kessel.org", "Kessel", "kessel "]
    articles = [article(name, "story", source=name) for name in spellings]
    stored.write(cluster("story", articles), *articles)
    found = api.get("/stories/story").json()
    assert (found["breadth"], found["top_sources"]) == (1, [{"name": "Kessel", "articles": 3}])


def test_articles_without_a_source_are_counted_and_found_by_their_host(stored, api):
    articles = [article(id, "story", url=f"https://www.kessel.org/{id}") for id in "abc"]
    stored.write(cluster("story", articles), *articles)
    top = api.get("/stories/story").json()["top_sources"]
    assert top == [{"name": "kessel.org", "articles": 3}]
    assert ids(api.get("/search?source=Kessel")) == ["story"]

    stored.write(*(replace(one, url="https://tern.example/1") for one in articles))
    assert ids(api.get("/search?source=Kessel")) == []
    assert ids(api.get("/search?source=tern.example")) == ["story"]


def test_namesakes_in_two_countries_are_two_sources(stored, api):
    articles = [article(name, name, source=name) for name in ("kessel.com", "kessel.net.au")]
    stored.write(*(cluster(one.id, [one]) for one in articles), *articles)
    assert ids(api.get("/search?source=kessel.net.au")) == ["kessel.net.au"]
    assert sorted(ids(api.get("/search?source=Kessel"))) == ["kessel.com", "kessel.net.au"]


def test_one_late_article_does_not_revive_a_storys_old_breadth(stored, api):
    old = [article(source, "old", age=72 * HOUR, source=source) for source in "abcdefgh"]
    old.append(article("late", "old", source="a"))
    stored.write(cluster("old", old), *old, *story("fresh", "ab", age=HOUR))
    assert ids(api.get("/stories?limit=1")) == ["fresh"]
    assert api.get("/stories/old").json()["breadth"] == pytest.approx(1 + 7 / 2**6, abs=0.001)


def test_only_open_stories_that_subscribers_know_are_listed(stored, api):
    ending, shrinking = story("ending", "abc"), story("shrinking", "abcd", age=HOUR)
    stored.write(*ending, *shrinking, *story("held", "ab", version=0), *story("open", "ab"))
    stored.write(
        replace(ending[0], status="closed", version=2),
        replace(shrinking[0], size=1, version=2),
        gone=shrinking[2:],
    )
    for order in ("breadth", "size", "recency"):
        assert ids(api.get(f"/stories?order={order}")) == ["open", "shrinking"]
    assert api.get("/stories").json()["open_stories"] == 2
    assert api.get("/stories/ending").json()["status"] == "closed"


def test_a_story_has_its_sources_growth_and_overlaps(stored, api):
    main, other = story("main", "aab"), story("other", "c")
    digest = article("digest", "other", "main", age=HOUR, source="c")
    stored.write(
        cluster("main", [*main[1:], digest]), *main[1:], cluster("other", [other[1], digest])
    )
    stored.write(other[1], digest, replace(cluster("main", [*main[1:], digest]), version=2))
    detail = api.get("/stories/main").json()
    assert detail["top_sources"][0] == {"name": "a", "articles": 2}
    assert [(step["time"][11:16], step["articles"]) for step in detail["growth"]] == [
        ("11:00", 1),
        ("11:58", 2),
        ("11:59", 3),
        ("12:00", 4),
    ]
    assert [(one["story"]["cluster_id"], one["shared"]) for one in detail["overlaps"]] == [
        ("other", 1)
    ]
    articles = api.get("/stories/main/articles").json()["articles"]
    assert [one["id"] for one in articles if not one["primary"]] == ["digest"]


def test_the_growth_of_a_large_story_spans_all_of_it(stored, api):
    stored.write(*story("h-1", "ab" * 2500), *story("h-10", "ab"))
    growth = api.get("/stories/h-1").json()["growth"]
    assert len(growth) == 32
    assert (growth[0]["articles"], growth[-1]["articles"]) == (1, 5000)


@pytest.mark.parametrize("order", ["newest", "oldest"])
def test_pages_hold_each_article_once_while_more_arrive(stored, api, order):
    rows = story("h-1", "abcdefg", age=HOUR)
    stored.write(*rows, *story("h-10", "ab"))
    seen, query = [], {"limit": 3, "order": order}
    while True:
        page = api.get("/stories/h-1/articles", params=query).json()
        seen += [one["id"] for one in page["articles"]]
        if not page["next"]:
            break
        query["cursor"] = page["next"]
        behind = 0 if order == "newest" else 9 * HOUR
        stored.write(article(f"late {len(seen)}", "h-1", age=behind))
    expected = [row.id for row in rows[1:]]
    assert seen == (expected if order == "oldest" else expected[::-1])


def test_a_merged_id_redirects_to_the_last_survivor(stored, api):
    stored.write(
        cluster("first", [], status="merged", into="second"),
        cluster("second", [], status="merged", into="third"),
        *story("third", "abc"),
    )
    response = api.get("/stories/first", follow_redirects=True)
    assert [step.status_code for step in response.history] == [308]
    assert response.url.path == "/api/streams/news/stories/third"
    page = api.get("/stories/first/articles?limit=2", follow_redirects=True).json()
    assert (page["cluster_id"], len(page["articles"])) == ("third", 2)


@pytest.mark.parametrize("id", ["https://a.example/x?y=1#z", "two words", "é/100%", "a\nb"])
def test_any_document_id_can_be_asked_for(stored, api, id):
    one = article(id, "h-1")
    stored.write(cluster("h-1", [one]), one)
    assert api.get("/stories/h-1/articles").json()["articles"][0]["id"] == id
    answer = api.get(f"/documents/{quote(id, safe='')}").json()
    assert (answer["id"], answer["stories"][0]["reason"]) == (id, "alone")


def test_an_article_left_behind_by_a_merge_belongs_to_the_survivor(stored, api):
    left = article("left", "loser")
    stored.write(left, cluster("loser", [left], status="merged", into="kept"), *story("kept", "ab"))
    [membership] = api.get("/documents/left").json()["stories"]
    assert (membership["story"]["cluster_id"], membership["reason"]) == ("kept", "expired")


def test_an_article_that_changes_some_of_its_stories_stays_in_the_others(stored):
    stored.write(*(cluster(id, []) for id in "abc"), article("one", "a", "b"))
    stored.write(article("one", "c", "b"))
    assert [len(stored.reader.members([id], 9, "", False)) for id in "abc"] == [0, 1, 1]


def test_deleted_rows_leave_nothing_in_the_indexes(stored):
    rows = story("h-1", "abc", surge=1.0)
    rows += [*story("h-2", status="merged", into="h-1")]
    stored.write(*rows)
    stored.write(replace(rows[1], clusters=("h-2", "h-1"), time=0))
    stored.write(gone=rows)
    keys = stored.reader.keys
    assert {key.decode() for key in stored.redis.scan_iter()} == {
        keys.head,
        keys.recent,
        keys.pulse,
    }


def pages(api, path, **query):
    """The ids of every page's stories."""
    found, cursor = [], ""
    while cursor is not None:
        page = api.get(path, params=query | {"cursor": cursor}).raise_for_status().json()
        found, cursor = found + [one["cluster_id"] for one in page["stories"]], page["next"]
    return found


@pytest.mark.parametrize("order", ["breadth", "size", "recency", "breaking"])
def test_the_pages_of_a_ranking_hold_every_open_story_once(stored, api, order):
    stories = [
        story(f"h-{n}", "abc"[: n % 3 + 1], age=n * MINUTE, surge=n % 2 * 100.0, lang=lang)
        for n, lang in enumerate(["en"] * 690 + ["ta"] * 10)
    ]
    stored.write(*(row for rows in stories for row in rows))
    assert sorted(pages(api, "/stories", order=order, limit=70)) == sorted(s[0].id for s in stories)
    tamil = pages(api, "/stories", order=order, limit=3, lang="ta-LK")
    assert sorted(tamil) == [f"h-{n}" for n in range(690, 700)]


def test_a_cursor_may_be_empty_but_not_made_up(stored, api):
    stored.write(*story("h-1", "ab"))
    assert len(api.get("/stories/h-1/articles?cursor=").json()["articles"]) == 2
    for path in ("/stories?", "/search?q=a&", "/stories/h-1/articles?"):
        assert api.get(f"{path}cursor=!").status_code == 422


def test_repercussions_left_in_an_old_row_change_no_ranking(stored, api):
    stored.write(*story("summit", "aaaaaa"), *story("crash", "aaa", repercussions=20))
    assert pages(api, "/stories") == ["summit", "crash"]
    assert pages(api, "/stories", day=f"{to_datetime(NOON):%F}") == ["summit", "crash"]


def test_the_story_that_gains_sources_fastest_is_breaking(stored, api):
    now = NOON / HOUR
    stored.write(
        *story("waning", "abcde", surge=now - 1),
        *story("sudden", "abcd", surge=now + 1),
        *story("single", "a"),
    )
    found = api.get("/stories?order=breaking").json()["stories"]
    assert [(one["cluster_id"], one["breaking"]) for one in found] == [
        ("sudden", 2),
        ("waning", 0.5),
        ("single", 0),
    ]


def test_a_past_day_ranks_stories_by_their_articles_of_that_day(stored, api):
    long = [article(f"long{n}", "long", age=min(n, 2) * DAY) for n in range(9)]
    left = [article(f"left{n}", "merged", age=DAY) for n in range(4)]
    stored.write(
        *(cluster("long", long), *long, cluster("merged", left, status="merged", into="heir")),
        *(*left, *story("closed", "abc", age=DAY, status="closed"), *story("heir", "ab")),
    )
    assert pages(api, "/stories", day="2026-03-01", limit=2) == ["heir", "closed", "long"]
    assert ids(api.get("/stories?day=2026-02-28")) == ["long"]
    assert ids(api.get("/stories?day=1066-10-14")) == []
    stored.write(gone=left[:2])
    assert ids(api.get("/stories?day=2026-03-01")) == ["closed", "heir", "long"]


def test_counts_and_overlaps_take_in_the_whole_of_a_large_story(stored, api):
    early = story("big", ["Isles Wire", "isleswire.example"] * 125, age=DAY)[1:]
    late = [article(f"late{n}", "big", source=f"paper {n % 50}") for n in range(250)]
    shared = article("shared", "big", "small", age=2 * DAY)
    stored.write(cluster("big", [*early, *late, shared]), *early, *late, *story("small"), shared)
    big, small = api.get("/stories/big").json(), api.get("/stories/small").json()
    assert big["top_sources"][0] == {"name": "Isles Wire", "articles": 250}
    assert big["breadth"] == pytest.approx(50.25)
    assert [[o["story"]["cluster_id"] for o in one["overlaps"]] for one in (big, small)] == [
        ["small"],
        ["big"],
    ]


def test_no_query_asks_more_of_redis_for_a_story_ten_times_as_large(stored):
    def work(size):
        """Each query's commands, those in scripts too, and the bytes of its answers."""
        stream, counts = StoredStream(stored.redis, f"of {size}"), {}
        row = write_story(stream, size, sources=20)
        for name, ask in QUERIES_OF_A_STORY.items():
            stored.redis.config_resetstat()
            ask(stream.reader, row)
            stats = stored.redis.info("stats")
            counts[name] = stats["total_commands_processed"], stats["total_net_output_bytes"]
        return counts

    small, large = work(3000), work(30_000)
    for name, (commands, sent) in large.items():
        assert commands <= 1.2 * small[name][0], name
        assert sent <= 1.2 * small[name][1] + 2 * 8 * SEGMENT_SIZE, name  # two segments' postings


def test_a_story_has_a_headline_in_each_of_its_languages(stored, api):
    titles = {"en": "Ferry strike ends", "de": "Fährstreik beendet", "ta": "படகு வேலைநிறுத்தம்"}
    articles = [article(lang, "h-1", title=title, lang=lang) for lang, title in titles.items()]
    articles.append(article("later", "h-1", age=-1, title="Not the lead", lang="en"))
    stored.write(cluster("h-1", articles, titles["en"], lead="en"), *articles)
    assert api.get("/stories/h-1").json()["headlines"] == titles
    for path in ("/stories", "/search"):
        [found] = api.get(f"{path}?lang=de").json()["stories"]
        assert (found["headline"], found["languages"]) == (
            titles["de"],
            {"en": 2, "de": 1, "ta": 1},
        )
        assert ids(api.get(f"{path}?lang=fr")) == []


def test_a_missing_story_is_not_called_gone_while_redis_is_empty(stored, api):
    stored.write(*story("h-1", "ab"))
    assert api.get("/stories/h-2").status_code == 404
    stored.redis.flushall()
    assert api.get("/stories/h-1").status_code == api.get("/documents/h-1%2F0").status_code == 503


def test_every_field_and_parameter_is_described(api, url):
    described = api.get(f"{url}/openapi.json").json()
    fields = [
        (name, field)
        for schema in described["components"]["schemas"].values()
        for name, field in schema["properties"].items()
    ]
    for route in described["paths"].values():
        for operation in route.values():
            fields += [(one["name"], one) for one in operation.get("parameters", [])]
    assert len(fields) > 150
    assert [name for name, field in fields if not field.get("description")] == []
