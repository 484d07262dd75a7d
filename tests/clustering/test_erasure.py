"""Once a version is withdrawn, nothing that only it held is published or stored."""

import random
import re
from datetime import timedelta

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from clustering import Clusterer
from clustering.engine import Engine
from clustering.model.documents import Document, Retraction
from clustering.model.rows import Rows
from clustering.model.times import to_time
from tests.clustering.newsroom import DAY, START, Desk, article, articles
from tests.clustering.test_histories import (
    LIMITS,
    PROFILES,
    History,
    accumulate,
    copied,
    settings_of,
)

MARK = re.compile(rb"zq[b-p]+x")


def mark(number):
    """A word that no stemmer shortens."""
    return "zq" + "".join("bcdfghjkmp"[int(digit)] for digit in str(number)) + "x"


def marks_in(value):
    return {word.decode() for word in MARK.findall(msgspec.msgpack.encode(value).lower())}


def hashes_in(rows):
    terms = b"".join(row.terms for row in rows.vertices.values())
    return set(np.frombuffer(terms, "<u4")[::2].tolist())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("profile", PROFILES)
def test_no_word_of_a_withdrawn_version_survives(profile, limits, seed):
    settings = settings_of(profile, language="en", **LIMITS[limits])
    history, rng = History(f"erasure {profile} {limits} {seed}", profile), random.Random(seed)
    engine, stored = Engine(settings), Rows()
    standing, withdrawn, published, count = {}, set(), set(), 0
    for _ in range(60):
        records, idle = history.batch(8)
        for place, record in enumerate(records):
            if isinstance(record, Retraction):
                withdrawn |= standing.pop(record.id, set())
                continue
            word, count = mark(count), count + 1
            records[place] = replace(
                record,
                title=f"{word} {record.title}",
                text=f"{word} {word} {record.text}",
                source=rng.choice([word, record.source]),
            )
            # After the retention period an id is new again, until it is retracted.
            is_revision = record.id in stored.articles
            held = standing.setdefault(record.id, set())
            if is_revision:
                replaced = held & marks_in(stored.articles[record.id])
                withdrawn |= replaced
                held -= replaced
            held.add(word)
        update = engine.apply(records, to_time(START + timedelta(history.day)), idle)
        accumulate(stored, update.rows)
        assert not withdrawn & marks_in([update.events, update.storyline_events])
        assert not withdrawn & marks_in(stored)
        assert not hashes_in(stored) & {xxh32_intdigest(word.encode()) for word in withdrawn}
        published |= marks_in([cluster.keywords for cluster in stored.clusters.values()])
        if rng.random() < 0.2:
            engine = Engine(settings, rows=copied(stored))
    assert published & withdrawn


def accusation(name, id_="fire"):
    text = (
        "The mill on Tanner Street burned down overnight, destroying looms, wool stores and the "
        "chapel beside it. Crews from four towns fought the flames until sunrise, and police "
        "are examining a broken boiler."
    )
    return Document(id_, f"{name} held over Tanner Street mill fire", f"{name} was held. {text}")


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize(
    "withdrawal", [[accusation("Suspect")], [accusation("Suspect", "copy"), Retraction("fire")]]
)
def test_a_name_goes_from_the_vertex_that_is_inherited(feed, withdrawal):
    desk = Desk()
    assert "hollowmere" in desk.feed([accusation("Hollowmere")]).events[0].keywords
    feed(desk, withdrawal)
    assert desk.engine.sizes().vertices == 1
    everything = msgspec.msgpack.encode([desk.engine.rows(), list(desk.latest.values())])
    assert b"hollowmere" not in everything.lower()


def test_a_reprint_brings_its_own_embedding_to_the_vertex():
    desk = Desk("semantic", model=None)
    original, copy = article("ferry", 0, vector=[1, 0.1]), article("ferry", 0, vector=[1, 0.2])
    desk.trickle([original, replace(copy, id="copy"), Retraction(original.id)])
    [vertex] = desk.engine.rows().vertices.values()
    assert list(vertex.embedding) == [127, 25]


def test_a_late_retraction_is_announced_on_a_cluster_of_its_own():
    desk, ferry = Desk(), articles("ferry", 6)
    desk.feed(ferry)
    for days in (8, 31):
        desk.feed([], idle=days * DAY)
    created, closed = desk.feed([Retraction(ferry[3].id)]).events
    assert (created.size, closed.reason, closed.withdrawn) == (0, "emptied", [ferry[3].id])
    assert desk.engine.rows().clusters == {}


def test_an_unknown_id_changes_nothing_in_a_stream_that_has_forgotten_none():
    desk = Desk()
    desk.feed(articles("ferry", 3))
    assert desk.feed([Retraction("unknown")]).events == []


def test_the_python_api_erases_an_article_that_the_engine_has_forgotten():
    clusterer = Clusterer(retention=timedelta(1))
    wrong = replace(accusation("Hollowmere"), published_at=START)
    clusterer.add([wrong, *articles("ferry", 4)])
    for day in (20, 40):
        clusterer.add(articles(f"day{day}", 8, day))
    assert b"Hollowmere" in msgspec.json.encode(clusterer.stories())
    clusterer.retract(wrong.id)
    assert b"hollowmere" not in msgspec.json.encode(clusterer.stories()).lower()


def test_a_retraction_sends_a_bounded_number_of_copies_again():
    desk, copies = Desk(), [Document(str(n), "Ferry strike ends at last") for n in range(3000)]
    desk.feed(copies)
    [event] = desk.feed([Retraction("0")]).events
    assert (event.size, len(event.added)) == (2999, 500)
    assert all(row.reprint_of != "0" for row in desk.engine.rows().articles.values())
