"""JSON lines, or JSON values that are spread over lines or fill the file."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from clustering.decoding.bad_records import BadRecord
from consumer.input.entries import Item
from consumer.input.records import (
    JSON_ERRORS,
    LENIENT_JSON,
    MAX_RECORD_BYTES,
    Decoder,
    json_problem,
    too_large,
    without_trailing_commas,
)
from consumer.input.unpacking import Line, Lines, Unreadable, as_text
from consumer.input.wrappers import articles_in

_MOST_BROKEN = 100
"""Python scans the text from its start to describe each syntax error."""
_REMARKS = (b"//", b"```")
"""Comments, and the fence of what was copied from a page."""
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]++|(?://|```).*+)*+")


def read_json(first: Line, lines: Lines, decoder: Decoder) -> Iterator[Item]:
    """`first` opens with a bracket. Only JSON lines are read as they arrive."""
    head = [first]
    is_spread = len(first[1]) > MAX_RECORD_BYTES
    if not is_spread and not _is_json(opening := first[1].strip()):
        # Either the start of a longer value, or JSON lines that begin with a bad one.
        head += islice((line for line in lines if line[1].strip()), 1)
        is_spread = opening.endswith((b"{", b"[")) or opening.startswith(b"[{")
        is_spread = is_spread or (len(head) > 1 and head[1][1][:1] in b' \t"')
    if is_spread:
        return _values(as_text(first[0], b"".join(lines.rest(head))), first[0], decoder)
    return read_json_lines(chain(head, lines))


def read_json_lines(lines: Iterable[Line]) -> Iterator[Item]:
    for number, line in lines:
        if (record := line.strip().removesuffix(b",")) and not record.startswith(_REMARKS):
            yield number, record


def _is_json(line: bytes) -> bool:
    try:
        LENIENT_JSON.decode(line.decode(errors="replace"))
    except JSON_ERRORS:
        return False
    return True


def _values(text: str, number: int, decoder: Decoder) -> Iterator[Item]:
    """Takes the values one at a time, so that each has a line and a bad one spoils no other."""
    position = counted = broken = 0
    in_array = is_mended = False
    while (position := _skip(text, position)) < len(text):
        number += text.count("\n", counted, position)
        start = counted = position
        if text[start] == ("]" if in_array else "["):
            in_array, position = not in_array, start + 1
            continue
        try:
            value, position = LENIENT_JSON.raw_decode(text, start)
        except JSON_ERRORS as error:
            if not is_mended:
                text, is_mended = without_trailing_commas(text), True
                continue
            if isinstance(error, json.JSONDecodeError):
                error.pos -= start
            position = _next_object(text, start)
            broken += 1
            if position == len(text) or broken == _MOST_BROKEN:
                raise Unreadable(number, json_problem(error)) from None
            yield number, BadRecord(json_problem(error))
            continue
        articles = articles_in([value], decoder) or ()
        # No character takes more than four bytes.
        is_large = 4 * (position - start) > MAX_RECORD_BYTES
        yield from ((number, _checked(article) if is_large else article) for article in articles)
    if in_array:
        raise Unreadable(number, "the array is never closed: the file is cut short")


def _skip(text: str, position: int) -> int:
    found = _BETWEEN_VALUES.match(text, position)
    return found.end() if found else position


def _next_object(text: str, start: int) -> int:
    """Where the next object opens a line, no further indented than the value at `start`."""
    indent = min(start - text.rfind("\n", 0, start) - 1, 100)
    found = re.compile(rf"\n[ \t]{{0,{indent}}}(?=\{{)").search(text, start)
    return found.end() if found else len(text)


def _checked(article: object) -> object:
    try:
        size = len(json.dumps(article, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        return BadRecord(json_problem(error))
    return too_large(size) if size > MAX_RECORD_BYTES else article
