"""Tells a file's format from its start, and hands it to the reader of that format."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO, cast

from clustering.decoding.bad_records import BadRecord
from consumer.errors import CommandError, say
from consumer.input.cells import PREAMBLE_ROWS, Header, no_header
from consumer.input.csv_files import csv_header, read_csv
from consumer.input.entries import Entries, Entry, Item
from consumer.input.feed_lists import is_feed, listed_feeds, outlined_feeds
from consumer.input.json_files import read_json, read_json_lines
from consumer.input.records import MAX_RECORD_BYTES, Decoder
from consumer.input.unpacking import (
    BLOCK,
    Line,
    Lines,
    Refused,
    Unreadable,
    check_growth,
    chunks,
    in_blocks,
    in_utf8,
    is_compressed,
)

_CSV = {".csv", ".tsv"}
_JSON = {".json", ".jsonl", ".ndjson"}
_ZIP, _ARROW = b"PK\x03\x04", (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_UNREAD = {b"\xd0\xcf\x11\xe0": "an old or encrypted workbook", b"\x28\xb5\x2f\xfd": "Zstandard"}
_OPENING = re.compile(rb"(?:\xef\xbb\xbf|\s)*+(.?)")


@dataclass(frozen=True)
class FileReader:
    """With `extra` names, every entry keeps its fields. A list of feeds goes to `subscribe`."""

    name: str
    decoder: Decoder
    extra: Sequence[str]
    subscribe: Callable[[str], None]
    is_member: bool = False

    def read(self, file: io.BufferedReader) -> Iterator[Entry]:
        """The records as they arrive. Raises CommandError if none of them can be trusted."""
        try:
            is_packed, pieces = is_compressed(file), chunks(file)
            start = next(pieces, b"")
            pieces = chain([start], pieces)
            if kind := _UNREAD.get(start[:4]):
                raise Refused(None, f"{kind} cannot be read; save it as xlsx, CSV or JSON")
            if not start.startswith((_ZIP, *_ARROW)):
                yield from self._text(start, pieces, is_live=not file.seekable())
                return
            with ExitStack() as stack:
                whole: IO[bytes] = file
                if is_packed or not file.seekable():
                    whole = stack.enter_context(TemporaryFile())
                    whole.writelines(pieces)
                size = whole.seek(0, io.SEEK_END)
                whole.seek(0)
                yield from (self._zip if start.startswith(_ZIP) else self._arrow)(whole, size)
        except Unreadable as error:
            place = f"{self.name}:{error.line}" if error.line else self.name
            if isinstance(error, Refused):
                raise CommandError(f"{place}: {error}") from None
            yield Entry(place, BadRecord(f"{error}; the rest is not read"))

    def _entries(self, items: Iterable[Item], part: str = ":") -> Iterator[Entry]:
        return Entries(self.name + part, self.decoder, self.extra).of(items)

    def _arrow(self, file: IO[bytes], size: int) -> Iterator[Entry]:
        from consumer.input.arrow_files import read_arrow

        return self._entries(read_arrow(file, size, self.decoder, self.extra), ": row ")

    def _zip(self, file: IO[bytes], size: int) -> Iterator[Entry]:
        import zipfile
        import zlib

        try:
            archive = zipfile.ZipFile(file)
            # No more is ever read of a member than the size that it states.
            check_growth(size, sum(m.file_size for m in archive.infolist()), 2 * MAX_RECORD_BYTES)
            if "[Content_Types].xml" in archive.namelist():
                from consumer.input.workbooks import read_workbook

                for sheet, items in read_workbook(file, size, self.decoder):
                    yield from self._entries(items, f"{sheet}:")
                return
            if self.is_member or "mimetype" in archive.namelist():
                raise Refused(None, "this kind of zip file cannot be read; use xlsx, CSV or JSON")
            for member in archive.infolist():
                if not member.is_dir() and not PurePath(member.filename).name.startswith("."):
                    inner = replace(self, name=f"{self.name}/{member.filename}", is_member=True)
                    yield from inner.read(cast(io.BufferedReader, archive.open(member)))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            OSError,
            ValueError,
        ) as error:
            raise Refused(None, f"the zip file cannot be read: {error}") from None

    def _text(self, start: bytes, pieces: Iterator[bytes], is_live: bool) -> Iterator[Entry]:
        suffix = PurePath(re.sub(r"\.(gz|bz2|xz)$", "", self.name.lower())).suffix
        blocks = in_blocks(pieces, 0 if is_live else BLOCK // 2)
        # JSON is UTF-8 and XML names its own encoding, unless Windows saved them as UTF-16.
        is_known = suffix in _JSON or (_opening(start) in b"{[<" and suffix not in _CSV)
        if is_recoded := not is_known or b"\0" in start[:4]:
            blocks = in_utf8(blocks, lambda note: say(f"{self.name}: note: {note}"))
        lines = Lines(blocks)
        first = next((line for line in lines if line[1].strip()), None)
        if first is None:
            return iter(())
        if _opening(first[1]) == b"<" and suffix not in _CSV | _JSON:
            return self._xml(b"".join(lines.rest([first])).lstrip(), is_recoded)
        return self._entries(self._items(first, lines, suffix, is_live))

    def _xml(self, content: bytes, is_utf8: bool) -> Iterator[Entry]:
        if re.search(rb"<opml\b", content[:2000]):
            return self._entries(self._subscribed(outlined_feeds(content)), ": outline ")
        from consumer.input.feed_files import FeedReader

        kind = "application/xml" + "; charset=utf-8" * is_utf8
        items = FeedReader(self.name, date_order=self.decoder.date_order).read(content, kind)
        return replace(self, decoder=Decoder())._entries(items, ": item ")

    def _items(self, first: Line, lines: Lines, suffix: str, is_live: bool) -> Iterator[Item]:
        head: list[Line] = []
        headers: list[Header] = []
        for line in islice(chain([first], lines), PREAMBLE_ROWS):
            if not any(header.rank[0] for header in headers):
                if suffix not in _CSV and _opening(line[1]) in (b"{", b"["):
                    return chain(read_json_lines(head), read_json(line, lines, self.decoder))
                is_first = all(_opening(text) in b"#" for _, text in head)
                if (
                    is_first
                    and is_feed(line[1][:8].decode("latin-1"))
                    and len(line[1].split()) == 1
                ):
                    return self._subscribed(listed_feeds(chain([line], lines)))
            head.append(line)
            headers.append(csv_header(line, self.decoder))
            # A row such as `Title,My export` may still turn out to be above the real header.
            if headers[-1].rank[0] > 1:
                break
        header = max(headers, key=lambda found: found.rank)
        if header.rank[0]:
            below = (line for line in head if line[0] > header.number)
            return read_csv(header, lines.rest(below), is_live)
        if suffix in _JSON:
            return read_json_lines(chain(head, lines))
        raise Refused(None, f"this is not JSON or a feed, and {no_header(headers, self.decoder)}")

    def _subscribed(self, addresses: Iterable[tuple[int, str | BadRecord]]) -> Iterator[Item]:
        for number, address in addresses:
            if isinstance(address, BadRecord):
                yield number, address
            else:
                self.subscribe(address)


def _opening(text: bytes) -> bytes:
    found = _OPENING.match(text)
    return found[1] if found else b""
