"""From the times of edited functions in ordinary tests, to one row for each function.

Fixes make small functions a little slower all the time. So a function's threshold depends on how
much of a test it is, and a smaller growth only informs.
"""

from statistics import median

from msgspec.structs import replace

from benchproof.analysis.comparison import compare
from benchproof.analysis.run_state import RunState
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model import tested
from benchproof.model.analysis import Comparison
from benchproof.model.metric import CUSTOM
from benchproof.model.series import Series
from benchproof.stats.paired import InTests

_TESTS_NOISE = 0.03
_MOSTLY = 0.5


def by_test(run_state: RunState, state: WorkloadState) -> list[Comparison]:
    """A row for each function in each test that times it."""
    rule = state.method.in_tests
    assert rule
    measured = (s for s in state.usable() if s.key and s.values["candidate"])
    rows = [
        _row(s, run_state, state, rule) for s in measured if s.metric in ("time", *tested.MEMORY)
    ]
    own = (s for s in state.usable() if s.metric.startswith(CUSTOM) and s.values["candidate"])
    rows += [
        replace(compare(s, state, *run_state.terms(state, s)), tests=(s.benchmark or "",))
        for s in own
    ]
    regressed = [row for row in rows if row.gates and row.verdict == "regressed"]
    indirect = {row for row in regressed if _may_be_due_to_another(row, state)}
    if all(row in indirect or row.metric != "time" for row in regressed):
        # The callers of what only runs more often are at fault, if any of them is edited.
        callers = {row.tests for row in indirect if not _is_called_more(row)}
        indirect = {row for row in indirect if _is_called_more(row) and row.tests in callers}
    return [replace(row, gates=False) if row in indirect else row for row in rows]


def by_function(rows: list[Comparison]) -> list[Comparison]:
    """Each one's gravest row, with the tests that agree with it."""
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for row in rows:
        function, test = tested.parts_of(row.key or "")
        groups.setdefault((function or test, row.metric), []).append(row)
    found = []
    for (key, _), group in groups.items():
        first, *_ = group = sorted(group, key=_gravity)
        tests = tuple(row.tests[0] for row in group if row.verdict == first.verdict)
        found.append(replace(first, key=key, tests=tests))
    return found


def _row(series: Series, run_state: RunState, state: WorkloadState, rule: InTests) -> Comparison:
    function, test = tested.parts_of(series.key or "")
    own = replace(series, usual_percent=_usual_percent(series, test, rule))
    percent, terms = own.threshold(state.entry.rules)[0], run_state.terms(state, series)
    if series.metric != "time" or not function:
        floors = dict(zip(tested.MEMORY, rule.memory_floors, strict=True))
        floor = floors.get(
            series.metric, rule.import_floor_ns if test.startswith(tested.IMPORT) else 0
        )
        row = compare(replace(own, traits=own.traits._replace(floor=floor)), state, *terms)
        small = row.verdict != "inconclusive" and abs(row.candidate - row.baseline) < floor
        return replace(row, tests=(test,), verdict="unchanged" if small else row.verdict)
    whole, edited, timers, calls = (
        state.series.get((series.key, metric))
        for metric in (tested.TESTS_TIME, tested.EDITED_TIME, tested.TIMERS_TIME, tested.CALLS)
    )
    # From the first round, so that the threshold stays the same for every look.
    in_test = max(_first(whole or series) - _first(timers), _first(series), rule.shortest_test_ns)
    times = in_test / (_first(series) or 1)
    limit = max(
        min(percent * times, rule.own_percent), min(rule.least_percent, percent) * times, percent
    )
    row = replace(compare(own, state, *terms, limit), tests=(test,))
    if calls and all(counts := [median(values) for values in calls.values.values()]):
        row = replace(row, calls_percent=100 * (counts[1] / counts[0] - 1))
    if row.verdict == "regressed" and whole:
        growth = row.candidate - row.baseline
        # Work may only have moved here, or the timers may have made it.
        real = growth - _growth(timers) >= growth * _MOSTLY and _growth(edited) >= growth * _MOSTLY
        shows = _growth(whole) >= growth * _MOSTLY - in_test * _TESTS_NOISE
        return replace(row, gates=row.gates and real and shows)
    if (
        row.verdict == "unchanged"
        and (fine := compare(own, state, *terms, percent)).verdict == "regressed"
    ):
        return replace(fine, gates=False, tests=(test,), calls_percent=row.calls_percent)
    return row


def _usual_percent(series: Series, test: str, rule: InTests) -> float:
    if series.metric != "time":
        return rule.memory_percent
    return rule.import_percent if test.startswith(tested.IMPORT) else rule.percent


def _first(series: Series | None) -> float:
    return series.values["baseline"][0] if series and series.values["baseline"] else 0


def _growth(series: Series | None) -> float:
    pairs = zip(*series.values.values(), strict=True) if series else ()
    return float(median([new - old for old, new in pairs] or [0]))


def _may_be_due_to_another(row: Comparison, state: WorkloadState) -> bool:
    """It has no time but its test's, or has grown in an edited callee, or only runs more often."""
    if row.metric != "time" or not tested.parts_of(row.key or "")[0]:
        return False
    own = _growth(state.series.get((row.key, tested.OWN_TIME)))
    return own < (row.candidate - row.baseline) * _MOSTLY or _is_called_more(row)


def _is_called_more(row: Comparison) -> bool:
    return (row.calls_percent or 0) >= (row.percent_change or 0) * _MOSTLY


def _gravity(row: Comparison) -> tuple[int, float]:
    ranks = [
        row.gates and row.verdict == "regressed",
        row.gates and row.wide_open,
        row.gates and row.verdict == "inconclusive",
        row.verdict == "regressed",
        row.verdict == "improved",
        True,
    ]
    size = abs(row.percent_change or 0)
    return ranks.index(True), -size if row.verdict != "unchanged" else row.threshold_percent
