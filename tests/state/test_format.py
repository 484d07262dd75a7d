"""The stored format, spelled out. What was stored in it must open in every later release."""

import re
from pathlib import Path

import msgspec
import pytest

from clustering.model.edits import Edit
from clustering.model.rows import (
    FORMAT,
    RECIPE,
    TABLES,
    ArticleRow,
    ClusterRow,
    EditRow,
    ProgressRow,
    Rows,
    StorylineRow,
    VertexRow,
)
from clustering.model.settings import EngineSettings
from state.changelog import TAGS, row_records
from state.codec import Tables, decode_rows, encode_rows
from state.head import NewerFormat, decode_head
from state.migration import is_outdated, migrated
from tests.state.samples import head

MANUAL = Path(__file__).parents[2] / "docs" / "state.md"
HEAD = b"""{"format": 1, "history": "k3f9", "settings": {"profile": "news", "algorithm": "icsd",
"beta": 0.25, "window": "P7D", "max_documents": 9, "retention": "P30D", "language": "en",
"model": null, "min_size": 1}, "progress": [311, null, [], [], 4], "counts": {"applied": 5,
"unchanged": 2, "dead": 1, "unmatched": 0}, "input_id": "i", "input_offsets": [3, 5],
"output_topic": "out", "output_id": "o", "output_partitions": 1,
"checksum": 18446744073709551615}"""

ROWS = Rows(
    ProgressRow(
        1, 2, [3], ["d"], 4, 5, 6, {"en": 7}, dates_behind=[8], probation=9, lengths={1: 2}
    ),
    {
        "é": ArticleRow(
            "é",
            ("c", "d"),
            1,
            "t",
            "u",
            "s",
            "r",
            2,
            3,
            4,
            5,
            6,
            True,
            "h",
            b"s",
            "en",
            True,
            b"{}",
            "w",
            "N",
            ("f",),
        )
    },
    {70: VertexRow(70, b"e", "w", b"t", 1, b"m", True, False, b"r", "N", b"h", "en", 9)},
    {
        "c": ClusterRow(
            "c",
            "merged",
            1,
            2,
            3,
            4,
            5,
            "h",
            ["k"],
            "l",
            "i",
            "f",
            6,
            7,
            8,
            ("q",),
            ["N"],
            {"en": 1},
            2.0,
            True,
            edited=True,
            edits=("e",),
            centroid=b"g",
            storyline="s",
        )
    },
    {"k": b""},
    edits={"e": EditRow(Edit("e", "move", ("a", "b")), (1, 2), stories=("c", None))},
    storylines={
        "s": StorylineRow("s", 1, 2, 3, 4, 5, 6, "n", "N", "k", ("c",), 7, 8, ((9, 1),), "i", "f")
    },
)
STORED = {
    "a:é": b"\xdc\x00\x16\xa2\xc3\xa9\x92\xa1c\xa1d\x01"
    b"\xa1t\xa1u\xa1s\xa1r\x02\x03\x04\x05\x06\xc3\xa1h\xc4\x01s\xa2en\xc3\xc4\x02{}\xa1w\xa1N\x91\xa1f"
    b"\xa0",
    "v:70": b"\x9dF\xc4\x01e\xa1w\xc4\x01t\x01\xc4\x01m\xc3\xc2\xc4\x01r\xa1N\xc4\x01h\xa2en\x09",
    "c:c": b"\xdc\x00\x1b\xa1c\xa6merged\x01"
    b"\x02\x03\x04\x05\xa1h\x91\xa1k\xa1l\xa1i\xa1f\x06\x07\x08\x91\xa1q"
    b"\x91\xa1N\x81\xa2en\x01\xcb@\x00\x00\x00\x00\x00\x00\x00\xc3\xc3\xc2\x91\xa1e\xc4\x01g\xa1s"
    b"\x00\xc0",
    "s:s": b"\xdc\x00\x14\xa1s\x01\x02\x03\x04\x05\x06\xa1n\xa1N\xa1k\x91\xa1c\x07\x08"
    b"\x91\x92\x09\x01\xa1i\xa1f\xc2\xc2\xc0\xc0",
    "l:k": b"\xc4\x00",
    "e:e": b"\x9f\x83\xa2id\xa1e\xa6action\xa4move\xa9documents\x92\xa1a\xa1b"
    b"\x92\x01\x02\xc0\xc0\xc0\xa7waiting\x92\xa1c\xc0\x90\x90\xc0\xc0\x90\xc0\xc0\xc0",
}
STORED_PROGRESS = b'[1,2,[3],["d"],4,5,6,{"en":7},["","",false],[8],9,{"1":2},false,0,0]'


