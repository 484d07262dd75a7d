"""The notebook API, and the examples on its page."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from clustering import Clusterer, Document
from consumer.input.records import Decoder

ROOT = Path(__file__).parents[2]
SHIP = "Cargo ship strikes Kestrel Bridge, closing Port Avery harbour"
COMET = "Astronomers find a comet with two tails"


def members(clusterer):
    return {member.id: member for story in clusterer.stories() for member in story.members}


def test_the_examples_in_the_docs():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_importing_the_types_leaves_numba_out():
    code = "import sys; from clustering import Document, Event, Story; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "clustering" in loaded
    assert "numba" not in loaded


@pytest.mark.parametrize("id_", [0, 0.0, np.int64(0), "0"])
def test_a_row_of_a_data_frame_is_added_and_retracted(id_):
    clusterer = Clusterer()
    clusterer.add({"id": id_, "title": SHIP, "text": None, "url": float("nan"), "desk": 4})
    assert members(clusterer)["0"].url is None
    assert [event.retracted for event in clusterer.retract(id_)] == [["0"]]
    assert clusterer.stories() == []


@pytest.mark.parametrize(
    "moment", ["2024-03-01", "2024-03-01T01:00+01:00", date(2024, 3, 1), datetime(2024, 3, 1)]
)
def test_dates(moment):
    (event,) = Clusterer().add([{"title": SHIP, "published_at": moment}])
    assert event.first_published_at == datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "fields",
    [{}, {"url": "https://wire.example/1"}, {"source": "W", "published_at": "2024-03-01T09:00+01"}],
)
def test_a_missing_id_is_the_one_that_the_service_derives(fields):
    article, clusterer = {"title": SHIP} | fields, Clusterer()
    clusterer.add([article])
    assert list(members(clusterer)) == [Decoder().from_object(article).id]
    assert clusterer.add([article]) == []


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"id": "b"}, r"\('b'\): .*neither a title nor a text"),
        ({"id": "b", "title": 7}, r"\('b'\): title must be a string"),
        ({"id": "b", "title": COMET, "published_at": "soon"}, r"\('b'\): .*ISO 8601"),
        ({"id": 1.5, "title": COMET}, r"\(1.5\): id must be"),
        (Document("b", text=["comet"]), r"\('b'\): text must be a string"),
        ("comet", r"\('comet'\): expected a dict"),
    ],
)
def test_a_bad_document_is_named_and_the_others_are_kept(bad, message):
    clusterer = Clusterer()
    last = Document("c", COMET, published_at=datetime(2024, 3, 1))
    with pytest.raises(ValueError, match=f"document 1 {message}") as raised:
        clusterer.add([Document("a", SHIP), bad, last])
    assert list(raised.value.reasons) == [1]
    assert {member.id for event in raised.value.events for member in event.added} == {"a", "c"}
    assert set(members(clusterer)) == {"a", "c"}


def test_the_last_version_wins_whatever_its_date():
    clusterer = Clusterer()
    dated = [(SHIP, "2024-03-02"), (COMET, "2024-03-01")]
    clusterer.add({"id": "a", "title": title, "published_at": day} for title, day in dated)
    assert members(clusterer)["a"].title == COMET


def test_an_archive_may_come_newest_first():
    start = datetime(2024, 3, 1)
    archive = [Document(str(n), SHIP, f"Week {n}", start + timedelta(weeks=n)) for n in range(12)]
    forwards, backwards = Clusterer(), Clusterer()
    assert forwards.add(archive) == backwards.add(reversed(archive))
    assert len(members(backwards)) == len(archive)


def test_settings_reach_the_engine():
    assert Clusterer(min_size=2).add([Document("a", SHIP)]) == []
    with pytest.raises(ValueError, match="beta"):
        Clusterer(beta=2)
