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
