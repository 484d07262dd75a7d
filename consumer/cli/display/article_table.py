"""Every article with its story and storyline, as CSV for a spreadsheet."""

import codecs
import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from clustering.model.chronicle import Storyline
from clustering.model.table import Story
from consumer.errors import printable

_COLUMNS = "id title published_at source url lang reprint_of primary"
_COLUMNS += " cluster_id headline story_size story_sources storyline_id storyline"
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20](?![\d.]*\Z)")
"""A spreadsheet runs a cell that starts like this, unless it is only a number."""


def print_articles(stories: Sequence[Story], storylines: Iterable[Storyline]) -> None:
    """The byte order mark tells Excel that it is UTF-8. Times are in UTC."""
    text = codecs.getwriter("utf-8-sig")(sys.stdout.buffer)
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(_COLUMNS.split())
    shown = (lambda cell: printable(_inert(cell))) if sys.stdout.isatty() else _inert
    for row in _rows(stories, {one.storyline_id: one.name for one in storylines}):
        table.writerow([shown(cell) if isinstance(cell, str) else cell for cell in row])


def _rows(stories: Sequence[Story], names: dict[str, str]) -> Iterator[tuple[object, ...]]:
    for story in stories:
        storyline = story.storyline_id, names.get(story.storyline_id, story.headline)
        about = story.cluster_id, story.headline, story.size, story.sources, *storyline
        for one in story.members:
            time = one.published_at and one.published_at.isoformat(" ", "seconds")[:19]
            own = one.id, one.title, time, one.source, one.url, one.lang, one.reprint_of
            yield *own, int(one.primary), *about


def _inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
