"""Where a file or a frame keeps each field: under another spelling, or as some tool exports it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from clustering.decoding import ninjs
from clustering.decoding.bad_records import BadRecord
from clustering.decoding.dates import AmbiguousDate, parse_time

# Each export is known by names that only it uses; `a+b` needs both. A name such as `date` is read
# only there, since elsewhere it may be the day of the crawl. All names here are folded.
_NEWS_API = "urltoimage publishedat+source+description+content"
_EXPORTS = {
    # GDELT: the DOC API as JSON and as CSV, and the Article List
    "seendate": {"published_at": "seendate", "source": "domain"},
    "mobileurl+date": {"published_at": "date"},
    "outletname+domain": {"published_at": "date", "text": "desc", "source": "outletname domain"},
    # news-please
    "datepublish maintext": {
        "published_at": "datepublish",
        "text": "maintext description",
        "source": "sourcedomain",
    },
    # newspaper and Media Cloud
    "publishdate": {
        "id": "storiesid",
        "published_at": "publishdate",
        "text": "metadescription summary",
        "source": "medianame metasitename sourceurl",
        "lang": "metalang",
    },
    # JSON Feed
    "datepublished datemodified contenttext contenthtml": {
        "published_at": "datepublished datemodified",
        "text": "contenttext contenthtml summary",
        "url": "externalurl",
    },
    _NEWS_API: {"text": "description content"},
    "language": {"lang": "language"},
    "source.name sourcename": {"source": "source.name sourcename"},
}
_MARKS = [(set(mark.split("+")), marks) for marks in _EXPORTS for mark in marks.split()]

_LIKELY = {
    "title": re.compile("headline|heading|title$"),
    "text": re.compile("body|^content$|^article$|text$|description|summary|abstract|snippet"),
    "published_at": re.compile("published|pub.*(date|time)|^date|(?<!up)date$|^time|^created"),
}
_SPACES_IN_PROSE = 8
_MOST_NAMES, _MOST_PARTS = 200, 10
_SEPARATORS = re.compile(r"[\s_\ufeff-]+")


class Layout(NamedTuple):
    names: dict[str, tuple[str, ...]]
    """For each field, the names that may hold it. The first that is not blank is read."""
    is_news_api: bool = False
    """NewsAPI gives the text in two parts, each cut short."""
    is_plain: bool = False
    """Every field is under its own name, or missing."""
    is_ninjs: bool = False


@lru_cache(maxsize=1024)
def fold(name: object) -> str:
    """`Published At`, `publishedAt` and `published_at` are one name."""
    return _SEPARATORS.sub("", str(name)[:200]).casefold()


@lru_cache(maxsize=64)
def find_layout(keys: tuple[str, ...], asked: tuple[tuple[str, str], ...]) -> Layout:
    """`asked` pairs each field with its name, which the user chose unless it is the field's own."""
    present = {fold(key): key for key in keys}
    exports = dict.fromkeys(export for mark, export in _MARKS if mark <= present.keys())
    is_ninjs = ninjs.is_ninjs(present)
    names = {}
    for field, name in asked:
        own = name if name in keys else present.get(fold(name), name if "." in name else None)
        others = (o for e in exports if name == field for o in _EXPORTS[e].get(field, "").split())
        found = [own, *map(present.get, others)]
        if is_ninjs and name == field:
            patterns = ninjs.NAMES.get(field, "").split()
            theirs = [present[key] for one in patterns for key in present if fnmatchcase(key, one)]
            # In ninjs, `title` is a short name for editors, and not the headline.
            found = [*theirs, *found] if field == "title" else [*found, *theirs]
        names[field] = tuple(dict.fromkeys(filter(None, found)))
    texts = set(map(fold, names.get("text", ())))
    is_news_api = _NEWS_API in exports and texts <= {"description", "content"}
    is_plain = all(found in ((), (field,)) for field, found in names.items())
    return Layout(names, is_news_api, is_plain, is_ninjs)


def look_up(fields: Mapping[str, Any], name: str) -> Any:
    """The value under a name such as `content.parts.0`, or None."""
    if name in fields or "." not in name:
        return fields.get(name)
    value: Any = fields
    for step in name.split("."):
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and len(step) < 9:
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return None
    return value


def first_text(value: object, name: str, *, takes_numbers: bool, depth: int = 4) -> str | None:
    """The name of the first string within the value of this name, as `look_up` takes it."""
    if isinstance(value, str) or (takes_numbers and type(value) is int):
        return name
    parts: Iterable[tuple[object, object]] = enumerate(value) if isinstance(value, list) else ()
    parts = value.items() if isinstance(value, dict) else parts
    found = (
        first_text(part, f"{name}.{key}", takes_numbers=takes_numbers, depth=depth - 1)
        for key, part in islice(parts, _MOST_PARTS * (depth > 0))
        if "." not in str(key)
    )
    return next(filter(None, found), None)


def spelled(fields: Mapping[str, Any], name: str) -> str:
    """`name` as these fields spell it."""
    return (*find_layout(tuple(fields), (("", name),)).names[""], name)[0]


def likely_names(example: Mapping[str, Any], layout: Layout) -> Iterator[tuple[str, str]]:
    """Each of the main fields that `example` lacks, with an unread name that seems to hold it."""
    read = {name for names in layout.names.values() for name in names}
    unread: dict[str, Any] = {}
    for name, value in example.items():
        inner = value.items() if isinstance(value, dict) else ()
        unread |= {f"{name}.{key}": part for key, part in inner} or {str(name): value}
    unread = {name: value for name, value in unread.items() if name not in read}
    for field, likely in _LIKELY.items():
        ranks = {
            name: _rank(field, bool(likely.search(fold(name.rpartition(".")[2]))), name, value)
            for name, value in islice(unread.items(), 0 if layout.names[field] else _MOST_NAMES)
        }
        if any(ranks.values()):
            del unread[name := max(ranks, key=ranks.__getitem__)]
            yield field, name


def _rank(field: str, has_likely_name: bool, name: str, value: object) -> int:
    """How much a name and its value look like the field's, or 0 if they do not."""
    if field != "published_at":
        spaces = value.count(" ") if isinstance(value, str) else 0
        is_prose = field == "text" and spaces >= _SPACES_IN_PROSE
        return (has_likely_name or is_prose) * (1 + 1000 * has_likely_name + min(spaces, 999))
    has_time = not isinstance(value, int | float) and _is_time(value)
    if not has_time and not has_likely_name:
        return 0
    return 4 * has_time + 2 * has_likely_name + ("pub" in fold(name))


def _is_time(value: object) -> bool:
    try:
        return parse_time(value).year > 1990
    except BadRecord as error:
        return isinstance(error, AmbiguousDate)
