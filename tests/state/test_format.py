"""Format 1, spelled out. What was stored in it must open in every later release."""

import re
from pathlib import Path

import msgspec
import pytest

from clustering.model.rows import ArticleRow, ClusterRow, ProgressRow, VertexRow
from state.changelog import row_records
from state.codec import Tables
from state.head import FORMAT, NewerFormat, decode_head

MANUAL = Path(__file__).parents[2] / "docs" / "state.md"
HEAD = b"""{"format": 1, "history": "k3f9", "settings": {"profile": "news", "algorithm": "icsd",
"beta": 0.25, "window": "P7D", "max_documents": 9, "retention": "P30D", "language": "en",
"model": null, "min_size": 1}, "progress": [311], "counts": {"applied": 5, "unchanged": 2,
"dead": 1, "unmatched": 0}, "input_id": "i", "input_offsets": [3, 5], "output_topic": "out",
"output_id": "o", "output_partitions": 1, "checksum": 18446744073709551615}"""


@pytest.mark.parametrize("row", [ArticleRow, VertexRow, ClusterRow, ProgressRow])
def test_rows_have_the_documented_fields_in_order(row):
    """Fields are stored by position: one may be appended, with a default, and none may move."""
    [listed] = re.findall(rf"^\| `{row.__name__}` \|.*\| (.*) \|$", MANUAL.read_text(), re.M)
    assert tuple(re.findall(r"`(\w+)`", listed)) == row.__struct_fields__


def test_a_stored_head_opens():
    head = decode_head(HEAD)
    assert head.stamp == "k3f9 311 18446744073709551615"
    assert (head.settings.beta, head.settings.window.days, head.counts.dead) == (0.25, 7, 1)


def test_a_later_format_is_refused_before_its_fields_are_read():
    with pytest.raises(NewerFormat):
        decode_head(msgspec.json.encode({"format": FORMAT + 1, "history": ["anything"]}))


def test_the_keys_and_the_checksum_stay_as_they_are():
    tables = Tables({b"x": b"one"}, {b"7": b"two", b"8": b""}, {b"h-1": b"three"})
    assert dict(row_records(tables)) == {
        b"a:x": b"one",
        b"v:7": b"two",
        b"v:8": None,
        b"c:h-1": b"three",
    }
    assert tables.checksum() == 16257404590372004271
