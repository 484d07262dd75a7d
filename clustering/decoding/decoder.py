"""One record's fields, whatever held them, as a document or a retraction."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from clustering.decoding import ninjs
from clustering.decoding.bad_records import BadRecord, excerpt
from clustering.decoding.dates import (
    ANY_ORDER,
    AmbiguousDate,
    DateOrder,
    orders_fitting,
    parse_time,
)
from clustering.decoding.extra import own_fields
from clustering.decoding.field_names import Layout, find_layout, first_text, likely_names, look_up
from clustering.decoding.field_values import (
    MISSING,
    as_object,
    as_vector,
    language_tag,
    plain,
    type_name,
    valid_unicode,
)
from clustering.decoding.identity import derive_id
from clustering.model.documents import Document, Record, Retraction

FIELDS = {
    "id": "Names it for revisions and retractions. If missing, derived from `url` or the content.",
    "title": "The headline, as text or HTML.",
    "text": "The body or a summary, as text or HTML.",
    "published_at": "ISO 8601, RFC 2822 or an epoch time. If missing, the record's timestamp.",
    "url": "Where to read it.",
    "source": "The publisher: its name, or an object with a `name`. If missing, `url`'s host.",
    "lang": "A tag or a name: `en`, `pt-BR`, `German`. If missing, `--language`, or else detected.",
    "vector": "Its own embedding, for the profiles `semantic` and `multilingual`.",
    "extra": "An object of your own fields, up to 2,048 bytes of JSON, passed on to its members.",
}

_OWN = "extra."
"""The prefix of the name of one field of `extra`."""
_LONGEST_NAME = 100
"""Of a field that a message advises."""
_STRINGS = ("id", "title", "text", "url", "source", "lang")
_CHARACTERS_LEFT = re.compile(r"\[\+?\d+ chars\]$")


class FieldDecoder:
    """Whatever the input, its methods return a record or raise BadRecord.

    `fields` gives other names for FIELDS. In a name, dots lead into objects and arrays. For a
    `collection`, which is a file or a frame, it also finds fields under other spellings and in
    known exports, and learns the order of the dates from those that leave no doubt. ninjs is
    read in a stream too, unless `fields` names the title or the text.
    """

    ORDER_OPTION = "date_order={!r}"

    def __init__(
        self,
        fields: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        collection: bool = False,
    ) -> None:
        self.fields = dict(fields or {})
        self.date_order = date_order
        self.orders = frozenset([date_order]) if date_order else ANY_ORDER
        """The orders that a date such as 01/02/27 may still have."""
        if not self.orders <= ANY_ORDER:
            raise ValueError(f"the date order is one of {', '.join(sorted(ANY_ORDER))}")
        for field, name in self.fields.items():
            option = self.field_option(field, name)
            if field not in FIELDS and not field.startswith(_OWN):
                raise ValueError(f"{option} takes one of {', '.join(FIELDS)}, not {field!r}")
            if not name:
                raise ValueError(f"{option} needs the name that your records use")
        self.names = {field: field for field in (*FIELDS, "retracted")} | self.fields
        self._own = [field for field in self.fields if field.startswith(_OWN)]
        self.notes: list[str] = []
        """What was left out of records that were used, once for each kind. The caller pops them."""
        self._noted: set[str] = set()
        self._asked = tuple(self.names.items())
        self._fixed = None if collection else Layout({f: (n,) for f, n in self._asked})

    def field_option(self, field: str, name: str) -> str:
        """How the user says where a field is, ready to be pasted."""
        return f"fields={ {field: name} }"

    def layout(self, keys: Sequence[str] | Mapping[str, Any]) -> Layout:
        if not self._fixed:
            return find_layout(tuple(keys), self._asked)
        if ("uri" in keys or "guid" in keys) and not self.fields.keys() & {"title", "text"}:
            found = find_layout(tuple(keys), self._asked)
            return found if found.is_ninjs else self._fixed
        return self._fixed

    def hints(self, example: Mapping[str, Any]) -> Iterator[str]:
        """Remarks on fields that seem to be there under a name that is not read."""
        for field, name in likely_names(example, self.layout(example)):
            if field not in self.fields and len(name) <= _LONGEST_NAME:
                option = self.field_option(field, name)
                yield f"{excerpt(name)} is not read; to use it, pass {option}"
        for name in map(str, example):  # A data frame flattens an object into such columns.
            if (
                name.startswith(_OWN)
                and name not in self.fields.values()
                and len(name) <= _LONGEST_NAME
            ):
                option = self.field_option(name, name)
                yield f"{excerpt(name)} is not read; to use it, pass {option}"

    def pick(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The value of each field under its standard name, or None."""
        layout = self.layout(fields)
        found = dict.fromkeys(layout.names)
        for field, names in layout.names.items():
            for name in names:
                value = look_up(fields, name) if "." in name else fields.get(name)
                if layout.is_ninjs:
                    value = ninjs.simple_value(field, plain(value))
                if value is not None and (value := plain(value)) is not None:
                    found[field] = value
                    break
        if layout.is_news_api:
            parts = [look_up(fields, name) for name in layout.names["text"]]
            texts = dict.fromkeys(part for part in parts if isinstance(part, str))
            found["text"] = _CHARACTERS_LEFT.sub("", "\n".join(texts)).strip()
        return found

    def from_object(self, value: object) -> Record:
        fields = as_object(value)
        found = self.pick(fields)
        if isinstance(found["source"], Mapping) and "name" in found["source"]:
            found["source"] = plain(found["source"]["name"])  # as news APIs give it
        try:
            id_, title, text, url, source, lang = [self.string(f, found[f]) for f in _STRINGS]
        except BadRecord as error:
            raise BadRecord(f"{error}{self._advice_on_parts(fields, found)}") from None
        is_ninjs = self.layout(fields).is_ninjs
        # A cancelled ninjs item keeps its headline.
        if id_ and found["retracted"] is True and (is_ninjs or not (title or text)):
            return Retraction(id_)
        if is_ninjs:
            ninjs.refuse_picture(fields)
        if not title and not text:
            raise BadRecord(self._no_text(fields))
        if title == source == "[Removed]":
            raise BadRecord("the article was removed from NewsAPI")
        time, vector = found["published_at"], found["vector"]
        document = self._document(id_, title, text, url, source, lang, time, vector)
        own = {f.removeprefix(_OWN): found[f] for f in self._own if found[f] is not None}
        if own or found["extra"] is not None:
            document.extra, note = own_fields(found["extra"], own)
            if note and note not in self._noted:
                self._noted.add(note)
                self.notes.append(note)
        return document

    def from_columns(self, columns: Mapping[str, list[Any]]) -> list[Document] | None:
        """The fast path for a table's rows. Returns None if any of them needs `from_object`."""
        layout = self.layout(columns)
        gaps = [None] * len(next(iter(columns.values())))
        found = {field: columns.get((*names, "")[0], gaps) for field, names in layout.names.items()}
        if layout.is_news_api or any(
            len(names) > 1 or not columns.keys() >= {*names} for names in layout.names.values()
        ):
            return None
        if self._own or layout.names["extra"] or layout.is_ninjs:
            return None
        try:
            strings = [self._strings(field, found[field]) for field in _STRINGS]
            if not all(strings[1]) and not all(map(any, zip(*strings[1:3], strict=True))):
                return None
            return list(map(self._document, *strings, found["published_at"], found["vector"]))
        except BadRecord:
            return None

    def string(self, field: str, value: object) -> str:
        """A value that `plain` gave, as the text of this field."""
        if isinstance(value, str):
            return value if value.isascii() else valid_unicode(field, value)
        if value is None:
            return ""
        if isinstance(value, BadRecord):
            raise value
        # A data frame writes whole numbers as 17.0 once their column has a gap.
        whole = type(value) is float and value.is_integer() and abs(value) < 2**53
        if field == "id" and (whole or type(value) in (int, UUID)):
            return str(value).removesuffix(".0")
        if field == "id" and isinstance(value, bytes):
            return value.hex()
        kinds = "a string or an integer" if field == "id" else "a string"
        raise BadRecord(f"{field} must be {kinds}, not {type_name(value)}")

    def _advice_on_parts(self, fields: Mapping[str, Any], found: Mapping[str, Any]) -> str:
        """For the first field that holds an object or an array: a part that could be read."""
        for field in _STRINGS:
            for name in self.layout(fields).names[field]:
                if isinstance(found[field], dict | list) and look_up(fields, name):
                    part = first_text(found[field], name, takes_numbers=field == "id")
                    is_usable = part and len(part) <= _LONGEST_NAME
                    option = self.field_option(field, part or "")
                    return f"; name a part of it, as in {option}" if is_usable else ""
        return ""

    def _strings(self, field: str, column: list[Any]) -> list[str]:
        return [
            value or ""
            if value is None or (type(value) is str and not value.isspace())
            else self.string(field, plain(value))
            for value in column
        ]

    def _document(
        self,
        id_: str,
        title: str,
        text: str,
        url: str,
        source: str,
        lang: str,
        time: object,
        vector: object,
    ) -> Document:
        published_at = None if time is None else self._time(time)
        return Document(
            id_ or derive_id(url, title, text, source, published_at),
            title,
            text,
            published_at,
            url or None,
            source or None,
            language_tag(lang[:100]) if lang else None,
            None if vector is None else as_vector(vector),
        )

    def _time(self, value: object) -> datetime | None:
        if isinstance(value, str):
            if len(value) < 10 and value.strip().lower() in MISSING:
                return None
            if not self._fixed and len(self.orders) > 1:
                self.orders = orders_fitting(value, self.orders)
        try:
            return None if (value := plain(value)) is None else parse_time(value, self.orders)
        except AmbiguousDate as error:
            options = " or ".join(map(self.ORDER_OPTION.format, error.orders))
            raise AmbiguousDate(f"{error}; say which with {options}", error.orders) from None

    def _no_text(self, fields: Mapping[str, Any]) -> str:
        reason = "the document has neither a title nor a text"
        names = self.layout(fields).names
        read = {name for found in names.values() for name in found}
        others = [name for name in fields if name not in read]
        if not others or any(name in fields for name in names["title"] + names["text"]):
            return reason
        listed = ", ".join(excerpt(name, 30) for name in others[:8])
        option = self.field_option("text", "NAME")
        return f"{reason}; if one of {listed} holds it, pass {option}"
