"""Reads an edit from JSON or from a mapping, and says what is wrong with a bad one."""

import unicodedata
from collections.abc import Mapping
from numbers import Integral
from typing import Any, get_args

import msgspec

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.field_values import plain
from clustering.model.documents import MAX_ID_LENGTH, MAX_SOURCE_LENGTH, MAX_TITLE_LENGTH
from clustering.model.edits import MAX_EDIT_BYTES, MAX_NAMED, Action, Edit, Level

_NAMED = {
    "together": (2, MAX_NAMED),
    "apart": (2, MAX_NAMED),
    "move": (2, MAX_NAMED),
    "detach": (1, MAX_NAMED),
    "headline": (1, 1),
}
"""The fewest and the most articles that each action takes."""


def decode_edit(value: bytes, key: str | None = None, default_id: str | None = None) -> Edit:
    """Raises BadRecord. A key stands in for a missing id, and must agree with one that is there."""
    if len(value) > MAX_EDIT_BYTES:
        raise BadRecord(f"an edit can have {MAX_EDIT_BYTES:,} bytes at most")
    try:
        fields = msgspec.json.decode(value, type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"an edit must be a JSON object: {error}") from None
    edit = read_edit({"id": key or default_id} | fields)
    if key is not None and edit.id != key:
        raise BadRecord("an edit's key must be its id")
    return edit


def read_edit(fields: Mapping[str, Any]) -> Edit:
    """Raises BadRecord. Ids may be whole numbers, as those of articles may."""
    if not isinstance(action := fields.get("action"), str) or action not in _NAMED:
        raise BadRecord(f"action must be one of {', '.join(get_args(Action))}")
    if not isinstance(given := plain(fields.get("documents")), list | tuple):
        raise BadRecord("documents must be a list of articles' ids")
    documents = tuple(dict.fromkeys(_id(one, "an article's id") for one in given))
    fewest, most = _NAMED[action]
    if not fewest <= len(documents) <= most:
        number = f"{fewest}" if fewest == most else f"{fewest} to {most:,}"
        things = "article" if most == 1 else "different articles"
        raise BadRecord(f"{action} takes {number} {things}, not {len(documents):,}")
    text = _line(fields.get("text"), "text", MAX_TITLE_LENGTH) if action == "headline" else None
    if action == "headline" and not text:
        raise BadRecord("headline needs a text")
    by = read_name(fields.get("by"))
    if (level := fields.get("level")) is None:
        level = "story"
    if not isinstance(level, str) or level not in get_args(Level):
        raise BadRecord(f"level must be one of {', '.join(get_args(Level))}")
    split_at = _split_at(fields.get("split_at"), len(documents)) if action == "apart" else None
    edit = Edit(_id(fields.get("id"), "id"), action, documents, text, by, level, split_at)  # type: ignore[arg-type]
    try:
        size = len(msgspec.json.encode(edit))
    except UnicodeError:
        raise BadRecord("the edit holds text that is not valid Unicode") from None
    if size > MAX_EDIT_BYTES:
        raise BadRecord(f"an edit can have {MAX_EDIT_BYTES:,} bytes at most")
    return edit


def read_name(value: object) -> str | None:
    """Who makes or undoes an edit. Raises BadRecord."""
    return _line(value, "by", MAX_SOURCE_LENGTH)


def _split_at(value: object, named: int) -> int | None:
    if value is None and named > 2:
        raise BadRecord("apart takes 2 articles, or split_at to say how many are on the first side")
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 < int(value) < named:
        raise BadRecord(f"split_at must be a whole number from 1 to {named - 1:,}")
    return int(value)


def _id(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise BadRecord(f"{name} must be a string or a whole number")
    if not 0 < len(text := str(value)) <= MAX_ID_LENGTH:
        raise BadRecord(f"{name} must have between 1 and {MAX_ID_LENGTH:,} characters")
    return text


def _line(value: object, name: str, most: int) -> str | None:
    """Text as it was typed, markup and all, on one line."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise BadRecord(f"{name} must be a string")
    if len(value) > most:
        raise BadRecord(f"{name} is longer than {most:,} characters")
    visible = "".join(" " if unicodedata.category(one) == "Cc" else one for one in value)
    return " ".join(visible.split()) or None
