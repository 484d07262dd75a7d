"""The stream's publishers, for a reader who knows only a part of a name."""

from collections import Counter
from typing import Annotated

from msgspec import Struct

from clustering.model.outlets import outlet
from state.queries.answers import Source, about
from state.queries.reader import Reader
from state.search.folding import fold_all

_MOST_READ = 5000
_ANY_COUNT = range(1 << 53)


class Sources(Struct):
    """Publishers, each with its remembered articles."""

    sources: Annotated[list[Source], about("The most active first, among the 5,000 most active.")]


def find_sources(reader: Reader, part: str, limit: int) -> Sources:
    """Those whose names hold this part, whatever its case, accents and spaces."""
    counts = reader.scores(reader.keys.sources, _ANY_COUNT, 0, _MOST_READ)
    wanted, *names = (one.replace(" ", "") for one in fold_all([part, *dict(counts)]))
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for (source, count), name in zip(counts, names, strict=True):
        if wanted in name:
            totals[spellings.setdefault(outlet(source), source)] += int(count)
    return Sources([Source(*pair) for pair in totals.most_common(limit)])
