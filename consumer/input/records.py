"""One record, from Kafka or from a file, as a document or a retraction."""

import json
import re
import shlex
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, timedelta
from typing import Any

import msgspec

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.dates import EPOCH, parse_time
from clustering.decoding.decoder import FieldDecoder
from clustering.decoding.field_values import as_object, language_tag, plain
from clustering.model.documents import Document, Record, Retraction
from consumer.input.change_events import UNCHANGED, Row, unwrapped
from consumer.input.record_keys import id_column, id_in_key, parse_key

MAX_RECORD_BYTES = 4 << 20
ARCHIVE_TIME = "starwire_archive_time"
"""Where `starwire produce` found an undated document in a file. It replaces the record's time."""

_REGISTRY_HEADER = 5
"""Schema Registry puts a zero byte and a four-byte schema id before the JSON."""
_NEEDS_REGISTRY = (
    "the record starts with a schema's id, and is not JSON; to read Avro or Protobuf, pass "
    "--schema-registry URL"
)
_NULL_VALUE = "a null value retracts the id in its key, but"
_LAST_TIMESTAMP = 253_402_300_799_999

_UP_TO_TRAILING_COMMA = re.compile(r'((?:[^",]++|"(?:[^"\\\n]++|\\.?)*+"?|,(?!\s*+[]}]))*+)(,?)')
_decode_clean = msgspec.json.Decoder(Document).decode
# Unlike msgspec it takes NaN, raw line breaks and half an emoji, which real producers all write.
LENIENT_JSON = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
JSON_ERRORS = (ValueError, RecursionError)


class RegistryDown(Exception):
    """The record may be sound, so it must be read again later. The message holds no secret."""


class _DeletedByKey(BadRecord):
    """Only the record's key can say which article is meant."""


class Decoder(FieldDecoder):
    ORDER_OPTION = "--date-order {}"

    read_framed: Callable[[bytes], object] | None = None
    """Reads a key or a value that starts with a schema's id, if there is a registry to ask."""

    def field_option(self, field: str, name: str) -> str:
        return f"--field {shlex.quote(f'{field}={name}')}"

    def decode(self, key: bytes | None, value: bytes | None, timestamp: int | None) -> Record:
        """A Kafka record. `timestamp` is in milliseconds; None or -1 means that it has none.

        Raises BadRecord or RegistryDown.
        """
        if value is None:
            return self._retraction(key)
        try:
            record = self.from_json(value)
        except _DeletedByKey:
            return self._retraction(key)
        while self.notes:
            import structlog

            structlog.get_logger().warning(self.notes.pop(), id=record.id[:100])
        if isinstance(record, Document):
            if timestamp and 0 < timestamp <= _LAST_TIMESTAMP:
                record.received_at = EPOCH + timedelta(0, 0, 0, timestamp)
            if record.published_at is None and ARCHIVE_TIME.encode() in value:
                with suppress(BadRecord):
                    record.received_at = parse_time(
                        self.row(self.parse(value)).fields.get(ARCHIVE_TIME)
                    )
        return record

    def from_json(self, value: bytes) -> Record:
        return self.from_clean_json(value) or self.from_object(self.parse(value))

    def parse(self, value: bytes) -> Any:
        is_framed = value.startswith(b"\0") and len(value) <= MAX_RECORD_BYTES
        return self.read_framed(value) if is_framed and self.read_framed else parse_json(value)

    def row(self, value: object) -> Row:
        asked = [name.partition(".")[0] for name in self.fields.values()]
        return unwrapped(as_object(value), asked, self.names["published_at"])

    def from_object(self, value: object) -> Record:
        fields, is_deleted = self.row(value)
        if is_deleted:
            if id_ := self.string("id", plain(id_column(fields, self))):
                return Retraction(id_)
            raise _DeletedByKey("the change event does not say which row it deletes")
        record = super().from_object(fields)
        if isinstance(record, Document) and UNCHANGED in (record.title, record.text):
            raise BadRecord(
                "the change event lacks the article's text; give the table REPLICA IDENTITY FULL"
            )
        return record

    def from_clean_json(self, value: bytes) -> Document | None:
        """The short cut for a record that needs no repair. It never raises."""
        if self.fields or len(value) > MAX_RECORD_BYTES:
            return None
        try:
            document = _decode_clean(value)
        except (ValueError, RecursionError):
            return None
        return document if _is_finished(document) else None

    def _retraction(self, key: bytes | None) -> Retraction:
        if not key:
            raise BadRecord(f"{_NULL_VALUE} this record has no key")
        try:
            if key[0] == 0:
                text, value = None, self.parse(key)
            else:
                text = key.decode()
                if (value := parse_key(text)) is None:
                    return Retraction(text)
        except BadRecord as error:
            raise BadRecord(f"{_NULL_VALUE} this key cannot be read: {error}") from None
        except ValueError:
            raise BadRecord(f"{_NULL_VALUE} this key is not UTF-8 text") from None
        try:
            return Retraction(id_in_key(value, self), text)
        except BadRecord as error:
            if text is None:
                raise BadRecord(f"{_NULL_VALUE} {error}") from None
            return Retraction(text, text, f"{_NULL_VALUE} {error}")


def parse_json(value: bytes) -> Any:
    """The JSON in a record's value. Raises BadRecord."""
    if len(value) > MAX_RECORD_BYTES:
        raise too_large(len(value))
    if is_framed := value.startswith(b"\0"):
        value = value[_REGISTRY_HEADER:]
    elif not value.strip():
        raise BadRecord("the record is empty; a retraction needs a null value, not an empty one")
    try:
        return LENIENT_JSON.decode(value.removeprefix(BOM_UTF8).decode())
    except JSON_ERRORS as error:
        raise BadRecord(_NEEDS_REGISTRY if is_framed else json_problem(error)) from None


def without_trailing_commas(text: str) -> str:
    """Blanks a comma before a closing bracket, as an edit by hand leaves one."""
    return _UP_TO_TRAILING_COMMA.sub(lambda found: found[1] + " " * len(found[2]), text)


def json_problem(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return f"the record is not UTF-8 text (at byte {error.start + 1})"
        case json.JSONDecodeError():
            return f"invalid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
        case RecursionError():
            return "the JSON is nested too deeply"
    return "the JSON holds a number with too many digits"


def too_large(size: int) -> BadRecord:
    return BadRecord(f"the record is too large: {size:,} bytes, over {MAX_RECORD_BYTES:,}")


def _is_finished(document: Document) -> bool:
    """Whether `from_object` would have given just this document."""
    title, text, time = document.title, document.text, document.published_at
    return (
        bool(title or text)
        and UNCHANGED not in (title, text)
        and not (title.isspace() or text.isspace())
        and bool(document.id.strip())
        and (time is None or time.tzinfo is UTC)
        and (document.url is None or bool(document.url.strip()))
        and (document.source is None or bool(document.source.strip()))
        and (
            document.lang is None
            or (len(document.lang) < 100 and language_tag(document.lang) == document.lang)
        )
        and document.vector != []
        and document.extra != {}
        and document.received_at is None
    )
