"""The id in a structured Kafka key, as Kafka Connect and Debezium write one."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from clustering.decoding.bad_records import BadRecord, excerpt
from clustering.decoding.decoder import FieldDecoder
from clustering.decoding.field_names import look_up, spelled
from clustering.decoding.field_values import plain

# Connect's StringConverter writes a structure as Struct{desk=sport,id=3}.
_STRUCT = re.compile(r"Struct\{(\w+=.*)}", re.DOTALL)
_NEXT_COLUMN = re.compile(r",(?=\w+=)")


def parse_key(text: str) -> object:
    """The object, array or quoted string that a key spells. None for any other: it is the id."""
    if struct := _STRUCT.fullmatch(text):
        return dict(column.split("=", 1) for column in _NEXT_COLUMN.split(struct[1]))
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def id_in_key(key: object, decoder: FieldDecoder) -> str:
    """Raises BadRecord if the id cannot be told."""
    if isinstance(key, dict) and key.keys() == {"schema", "payload"}:
        key = key["payload"]
    if isinstance(key, dict):
        key = _id_of(key, decoder)
        if isinstance(key, str) and key.startswith(('{"$', '"')):  # As JSON, from MongoDB.
            key = parse_key(key) or key
    if id_ := decoder.string("id", plain(key)):
        return id_
    raise BadRecord("the id in this key is blank")


def id_column(columns: Mapping[str, object], decoder: FieldDecoder) -> object:
    """The value of the column that holds the id, or None."""
    name = decoder.names["id"]
    # A value may keep its row in an envelope, as `after.id`, which its key lacks.
    found = (look_up(columns, spelled(columns, path)) for path in (name, name.rpartition(".")[2]))
    return next((value for value in found if value is not None), None)


def _id_of(columns: dict[str, object], decoder: FieldDecoder) -> object:
    name = decoder.names["id"]
    if (value := id_column(columns, decoder)) is not None:
        return value
    # Where the user has named the id, another column may hold another article's id.
    if len(columns) == 1 and "id" not in decoder.fields:
        return next(iter(columns.values()))
    listed = ", ".join(excerpt(column, 30) for column in list(columns)[:8]) or "nothing"
    option = decoder.field_option("id", "NAME")
    raise BadRecord(
        f"this key has {listed} and no {excerpt(name)}; "
        f"key the records by their id, or name its column with {option}"
    )
