"""The rows of figures that were counted, and need no rounds."""

from collections.abc import Iterator
from statistics import median_low

from benchproof.analysis.workload_state import WorkloadState
from benchproof.model import tested
from benchproof.model.analysis import Comparison
from benchproof.model.counts import COUNTED, ExactFigure
from benchproof.model.journal import WHOLE
from benchproof.model.series import Series


def comparisons(state: WorkloadState) -> list[Comparison]:
    failed = {failure.benchmark for failure in state.failed_benchmarks}
    usable = (one for one in state.counted.values() if one.benchmark not in failed)
    return [] if state.failures else [_row(one, state) for one in usable]


def doubts(state: WorkloadState) -> Iterator[str]:
    for row in (row for row in comparisons(state) if row.gates and row.verdict == "inconclusive"):
        one = state.counted[row.key, row.metric]
        old, new = (f"{min(some):g} to {max(some):g}" for some in (one.baseline, one.candidate))
        yield (
            f"the {row.metric.replace('_', ' ')} of {row.benchmark or row.workload} vary from "
            f"call to call: {old} on the baseline, and {new} on the candidate"
        )


def _row(figure: ExactFigure, state: WorkloadState) -> Comparison:
    method, rules, traits = state.method, state.entry.rules, state.metrics[figure.metric]
    in_tests = state.entry.format == tested.FORMAT and figure.metric == "queries"
    unlike = {*state.aside, *(state.reach.unlike if state.reach else ())}
    series = Series(
        workload=state.entry.name,
        benchmark=figure.benchmark,
        metric=figure.metric,
        traits=traits,
        usual_percent=method.percent,
        may_gate=(figure.benchmark or WHOLE) not in unlike,
    )
    percent, gates = series.threshold(rules)
    floor = series.floor(rules, [("count", method.fewest_in_tests)] if in_tests else ()) or 0
    verdict = method.judge_exact(figure.baseline, figure.candidate, percent, floor)
    old, new = median_low(figure.baseline), median_low(figure.candidate)
    return Comparison(
        workload=series.workload,
        benchmark=figure.benchmark,
        key=figure.key,
        metric=figure.metric,
        unit=traits.unit,
        baseline=old,
        candidate=new,
        percent_change=100 * (new / old - 1) if old else None if new else 0,
        verdict=verdict,
        rounds=1,
        design=COUNTED,
        threshold_percent=percent,
        gates=gates,
        pieces=tuple(figure.pieces) if new > old else (),
    )
