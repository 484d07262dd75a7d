"""Tells a file's format from its first lines, and decodes its records."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from clustering.model.documents import Record
from consumer.errors import BadRecord, CommandError, excerpt, say
from consumer.input.csv_files import as_header, read_csv
from consumer.input.json_files import read_json, read_json_lines
from consumer.input.names import hints, respell
from consumer.input.records import Decoder, as_object, look_up, parse_json
from consumer.input.text import STANDARD_INPUT, Item, Line, NotText, Unreadable, as_text, read_lines

_PREAMBLE_LINES = 30
_CSV = {".csv", ".tsv"}
_JSON = {".json", ".jsonl", ".ndjson"}


class Entry(NamedTuple):
    place: str
    """Where it starts, as FILE:LINE."""
    record: Record | BadRecord
    fields: dict[str, Any] | None = None
    """All that the file has for it, unless it was clean JSON and nobody asked."""


def read_file(name: str, decoder: Decoder, extra: Iterable[str] = ()) -> Iterator[Entry]:
    """A file's records as they arrive. With `extra` names, every entry keeps its fields.

    Raises CommandError if the file is of no known format, or lacks a field that was asked for.
    """
    shown = "standard input" if name == STANDARD_INPUT else name
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    with closing(read_lines(name)) as lines:
        try:
            head = list(islice(filter(_opening, lines), 1))
            if head and _opening(head[0]) == b"<" and suffix not in _CSV | _JSON:
                from consumer.input.feed_files import read_feed

                content = b"\n".join(line for _, line in chain(head, lines)).lstrip()
                yield from decode_items(read_feed(content), f"{shown}: item ", Decoder(), extra)
            elif head:
                items = _items(chain(head, lines), suffix, decoder.names, shown)
                yield from decode_items(items, f"{shown}:", decoder, extra)
        except NotText as error:
            raise CommandError(f"{shown}:{error.line}: {error}") from None
        except Unreadable as error:
            yield Entry(f"{shown}:{error.line}", BadRecord(f"{error}; the rest is not read"))


def decode_items(
    items: Iterable[Item], prefix: str, decoder: Decoder, extra: Iterable[str] = ()
) -> Iterator[Entry]:
    asked = {*decoder.fields.values(), *extra}
    names = frozenset((*decoder.names.values(), *asked))
    unseen = set(asked)
    example: dict[str, Any] | None = None
    clean = False
    previous = nth = 0
    for number, item in items:
        previous, nth = number, nth + 1 if number == previous else 1
        place = f"{prefix}{number}" if nth == 1 else f"{prefix}{number} (record {nth})"
        fields = None
        try:
            if isinstance(item, BadRecord):
                raise item
            if clean and isinstance(item, bytes) and (document := decoder.from_clean_json(item)):
                yield Entry(place, document)
                continue
            spelled = as_object(parse_json(item)) if isinstance(item, bytes) else item
            fields = respell(spelled, names)
            if example is None:
                # The first record shows whether the rest can skip the search for other spellings.
                example, clean = spelled, not asked and fields is spelled
                for hint in hints(spelled, decoder.names):
                    say(f"{place}: note: {hint}")
            if unseen:
                unseen -= {name for name in unseen if name in fields or look_up(fields, name)}
            yield Entry(place, decoder.from_object(fields), fields)
        except BadRecord as error:
            yield Entry(place, error, fields)
    if unseen and example is not None:
        listed = ", ".join(excerpt(name, 30) for name in islice(example, 12))
        source = prefix.rpartition(":")[0]
        raise CommandError(f"{source} has no field {min(unseen)!r}; its first record has {listed}")


def _opening(line: Line) -> bytes:
    return line[1].lstrip()[:1]


def _items(
    lines: Iterator[Line], suffix: str, names: Mapping[str, str], shown: str
) -> Iterator[Item]:
    head: list[Line] = []
    headers: list[Any] = []
    for line in islice(lines, _PREAMBLE_LINES):
        if suffix not in _CSV and not headers and _opening(line) in (b"{", b"["):
            return chain(read_json_lines(head), read_json(line, lines, names))
        head.append(line)
        if header := as_header(line[1].decode(errors="replace"), names):
            headers.append((header, len(head)))
            # A row such as `Title,My export` may still turn out to be above the real header.
            if header.known > 1:
                break
    if headers:
        header, used = max(headers, key=lambda found: found[0][:2])
        return read_csv(header, head[used - 1][0], chain(head[used:], lines), names)
    start = as_text(head[0]).strip()
    if suffix in _JSON:
        return read_json_lines(chain(head, lines))
    raise CommandError(
        f"{shown} is not JSON, a feed, or CSV with a column {names['title']!r} or "
        f"{names['text']!r}: it starts {excerpt(start, 100)}; "
        "to name the column, pass --field text=NAME"
    )
