"""The window follows event time, and no wrong date can flush or stall it."""

from datetime import UTC, datetime, timedelta

import pytest

from clustering.model.documents import Retraction
from clustering.model.times import to_time
from tests.clustering.newsroom import DAY, START, Desk, article, articles, ids

NOW = to_time(START)


@pytest.mark.parametrize("year", [1970, 2099])
@pytest.mark.parametrize("place", [0, 1, 6])
@pytest.mark.parametrize("now", [None, NOW + 30 * DAY])
def test_a_wrong_date_neither_flushes_nor_stalls_the_window(year, place, now):
    desk, ferry, comet = Desk(), articles("ferry", 8), articles("comet", 6, day=10)
    stray = article("stray", 0, published_at=datetime(year, 1, 1, tzinfo=UTC))
    desk.trickle([*ferry[:place], stray, *ferry[place:]], now=now)
    assert ids(ferry)[0] in desk.stories()
    assert desk.engine.sizes().watermark == NOW
    desk.trickle(comet, now=now)
    assert desk.stories() == ids(comet)
    assert desk.stories("closed") == ids(ferry, [stray])


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
def test_the_window_crosses_a_real_gap(feed):
    desk, before = Desk(), articles("ferry", 6)
    after = [article("ferry", number, day=400) for number in range(6, 12)]
    feed(desk, before + after)
    assert (desk.stories("closed"), desk.stories()) == (ids(before), ids(after))


def test_an_article_older_than_the_window_still_appears():
    desk, ferry = Desk(), articles("ferry", 6, day=20)
    desk.feed(ferry)
    events = desk.feed([article("late", 0)]).events
    assert [event.type for event in events] == ["created", "closed"]
    assert (desk.stories(), desk.stories("closed")) == (ids(ferry), [["late0"]])


def test_a_story_lives_as_long_as_it_gets_articles():
    desk, ferry = Desk(), [article("ferry", day, day) for day in range(30)]
    desk.trickle(ferry)
    assert desk.stories() == ids(ferry)
    assert desk.engine.sizes().live == 8


def test_a_quiet_stream_closes_its_stories():
    desk, ferry = Desk(), articles("ferry", 6)
    desk.feed(ferry, now=NOW)
    assert not desk.engine.due(6 * DAY)
    assert desk.engine.due(8 * DAY)
    assert not desk.feed([], now=NOW + 6 * DAY, idle=6 * DAY).events
    [event] = desk.feed([], now=NOW + 8 * DAY, idle=2 * DAY).events
    assert (event.type, event.reason, event.size, event.removed) == ("closed", "expired", 6, [])


def test_an_expired_article_is_remembered_for_the_retention_period():
    desk, ferry = Desk(retention=timedelta(10)), articles("ferry", 6)
    desk.feed(ferry)
    desk.feed([], idle=8 * DAY)
    resend = desk.feed(ferry)
    assert (resend.unchanged, resend.events) == (6, [])
    assert [event.retracted for event in desk.feed([Retraction("ferry0")]).events] == [["ferry0"]]
    desk.feed([], idle=11 * DAY)
    assert desk.feed([Retraction("ferry1")]).unmatched == 1
    rows = desk.engine.rows()
    assert rows.articles == rows.vertices == rows.clusters == {}


def test_the_cap_expires_the_oldest():
    desk, ferry, comet = Desk(max_documents=5), articles("ferry", 5), articles("comet", 5, day=1)
    desk.trickle(ferry + comet)
    assert (desk.stories("closed"), desk.stories()) == (ids(ferry), ids(comet))
