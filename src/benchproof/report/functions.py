"""What ordinary tests have shown of the edited functions, in sentences."""

from collections.abc import Iterator

from benchproof.model import tested
from benchproof.model.analysis import Analysis, Comparison, TestedRow
from benchproof.model.metric import CUSTOM
from benchproof.units import format_count, format_quantity

_MEMORY = {"kept_memory": "leaves {} more memory behind", "peak_memory": "takes {} more memory"}


def finding(row: Comparison) -> str:
    """Without a full stop."""
    growth = format_quantity(abs(row.candidate - row.baseline), row.unit)
    if row.metric.startswith(CUSTOM):
        way = "fell" if row.higher_is_better else "rose"
        return f"{row.benchmark}: {row.metric} {way} by {growth}"
    if row.unit == "bytes":
        return f"{row.benchmark} {_MEMORY.get(row.metric, 'leaves {} more garbage').format(growth)}"
    if row.tests[0].startswith(tested.IMPORT):
        return f"{row.benchmark} is {_size(row)}, by {growth}"
    first, *others = row.tests
    tests = f"{len(row.tests)} tests that run it, such as {first}" if others else first
    often = ""
    if (row.calls_percent or 0) >= (row.percent_change or 0) / 2 > 0:
        often = f" It is called {1 + (row.calls_percent or 0) / 100:.1f} times as often"
    whole = " That is the whole test's time" if row.calls_percent is None else ""
    return f"{row.benchmark} is {_size(row)}, in {tests}" + "".join(
        f".{more}" for more in (often, whole) if more
    )


def _size(row: Comparison) -> str:
    percent = (row.mean_percent_change if row.tail else row.percent_change) or 0
    if percent >= 50:
        return f"{1 + percent / 100:.1f} times slower"
    return f"{abs(percent):.0f}% {'slower' if percent > 0 else 'faster'}"


def coverage(analysis: Analysis) -> Iterator[str]:
    """Which tests were taken, and which were not."""
    for one in analysis.tested:
        yield (
            _taken(one) if one.tests else f"No function that `{one.workload}` could time is edited."
        )
    if slight := [
        r
        for r in analysis.comparisons
        if r.tests and r.verdict == "regressed" and not r.gates
        if not r.metric.startswith(CUSTOM)
    ]:
        names = format_count(len(slight), "row")
        yield f"{names} in parentheses grew too little to matter, or only through another one."


def _taken(one: TestedRow) -> str:
    reasons = ", ".join(f"{count} that {why}" for why, count in one.left_out.items())
    tests = f"{format_count(one.tests, 'test')} in `{one.workload}`"
    taken = f"Edited code is run by {one.reaching} of {tests}. Timed: {one.timed}."
    if one.timed and not one.reaching:  # for an edit to data
        taken = f"Timed: {one.timed} of {tests}."
    return taken + (f" Left out: {reasons}." if reasons else "")
