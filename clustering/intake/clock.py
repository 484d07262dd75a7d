"""Event time: a watermark that follows the articles' dates, and that no few of them can mislead."""

from collections.abc import Iterable

from clustering.model.rows import ProgressRow
from clustering.model.times import DAY

PROOF = 32
"""So many dates bear out a jump of the watermark. Until they have, it may also jump back."""
_FEWEST_WITNESSES = 3


class Clock:
    """Keeps the watermark in `progress`.

    A date that is near it moves it forward, and cancels one of the dates that are far from it. When
    those come to half as many as have borne it out, it jumps to them.
    """

    def __init__(self, progress: ProgressRow, window: int | None) -> None:
        self._progress, self._span = progress, window or 7 * DAY
        self.stride = self._span // 4
        """The most that one date can move it."""

    def witness(self, dates: Iterable[int | None]) -> list[int | None]:
        """Follow believable dates in order of arrival. Returns them, with each None filled in."""
        progress, filled = self._progress, []
        ahead, behind = progress.dates_ahead, progress.dates_behind
        for date in dates:
            watermark = progress.watermark
            filled.append(watermark if date is None else date)
            if date is None:
                continue
            if watermark is None or date > watermark + self.stride:
                self._doubt(ahead, date)
            elif date >= watermark - self._span:
                if date > watermark:
                    progress.watermark = date
                if ahead or progress.probation:
                    del ahead[:1], behind[:1]
                    progress.probation = max(progress.probation - 1, 0)
            elif progress.probation:
                self._doubt(behind, date)
        return [progress.watermark if date is None else date for date in filled]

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
        return min(self._progress.dates_ahead, default=now or 0)

    def _doubt(self, dates: list[int], date: int) -> None:
        progress = self._progress
        dates.append(date)
        support = 0 if progress.watermark is None else PROOF - progress.probation
        if (
            progress.watermark is not None
            and 0 < max(dates) - progress.watermark <= 2 * self.stride
        ):
            support = 0  # A weekend's silence: to be wrong about it costs little.
        if len(dates) < max(_FEWEST_WITNESSES, (support + 1) // 2):
            return
        dates.sort()
        watermark = dates[(len(dates) - 1) // 2]
        if dates is progress.dates_ahead and progress.watermark is not None:
            watermark = max(watermark, progress.watermark)
        for later in dates:  # As far as most of them go, and on from there in strides.
            if watermark < later <= watermark + self.stride:
                watermark = later
        progress.watermark, progress.probation = watermark, PROOF - len(dates)
        progress.dates_ahead[:] = [later for later in dates if later > watermark]
        progress.dates_behind.clear()
