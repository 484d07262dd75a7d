"""A file's bytes, uncompressed and in UTF-8, as blocks of whole lines."""

import codecs
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import IO, Any

from isal import isal_zlib

from consumer.input.records import MAX_RECORD_BYTES

BLOCK = 2 << 20
LONGEST_LINE = 256 * MAX_RECORD_BYTES
"""A whole JSON array may be one line. Past this, the file is not read on."""
LONGEST_VALUE = 4 * MAX_RECORD_BYTES
"""Nor is it past a cell or a stretch without quotes that is this long."""
MOST_GROWTH = 300
"""How many times its size a file may expand. News expands less than tenfold."""
ROW_COST = 100
"""Bytes. Each line or row counts for this much more, as even an empty one takes time."""

_HARMLESS = 16 * MAX_RECORD_BYTES
_COMPRESSED = {b"\x1f\x8b": "isal.igzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
# What Excel saves: Unicode, and the code pages of Windows.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949"]
_ENCODINGS += ["gb18030", "big5hkscs", "mac-roman", *(f"cp125{digit}" for digit in range(9))]

Line = tuple[int, bytes]


class Unreadable(Exception):
    """The file cannot be read past this line. Without one, past the last line that was read."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Refused(Unreadable):
    """None of the file can be trusted."""


def check_growth(stored: int, expanded: int, harmless: int = _HARMLESS) -> None:
    if expanded > max(harmless, MOST_GROWTH * stored):
        raise Refused(None, f"the file expands to over {MOST_GROWTH} times its size")


class _Counted(io.RawIOBase):
    """Gives little at a time, so that `taken` is close to what has been used."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.taken = file, 0

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto1(memoryview(buffer)[: 1 << 16])
        self.taken += count
        return count


def is_compressed(file: io.BufferedReader) -> bool:
    return file.peek(8).startswith(tuple(_COMPRESSED))


def chunks(file: io.BufferedReader) -> Iterator[bytes]:
    """What the file holds, as it arrives."""
    if not is_compressed(file):
        yield from iter(lambda: file.read1(BLOCK), b"")
        return
    start, stored, expanded = file.peek(8), _Counted(file), 0
    library = next(name for magic, name in _COMPRESSED.items() if start.startswith(magic))
    opened: Callable[[Any], IO[bytes]] = import_module(library).open
    try:
        with opened(stored) as unpacked:
            while chunk := unpacked.read1(1 << 16):  # type: ignore[attr-defined]
                expanded += len(chunk) + ROW_COST * max(chunk.count(b"\n"), chunk.count(b"\r"))
                check_growth(stored.taken, expanded)
                yield chunk
    except (EOFError, OSError, isal_zlib.error, lzma.LZMAError):  # type: ignore[misc]
        raise Unreadable(None, "the compressed data is cut short or damaged") from None


def in_blocks(pieces: Iterable[bytes], least: int) -> Iterator[bytes]:
    """The same bytes, cut at the ends of lines into blocks of at least this size."""
    held: list[bytes] = []
    size = unquoted = 0
    try:
        for piece in pieces:
            cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            size += len(piece)
            unquoted = 0 if cut or b'"' in piece else unquoted + len(piece)
            if unquoted > LONGEST_VALUE or size > LONGEST_LINE:
                raise Unreadable(None, f"a line is too long, at over {size:,} bytes")
            if cut and size >= least:
                yield b"".join([*held, memoryview(piece)[:cut]])
                held, size = [piece[cut:]], len(piece) - cut
            else:
                held.append(piece)
    except Unreadable:
        ended = max((n for n, piece in enumerate(held, 1) if b"\n" in piece), default=0)
        if whole_lines := b"".join(held[:ended]).rpartition(b"\n")[0]:
            yield whole_lines + b"\n"
        raise
    if size:
        held = [b"".join(held)]
        yield held.pop()


def in_utf8(blocks: Iterator[bytes], note: Callable[[str], None]) -> Iterator[bytes]:
    """The first lines with more than ASCII show the encoding, of which `note` is told."""
    for block in blocks:
        if not block.isascii():
            import chardet

            sample = b"".join(line for line in block.splitlines(True) if not line.isascii())
            found = chardet.detect(sample, include_encodings=_ENCODINGS)
            encoding, rest = (found["encoding"] or "utf-8").lower(), chain([block], blocks)
            if not encoding.startswith("utf"):
                note(f"read as {encoding}; if letters are wrong, save the file as UTF-8")
            try:
                texts = map(str.encode, codecs.iterdecode(rest, encoding))
                yield from rest if encoding.startswith("utf-8") else in_blocks(texts, 0)
            except UnicodeError:
                raise Refused(None, f"this is not all {encoding}; save it as UTF-8") from None
            return
        yield block


class Lines:
    """Numbered lines, with their ends but without the byte order marks of files that were joined.

    A reader that needs no lines can take the `rest` instead.
    """

    def __init__(self, blocks: Iterator[bytes], number: int = 1) -> None:
        self._blocks = blocks
        self._block: Iterator[bytes] = iter(())
        self._lines = self._read(number)

    def __iter__(self) -> Iterator[Line]:
        return self._lines

    def rest(self, taken: Iterable[Line] = ()) -> Iterator[bytes]:
        """The blocks that are left, beginning with lines that were `taken` too soon."""
        return chain([b"".join(chain((line for _, line in taken), self._block))], self._blocks)

    def _read(self, number: int) -> Iterator[Line]:
        try:
            for block in self._blocks:
                # Looking for one byte is far quicker than splitting.
                self._block = iter(block.splitlines(True)) if b"\r" in block else io.BytesIO(block)
                for line in self._block:
                    yield number, line.removeprefix(codecs.BOM_UTF8)
                    number += 1
        except Unreadable as error:
            error.line = error.line or number
            raise


def as_text(number: int, lines: bytes) -> str:
    try:
        return lines.decode()
    except UnicodeDecodeError as error:
        number += lines.count(b"\n", 0, error.start)
        raise Refused(number, "this is not UTF-8 text; save it as UTF-8") from None
