"""A field's value, from JSON, a table or a data frame, in the type that a document needs."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

from clustering.decoding.bad_records import BadRecord

MISSING = frozenset(("", "null", "none", "nan", "nat", "na", "<na>", "n/a", "#n/a", "\\n"))
"""How databases, data frames and spreadsheets write a gap, in lower case."""

_TYPES = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}
_TYPES |= {int: "a number", float: "a number", type(None): "null", bytes: "binary data"}
_MONGODB_TYPES = {"$oid", "$uuid", "$date", "$numberInt", "$numberLong", "$numberDecimal"}
"""Extended JSON writes such a value as an object with this one key."""
_TAG = re.compile(r" *[A-Za-z]{2,3}(?:[_-][\w.-]+)? *")


def as_object(value: object) -> Mapping[str, Any]:
    if not isinstance(value, dict | Mapping):
        raise BadRecord(f"the record is {type_name(value)}, not a JSON object")
    return value


def plain(value: Any) -> Any:
    """A value without a library's or a database's own types; None for a blank, NaN, NaT or NA."""
    if type(value) is str:
        return value if value and not value.isspace() else None
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        return plain(str.__str__(value))  # NumPy's strings, and those of an enum
    if type(value) is dict and len(value) == 1 and not _MONGODB_TYPES.isdisjoint(value):
        [inner] = value.values()
        return plain(inner)
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return plain(value.decode())
    if isinstance(value, Decimal):
        is_whole = value.is_finite() and value == value.to_integral_value()
        return int(value) if is_whole else plain(float(value))
    if hasattr(value, "tolist") and not str(getattr(value, "dtype", "")).startswith("datetime"):
        value = value.tolist()
    elif type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]").item()
    is_gap = isinstance(value, float | datetime) and value != value
    return None if is_gap or type(value).__name__ == "NAType" else value


@lru_cache(maxsize=1024)
def language_tag(lang: str) -> str | None:
    """A tag as it stands, the tag of a name such as `German` or `Deutsch`, or else None."""
    if _TAG.fullmatch(lang):
        return lang
    import langcodes

    with suppress(LookupError, ValueError):
        tag = langcodes.find(lang).language
        return None if tag == "und" else tag
    return None


def valid_unicode(field: str, text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        if field == "id":
            raise BadRecord("id holds a lone surrogate, which is not valid Unicode") from None
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def as_vector(value: object) -> list[float] | None:
    try:
        vector = msgspec.convert(value, list[float])
        if all(map(math.isfinite, vector)):
            return vector or None
    except (ValueError, OverflowError):
        pass
    raise BadRecord("vector must be an array of finite numbers")


def type_name(value: object) -> str:
    return _TYPES.get(type(value), f"of type {type(value).__name__}")
