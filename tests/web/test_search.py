import gzip
import json
import random
import re
import unicodedata
from datetime import date

import feedparser
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from clustering.engine import Engine
from clustering.model.documents import Document, Retraction
from clustering.model.settings import EngineSettings
from consumer.input.records import Decoder
from state.queries import index_scan, search
from state.search.expressions import needle
from state.search.folding import fold_all
from state.search.postings import SEGMENT_SIZE, IndexEntry, PostingsUpdate, word_probes
from tests.web.news import START
from tests.web.stored_stream import DAY, HOUR, article, cluster, story
from tests.web.test_live import following
from tests.web.test_stories import ids, pages

TITLES = {
    "tram": "Zürich tram drivers on “strike”",
    "nurses": "Nurses' strikes spread in Europe",
    "budget": "EU budget agreed at G20",
    "polish": "Pożar w Łodzi, Łódź płonie",
    "covid": "COVID-19 cases rise by 19",
    "russian": "Мост закрыт",
    "chinese": "沿海地震影响5G",
    "korean": "서울에서 폭우",
    "thai": "น้ำท่วมกรุงเทพ",
    "tamil": "இலங்கையில் வெள்ளம்",
    "sinhala": "ශ්\u200dරී ලංකාවේ ගංවතුර",
    "hindi": "दिल्ली में बारिश",
    "arabic": "زَلْزَال في أنقرة",
    "turkish": "İSTANBUL ıslandı",  # noqa: RUF001
    "long": "Internationalisation stalls",
}
SEARCHES = {
    "zurich": ["tram"],
    "ZÜRICH tram": ["tram"],
    "stri": ["nurses", "tram"],
    "rike": [],
    "st": [],
    "eu": ["budget"],
    "g-20": ["budget"],
    "strike budget": [],
    '"tram drivers"': ["tram"],
    '"drivers tram"': [],
    '"strike"': ["tram"],
    "Łódź": ["polish"],
    "lodz": ["polish"],
    "COVID-19": ["covid"],
    "covid19": ["covid"],
    "covid-20": [],
    "МОСТ": ["russian"],  # noqa: RUF001
    "地震": ["chinese"],
    "震": ["chinese"],
    "海震": [],
    "5g": ["chinese"],
    "서울": ["korean"],
    "กรุงเทพ": ["thai"],
    "இலங்கை": ["tamil"],
    "வெள்ளம்": ["tamil"],
    "வள்ளம்": [],
    "ශ්රී": ["sinhala"],
    "ගංවතුර": ["sinhala"],
    "दिल्ली": ["hindi"],
    "दाल": [],
    "زلزال انقرة": ["arabic"],
    "istanbul ISLANDI": ["turkish"],
    "internationalisation": ["long"],
    "internationally": [],
    "%s .* (%)": [],
    "***": [],
}


def test_words_of_every_script_are_found_and_no_others(stored, api):
    stored.write(*(row for id, title in TITLES.items() for row in story(id, headline=title)))
    assert {q: sorted(ids(api.get("/search", params={"q": q}))) for q in SEARCHES} == SEARCHES


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4), st.data())
def test_the_postings_miss_nothing_that_the_text_has(titles, data):
    filings = [IndexEntry(SEGMENT_SIZE + n, title, "", ()) for n, title in enumerate(titles)]
    amendment = PostingsUpdate([], filings)
    lists = amendment.applied([None] * len(amendment.fields))
    words = data.draw(st.sampled_from(titles))[: data.draw(st.integers(0, 30))]
    wanted = needle(words, is_whole=data.draw(st.booleans()))
    for filing, text in zip(filings, fold_all(titles), strict=True):
        for probe in word_probes(wanted) if wanted and wanted in text else ():
            assert filing.arrival in probe.hits([1], [*map(lists.get, probe.fields([1]))]).arrivals
    assert fold_all(titles) == [fold_all([title])[0] for title in titles]


def test_the_postings_tell_long_words_apart():
    titles = ["individual", "individually", "individualist", "individualists"]
    amendment = PostingsUpdate([], [IndexEntry(n, title, "", ()) for n, title in enumerate(titles)])
    lists = amendment.applied([None] * len(amendment.fields))
    expected = {" individua": [0, 1, 2, 3], " individual ": [0], " individuali": [2, 3]}
    for word, arrivals in expected.items():
        [probe] = word_probes(word)
        assert [*probe.hits([0], [*map(lists.get, probe.fields([0]))]).arrivals] == arrivals


