"""The true stories of a labelled file. They are set aside here: the engine never sees them."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.field_names import look_up, spelled
from clustering.decoding.field_values import MISSING
from clustering.model.documents import Document
from consumer.input.cells import as_literal
from consumer.input.entries import Entry

_SEPARATOR = re.compile(r"[;|]")
_LONGEST_LABEL = 1000


class Labels:
    def __init__(self, field: str) -> None:
        self._field = field
        self.by_id: dict[str, frozenset[str]] = {}

    def collect(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Passes the entries on, as bad ones if their labels cannot be read."""
        for entry in entries:
            if isinstance(entry.record, Document):
                try:
                    fields = entry.fields or {}
                    found = look_up(fields, spelled(fields, self._field))
                    if labels := frozenset(filter(None, map(self._label, _listed(found)))):
                        self.by_id[entry.record.id] = labels
                except BadRecord as error:
                    entry.record = error
            yield entry

    def _label(self, value: object) -> str:
        if isinstance(value, dict | list):
            raise BadRecord(f"{self._field} must be a string, a number or an array of them")
        text = " ".join(
            normalize("NFKC", str(value)[:_LONGEST_LABEL]).casefold().split()
        ).removesuffix(".")
        # A data frame writes whole numbers as 17.0 once their column has a gap.
        return "" if text in MISSING else re.sub(r"^(\d+)\.0$", r"\1", text)


def _listed(value: object) -> list[object]:
    """A spreadsheet's cell holds several labels as `a; b` or as `['a', 'b']`."""
    if isinstance(value, str) and value.startswith("["):
        # NumPy puts no commas between the items of an array.
        value = as_literal(re.sub(r"'\s+'", "', '", value))
    if isinstance(value, str):
        return [*_SEPARATOR.split(value)]
    return value if isinstance(value, list) else [value]
