"""One outlet cannot join two stories of many outlets by mixing them. All is fiction."""

import random

import pytest

from tests.clustering.newsroom import Desk, article, ids, vocabulary

pytestmark = pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])


def covered(topic, outlets):
    return [article(topic, n, source=f"Paper {n}") for n in range(outlets)]


def blends(count):
    """Each has the words of both topics, shuffled so that it has no parts as a roundup does."""
    for number in range(count):
        rng = random.Random(number)
        words = rng.sample(vocabulary("ferry"), 15) + rng.sample(vocabulary("strike"), 15)
        rng.shuffle(words)
        yield article("blend", number, text=" ".join(words), source="Mill")


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(("outlets", "count"), [(6, 1), (6, 3), (9, 7), (6, 25), (15, 25)])
def test_one_outlets_blends_leave_two_stories_apart(feed, outlets, count, at_once):
    desk, ferry, strike = Desk(language="en"), covered("ferry", outlets), covered("strike", outlets)
    parts = [ferry + strike, list(blends(count))]
    for part in [parts[0] + parts[1]] if at_once else parts:
        feed(desk, part)
    stories = [[id_ for id_ in story if not id_.startswith("blend")] for story in desk.stories()]
    assert sorted(filter(None, stories)) == ids(ferry, strike)


@pytest.mark.parametrize("count", [2, 8, 50])
def test_a_wire_of_one_source_still_clusters(feed, count):
    desk = Desk(language="en")
    wire = [article(t, n, source="Wire") for n in range(count) for t in ("ferry", "strike")]
    feed(desk, wire)
    assert desk.stories() == ids(wire[::2], wire[1::2])
