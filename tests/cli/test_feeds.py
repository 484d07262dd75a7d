from datetime import UTC, datetime

import pytest

from clustering.model.documents import Document
from consumer.errors import CommandError
from consumer.input import feeds
from consumer.input.feeds import Feeds

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="fr"><title>Le Phare</title>
<entry><id>7</id><title>Pont fermé</title><link href="/pont"/><summary>Court</summary>
<content>Le texte entier</content><updated>2026-11-09T10:00:00+01:00</updated></entry></feed>"""


def test_an_atom_entry_as_a_document(site):
    site.pages["/atom"] = ATOM
    (entry,) = Feeds([f"{site.url}/atom"]).poll()
    assert entry.record == Document(
        id=f"{site.url}/atom#7",
        title="Pont fermé",
        text="Le texte entier",
        published_at=datetime(2026, 11, 9, 9, tzinfo=UTC),
        url=f"{site.url}/pont",
        source="Le Phare",
        lang="fr",
    )


def test_only_what_changed_is_passed_on(site, sample):
    polled = Feeds([site.publish(sample[:3])])
    assert len(polled.poll()) == 3
    assert polled.poll() == []
    assert site.statuses == [200, 304]
    site.publish([sample[0] | {"title": "Revised"}, *sample[1:4]])
    assert [entry.record.title for entry in polled.poll()] == ["Revised", sample[3]["title"]]


def test_a_dead_feed_stops_no_other_and_its_key_stays_secret(site, sample, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_FEED_BYTES", 5000)
    site.pages["/page"] = "<html><body>Subscribe!</body></html>"
    dead = [f"{site.url}/gone?key=secret", f"{site.url}/page", site.publish(sample, "/huge")]
    *faults, good = Feeds([*dead, site.publish(sample[:1])]).poll()
    assert good.record.title == sample[0]["title"]
    assert [(fault.place.removeprefix(site.url), str(fault.record)) for fault in faults] == [
        ("/gone", "HTTP 404 Not Found"),
        ("/page", "this is not an RSS or Atom feed"),
        ("/huge", "the feed is over the limit of 5,000 bytes"),
    ]


def test_a_silent_feed_times_out(site):
    with pytest.raises(CommandError, match=r"/silent: no full answer in 0\.1 s"):
        Feeds([f"{site.url}/silent"], timeout=0.1).poll()


def test_a_feed_clusters_from_its_address_or_from_a_file(starwire, site, sample, tmp_path):
    live = starwire("cluster", site.publish(sample[::-1]))
    (tmp_path / "saved.xml").write_text(site.pages["/rss"])
    assert starwire("cluster", tmp_path / "saved.xml").out == live.out
    assert {id_ for line in live.lines for id_ in line["members"]} == {a["url"] for a in sample}


def rss(*items):
    return f'<rss version="2.0"><channel><title>Post</title>{"".join(items)}</channel></rss>'


def item(title, guid="7", link=""):
    guid = f'<guid isPermaLink="false">{guid}</guid>'
    return f"<item><title>{title}</title>{guid}<link>{link}</link></item>"


def ids(polled):
    return [entry.record.id for entry in polled.poll()]


def test_feeds_that_differ_in_their_query_share_no_id_and_show_no_key(site):
    site.pages["/rss"] = rss(item("Owl seen"))
    queries = ("id=1&api_key=hush", "id=2&api_key=hush", "id=1&api_key=renewed", "hush")
    first, second, renewed, bare = ids(Feeds([f"{site.url}/rss?{query}" for query in queries]))
    assert first == renewed
    assert len({first, second, bare}) == 3
    assert "hush" not in first + bare


def test_a_redirect_changes_no_id(site):
    site.pages["/old"] = site.pages["/new/rss"] = rss(item("Owl"), item("Hawk", "", "hawk"))
    before = ids(Feeds([f"{site.url}/old"]))
    site.answers["/old"] = 301, {"Location": "/new/rss"}
    owl, hawk = Feeds([f"{site.url}/old"]).poll()
    assert [owl.record.id, hawk.record.id] == before
    assert hawk.record.url == f"{site.url}/new/hawk"


def test_items_that_come_to_share_a_guid_keep_their_ids(site):
    owl, hawk = (item(bird, "none", f"https://post.example/{bird}") for bird in ("owl", "hawk"))
    polled = Feeds([f"{site.url}/rss"])
    site.pages["/rss"] = rss(owl)
    (first,) = ids(polled)
    site.pages["/rss"] = rss(hawk, owl)
    (second,) = ids(polled)
    site.pages["/rss"] = rss(hawk.replace(">hawk<", ">Revised<"))
    assert ids(polled) == [second] != [first]


def test_a_json_feed_is_polled(site):
    site.pages["/json"] = """{"version": "https://jsonfeed.org/version/1.1", "title": "Post",
        "items": [{"id": "7", "content_text": "Owl seen", "date_published": "2026-11-09"}]}"""
    (entry,) = Feeds([f"{site.url}/json"]).poll()
    day = datetime(2026, 11, 9, tzinfo=UTC)
    assert entry.record == Document(f"{site.url}/json#7", "", "Owl seen", day, source="Post")


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "600"},
        {"Retry-After": "Mon, 09 Nov 2026 06:10:00 GMT", "Date": "Mon, 09 Nov 2026 06:00:00 GMT"},
    ],
)
def test_a_feed_is_left_for_as_long_as_it_asks(site, sample, headers):
    polled = Feeds([site.publish(sample[:1])])
    site.answers["/rss"] = 429, headers
    (fault,) = polled.poll(lambda: 0)
    assert "asks to wait 600 s" in str(fault.record)
    site.answers.clear()
    assert polled.poll(lambda: 599) == []
    assert len(polled.poll(lambda: 600)) == 1
    assert site.statuses == [429, 200]


def test_a_failing_feed_is_asked_ever_less_often_until_it_answers(site, sample):
    polled = Feeds([site.publish(sample[:1])])
    polled.poll()
    site.answers["/rss"] = 500, {}
    assert [number for number in range(16) if polled.poll()] == [0, 1, 3, 7, 15]
    site.answers.clear()
    for _ in range(18):
        polled.poll()
    assert site.statuses[6:] == [304] * 3


@pytest.mark.parametrize(
    "listing",
    [
        "# Mine\n{0}\n\n{1}\n{0}\n",
        '<?xml version="1.0"?>\n<opml><body><outline text="Home & away"><outline xmlUrl="{0}"/>'
        '</outline><outline xmlUrl="{1}?a=1&b=2"/></body></opml>',
    ],
    ids=["lines", "opml"],
)
def test_a_list_of_feeds(starwire, site, sample, tmp_path, listing):
    addresses = site.publish(sample[:3], "/a"), site.publish(sample[3:5], "/b")
    (tmp_path / "feeds").write_text(listing.format(*addresses))
    listed = starwire("cluster", tmp_path / "feeds")
    assert (listed.status, listed.out) == (0, starwire("cluster", *addresses).out)
    assert site.statuses == [200] * 4


def test_a_feed_that_is_compressed_twice_is_not_unpacked(site, sample):
    site.answers["/rss"] = 200, {"Content-Encoding": "gzip, gzip"}
    with pytest.raises(CommandError, match="compressed twice"):
        Feeds([site.publish(sample[:1])]).poll()
