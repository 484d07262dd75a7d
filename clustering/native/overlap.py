"""Runs one stage of a batch on a second core, while the next stage takes its results."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(stage: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
    """As `map`. The stage takes the items in order, and may share no state with the caller."""
    if len(items) == 1:
        yield stage(items[0])
        return
    with ThreadPoolExecutor(1, "ahead") as thread:
        yield from thread.map(stage, items)