def test_each_row_has_these_bytes():
    """A change here that is more than an appended field would misread what users have stored."""
    tables = encode_rows(ROWS)
    assert {key.decode(): row for key, row in row_records(tables)} == STORED
    assert msgspec.json.encode(ROWS.progress) == STORED_PROGRESS
    assert decode_rows(tables, ROWS.progress) == ROWS


def test_a_vertex_stored_without_an_outlet_opens():
    stored = b"\x9cF\xc4\x01e\xa1w\xc4\x01t\x01\xc4\x01m\xc3\xc2\xc4\x01r\xa1N\xc4\x01h\xa2en"
    rows = decode_rows(Tables.empty()._replace(vertices={b"70": stored}), ROWS.progress)
    assert rows.vertices == {70: msgspec.structs.replace(ROWS.vertices[70], outlet=0)}


def test_every_table_is_stored_under_a_tag_of_its_own():
    assert Tables._fields == TABLES
    assert len(set(TAGS)) == len(STORED) == len(TABLES)


@pytest.mark.parametrize(
    "row", [ArticleRow, VertexRow, ClusterRow, EditRow, StorylineRow, ProgressRow]
)
def test_rows_have_the_documented_fields_in_order(row):
    """Fields are stored by position: one may be appended, with a default, and none may move."""
    [listed] = re.findall(rf"^\| `{row.__name__}` \|.*\| (.*) \|$", MANUAL.read_text(), re.M)
    assert tuple(re.findall(r"`(\w+)`", listed)) == row.__struct_fields__


def test_a_stored_head_opens():
    old = decode_head(HEAD)
    assert old.stamp == "k3f9 311 18446744073709551615"
    assert (old.settings.beta, old.settings.window.days, old.counts.dead) == (0.25, 7, 1)


def test_a_migration_advances_the_format_once_and_notes_where_the_recipe_changed():
    old = decode_head(HEAD)
    new = decode_head(msgspec.json.encode(migrated(old)))
    assert (new.format, new.recipes, new.batch) == (FORMAT, {1: 0, RECIPE: 4}, 312)
    assert (new.history, new.settings, new.checksum) == (old.history, old.settings, old.checksum)
    assert [is_outdated(one) for one in (old, new, head(0))] == [True, False, False]


@pytest.mark.parametrize(("given", "beta"), [((), 0.125), (("beta",), 0.2)])
def test_a_beta_left_at_its_default_follows_the_recipe(monkeypatch, given, beta):
    monkeypatch.setattr(EngineSettings, "for_profile", lambda _: EngineSettings(beta=0.125))
    assert migrated(decode_head(HEAD.replace(b"0.25", b"0.2")), given).settings.beta == beta


def test_a_later_format_is_refused_before_its_fields_are_read():
    with pytest.raises(NewerFormat):
        decode_head(msgspec.json.encode({"format": FORMAT + 1, "history": ["anything"]}))


def test_the_keys_and_the_checksum_stay_as_they_are():
    tables = Tables.empty()._replace(
        articles={b"x": b"one"}, vertices={b"7": b"two", b"8": b""}, clusters={b"h-1": b"three"}
    )
    assert dict(row_records(tables)) == {
        b"a:x": b"one",
        b"v:7": b"two",
        b"v:8": None,
        b"c:h-1": b"three",
    }
    assert tables.checksum() == 16257404590372004271
