"""The edits of `starwire cluster --edits`."""

import codecs
from collections.abc import Iterable

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import decode_edit
from clustering.model.edits import Submission
from clustering.model.rows import EditRow
from consumer.input.left_out import Problems


class EditFile:
    """JSON lines. As on the topic, a line replaces an earlier one of the same id."""

    def __init__(self, name: str, lines: Iterable[bytes], problems: Problems) -> None:
        self._name, self._problems = name, problems
        latest: dict[str, Submission] = {}
        for number, line in enumerate(lines, 1):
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