def test_any_member_of_an_open_or_closed_story_finds_it(stored, api):
    old = article("old", "big", "other", age=DAY, title="Needle found", names="Mara Lindqvist|Oslo")
    left = article("left", "gone", age=DAY, title="Thimble lost", words="haberdashery")
    stored.write(
        *(*story("big", "ab" * 150), *story("other", status="closed"), old),
        *(left, cluster("gone", [left], status="merged", into="big")),
        *story("held", headline="Needle", version=0),
    )
    assert sorted(ids(api.get("/search?q=needle+lindq"))) == ["big", "other"]
    assert ids(api.get("/search?name=mara+lindqvist&status=closed")) == ["other"]
    assert ids(api.get("/search?name=lindqvist+oslo")) == ids(api.get("/search?name=lindq")) == []
    [found] = api.get("/search?q=haberdashery").json()["stories"]
    assert (found["cluster_id"], found["match"]) == ("big", {"id": "left", "title": "Thimble lost"})


def test_one_article_must_pass_every_filter(stored, api):
    articles = [
        article("a", "h-1", title="Flood", source="Isles Wire", lang="en", age=2 * DAY),
        article("b", "h-1", title="Flood", source="Courier", lang="de"),
        article("c", "h-2", title="Flood", source="isleswire.example", lang="de", age=DAY),
    ]
    stored.write(cluster("h-1", articles[:2]), cluster("h-2", articles[2:]), *articles)
    expected = {
        "source=ISLES+WIRE": ["h-1", "h-2"],
        "q=flood&source=Isles+Wire&lang=de": ["h-2"],
        "q=flood&since=2026-03-02&until=": ["h-1"],
        "since=2026-03-01&until=2026-03-01": ["h-2"],
        "until=2026-02-28&lang=de": [],
        "since=2026-03-02&until=2026-03-01": [],
    }
    assert {query: sorted(ids(api.get(f"/search?{query}"))) for query in expected} == expected
    assert api.get("/search").status_code == api.get("/search?since=soon").status_code == 422


def test_a_search_by_date_alone_works_in_an_archive_of_many_days(stored, api):
    stored.write(*(row for n in range(100) for row in story(f"h-{n}", age=n * DAY)))
    assert len(pages(api, "/search", until=date(2026, 2, 20))) == 90


@pytest.mark.parametrize("order", ["relevance", "recency"])
def test_pages_reach_every_match_in_every_segment(stored, api, monkeypatch, order):
    monkeypatch.setattr(search, "CHUNK_SIZE", 25)
    monkeypatch.setattr(index_scan, "BYTE_BUDGET", 30_000)
    stories = [story(f"h-{n}", headline="Hay" if n % 50 < 20 else "Straw") for n in range(150)]
    for n, (_, one) in enumerate(stories):
        one.arrival = n * n * 20
    stored.write(*(row for rows in stories for row in rows))
    found = pages(api, "/search", q="hay", limit=7, order=order)
    assert sorted(found) == sorted(row.id for row, _ in stories if row.headline == "Hay")


