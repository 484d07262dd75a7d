"""Runs one stage of a batch on a second core, while the next stage takes its results."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAD = 4
"""The most results that wait to be taken, which bounds their memory."""


def ahead(stage: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
    """As `map`. The stage takes the items in order, and may share no state with the caller."""
    with ThreadPoolExecutor(1, "ahead") as thread:
        coming = deque(thread.submit(stage, item) for item in items[:_LEAD])
        for item in items[_LEAD:]:
            coming.append(thread.submit(stage, item))
            yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
