"""One input record, from Kafka or from a file, as a document or a retraction."""

import json
import math
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, timedelta
from typing import Any

import msgspec

from clustering.model.documents import Document, Record, Retraction, derive_id
from consumer.errors import BadRecord, excerpt
from consumer.input.dates import EPOCH, DateOrder, order_shown_by, parse_time

FIELDS = {
    "id": "Names it for revisions and retractions. If missing, derived from `url` or the content.",
    "title": "The headline, as text or HTML.",
    "text": "The body or a summary, as text or HTML.",
    "published_at": "ISO 8601, RFC 2822 or an epoch time. If missing, the record's timestamp.",
    "url": "Where to read it.",
    "source": "The publisher: its name, or an object with a `name`.",
    "lang": "A language tag, such as `en` or `pt-BR`. If missing, `--language`, or else detected.",
    "vector": "Its own embedding, for the `semantic` profile.",
}
MAX_RECORD_BYTES = 4 << 20
ARCHIVE_TIME = "starwire_archive_time"
"""Where `starwire produce` found an undated document in a file. It replaces the record's time."""

_STRINGS = ("id", "title", "text", "url", "source", "lang")
_REGISTRY_HEADER = 5
"""Schema Registry puts a zero byte and a four-byte schema id before the JSON."""
_LAST_TIMESTAMP = 253_402_300_799_999
_JSON_TYPES = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}

_decode_clean = msgspec.json.Decoder(Document).decode
# Unlike msgspec it takes NaN, raw line breaks and half an emoji, which real producers all write.
LENIENT_JSON = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
JSON_ERRORS = (ValueError, RecursionError)


class Decoder:
    """Whatever the input, its methods return a record or raise BadRecord.

    `fields` gives other names for FIELDS. In a name, dots lead into objects and arrays.
    """

    def __init__(
        self, fields: Mapping[str, str] | None = None, date_order: DateOrder | None = None
    ) -> None:
        self.fields = dict(fields or {})
        self.date_order = date_order
        self.order_shown: DateOrder | None = None
        """The order of the first date that left no doubt, for the reader of a file to apply."""
        for field, name in self.fields.items():
            if field not in FIELDS:
                raise ValueError(f"--field takes one of {', '.join(FIELDS)}, not {field!r}")
            if not name:
                raise ValueError(f"--field {field}= needs the name that your records use")
        self.names = {field: self.fields.get(field, field) for field in FIELDS}

    def decode(self, key: bytes | None, value: bytes | None, timestamp: int | None) -> Record:
        """A Kafka record. `timestamp` is in milliseconds; None or -1 means that it has none."""
        if value is None:
            return Retraction(_id_from_key(key))
        record = self.from_json(value)
        if isinstance(record, Document):
            if timestamp and 0 < timestamp <= _LAST_TIMESTAMP:
                record.received_at = EPOCH + timedelta(0, 0, 0, timestamp)
            if record.published_at is None and ARCHIVE_TIME.encode() in value:
                with suppress(BadRecord):
                    record.received_at = parse_time(parse_json(value).get(ARCHIVE_TIME))
        return record

    def from_json(self, value: bytes) -> Record:
        return self.from_clean_json(value) or self.from_object(parse_json(value))

    def from_clean_json(self, value: bytes) -> Document | None:
        """The short cut for a record that needs no repair. It never raises."""
        if self.fields or len(value) > MAX_RECORD_BYTES:
            return None
        try:
            document = _decode_clean(value)
        except (ValueError, RecursionError):
            return None
        return document if _is_finished(document) else None

    def from_object(self, value: object) -> Record:
        fields = as_object(value)
        found = {field: look_up(fields, name) for field, name in self.names.items()}
        if isinstance(found["source"], dict) and "name" in found["source"]:
            found["source"] = found["source"]["name"]  # as news APIs give it
        id_, title, text, url, source, lang = [_string(field, found[field]) for field in _STRINGS]
        if not title and not text:
            if id_ and fields.get("retracted") is True:
                return Retraction(id_)
            raise BadRecord(self._no_text(fields))
        time = found["published_at"]
        undated = time is None or (isinstance(time, str) and not time.strip())
        published_at = None if undated else parse_time(time, self.date_order)
        if isinstance(time, str) and not self.order_shown:
            self.order_shown = order_shown_by(time)
        return Document(
            id_ or derive_id(url, title, text, source, published_at),
            title,
            text,
            published_at,
            url or None,
            source or None,
            lang or None,
            _vector(found["vector"]),
        )

    def _no_text(self, fields: dict[str, Any]) -> str:
        reason = f"no {excerpt(self.names['title'])} and no {excerpt(self.names['text'])}"
        others = [name for name in fields if name not in self.names.values()]
        if not others or self.names["title"] in fields or self.names["text"] in fields:
            return f"the record has {reason}"
        listed = ", ".join(excerpt(name, 30) for name in others[:8])
        return f"the record has {reason}; if one of {listed} holds it, pass --field text=NAME"


