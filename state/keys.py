"""The names of a stream's keys in Redis."""

from collections.abc import Iterator
from typing import Self

from state.codec import Tables

_RETIRED = ("words", "chapters", "shelves", "cards")


class Keys:
    """One for the head, one for each table under the table's name, and one for each index.

    They share a hash tag, so that on Redis Cluster one script can use them all.
    """

    head: str
    articles: str
    vertices: str
    clusters: str
    edits: str
    storylines: str
    members: str
    """Sorted set of "cluster time article", which sorts by cluster and then by time."""
    groups: str
    """The same members, sorted first by source, language and the clusters that they are in."""
    merges: str
    """Hash from a merged cluster to its survivor. "+id" lists those that left members to id."""
    by_time: str
    """Sorted set of every open, published story, by the time of its latest article."""
    by_size: str
    """Sorted set of those with several articles, by their number."""
    by_breadth: str
    """The same stories, by the best rank score that each could have."""
    by_surge: str
    """Sorted set of the listed stories that have gained an independent source."""
    by_day: str
    """Sorted set of "day cluster", scored by the day and then by the cluster's articles on it."""
    storyline_members: str
    """Sorted set of "storyline time cluster", which sorts by storyline and then by time."""
    by_volume: str
    """Sorted set of the open storylines of several stories, by size and recency."""
    postings: str
    """Hash of the lists that `state.search.postings` describes."""
    segments: str
    """Sorted set of the segments in `postings`, scored by their number of articles."""
    by_arrival: str
    """Hash of each article's clusters and id, by its number of arrival."""
    sources: str
    """Sorted set of the articles' sources as they are spelled, scored by their articles."""
    headlines: str
    """Hash of the texts of the standing headlines and names, by their edits' ids."""
    recent: str
    """List of the ids of the rows that the latest writes changed, newest first."""

    def __init__(self, start: str, end: str = "") -> None:
        self._start = start
        for name in KEY_NAMES:
            setattr(self, name, f"{start}:{name}{end}")

    @classmethod
    def of(cls, prefix: str, stream: str) -> Self:
        return cls(f"{prefix}:{{{stream}}}")

    @property
    def pulse(self) -> str:
        """A heartbeat, which expires unless a leader hears from Kafka. It is not state."""
        return f"{self._start}:pulse"

    @property
    def questions(self) -> str:
        """List of the documents that other instances want the leader to match. It is not state."""
        return f"{self._start}:questions"

    def answer(self, question: str) -> str:
        return f"{self._start}:answer:{question}"

    @property
    def retired(self) -> list[str]:
        """The keys that only an earlier format had, with their staging copies."""
        return [f"{self._start}:{name}{end}" for name in _RETIRED for end in ("", ":staging")]

    def staging(self) -> "Keys":
        """Where a rewrite is put together before it is swapped in."""
        return Keys(self._start, ":staging")

    def __iter__(self) -> Iterator[str]:
        return (getattr(self, name) for name in KEY_NAMES)


KEY_NAMES = tuple(dict.fromkeys(["head", *Tables._fields, *Keys.__annotations__]))
"""In the order in which the scripts take the keys."""
