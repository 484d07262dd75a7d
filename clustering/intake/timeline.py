"""Gives a batch's articles their places in the window, and cuts the batch into steps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from clustering.intake.clock import WITNESSES, Clock
from clustering.ledger.ledger import Ledger
from clustering.model.documents import Document
from clustering.model.rows import ArticleRow, ProgressRow
from clustering.model.times import UNDATED, believable

_STEPS_PER_WINDOW = 8
_CHARACTERS_PER_STEP = 20_000_000
ARTICLES_PER_STEP = 10_000


class Arrival(NamedTuple):
    date: int
    """When it counts as published: what its similarity decays from."""
    document: Document
    article: ArticleRow


def schedule(
    arrivals: Sequence[tuple[Document, ArticleRow]],
    clock: Clock,
    progress: ProgressRow,
    ledger: Ledger,
    now: int | None,
) -> list[Arrival]:
    """Advance the watermark, and set each article's `time` and `arrival`. Returns them in order.

    An article dated beyond the watermark waits at the watermark. If later ones bear its date out,
    it moves there; if not, it expires with its neighbours and holds nothing open.
    """
    had_watermark = progress.watermark is not None
    dates = clock.witness([believable(article.published_at, now) for _, article in arrivals])
    watermark = progress.watermark
    ordered = [
        Arrival(UNDATED if date is None else date, *arrival)
        for date, arrival in zip(dates, arrivals, strict=True)
    ]
    ordered.sort(key=lambda arrival: arrival.date)
    for number, (_, _, article) in enumerate(ordered, progress.arrivals + 1):
        article.arrival = number
    progress.arrivals += len(ordered)
    if watermark is None:
        return ordered

    doubted = []
    for article in ledger.articles(progress.doubted if had_watermark else None):
        date = believable(article.published_at, now)
        if article.vertex is None:
            continue
        if date is not None and date > watermark:
            doubted.append(article.id)
        if article.time is None or (date is not None and article.time < date <= watermark):
            ledger.retime(article.id, watermark if date is None else min(date, watermark))
    for date, _, article in ordered:
        article.time = date if date <= watermark else watermark
        if date > watermark:
            doubted.append(article.id)
    progress.doubted = doubted[-WITNESSES:]
    return ordered


def steps(arrivals: list[Arrival], window: int | None) -> Iterator[list[Arrival]]:
    """Runs so short in event time that each can be clustered as of one moment, in little memory."""
    times = [arrival.article.time or 0 for arrival in arrivals]
    lengths = list(accumulate(len(one.title) + len(one.text) for _, one, _ in arrivals))
    start = 0
    while start < len(arrivals):
        end = bisect_right(lengths, lengths[start] + _CHARACTERS_PER_STEP)
        end = min(end, start + ARTICLES_PER_STEP)
        if window is not None:
            end = bisect_right(times, times[start] + window // _STEPS_PER_WINDOW, start, end)
        yield arrivals[start:end]
        start = end