def test_what_most_articles_have_is_checked_though_it_is_not_looked_up(stored, api):
    articles = [
        article(f"a{n}", "hay", title="The hay", lang="en") for n in range(SEGMENT_SIZE * 2 // 3)
    ]
    stored.write(cluster("hay", articles), *articles)
    stored.write(
        *story("both", headline="The needle", lang="en"),
        *story("word", headline="The needle", lang="de"),
        *story("lang", headline="A needle", lang="en"),
    )
    assert ids(api.get("/search?q=the+needle&lang=en")) == ["both"]
    assert ids(api.get("/search?q=the+hay&lang=en")) == ["hay"]


def test_whole_words_and_wide_coverage_come_first(stored, api):
    stored.write(
        *story("wide", "abc", headline="Port closed", age=HOUR),
        *story("prefix", "abcd", headline="Portugal votes"),
        *story("small", "a", headline="Port opens"),
    )
    assert ids(api.get("/search?q=port")) == ["wide", "small", "prefix"]
    assert ids(api.get("/search?q=port&limit=1")) == ["wide"]
    assert ids(api.get("/search?q=port&order=recency")) == ["small", "prefix", "wide"]


def test_a_passing_mention_in_a_large_story_does_not_lead(stored, api):
    large = story("large", "a" * 40, headline="Oil firm files for bankruptcy")
    large[-1].title = "Japan watches oil firm"
    stored.write(*large, *story("small", "a" * 10, headline="Japan cuts rates", age=HOUR))
    assert ids(api.get("/search?q=japan")) == ["small", "large"]


def test_what_is_withdrawn_leaves_search_and_redis(stored, api):
    engine = Engine(EngineSettings(), history="h")
    text = "Crews from four towns fought the fire at the Tanner Street mill until sunrise."
    secret = Document(
        "a", "Hollowmere held over mill fire", f"Police held Hollowmere. {text}", START
    )
    secret = replace(secret, source="Hollowmere Times", extra={"by": "Hollowmere"})
    for withdrawal in (Retraction("a"), Document("a", "Man held over mill fire", text, START)):
        stored.commit(engine.apply([secret, Document("b", "Mill fire", text, START)]).rows)
        assert ids(api.get("/search?q=hollowmere"))
        stored.commit(engine.apply([withdrawal]).rows)
        assert not ids(api.get("/search?q=hollowmere"))
        keys, [probe] = stored.reader.keys, word_probes(" hollowmere ")
        assert not probe.hits(
            [0], stored.reader.values("postings", probe.fields([0]))
        ).arrivals.size
        held = [stored.redis.zrange(keys.groups, 0, -1), api.get("/stories").text]
        held += map(stored.redis.hgetall, (keys.postings, keys.articles, keys.clusters))
        assert "hollowmere" not in str(held).lower()


def test_the_live_route_can_be_held_to_a_search(stored, api):
    flood, other = story("flood", headline="Flood warning"), story("other", headline="Comet")
    stored.write(*flood, *other)

    def reported(events):
        return [one["cluster_id"] for one in next(events)[1]["stories"]]

    with following(api, query="q=flood") as events:
        assert reported(events) == []
        stored.write(replace(other[0], version=2))
        stored.write(*story("second", headline="Floods spread"))
        assert reported(events) == ["second"]
        stored.write(replace(flood[0], version=2, headline=""), gone=flood[1:])
        assert reported(events) == ["flood"]
        stored.write(replace(flood[0], version=3), *story("third", headline="Flood ends"))
        assert reported(events) == ["third"]


def test_a_search_has_an_atom_feed(stored, api):
    title = "Flood <b>warning</b> & \x01more"
    stored.write(*story("h-1", "ab", headline=title, names=["Avery"]), *story("h-2"))
    response = api.get("/feed?q=flood")
    headers = {**response.headers, "content-location": str(response.url)}
    feed = feedparser.parse(response.content, response_headers=headers)
    assert (feed.bozo, feed.version) == (False, "atom10")
    [entry] = feed.entries
    assert (entry.title, entry.title_detail.type) == (title.replace("\x01", " "), "text/plain")
    assert entry.link == str(response.url.join("/#stream=news&q=flood&story=h-1"))
    assert (entry.updated, entry.tags[0].term) == ("2026-03-02T12:00:00+00:00", "Avery")
    assert len(feedparser.parse(api.get("/feed").content).entries) == 2


@pytest.mark.parametrize("name", ["wire/lanka", "reuters21578"])
def test_words_drawn_from_real_titles_find_their_stories(stored, api, data_dir, name):
    with gzip.open(data_dir / f"{name}.jsonl.gz") as lines:
        records = [json.loads(line) for line, _ in zip(lines, range(2000), strict=False)]
    documents = [Decoder().from_object(record) for record in records if record.get("title")]
    stored.commit(Engine(EngineSettings(window=None), history="h").apply(documents).rows)
    chance = random.Random(0)
    for row in chance.sample(stored.reader.articles([one.id for one in documents]), 100):
        kept = (c if unicodedata.category(c)[0] in "LMNC" else " " for c in row.title)
        word = chance.choice(re.findall(r"\S*\w\S*", "".join(kept))).lower()  # No operator.
        assert row.clusters[0] in pages(api, "/search", q=word, limit=100), word
