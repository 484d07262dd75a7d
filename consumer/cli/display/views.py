"""The two ways to show events as they come: a live table, or JSON lines."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import msgspec

from clustering.model.events import Event, StorylineEvent

Show = Callable[[Sequence[Event | StorylineEvent]], None]

_encode_lines = msgspec.json.Encoder().encode_lines


@contextmanager
def event_view(
    readable: bool, min_size: int, caption: str, storylines: bool = False
) -> Iterator[Show]:
    """Yields a function to call with new events, and often with none, to keep the view fresh."""
    if not readable:
        yield partial(_print_lines, min_size)
        return
    from consumer.cli.display.board import Board

    with Board(min_size, caption, storylines) as board:
        yield board.show


def _print_lines(min_size: int, events: Sequence[Event | StorylineEvent]) -> None:
    sys.stdout.buffer.write(_encode_lines([event for event in events if event.size >= min_size]))
    sys.stdout.buffer.flush()
