"""An outlet counts once, however its name is written."""

import pytest
from msgspec.structs import replace

from clustering.model.outlets import answers_to, count_outlets, source_or_host
from clustering.model.table import Table
from tests.clustering.newsroom import Desk, article


@pytest.mark.parametrize(
    "spellings",
    [
        ["Reuters", "reuters ", "www.reuters.com", "https://uk.reuters.com/world", "REUTERS"],
        ["BBC", "www.bbc.com"],
        ["bbc.co.uk", "https://www.bbc.co.uk/news", "m.bbc.co.uk"],
        ["Le Monde", "le  monde"],
        ["RT", "rt.com", "www.rt.com"],
        ["வீரகேசரி", " வீரகேசரி"],
    ],
)
def test_spellings_of_one_outlet(spellings):
    assert count_outlets(spellings) == 1


def test_different_outlets_stay_apart():
    sources = ["anna.substack.com", "bert.substack.com", "one.co.uk", "two.co.uk", "Fox 5", "Fox 8"]
    assert count_outlets([*sources, None, " "]) == len(sources)


def test_namesakes_in_different_countries_stay_apart():
    sources = ["tern.com", "tern.net.au", "tern.com.au", "tern.es", "tern.com.py", "tern.go.kr"]
    assert count_outlets(sources) == len(sources)


def test_a_name_finds_its_sites_and_an_address_only_its_own():
    sources = ["Le Phare", "www.lephare.com", "lephare.fr", "lephare.co.uk", "phare.fr", None]
    assert [one for one in sources if answers_to(one, "le phare")] == sources[:4]
    assert [one for one in sources if answers_to(one, "lephare.com")] == sources[:2]
    assert [one for one in sources if answers_to(one, "www.lephare.fr")] == ["lephare.fr"]


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://www.Tern.example/a?b=c", "tern.example"),
        (" HTTP://reader:secret@tern.example.:8080/a", "tern.example"),
        ("https://tern.example?from=desk@other.example", "tern.example"),
        ("//tern.example/a", "tern.example"),
        ("tern.example/a", "tern.example"),
        ("https://möwe.example/a", "möwe.example"),
        ("http://[2001:db8::1]:80/a", "[2001:db8::1]"),
        ("/2026/tern.html", None),
        ("tern.html", None),
        ("urn:news:tern.example", None),
        ("file:///news/tern.txt", None),
        ("https://", None),
        (None, None),
    ],
)
def test_an_article_without_a_source_is_from_its_host(url, host):
    assert source_or_host(None, url) == source_or_host(" ", url) == host
    assert source_or_host("Le Phare", url) == "Le Phare"


def test_hosts_count_in_events_and_in_a_fold_and_members_keep_their_source():
    places = [f"https://tern.example/{n}" for n in range(3)] + ["https://gull.example/1", None]
    reports = [article("ferry", n, url=url) for n, url in enumerate(places)]
    reports.append(article("ferry", 9, source="Tern", url="https://links.example/9"))
    desk, table = Desk(), Table()
    [event] = desk.feed(reports).events
    assert (event.sources, event.breaking) == (2, 1)
    assert [member.source for member in event.added] == [None] * 5 + ["Tern"]
    table.fold(event)
    table.fold(replace(event, cluster_id="notice", batch=2, added=[], withdrawn=["ferry0"]))
    assert [(story.size, story.sources) for story in table.stories()] == [(5, 2)]
