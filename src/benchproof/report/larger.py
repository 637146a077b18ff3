"""What a larger input than the tests' own has shown of a function."""

import math
from collections.abc import Iterator
from itertools import pairwise

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.tested import STEEPER, LargerInput, series_key
from benchproof.report.growth import word

_COSTS = {
    "time": ("is", "slower", ""),
    "peak_memory": ("takes", "the memory", " in memory"),
    "queries": ("sends", "the queries", " in queries"),
}
_THE_SAME_POWER = 0.12


def input_of(analysis: Analysis, row: Comparison) -> LargerInput | None:
    inputs = (one for its in analysis.tested if its.workload == row.workload for one in its.larger)
    key = row.key or ""
    if row.tests:
        key = series_key("" if key == row.tests[0] else key, row.tests[0])
    return next((one for one in inputs if one.series == (key, row.metric)), None)


def proved(analysis: Analysis) -> Iterator[tuple[Comparison, LargerInput]]:
    rows = (row for row in analysis.comparisons if row.verdict == "regressed")
    return ((row, one) for row in rows if (one := input_of(analysis, row)))


def finding(row: Comparison, one: LargerInput) -> str:
    """Return a sentence on a regression, without a full stop."""
    (old, new), times = one.powers, 1 + (row.percent_change or 0) / 100
    verb, more, cost = _COSTS[one.metric]
    size = f"{'at least ' * one.stopped}{times:,.{int(times < 10)}f} times {more}"
    name, source = (row.benchmark, f", from {one.test}") if one.function else (one.test, "")
    where = f"with {one.value} of {one.size:,} {one.unit}{source}"
    if one.stopped or new - old < STEEPER or _is_a_jump(one):
        return f"{name} {verb} {size} {where}"
    was = "at most linear" if old < 1 and "^" in word(old) else word(old)  # fixed costs show there
    return f"{name} was {was}{cost}, and is now {word(new)}: {size} {where}"


def _is_a_jump(one: LargerInput) -> bool:
    """A higher power shows in the steps before the last too. A cache that overflows does not."""
    steps = list(pairwise(zip(one.sizes, one.times[1], strict=False)))[-3:-1]
    powers = [
        math.log(high / low, large / small)
        for (small, low), (large, high) in steps
        if 0 < small < large and min(low, high) > 0
    ]
    return len(powers) > 1 and all(abs(one.powers[0] - own) < _THE_SAME_POWER for own in powers)
