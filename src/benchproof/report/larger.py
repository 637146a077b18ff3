"""What a larger input than the tests' own has shown of a function."""

from collections.abc import Iterator

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.tested import STEEPER, LargerInput
from benchproof.report.growth import word


def input_of(analysis: Analysis, row: Comparison) -> LargerInput | None:
    inputs = (one for its in analysis.tested if its.workload == row.workload for one in its.larger)
    return next(
        (one for one in inputs if (one.function, one.case) == (row.key, *row.tests[:1])), None
    )


def proved(analysis: Analysis) -> Iterator[tuple[Comparison, LargerInput]]:
    rows = (row for row in analysis.comparisons if row.tests and row.verdict == "regressed")
    return ((row, one) for row in rows if (one := input_of(analysis, row)))


def finding(row: Comparison, one: LargerInput) -> str:
    """Return a sentence on a regression, without a full stop."""
    (old, new), times = one.powers, 1 + (row.percent_change or 0) / 100
    size = f"{'at least ' * one.stopped}{times:,.{int(times < 10)}f} times slower"
    where = f"with {one.value} of {one.size:,} {one.unit}, from {one.test}"
    if one.stopped or new - old < STEEPER:
        return f"{row.benchmark} is {size} {where}"
    return f"{row.benchmark} was {word(old)}, and is now {word(new)}: {size} {where}"
