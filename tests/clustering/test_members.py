"""What members and stories carry for a desk: languages, own fields, names and breaking."""

import random
from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from clustering import Clusterer
from clustering.engine import Engine
from clustering.labelling.proper_names import main_names
from clustering.model.documents import MAX_EXTRA_BYTES, Document
from clustering.model.events import Member
from clustering.model.settings import EngineSettings
from clustering.model.table import count_languages
from consumer.input.records import Decoder
from tests.clustering.newsroom import START, Desk, article, report
from tests.web.news import turbulent


def expected_breaking(members, now):
    first_reports = defaultdict(lambda: now)
    for one in members:
        if one.reprint_of is None:
            first_reports[one.source] = min(first_reports[one.source], one.published_at)
    return sum(
        together ** (0.5 if time.minute in (0, 1, 30, 31) else 1)
        * 0.5 ** ((now - time) / timedelta(hours=1))
        for time, together in Counter(sorted(first_reports.values())[1:]).items()
    )


@pytest.mark.parametrize("seed", range(3))
def test_breaking_and_languages_follow_from_the_folded_members(seed):
    chance, settings = random.Random(seed), EngineSettings(window=timedelta(hours=2))
    records = []
    for record in turbulent(seed, 500):
        if isinstance(record, Document):
            record.lang = chance.choice(["en-GB", "en", "eng", "qaa"])
            if chance.random() < 0.1:
                records.append(replace(record, id=f"copy {record.id}", source="copyist"))
        records.append(record)
    engine, folded, fastest = Engine(settings), defaultdict(dict), 0
    for start in range(0, len(records), 7):
        for event in engine.apply(records[start : start + 7]).events:
            members = folded[event.cluster_id]
            for id in event.removed:
                del members[id]
            members.update((one.id, one) for one in event.added)
            assert event.languages == Counter(one.lang for one in members.values())
            assert event.languages.keys() <= {"en", "qaa"}
            if event.type in ("created", "updated"):
                expected = expected_breaking(members.values(), event.time)
                assert event.breaking == pytest.approx(expected, abs=0.001)
            fastest = max(fastest, event.breaking)
        if chance.random() < 0.1:
            engine = Engine(settings, rows=engine.rows())
    assert fastest > 3


def test_outlets_that_publish_as_an_embargo_lifts_count_for_less_than_those_that_react():
    def breaking_after(minutes):
        reports = [
            article("ferry", n, minute / 1440, source=f"Desk {n}")
            for n, minute in enumerate(minutes)
        ]
        [event] = Desk().feed(reports).events
        return event.breaking

    assert breaking_after([0] * 5) == 2
    assert breaking_after([31] * 10) == 3
    assert breaking_after([17] * 5) == 4
    assert 3.5 < breaking_after([0, 3, 6, 9, 12]) < 4


def test_a_member_without_a_language_gets_the_detected_one():
    text = "Die Fähre fällt heute aus, weil die Besatzung für höhere Löhne streikt."
    [event] = Desk().feed([Document("a", text, text)]).events
    assert (event.added[0].lang, event.languages) == ("de", {"de": 1})


def test_a_stand_in_date_is_marked():
    stated, received = Document("a", "Ferry strike", published_at=START), Document("b", "Comet")
    received.received_at = START
    events = Desk().feed([stated, received]).events
    assert {e.added[0].id: e.added[0].undated for e in events} == {"a": False, "b": True}


def test_own_fields_reach_members_and_a_change_in_them_is_a_revision():
    desk, first = Desk(), article("ferry", 0, extra={"image": "a.jpg", "rank": 2**70})
    assert desk.feed([first]).events[0].added[0].extra == first.extra
    assert desk.feed([replace(first, extra={"rank": 2**70, "image": "a.jpg"})]).unchanged == 1
    [event] = desk.feed([replace(first, extra={"image": "b.jpg"})]).events
    assert event.added[0].extra == {"image": "b.jpg"}


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ({"note": "x" * MAX_EXTRA_BYTES}, "longer than 2,048 bytes"),
        ({"note": object()}, "not JSON"),
        ({"note": [[]] * 60}, "opening brackets"),
        ({"note": "\ud83d"}, "not valid Unicode"),
    ],
)
def test_own_fields_that_cannot_be_passed_on_are_refused(extra, reason):
    [(_, given)] = Desk().feed([article("ferry", 0, extra=extra)]).rejected
    assert reason in given


def test_own_fields_are_taken_from_where_records_keep_them():
    record = b'{"title": "Ferry", "photo": {"url": "a.jpg"}, "extra": {"section": "Sea"}}'
    document = Decoder({"extra.image": "photo.url"}).from_json(record)
    assert document.extra == {"section": "Sea", "image": "a.jpg"}
    assert Decoder().from_json(b'{"id": "a", "title": "Ferry", "extra": 7}').extra is None

    clusterer = Clusterer()
    clusterer.add([{"title": "Ferry", "page": np.int64(3)}], fields={"extra.page": "page"})
    assert clusterer.stories()[0].members[0].extra == {"page": 3}


def test_a_surname_counts_for_the_whole_name_and_a_stray_name_is_left_out():
    names = ["Lindqvist|Port Avery", *["Mara Lindqvist|Port Avery", "Lindqvist"] * 2, "Oslo"]
    assert main_names(names) == {"Mara Lindqvist": 1, "Port Avery": 0}


def test_a_story_has_its_articles_names_but_not_those_of_a_digest():
    desk = Desk()
    for topic, name in (("ferry", "Mara Lindqvist"), ("comet", "Tomas Okafor")):
        texts = [f"The {report(topic, n)}, said {name} on the day." for n in range(3)]
        desk.feed([article(topic, n, text=text) for n, text in enumerate(texts)])
    text = f"The {report('ferry', 9)} of Mara Lindqvist. The {report('comet', 9)} of Tomas Okafor."
    events = desk.feed([article("digest", 0, text=text)]).events
    assert sorted(event.names for event in events) == [["Mara Lindqvist"], ["Tomas Okafor"]]


def test_a_storys_languages_come_commonest_first_and_then_by_code():
    codes = ["pt", None, "fr", "de", "fr"]
    members = [Member("a", True, "", None, None, None, lang=code) for code in codes]
    assert list(count_languages(members).items()) == [("fr", 2), ("de", 1), ("pt", 1)]
