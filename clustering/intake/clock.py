"""Event time: the watermark that follows the articles' dates."""

from collections.abc import Iterable

from clustering.model.rows import ProgressRow
from clustering.model.times import DAY

WITNESSES = 5
"""The watermark jumps to the median of this many latest dates."""


class Clock:
    """Keeps the watermark in `progress`. No single date can move it far, or set it at the start."""

    def __init__(self, progress: ProgressRow, window: int | None) -> None:
        self._progress = progress
        self._stride = (window or 7 * DAY) // 4

    def witness(self, dates: Iterable[int | None]) -> list[int | None]:
        """Follow believable dates in order of arrival. Returns them, with each None filled in."""
        watermark, recent = self._progress.watermark, self._progress.recent_times
        filled = []
        for date in dates:
            filled.append(watermark if date is None else date)
            if date is None:
                continue
            recent.append(date)
            if watermark is None or date > watermark + self._stride:
                watermark = self._agreed(watermark, sorted(recent[-WITNESSES:]))
            elif date > watermark:
                watermark = date
        del recent[:-WITNESSES]
        self._progress.watermark = watermark
        return [watermark if date is None else date for date in filled]

    def after(self, idle: int, now: int | None) -> int | None:
        """The watermark after so long without input. It never overtakes the wall clock."""
        if not idle:
            return self._progress.watermark
        start = self.reading(now)
        return start + idle if now is None else max(start, min(start + idle, now))

    def reading(self, now: int | None) -> int:
        """The watermark, or the best guess at it while there is none."""
        if self._progress.watermark is not None:
            return self._progress.watermark
        return min(self._progress.recent_times, default=now or 0)

    def _agreed(self, watermark: int | None, dates: list[int]) -> int | None:
        """Jump as far as most of the sorted dates go, and stride on from there."""
        if len(dates) <= WITNESSES // 2:
            return watermark
        median = dates[(len(dates) - 1) // 2]
        watermark = median if watermark is None else max(watermark, median)
        for date in dates:
            if watermark < date <= watermark + self._stride:
                watermark = date
        return watermark
