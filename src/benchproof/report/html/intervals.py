"""Where changes lie on the one axis that all comparisons share."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from benchproof.model.analysis import Comparison

_FARTHEST_PERCENT = 1000
_HALF_WIDTH = 46
_TICK_ROOM = 22
_TICKS = [digit * 10.0**power for power in range(-2, 3) for digit in (1, 2, 5)]


class IntervalBar(NamedTuple):
    """The positions of a bar's parts, in percent of the axis's width."""

    band: tuple[float, float]
    """The band covers the changes that are within the threshold."""
    ends: tuple[float, float] | None
    estimate: float
    beyond: bool
    """The estimate lies off the axis."""


class Axis:
    """An axis, linear near zero and logarithmic beyond, so a huge change hides no others."""

    def __init__(self, rows: Sequence[Comparison]) -> None:
        thresholds = [row.threshold_percent for row in rows if row.threshold_percent > 0]
        self._knee = min(max(median(thresholds or [1]), 0.01), 100)
        sizes = (
            abs(size or 0)
            for row in rows
            for size in (row.percent_change, row.low_percent, row.high_percent)
        )
        self._reach = min(max([3 * self._knee, *thresholds, *sizes]), _FARTHEST_PERCENT)

    def place(self, percent: float) -> float:
        share = math.asinh(percent / self._knee) / math.asinh(self._reach / self._knee)
        return round(50 + _HALF_WIDTH * min(max(share, -1), 1), 1)

    def ticks(self) -> list[tuple[float, str]]:
        ticks, last = [(50.0, "0")], 50.0
        for tick in _TICKS:
            if tick <= self._reach and self.place(tick) - last >= _TICK_ROOM:
                last = self.place(tick)
                ticks.append((last, f"+{tick:g}%"))
                if tick <= 100:
                    ticks.append((self.place(-tick), f"-{tick:g}%"))
        return ticks

    def interval(self, row: Comparison) -> IntervalBar:
        change = math.inf if row.percent_change is None else row.percent_change
        low, high, threshold = row.low_percent, row.high_percent, abs(row.threshold_percent)
        return IntervalBar(
            band=(self.place(-threshold), self.place(threshold)),
            ends=None if low is None or high is None else (self.place(low), self.place(high)),
            estimate=self.place(change),
            beyond=abs(change) > self._reach,
        )
