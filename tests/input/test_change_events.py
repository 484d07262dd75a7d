"""Kafka Connect's envelope, and change events in the shapes that Debezium's manual gives."""

import json

import pytest

from clustering.decoding.bad_records import BadRecord
from clustering.model.documents import Retraction
from consumer.input.records import Decoder

ROW = {"id": 1004, "title": "Bridge shut", "text": "Fog.", "published_at": 1794204600000000}
SOURCE = {"version": "3.0.0.Final", "connector": "postgresql", "name": "cms", "table": "articles"}


def change(op, before=None, after=None):
    return {"before": before, "after": after, "source": SOURCE, "op": op, "ts_ms": 1794204601000}


def with_schema(payload):
    return {"schema": {"type": "struct", "fields": []}, "payload": payload}


def decode(value, key=None, **fields):
    return Decoder(fields).decode(key and json.dumps(key).encode(), json.dumps(value).encode(), 0)


@pytest.fixture(params=[with_schema, lambda payload: payload], ids=["schema", "bare"])
def wrap(request):
    return request.param


@pytest.mark.parametrize("op", "cru")
def test_a_change_is_the_row_after_it(wrap, op):
    before = ROW | {"title": "Bridge open"} if op == "u" else None
    assert decode(wrap(change(op, before, ROW))) == decode(wrap(ROW)) == decode(ROW)


@pytest.mark.parametrize("before", [ROW, {"id": 1004, "title": None, "text": ""}, None])
def test_a_deletion_is_a_retraction(wrap, before):
    deletion = decode(wrap(change("d", before)), key=wrap({"id": 1004}))
    assert (type(deletion), deletion.id) == (Retraction, "1004")


def test_a_deletion_that_was_rewritten_as_a_row_is_a_retraction(wrap):
    assert decode(wrap(ROW | {"__deleted": "true"})) == Retraction("1004")
    assert decode(wrap(ROW | {"__deleted": "false"})) == decode(ROW)


@pytest.mark.parametrize("prefix", ["", "after."])
def test_columns_are_named_with_or_without_the_envelope(wrap, prefix):
    row, fields = {"no": 7, "head": "Bridge shut"}, {"id": f"{prefix}no", "title": f"{prefix}head"}
    assert decode(wrap(change("c", after=row)), **fields).title == "Bridge shut"
    assert decode(wrap(change("d", row)), **fields) == Retraction("7")


def test_a_date_column_counts_days():
    document = decode(change("c", after=ROW | {"published_at": 20_766}))
    assert document.published_at.isoformat() == "2026-11-09T00:00:00+00:00"


def test_mongodb_writes_its_document_and_its_key_as_text(wrap):
    oid = {"$oid": "596e275826f08b2730779e1f"}
    row = {"_id": oid, "title": "Bridge shut", "published_at": {"$date": 1794204600000}}
    document = decode(wrap(change("c", after=json.dumps(row))))
    assert (document.id, document.published_at) == (oid["$oid"], decode(ROW).published_at)
    assert decode(wrap(change("d")), key=wrap({"id": json.dumps(oid)})).id == document.id


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (change("t"), "the op 't' changes no article"),
        (change("u"), "capture.mode=change_streams_update_full"),
        (change("u", after=ROW | {"text": "__debezium_unavailable_value"}), "REPLICA IDENTITY"),
    ],
)
def test_a_change_without_a_whole_row_is_refused(value, reason):
    with pytest.raises(BadRecord, match=reason):
        decode(value)


def test_an_article_with_fields_of_those_names_is_no_envelope():
    assert decode(ROW | {"op": "d", "before": "noon"}) == decode(ROW)
