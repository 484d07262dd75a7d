"""`match` says what adding a document would do, and does none of it."""

import pickle
import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from benchmarks.rig import dated
from clustering import Clusterer
from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.settings import EngineSettings
from state.codec import encode_rows
from tests.clustering.newsroom import article, articles, report
from tests.web.news import turbulent


@pytest.fixture
def clusterer():
    clusterer = Clusterer()
    clusterer.add([*articles("ferry", 5), *articles("comet", 4)])
    return clusterer


def test_a_text_finds_its_story_or_none(clusterer):
    ferry, comet = clusterer.stories()
    [found] = clusterer.match({"text": report("ferry", 9)})
    assert (found.cluster_id, found.headline) == (ferry.cluster_id, ferry.headline)
    assert 0.3 < found.similarity < 1
    [copy] = clusterer.match(replace(article("comet", 0), id="copy"))
    assert (copy.cluster_id, copy.similarity) == (comet.cluster_id, 1)
    assert clusterer.match({"title": "Budget passes"}) == Clusterer().match({"title": "x"}) == []


def test_a_roundup_finds_both_its_stories(clusterer):
    found = clusterer.match({"text": f"{report('ferry', 9)}. {report('comet', 9)}."})
    assert {one.cluster_id for one in found} == {one.cluster_id for one in clusterer.stories()}
    assert found[0].similarity >= found[1].similarity


@pytest.mark.parametrize("bad", [{}, {"title": 3}, {"id": "a", "retracted": True}, "text"])
def test_a_bad_document_is_refused(clusterer, bad):
    with pytest.raises(ValueError, match=r"title|retraction|dict"):
        clusterer.match(bad)


def test_a_pickle_is_the_same_afterwards(clusterer):
    before = pickle.dumps(clusterer)
    clusterer.match({"title": "Fähre streikt - Der Bote", "text": report("ferry", 9)})
    assert pickle.dumps(clusterer) == before


@pytest.mark.parametrize("profile", ["news", "paper", "semantic", "multilingual"])
def test_an_engine_that_is_asked_goes_on_like_one_that_is_not(profile):
    chance, records = random.Random(0), list(turbulent(0, 300))
    questions = [one for one in turbulent(1, 300) if isinstance(one, Document)]
    for one in [*records, *questions]:
        if isinstance(one, Document):
            one.lang = chance.choice(["en", "de", None])
            one.vector = [one.text.count(f"topic{n}w") + chance.random() for n in range(20)]
    settings = EngineSettings.for_profile(profile, window=timedelta(hours=1))
    asked, left_alone, answers = Engine(settings), Engine(settings), 0
    for start in range(0, len(records), 5):
        updates = [one.apply(records[start : start + 5]) for one in (asked, left_alone)]
        answers += sum(len(asked.match(one)) for one in questions[start : start + 5])
        assert updates[0].events == updates[1].events
        assert encode_rows(updates[0].rows) == encode_rows(updates[1].rows)
        assert updates[0].rows.progress == updates[1].rows.progress
    assert encode_rows(asked.rows()) == encode_rows(left_alone.rows())
    assert answers > 20


def agreements(documents, tried):
    """For the last documents in turn: what `match` said, and the older stories that it joined."""
    engine = Engine(EngineSettings())
    for start in range(0, len(documents) - tried, 500):
        engine.apply(documents[start : min(start + 500, len(documents) - tried)])
    for document in documents[-tried:]:
        said = {one.cluster_id for one in engine.match(document)}
        events = engine.apply([document]).events
        into = {event.cluster_id: event.into for event in events if event.into}
        holding = [e for e in events if any(one.id == document.id for one in e.added)]
        joined = {event.cluster_id for event in holding if event.type != "created"}
        yield {into.get(id_, id_) for id_ in said}, joined


@pytest.mark.parametrize("name", ["wire/rss_2026", "reuters21578"])
def test_on_a_real_wire_it_agrees_with_adding(data_dir, name):
    documents = [one for one in dated(name) if one.title or one.text][:9000]
    pairs = list(agreements(documents, 600))
    joining = [said == joined for said, joined in pairs if said or joined]
    assert len(joining) > 80
    assert sum(said == joined for said, joined in pairs) >= 0.95 * len(pairs)
    assert sum(joining) >= 0.9 * len(joining)
