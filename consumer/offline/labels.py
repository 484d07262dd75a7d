"""The true stories of a labelled file. They are set aside here: the engine never sees them."""

import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from unicodedata import normalize

from clustering.model.documents import Document
from consumer.errors import BadRecord
from consumer.input.csv_files import MISSING
from consumer.input.files import Entry
from consumer.input.records import look_up

_SEPARATOR = re.compile(r"[;|]")
_LONGEST_LIST = 10_000


class Labels:
    def __init__(self, field: str) -> None:
        self._field = field
        self.by_id: dict[str, frozenset[str]] = {}

    def collect(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Passes the entries on, as bad ones if their labels cannot be read."""
        for entry in entries:
            if isinstance(entry.record, Document):
                try:
                    found = look_up(entry.fields or {}, self._field)
                    if labels := frozenset(filter(None, map(self._label, _listed(found)))):
                        self.by_id[entry.record.id] = labels
                except BadRecord as error:
                    entry = entry._replace(record=error)
            yield entry

    def _label(self, value: object) -> str:
        if isinstance(value, dict | list):
            raise BadRecord(f"{self._field} must be a string, a number or an array of them")
        text = " ".join(normalize("NFKC", str(value)).casefold().split()).removesuffix(".")
        # A data frame writes whole numbers as 17.0 once their column has a gap.
        return "" if text in MISSING else re.sub(r"^(\d+)\.0$", r"\1", text)


def _listed(value: object) -> list[object]:
    """A spreadsheet's cell holds several labels as `a; b` or as `['a', 'b']`."""
    if isinstance(value, str) and value.startswith("[") and len(value) < _LONGEST_LIST:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = literal_eval(value)
    if isinstance(value, str):
        return [*_SEPARATOR.split(value)]
    return value if isinstance(value, list) else [value]
