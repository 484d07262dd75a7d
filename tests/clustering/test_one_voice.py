"""However much one outlet sends, and however late, it counts once in a story's labels."""

import pickle
import random
from datetime import timedelta

import numpy as np
import pytest

from clustering.algorithms.whole_collection import cluster_documents
from clustering.engine import Engine
from clustering.labelling.samples import latest_by_outlet
from clustering.model.documents import Document, Retraction
from clustering.model.settings import EngineSettings
from tests.clustering.newsroom import DAY, START, Desk, vocabulary

FACT = "Dam gates opened above the valley"
SMEAR = "Dam gates opened to drown the valley"


def report(id_, title, day, stage, **fields):
    rng = random.Random(id_)
    words = rng.sample(vocabulary("dam"), 17) + rng.sample(vocabulary(stage, 7), 5)
    speaker = "Orla Venn" if stage == "fact" else "Brannock Tull"
    text = f"{' '.join(words)}, said {speaker} there."
    return Document(id_, title, text, START + timedelta(day), **fields)


def papers(count):
    return [report(f"p{n}", FACT, n / 200, "fact", source=f"Paper {n}") for n in range(count)]


def flood(count, day):
    return [
        report(f"f{n}", SMEAR, day + n / 2000, "smear", url=f"https://mill.example/{n}")
        for n in range(count)
    ]


def feed_as_one_story(desk, reports, late, feed=Desk.trickle):
    """A large flood would make a story of its own, so an editor ties its start to the reports."""
    feed(desk, [*reports, *late[:3]])
    desk.edit("join", "together", reports[0].id, *(one.id for one in late[:3]))
    feed(desk, late[3:])


def main_story(desk):
    return max(desk.latest.values(), key=lambda event: event.size)


def assert_unswayed(story, size):
    assert story.size == size
    assert story.headline == FACT
    assert not {*story.keywords} & {*vocabulary("smear", 7), "drown", "brannock", "tull"}
    assert "Brannock Tull" not in story.names


@pytest.mark.parametrize(("outlets", "count", "day"), [(5, 4, 1), (12, 30, 0.1), (12, 300, 2)])
@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
def test_one_outlet_does_not_relabel_a_story(outlets, count, day, feed):
    desk = Desk(language="en")
    feed_as_one_story(desk, papers(outlets), flood(count, day), feed)
    assert_unswayed(main_story(desk), outlets + count)
    assert "Orla Venn" in main_story(desk).names


@pytest.mark.parametrize("count", [30, 300])
def test_nor_does_its_own_larger_story_when_the_two_merge(count):
    desk = Desk(language="en")
    desk.feed(papers(12) + flood(count, day=0.1))
    desk.edit("join", "together", "p0", "f0")
    assert_unswayed(main_story(desk), 12 + count)


def test_nor_do_its_reprints_under_another_title():
    desk, reports = Desk(language="en"), papers(9)
    desk.trickle(reports)
    text = next(one.text for one in reports if one.id == main_story(desk).lead)
    late = START + timedelta(hours=4)
    desk.trickle(Document(f"f{n}", SMEAR, text, late, source="Mill") for n in range(40))
    assert_unswayed(main_story(desk), 49)


def test_every_outlet_that_carries_a_text_counts():
    desk, [wire] = Desk(language="en"), papers(1)
    desk.trickle(Document(f"p{n}", FACT, wire.text, START, source=f"Paper {n}") for n in range(9))
    desk.trickle(flood(30, day=1))
    assert_unswayed(main_story(desk), 39)


def test_outlasting_the_others_wins_nothing():
    desk = Desk(language="en", window=timedelta(3))
    desk.trickle(papers(8) + flood(10, day=2))
    desk.feed([], idle=DAY * 3 // 2)
    assert desk.engine.sizes().live == 10
    assert_unswayed(main_story(desk), 18)


def test_an_ended_story_that_loses_its_lead_takes_none_from_the_late_outlet():
    desk = Desk(language="en", window=timedelta(3))
    feed_as_one_story(desk, papers(8), flood(30, day=1))
    desk.feed([], idle=4 * DAY)
    assert not desk.stories()
    desk.feed([Retraction(main_story(desk).lead)])
    assert_unswayed(main_story(desk), 37)


def test_a_development_in_several_outlets_takes_the_headline():
    desk, news = Desk(language="en"), "Dam gates shut again as the valley dries"
    feed_as_one_story(desk, papers(12), flood(30, day=1))
    desk.trickle(report(f"d{n}", news, 2.5, "sequel", source=f"Paper {n}") for n in range(4))
    assert (main_story(desk).size, main_story(desk).headline) == (46, news)


def test_a_single_source_is_labelled_as_a_wire_without_any():
    labels = []
    for source in (None, "Valley Wire"):
        desk = Desk(language="en")
        desk.trickle(report(f"p{n}", FACT, n / 200, "fact", source=source) for n in range(12))
        desk.trickle(report(f"f{n}", SMEAR, 2, "smear", source=source) for n in range(30))
        story = main_story(desk)
        labels.append((story.headline, story.lead, story.keywords, story.names))
    assert labels[0] == labels[1]
    assert labels[0][0] == SMEAR


def test_a_restored_engine_labels_alike():
    desk, late = Desk(language="en"), flood(90, day=1)
    desk.trickle([*papers(12), *late[:40], Retraction("p3"), Retraction("f2")])
    twin = Engine(desk.engine.settings, rows=pickle.loads(pickle.dumps(desk.engine.rows())))
    for record in [Retraction(main_story(desk).lead), *late[40:]]:
        assert twin.apply([record]).events == desk.feed([record]).events


def test_a_whole_collection_is_labelled_by_its_outlets():
    settings = EngineSettings.for_profile("news", algorithm="okm", language="en")
    [story] = cluster_documents(papers(12) + flood(40, day=1), settings, k=1).stories
    assert_unswayed(story, 52)
    assert story.sources == 13


@pytest.mark.parametrize("seed", range(20))
def test_outlets_take_turns_in_a_sample(seed):
    rng = random.Random(seed)
    outlets = rng.choices(range(6), [1, 30, 8, 2, 1, 1], k=rng.randrange(60))

    def turn(place):
        return outlets[place] and outlets[place + 1 :].count(outlets[place]), -place

    expected = sorted(sorted(range(len(outlets)), key=turn)[:10])
    assert latest_by_outlet(np.array(outlets, np.int64), 10).tolist() == expected
