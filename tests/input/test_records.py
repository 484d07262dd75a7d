import json
from codecs import BOM_UTF8
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.decoder import FIELDS
from clustering.model.documents import Document, Retraction
from consumer.input.records import MAX_RECORD_BYTES, Decoder, parse_json

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
CLEAN = b'{"id": "17", "title": "Bridge shut"}'


def decode(value, key=None, timestamp=None, **options):
    value = json.dumps(value).encode() if isinstance(value, dict) else value
    return Decoder(**options).decode(key, value, timestamp)


@pytest.mark.parametrize(
    "value",
    [
        CLEAN,
        BOM_UTF8 + CLEAN,
        b"\0\0\0\0\x07" + CLEAN,
        CLEAN[:-1] + b', "deep": ' + b"[" * 500 + b"]" * 500 + b"}",
        {"id": 17, "title": "Bridge shut"},
        {"id": 17.0, "title": "Bridge shut"},
        dict.fromkeys(FIELDS) | {"id": "17", "title": "Bridge shut"},
        dict.fromkeys(FIELDS, "") | {"id": "17", "title": "Bridge shut", "vector": []},
        b'{"id": "17", "title": "Bridge shut", "url": NaN}',
        {"id": "17", "title": "Bridge shut", "labels": [1], "received_at": "2020-01-01T00:00:00Z"},
    ],
    ids=lambda _: "",
)
def test_ordinary_records(value):
    assert decode(value) == Document("17", "Bridge shut")


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"id": "1", "title": "Bri', "invalid JSON"),
        (b"", "a retraction needs a null value"),
        (b"[1]", "an array, not a JSON object"),
        (b"null", "null, not a JSON object"),
        (b'{"title": "caf\xe9"}', "not UTF-8"),
        (b'{"id": "\\ud83d", "title": "x"}', "lone surrogate"),
        (b'{"title": "x", "n": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"title": "x", "id": ' + b"9" * 5000 + b"}", "too many digits"),
        (b'{"id": "1", "title": "' + b"x" * MAX_RECORD_BYTES + b'"}', "too large"),
        ({"id": "1", "title": " ", "text": ""}, "neither a title nor a text"),
        ({"id": "1", "body": "x"}, "if one of 'body' holds it"),
        ({"id": True, "title": "x"}, "id must be a string"),
        ({"title": ["x"]}, "title must be a string, not an array"),
        ({"title": "x", "source": {"label": "y"}}, "--field source=source.label"),
        ({"title": "x", "published_at": "soon"}, "'soon' is not a date"),
        ({"title": "x", "vector": [1, float("nan")]}, "finite numbers"),
        (b'{"id": "1", "title": "x", "vector": [1e999]}', "finite numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_says_why(value, reason):
    with pytest.raises(BadRecord, match=reason):
        decode(value)


def test_a_source_as_news_apis_give_it():
    assert decode({"title": "x", "source": {"id": None, "name": "Post"}}).source == "Post"


def test_half_an_emoji_spoils_only_itself():
    assert decode(b'{"title": "Goal \\ud83d"}').title == "Goal \ufffd"


def test_a_null_value_retracts_its_key():
    assert decode(None, key=b"a1") == Retraction("a1")
    assert decode(None, key=b'\0\0\0\0\x07"a1"') == Retraction("a1")
    for key in (None, b"", b"\xff\xfe"):
        with pytest.raises(BadRecord, match="key"):
            decode(None, key=key)


def test_a_missing_id_comes_from_the_url_or_the_content_and_never_the_key():
    linked = {"title": "First", "url": "https://news.example/1"}
    assert decode(linked).id == decode(linked | {"title": "Revised"}).id
    assert decode({"title": "A"}, key=b"x").id == decode({"title": "A"}, key=b"\xff").id
    assert decode({"title": "A"}, key=b"x").id != decode({"title": "B"}, key=b"x").id
    assert decode({"title": "A", "source": "1"}).id != decode({"title": "A", "source": "2"}).id


def test_the_timestamp_stands_in_for_a_date():
    assert decode(CLEAN, timestamp=1500).received_at == datetime(1970, 1, 1, 0, 0, 1, 500000, UTC)
    assert decode(CLEAN, timestamp=-1).received_at is None
    assert decode(CLEAN, timestamp=2**62).received_at is None


def test_other_and_nested_field_names():
    record = {"guid": 5, "content": {"parts": [{"body": "Text"}]}, "a.b": "Dotted"}
    fields = {"id": "guid", "text": "content.parts.0.body", "title": "a.b", "url": "content.x.y"}
    assert decode(record, fields=fields) == Document("5", "Dotted", "Text")


def outcome(read, *arguments):
    """Either a reason or a record that can be stored and published."""
    try:
        record = read(*arguments)
    except BadRecord as error:
        assert 0 < len(str(error).encode()) < 3000
        return None
    assert record.id
    assert isinstance(record, Retraction) or record.title or record.text
    msgspec.json.encode(record)
    return record


@seeded
@given(st.none() | st.binary(), st.none() | st.binary(), st.none() | st.integers())
def test_arbitrary_bytes(key, value, timestamp):
    outcome(Decoder().decode, key, value, timestamp)


@seeded
@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 3), st.binary(max_size=3))))
def test_damaged_records(edits):
    value = bytearray(
        b'{"id":"a1","title":"Caf\xc3\xa9 \\ud83d\\ude00",'
        b'"published_at":"Mon, 28 Dec 2026 10:30:00 +0100","vector":[0.5,1e3]}'
    )
    for start, length, replacement in edits:
        value[start : start + length] = replacement
    outcome(Decoder().decode, None, bytes(value), 1)


scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(st.characters(), max_size=8),
    st.text("0123456789-/:. TZ+", max_size=25),
    st.datetimes().map(lambda time: time.isoformat() + "Z"),
)
objects = st.builds(
    lambda changes: {"id": "a1", "title": "x"} | changes,
    st.dictionaries(
        st.sampled_from([*FIELDS, "retracted", "received_at"]),
        scalars | st.lists(scalars, max_size=2),
        max_size=3,
    ),
)


@seeded
@given(objects)
def test_the_short_cut_agrees_with_the_long_way(fields):
    value, decoder = json.dumps(fields).encode(), Decoder()
    assert outcome(decoder.from_json, value) == outcome(decoder.from_object, parse_json(value))


@pytest.mark.parametrize(
    ("key", "id_field"),
    [
        (b"41", None),
        (b'"41"', None),
        (b'{"id": 41}', None),
        (b'{"story_no":"41"}', None),
        (b'{"desk": "sport", "ID": 41}', None),
        (b'{"schema": {"type": "struct"}, "payload": {"id": 41}}', None),
        (b'{"schema": {"type": "int64"}, "payload": 41}', None),
        (b'\0\0\0\0\x07{"id": 41}', None),
        (b"Struct{desk=sport,id=41}", None),
        (b'{"id": 9, "guid": "41"}', "guid"),
        (b'{"guid": "41"}', "after.guid"),
    ],
)
def test_the_id_in_a_structured_key(key, id_field):
    found = decode(None, key, fields=id_field and {"id": id_field})
    assert (found.id, found.fault) == ("41", None)


@pytest.mark.parametrize("key", ["1e3", "041", "null", "{draft} 4", '"Heron" sinks', "[x]"])
def test_any_other_key_is_the_id_as_it_stands(key):
    assert decode(None, key.encode()) == Retraction(key)


@pytest.mark.parametrize(
    ("key", "id_field", "reason"),
    [
        (b'{"desk": "sport", "no": 41}', None, "has 'desk', 'no' and no 'id'"),
        (b'{"id": 41}', "guid", "has 'id' and no 'guid'"),
        (b'{"id": null}', None, "blank"),
        (b'["sport", 41]', None, "not an array"),
    ],
)
def test_a_key_that_gives_no_id_says_why(key, id_field, reason):
    assert reason in decode(None, key, fields=id_field and {"id": id_field}).fault
