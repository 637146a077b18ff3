"""The rows of a workload that was measured in rounds."""

from benchproof.analysis import exact, functions
from benchproof.analysis.comparison import compare
from benchproof.analysis.findings import Graded, worsening
from benchproof.analysis.run_state import RunState
from benchproof.analysis.unreached import by_evidence
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Comparison
from benchproof.model.counts import COUNTED
from benchproof.model.series import Series
from benchproof.stats.paired import Facts

_SIGN_TEST = "paired_anytime_valid_sign_test_median_percent_change"


def comparisons(run_state: RunState, state: WorkloadState) -> list[Comparison]:
    """None for a workload that failed: a program that breaks early must never look faster."""
    if state.failures or not state.choice:
        return []
    if state.tested:
        return functions.by_function(functions.by_test(run_state, state))
    return [row for series in state.usable() if (row := _row(series, state, run_state))]


def _row(series: Series, state: WorkloadState, run_state: RunState) -> Comparison | None:
    presumed = by_evidence(series, state) if state.basis(series) else None
    if not series.values["candidate"]:
        return presumed
    row = _remembered(series, state, *run_state.terms(state, series))
    # A proof outweighs the evidence, unless the code's address can account for it.
    outweighs = row.verdict != "inconclusive" and state.basis(series) != "moved_code"
    return row if outweighs or not presumed else presumed


def _remembered(series: Series, state: WorkloadState, alpha: float, facts: Facts) -> Comparison:
    """A benchmark that has dropped out is not judged again after every round."""
    name = (series.key, series.metric)
    rounds = len(series.values["candidate"]) + len(series.solo or ())
    basis = (rounds, alpha, state.doubt, series.traits, series.may_gate)
    if name not in state.judged or state.judged[name][0] != basis:
        state.judged[name] = (basis, compare(series, state, alpha, facts))
    return state.judged[name][1]


def graded(run_state: RunState, state: WorkloadState) -> list[Graded]:
    return [
        Graded(
            row=row,
            status=_status(row, state),
            samples=(row.rounds, row.rounds),
            distribution="raw_executions",
            method="exact_count" if row.design == COUNTED else _SIGN_TEST,
            confidence_per_mille=int(run_state.manifest.confidence_percent * 10),
        )
        for row in (*comparisons(run_state, state), *exact.comparisons(state))
    ]


def _status(row: Comparison, state: WorkloadState) -> str | None:
    if row.verdict == "regressed":
        return "sample_regression"
    worse = (percent := worsening(row)) is None or percent >= row.threshold_percent
    floor = state.metrics[row.metric].floor if row.metric in state.metrics else 0
    above_floor = abs(row.candidate - row.baseline) >= floor
    uncertain = row.verdict == "inconclusive" and worse and above_floor
    return "sample_regression_uncertain" if uncertain else None
