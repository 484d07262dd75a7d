"""Once a version is withdrawn, nothing that only it held is published or stored."""

import pickle
import re
from datetime import timedelta
from itertools import chain, count

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from clustering import Clusterer
from clustering.model.chronicle import Chronicle
from clustering.model.documents import Document, Retraction
from clustering.model.edits import Edit, Submission
from clustering.model.times import to_time
from tests.clustering.newsroom import DAY, START, Desk, article, articles
from tests.clustering.test_histories import LIMITS, PROFILES, History
from tests.clustering.test_rebuild import Stream

MARK = re.compile(rb"zq[b-p]+x")


def mark(number):
    """A word that no stemmer shortens."""
    return "zq" + "".join("bcdfghjkmp"[int(digit)] for digit in str(number)) + "x"


def marks_in(value):
    return {word.decode() for word in MARK.findall(msgspec.msgpack.encode(value).lower())}


def hashes_in(rows):
    terms = b"".join(row.terms for row in rows.vertices.values())
    return set(np.frombuffer(terms, "<u4")[::2].tolist())


class MarkedHistory(History):
    """Each version, and each headline of an edit, has a word of its own."""

    def __init__(self, seed, profile):
        super().__init__(seed, profile)
        self.withdrawn, self.marks = set(), map(mark, count())
        self._versions, self._texts = {}, {}

    def batch(self, most):
        records, idle = super().batch(most)
        return list(map(self._marked, records)), idle

    def edits(self, stored):
        """A headline, or the undoing of one whose story may have ended."""
        rng = self.rng
        if (made := sorted(stored.edits)) and rng.random() < 0.15:
            self.withdrawn.add(self._texts[name := rng.choice(made)])
            return [Submission(name, None)]
        if stored.articles and rng.random() < 0.3:
            word, id_ = next(self.marks), rng.choice(list(stored.articles)[-10:])
            self._texts[name := f"e{len(self._texts)}"] = word
            return [Submission(name, Edit(name, "headline", (id_,), word))]
        return []

    def _marked(self, record):
        plain, marked, word = self._versions.get(record.id, (None, None, None))
        if record == plain:
            return marked
        self.withdrawn |= {word} - {None}
        if isinstance(record, Retraction):
            self._versions.pop(record.id, None)
            return record
        word = next(self.marks)
        marked = replace(
            record,
            title=f"{word} {record.title}",
            text=f"{word} {word} {record.text}",
            source=self.rng.choice([word, record.source]),
            url=f"https://news.example/{word}",
        )
        self._versions[record.id] = record, marked, word
        return marked


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.slow
def test_nothing_withdrawn_survives_and_nothing_counts_twice(profile, limits, seed):
    history = MarkedHistory(f"erasure {profile} {limits} {seed}", profile)
    stream = Stream(profile=profile, model=None, language="en", **LIMITS[limits])
    chronicle, published, told, woven = Chronicle(), set(), 0, 0
    for _ in range(60):
        records, idle = history.batch(8)
        stream.input += records
        now, edits = to_time(START + timedelta(history.day)), history.edits(stream.engine.rows())
        stream.feed(records, now=now, idle=idle, edits=edits)
        if history.rng.random() < 0.04:
            stream.rebuild(start=history.rng.choice([0, len(stream.input)]), is_lost=True, now=now)
        elif history.rng.random() < 0.2:
            stream.restart()

        chronicle.fold(*(news := (stream.events[told:], stream.log[woven:])))
        chronicle.erase()
        told, woven, stored = len(stream.events), len(stream.log), stream.engine.rows()
        for kept in (*chain(*news), stored, pickle.dumps(chronicle)):
            assert not history.withdrawn & marks_in(kept)
        assert not hashes_in(stored) & {xxh32_intdigest(w.encode()) for w in history.withdrawn}
        stream.check()
        published |= marks_in([cluster.keywords for cluster in stored.clusters.values()])
    assert published & history.withdrawn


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
    assert b"hollowmere" not in pickle.dumps(clusterer).lower()
    assert b"hollowmere" not in msgspec.json.encode(clusterer.stories()).lower()


@pytest.mark.parametrize("level", ["story", "storyline"])
@pytest.mark.parametrize("days", [10, 39])
def test_a_headline_goes_when_its_edit_is_undone_after_the_end(level, days):
    clusterer = Clusterer(retention=timedelta(60))
    clusterer.add(ferry := [article("ferry", number, title="Ferry strike") for number in (0, 1)])
    edit = {"action": "headline", "documents": ["ferry0"], "text": "Hollowmere lied"}
    clusterer.edit({"id": "slip", "level": level, **edit})
    clusterer.add(articles("vote", 20, days))
    assert b"Hollowmere" in msgspec.json.encode(clusterer.storylines())
    clusterer.undo("slip")
    events = clusterer.retract(ferry[1].id)
    assert b"Hollowmere" not in pickle.dumps([clusterer, events])
    assert clusterer.stories()[-1].headline == clusterer.storylines()[-1].name == "Ferry strike"


def test_a_retraction_sends_a_bounded_number_of_copies_again():
    desk, copies = Desk(), [Document(str(n), "Ferry strike ends at last") for n in range(3000)]
    desk.feed(copies)
    [event] = desk.feed([Retraction("0")]).events
    assert (event.size, len(event.added)) == (2999, 500)
    assert all(row.reprint_of != "0" for row in desk.engine.rows().articles.values())