def parse_json(value: bytes) -> Any:
    """The JSON in a record's value. Raises BadRecord."""
    check_size(len(value))
    if value.startswith(b"\0"):
        value = value[_REGISTRY_HEADER:]
    elif not value.strip():
        raise BadRecord("the record is empty; a retraction needs a null value, not an empty one")
    try:
        return LENIENT_JSON.decode(value.removeprefix(BOM_UTF8).decode())
    except JSON_ERRORS as error:
        raise BadRecord(json_problem(error)) from None


def json_problem(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return f"the record is not UTF-8 text (at byte {error.start + 1})"
        case json.JSONDecodeError():
            return f"invalid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
        case RecursionError():
            return "the JSON is nested too deeply"
    return "the JSON holds a number with too many digits"


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise BadRecord(f"the record is too large: {size:,} bytes, over {MAX_RECORD_BYTES:,}")


def as_object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecord(f"the record is {_json_type(value)}, not a JSON object")
    return value


def look_up(fields: dict[str, Any], name: str) -> Any:
    """The value under a name such as `content.parts.0`, or None."""
    if name in fields or "." not in name:
        return fields.get(name)
    value: Any = fields
    for step in name.split("."):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _is_finished(document: Document) -> bool:
    """Whether `from_object` would have given just this document."""
    title, text, time = document.title, document.text, document.published_at
    return (
        bool(title or text)
        and not (title.isspace() or text.isspace())
        and bool(document.id.strip())
        and (time is None or time.tzinfo is UTC)
        and (document.url is None or bool(document.url.strip()))
        and (document.source is None or bool(document.source.strip()))
        and (document.lang is None or bool(document.lang.strip()))
        and document.vector != []
        and document.received_at is None
    )


def _string(field: str, value: object) -> str:
    if isinstance(value, str):
        if value.isspace():
            return ""
        try:
            if not value.isascii():
                value.encode()
        except UnicodeEncodeError:
            if field == "id":
                raise BadRecord("id holds a lone surrogate, which is not valid Unicode") from None
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value
    if value is None:
        return ""
    # A data frame writes whole numbers as 17.0 once their column has a gap.
    whole = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    if field == "id" and whole:
        return str(value).removesuffix(".0")
    hint = f"; name a part of it, as in --field {field}={field}.NAME" * isinstance(value, dict)
    raise BadRecord(f"{field} must be a string, not {_json_type(value)}{hint}")


def _vector(value: object) -> list[float] | None:
    if value is None:
        return None
    try:
        vector = msgspec.convert(value, list[float])
        if all(map(math.isfinite, vector)):
            return vector or None
    except (ValueError, OverflowError):
        pass
    raise BadRecord("vector must be an array of finite numbers")


def _id_from_key(key: bytes | None) -> str:
    if not key:
        raise BadRecord("a null value retracts the id in its key, but this record has no key")
    try:
        id_ = _string("id", parse_json(key)) if key.startswith(b"\0") else key.decode()
    except ValueError:
        id_ = ""
    if not id_:
        raise BadRecord("a null value retracts the id in its key, but this key is not UTF-8 text")
    return id_


def _json_type(value: object) -> str:
    return "null" if value is None else _JSON_TYPES.get(type(value), "a number")
