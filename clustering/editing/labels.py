"""What a story's edits say of it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from clustering.editing.conflicts import standing
from clustering.model.rows import EditRow

_MOST_LISTED = 50


class Labels(NamedTuple):
    edits: tuple[str, ...] | None
    is_edited: bool
    text: str | None
    headlines: list[EditRow]
    """Its headline edits, of which the latest stands and overrides the others."""


def labelled(rows: Sequence[EditRow]) -> Labels:
    """`rows` are the edits that concern one story, oldest first."""
    listed = tuple(row.edit.id for row in rows[-_MOST_LISTED:]) or None
    if not (headlines := [row for row in rows if row.edit.action == "headline"]):
        return Labels(listed, any(standing(rows)), None, [])
    *earlier, latest = headlines
    headlines = [replace(row, status="overridden", overridden_by=latest.edit.id) for row in earlier]
    headlines.append(replace(latest, status="standing", overridden_by=None))
    return Labels(listed, True, latest.edit.text, headlines)
