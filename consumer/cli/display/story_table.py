"""Stories as a table. Every cell is plain text, whatever an article holds."""

import heapq
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Protocol

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from clustering.model.chronicle import Storyline
from clustering.model.events import StorylineEvent
from consumer.errors import counted, printable

_KEYWORDS = 4
_ROOM_FOR_TIME = 90
_ROOM_FOR_KEYWORDS = 120
_MORE = "--top shows more; a pipe or a file gets them all, as JSON."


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
    return _table(columns, fresh)


def storyline_table(
    storylines: Iterable[Storyline | StorylineEvent], width: int, fresh: Iterable[int] = ()
) -> Table:
    rows = list(storylines)
    columns = [
        (Column("Articles", justify="right", style="bold"), [f"{s.articles:,}" for s in rows]),
        (Column("Stories", justify="right"), [f"{s.size:,}" for s in rows]),
        (Column("Name", ratio=1), [s.name for s in rows]),
    ]
    if width >= _ROOM_FOR_TIME and any(s.last_published_at for s in rows):
        for title, end in (("Since (UTC)", "first_published_at"), ("Latest", "last_published_at")):
            columns.append(
                (Column(title, style="dim"), [spell_time(getattr(s, end)) for s in rows])
            )
    return _table(columns, fresh)


def _table(columns: list[tuple[Column, list[str]]], fresh: Iterable[int]) -> Table:
    table = Table(*(c for c, _ in columns), box=box.SIMPLE_HEAD, show_edge=False, expand=True)
    for column in table.columns:
        column.no_wrap = True
    highlighted = set(fresh)
    for number, cells in enumerate(zip(*(cells for _, cells in columns), strict=True)):
        style = "green" if number in highlighted else None
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    return table


def print_stories(stories: Sequence[Described], articles: int, top: int) -> None:
    """The `top` stories with most outlets, and a line on the whole."""
    console = Console(highlight=False)
    if stories:
        console.print(story_table(heapq.nlargest(top, stories, key=_rank), console.width), "")
    shared = sum(story.size > 1 for story in stories)
    console.print(
        f"{counted(articles, 'article')} in {counted(len(stories), 'story', 'stories')}, "
        f"{shared:,} with more than one article."
    )
    if len(stories) > top:
        console.print(_MORE, style="dim")


def _rank(story: Described) -> tuple[bool, int, int]:
    """Routine series come last. In a story without sources, each article counts as one."""
    return not story.routine, story.sources or story.size, story.size


def print_storylines(storylines: Sequence[Storyline], top: int) -> None:
    """The first `top` of those that have several stories, and a line on the whole."""
    console, several = Console(highlight=False), [one for one in storylines if one.size > 1]
    if several:
        console.print(storyline_table(several[:top], console.width), "")
    console.print(
        f"{counted(sum(one.size for one in storylines), 'story', 'stories')} in "
        f"{counted(len(storylines), 'storyline')}, {len(several):,} with more than one story."
    )
    if len(several) > top:
        console.print(_MORE, style="dim")


def spell_time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""
