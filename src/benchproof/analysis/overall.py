"""One figure for a suite: the geometric mean of its matched benchmarks' changes in time."""

import math
from collections.abc import Iterable
from statistics import fmean, median

from benchproof.analysis.findings import Graded
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Comparison, Overall
from benchproof.stats.sign import median_interval
from benchproof.units import worse_by


def of_rounds(state: WorkloadState, rows: list[Comparison], confidence: float) -> list[Overall]:
    """Sum up the rounds that had every benchmark. It only informs, so shares no error rate."""
    every = {row: state.series[row.key, row.metric] for row in _speeds(rows).values()}
    every = {row: series for row, series in every.items() if not series.traits.least_percent}
    chosen = [series for row, series in every.items() if not row.rests_on]
    if len(every) < 2:
        return []
    changes = [
        [
            math.log(old / new if series.traits.higher_is_better else new / old)
            for old, new in zip(series.values["baseline"], series.values["candidate"], strict=True)
            if old and new
        ]
        for series in chosen
    ]
    share = len(chosen) / len(every)  # what is not reached has not changed
    means = sorted(fmean(one_round) * share for one_round in zip(*changes, strict=False))
    if not means:
        return []
    interval = median_interval(means, 1 - confidence / 100, state.method.stakes)
    return [_overall(state.entry.name, len(every), median(means), interval)]


def of_unpaired(workload: str, graded: list[Graded]) -> list[Overall]:
    """Drift moves a run's benchmarks together, so their intervals are averaged, not narrowed."""
    rows = _speeds(one.row for one in graded)
    if len(rows) < 2:
        return []
    known = [
        (one.row, one.span) for one in graded if one.span and rows.get(one.row.key or "") is one.row
    ]
    interval = None
    if len(known) == len(rows):
        ends = [sorted(worse_by(end, row.higher_is_better) for end in span) for row, span in known]
        interval = (fmean(low for low, _ in ends), fmean(high for _, high in ends))
    centre = fmean(worse_by(row.percent_change or 0, row.higher_is_better) for row in rows.values())
    return [_overall(workload, len(rows), centre, interval)]


def _speeds(rows: Iterable[Comparison]) -> dict[str, Comparison]:
    """Return each benchmark's time row, or else its rate."""
    found: dict[str, Comparison] = {}
    for row in rows:
        speed = row.metric == "time" or (row.metric == "throughput" and row.key not in found)
        if speed and row.key and row.baseline and row.candidate:
            found[row.key] = row
    return found


def _overall(
    workload: str, count: int, change: float, interval: tuple[float, float] | None
) -> Overall:
    low, high = (100 * math.expm1(end) for end in interval) if interval else (None, None)
    return Overall(
        workload=workload,
        benchmarks=count,
        percent_change=100 * math.expm1(change),
        low_percent=low,
        high_percent=high,
    )
