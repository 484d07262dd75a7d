"""Stories as a table. Every cell is plain text, whatever an article holds."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Protocol

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from consumer.errors import counted, printable

_KEYWORDS = 4
_ROOM_FOR_TIME = 90
_ROOM_FOR_KEYWORDS = 120


class Described(Protocol):
    """What an event and a folded story have in common."""

    size: int
    sources: int
    headline: str
    routine: bool
    keywords: list[str]
    last_published_at: datetime | None


def story_table(stories: Iterable[Described], width: int, fresh: Iterable[int] = ()) -> Table:
    """One line a story. The rows numbered in `fresh` are highlighted."""
    rows = list(stories)
    columns = [
        (Column("Articles", justify="right", style="bold"), [f"{s.size:,}" for s in rows]),
        (Column("Headline", ratio=2), ["(routine) " * s.routine + s.headline for s in rows]),
    ]
    if any(s.sources for s in rows):
        columns.insert(1, (Column("Sources", justify="right"), [f"{s.sources:,}" for s in rows]))
    if width >= _ROOM_FOR_KEYWORDS:
        keywords = [", ".join(s.keywords[:_KEYWORDS]) for s in rows]
        columns.append((Column("Keywords", ratio=1, style="cyan"), keywords))
    if width >= _ROOM_FOR_TIME and any(s.last_published_at for s in rows):
        times = [spell_time(s.last_published_at) for s in rows]
        columns.append((Column("Latest (UTC)", style="dim"), times))
    table = Table(*(c for c, _ in columns), box=box.SIMPLE_HEAD, show_edge=False, expand=True)
    for column in table.columns:
        column.no_wrap = True
    highlighted = set(fresh)
    for number, cells in enumerate(zip(*(cells for _, cells in columns), strict=True)):
        style = "green" if number in highlighted else None
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    return table


def print_stories(stories: Sequence[Described], articles: int, top: int) -> None:
    """The first `top` stories, and a line on the whole."""
    console = Console(highlight=False)
    if stories:
        console.print(story_table(stories[:top], console.width), "")
    shared = sum(story.size > 1 for story in stories)
    console.print(
        f"{counted(articles, 'article')} in {counted(len(stories), 'story', 'stories')}, "
        f"{shared:,} with more than one article."
    )
    if len(stories) > top:
        console.print("--top shows more; a pipe or a file gets them all, as JSON.", style="dim")


def spell_time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""
