"""From the times of ordinary tests and of the edited functions in them, to one row for each.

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
_MOSTLY, _NEARLY_ALL = 0.5, 0.8
_OF_A_FIRST_RUN = 0.1  # the same work takes longer there
_JUDGED = ("time", tested.FIRST_RUN, *tested.MEMORY)


def by_test(run_state: RunState, state: WorkloadState) -> list[Comparison]:
    """Return a row for each test that grew, and for each function in each test that times it."""
    rule = state.method.in_tests
    assert rule
    measured = (s for s in state.usable() if s.key and s.values["candidate"])
    rows = [_row(s, run_state, state, rule) for s in measured if s.metric in _JUDGED]
    own = (s for s in state.usable() if s.metric.startswith(CUSTOM) and s.values["candidate"])
    rows += [
        replace(compare(s, state, *run_state.terms(state, s)), tests=(s.benchmark or "",))
        for s in own
    ]
    regressed = [row for row in rows if row.gates and row.verdict == "regressed"]
    indirect = _only_through_another(regressed, state, rule)
    return [replace(row, gates=False) if row in indirect else row for row in rows]


def subject_of(row: Comparison) -> str:
    """Return the key of the function that a test's row is of, or else the test."""
    function, test = tested.parts_of(row.key or "")
    return function or test


def by_function(rows: list[Comparison]) -> list[Comparison]:
    """Return each subject's gravest row, with the tests that agree with it."""
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for row in rows:
        groups.setdefault((subject_of(row), row.metric), []).append(row)
    found = []
    for (key, _), group in groups.items():
        first, *_ = group = sorted(group, key=_gravity)
        tests = tuple(row.tests[0] for row in group if row.verdict == first.verdict)
        found.append(replace(first, key=key, tests=tests))
    return found


def _row(series: Series, run_state: RunState, state: WorkloadState, rule: InTests) -> Comparison:
    function, test = tested.parts_of(series.key or "")
    usual, floor = _limits(series, rule)
    own = replace(series, usual_percent=usual, traits=series.traits._replace(floor=floor))
    percent, terms = own.threshold(state.entry.rules)[0], run_state.terms(state, series)
    if not function:
        row = compare(own, state, *terms)
        small = row.verdict != "inconclusive" and abs(row.candidate - row.baseline) < floor
        return replace(row, tests=(test,), verdict="unchanged" if small else row.verdict)
    whole, edited, timers, calls = (
        state.series.get((series.key, metric))
        for metric in (tested.TESTS_TIME, tested.EDITED_TIME, tested.TIMERS_TIME, tested.CALLS)
    )
    # From the first round, so that the threshold stays the same for every look.
    in_test = max(_first(whole or series) - _first(timers), _first(series), rule.shortest_test_ns)
    times = in_test / (_first(series) or 1)
    least = min(min(rule.least_percent, percent) * times, rule.any_share_percent)
    limit = max(min(percent * times, rule.own_percent), least, percent)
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


def _limits(series: Series, rule: InTests) -> tuple[float, float]:
    """Return the usual threshold in percent, and the least growth that counts."""
    function, test = tested.parts_of(series.key or "")
    if series.metric in tested.MEMORY:
        return rule.memory_percent, rule.memory_floors[tested.MEMORY.index(series.metric)]
    if not tested.is_a_test(test):
        return rule.import_percent, rule.import_floor_ns
    if _is_of_a_first_run(series):
        percent = rule.first_percent if series.metric == tested.FIRST_RUN else rule.test_percent
        return percent, rule.first_floor_ns
    if not function:
        return rule.test_percent, rule.test_floor_ns
    lower = (max(times * _first(series), least_ns) for times, least_ns in rule.steep)
    return rule.percent, min([rule.function_floor_ns, *lower])


def _is_of_a_first_run(series: Series) -> bool:
    return any(reading.method == tested.FIRST_RUN for reading in series.latest.values())


def _is_explained(row: Comparison, of_functions: list[Comparison], state: WorkloadState) -> bool:
    """Whether a whole test has grown by what the functions that have regressed in it have."""
    if row.unit != "ns":
        return False
    first, due = _is_of_a_first_run(state.series[row.key, row.metric]), 0.0
    for one in (one for one in of_functions if one.tests == row.tests):
        own = state.series.get((one.key, tested.OWN_TIME))
        grown = _growth(own) if own else one.candidate - one.baseline
        # A cost that comes only once explains no later run, unless those have grown as much.
        is_alike = first or not _is_of_a_first_run(state.series[one.key, one.metric])
        due += grown if is_alike or grown * _MOSTLY <= row.candidate - row.baseline else 0
    slack = row.baseline * row.threshold_percent / 200
    share = _OF_A_FIRST_RUN if row.metric == tested.FIRST_RUN else _NEARLY_ALL
    return due > 0 and due + slack >= (row.candidate - row.baseline) * share


def _first(series: Series | None) -> float:
    return series.values["baseline"][0] if series and series.values["baseline"] else 0


def _growth(series: Series | None) -> float:
    pairs = zip(*series.values.values(), strict=True) if series else ()
    return float(median([new - old for old, new in pairs] or [0]))


def _only_through_another(
    regressed: list[Comparison], state: WorkloadState, rule: InTests
) -> set[Comparison]:
    """Return the regressions that only inform, since another row names their cause."""
    of_functions = [row for row in regressed if tested.parts_of(row.key or "")[0]]
    indirect = {row for row in of_functions if _may_be_due_to_another(row, state)}
    causes = [row for row in of_functions if row not in indirect]
    if rule.test_percent:  # a function without a time of its own may be the only cause in its test
        shown = {row.tests for row in causes}
        indirect = {r for r in indirect if r.calls_percent is not None or r.tests in shown}
    else:
        causes += [r for r in regressed if r.metric == "time" and not tested.is_a_test(r.tests[0])]
    if not causes:
        # The callers of what only runs more often are at fault, if any of them is edited.
        callers = {row.tests for row in indirect if not _is_called_more(row)}
        indirect = {row for row in indirect if _is_called_more(row) and row.tests in callers}
    named = {row.tests for row in of_functions if row not in indirect and rule.test_percent}
    whole = (row for row in regressed if row.tests in named and row not in of_functions)
    return indirect | {row for row in whole if _is_explained(row, of_functions, state)}


def _may_be_due_to_another(row: Comparison, state: WorkloadState) -> bool:
    """Whether it has no time of its own, has grown in an edited callee, or only runs more often."""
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
