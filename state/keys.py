"""The names of a stream's keys in Redis."""

from collections.abc import Iterator
from typing import Self

from state.codec import Tables


class Keys:
    """One for the head, one for each table under the table's name, and one for each index.

    They share a hash tag, so that on Redis Cluster one script can use them all.
    """

    head: str
    articles: str
    vertices: str
    clusters: str
    members: str
    """Sorted set of "cluster time article", which sorts by cluster and then by time."""
    by_time: str
    """Sorted set of every listed story. The next two have those of more than one article."""
    by_size: str
    by_breadth: str
    words: str
    """Hash of each listed story's headline and keywords, folded."""
    recent: str
    """List of what the latest writes touched, newest first."""

    def __init__(self, start: str, end: str = "") -> None:
        self._start = start
        for name in KEY_NAMES:
            setattr(self, name, f"{start}:{name}{end}")

    @classmethod
    def of(cls, prefix: str, stream: str) -> Self:
        return cls(f"{prefix}:{{{stream}}}")

    def staging(self) -> "Keys":
        """Where a rewrite is put together before it is swapped in."""
        return Keys(self._start, ":staging")

    def __iter__(self) -> Iterator[str]:
        return (getattr(self, name) for name in KEY_NAMES)


KEY_NAMES = tuple(dict.fromkeys(["head", *Tables._fields, *Keys.__annotations__]))
"""In the order in which the scripts take the keys."""
