"""What ordinary tests have shown of the edited functions, in sentences."""

from collections.abc import Iterator

from benchproof.model import tested
from benchproof.model.analysis import Analysis, Comparison, TestedRow, fails
from benchproof.model.metric import CUSTOM
from benchproof.report.text import some_of
from benchproof.units import format_count, format_quantity

_MOST = 5
_SINGULAR = {"are": "is", "were": "was", "mostly": "mostly", "cannot": "cannot"}
_MEMORY = {"kept_memory": "leaves {} more memory behind", "peak_memory": "takes {} more memory"}


def finding(row: Comparison) -> str:
    """Return a sentence on a regression, without a full stop."""
    growth = format_quantity(abs(row.candidate - row.baseline), row.unit)
    if row.metric.startswith(CUSTOM):
        way = "fell" if row.higher_is_better else "rose"
        return f"{row.benchmark}: {row.metric} {way} by {growth}"
    if row.unit == "bytes":
        return f"{row.benchmark} {_MEMORY.get(row.metric, 'leaves {} more garbage').format(growth)}"
    if row.key == row.tests[0]:
        when = " in its first run" * (row.metric == tested.FIRST_RUN)
        return f"{row.benchmark} is {_size(row)}{when}, by {growth}"
    first, *others = row.tests
    tests = f"{len(row.tests)} of the tests that run it, such as" if others else "the test"
    often = ""
    if (row.calls_percent or 0) >= (row.percent_change or 0) / 2 > 0:
        often = f" It is called {1 + (row.calls_percent or 0) / 100:.1f} times as often"
    whole = " That is the whole test's time" if row.calls_percent is None else ""
    return f"{row.benchmark} is {_size(row)}, in {tests} {first}" + "".join(
        f".{more}" for more in (often, whole) if more
    )


def _size(row: Comparison) -> str:
    percent = (row.mean_percent_change if row.tail else row.percent_change) or 0
    if percent >= 50:
        return f"{1 + percent / 100:.1f} times slower"
    return f"{abs(percent):.0f}% {'slower' if percent > 0 else 'faster'}"


def coverage(analysis: Analysis) -> Iterator[str]:
    """Say which tests were taken, which were not, and what has no figure."""
    for one in analysis.tested:
        if one.tests:
            yield _taken(one)
        elif all(edit.workload != one.workload for edit in analysis.unaccounted):
            yield f"This change did not need `{one.workload}`."
        yield from _some(
            [f"{f} does not load: {e}" for f, e in one.unloaded.items()], "files do not"
        )
        failed = (r for r in analysis.comparisons if r.workload == one.workload and fails(r))
        if one.untimed and any(row.tests and row.key == row.tests[0] for row in failed):
            edited = some_of(one.untimed, _MOST)
            yield f"The cause may be an edit that has no time of its own: {edited}."
    edits = [
        f"Not measured{', and accepted' * one.accepted}: {one.edit}, since {one.reason}."
        for one in analysis.unaccounted
    ]
    yield from _some(edits, "edits were not; --json lists them")
    if slight := [
        r
        for r in analysis.comparisons
        if r.tests and r.verdict == "regressed" and not r.gates
        if not r.metric.startswith(CUSTOM)
    ]:
        names = format_count(len(slight), "row")
        yield f"{names} in parentheses grew too little to fail, or because of another row's edit."


def _some(sentences: list[str], rest: str) -> list[str]:
    more = [f"{len(sentences) - _MOST} more {rest}."] if sentences[_MOST:] else []
    return sentences[:_MOST] + more


def _taken(one: TestedRow) -> str:
    reasons = ", ".join(
        f"{count} that {_of_one(why) if count == 1 else why}" for why, count in one.left_out.items()
    )
    tests = f"{format_count(one.tests, 'test')} in `{one.workload}`"
    seen = f"Edited code is run by {one.reaching} of" if one.reaching else "Ran"
    taken = f"{seen} {tests}."
    taken += f" Repeated and timed: {one.timed or 'none'}."
    return taken + (f" Left out: {reasons}." if reasons else "")


def _of_one(reason: str) -> str:
    verb, _, rest = reason.partition(" ")
    return f"{_SINGULAR.get(verb, verb + 's')} {rest}"
