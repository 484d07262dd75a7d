"""The edits of `starwire cluster --edits`."""

import codecs
from collections.abc import Iterable, Iterator

import msgspec

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import decode_edit
from clustering.model.edits import Submission
from clustering.model.rows import EditRow
from consumer.input.left_out import Problems


class EditFile:
    """JSON lines, or an array. As on the topic, an edit replaces an earlier one of the same id."""

    def __init__(self, name: str, content: bytes, problems: Problems) -> None:
        self._name, self._problems = name, problems
        latest: dict[str, Submission] = {}
        for number, line in _numbered(content.removeprefix(codecs.BOM_UTF8)):
            if line := line.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    edit = decode_edit(line)
                except BadRecord as reason:
                    problems.report(f"{name}:{number}", reason)
                else:
                    latest.pop(edit.id, None)
                    latest[edit.id] = Submission(edit.id, edit, origin=(0, number))
        self.submissions = list(latest.values())

    def report(self, refused: Iterable[EditRow]) -> None:
        for row in refused:
            assert row.origin
            self._problems.report(f"{self._name}:{row.origin[1]}", row.reason)


def _numbered(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each edit, with the number of the line on which it starts."""
    try:
        edits = msgspec.json.decode(content, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        yield from enumerate(content.splitlines(), 1)
        return
    number, position = 1, 0
    for edit in map(bytes, edits) if isinstance(edits, list) else [content.strip()]:
        start = content.index(edit, position)
        number, position = number + content.count(b"\n", position, start), start
        yield number, edit
