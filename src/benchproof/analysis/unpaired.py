"""Comparing a series that was measured at two different times, and grading the evidence."""

import math
from dataclasses import dataclass
from statistics import fmean

from benchproof.analysis.findings import Graded
from benchproof.model.analysis import Comparison
from benchproof.model.manifest import Rule
from benchproof.model.series import Reading, Series
from benchproof.stats.bootstrap import INSIDE_A_PROCESS, Bootstrap, change_interval
from benchproof.stats.paired import Verdict

METHOD = "deterministic_percentile_bootstrap_unpaired_mean_percent_change"
PER_MILLE = 950
FEWEST_VALUES = 4
# A machine drifts by more than the paired threshold, so a finer one has to be asked for by flag.
LEAST_THRESHOLD = 10.0
_PROVED = ("sample_regression", "interval_regression")


@dataclass(frozen=True)
class Sample:
    """One side of a series."""

    values: list[float]
    processes: int
    reading: Reading | None


def threshold_of(series: Series, configured: list[Rule], flags: list[Rule]) -> tuple[float, bool]:
    percent, gates = series.threshold(configured)
    return series.threshold([Rule(percent=max(percent, LEAST_THRESHOLD), gates=gates), *flags])


def grade(series: Series, before: Sample, after: Sample, threshold: float, gates: bool) -> Graded:
    baseline, candidate = fmean(before.values), fmean(after.values)
    fewest = min(len(before.values), len(after.values))
    interval = change_interval(before.values, after.values) if fewest > 1 else None
    if baseline:
        threshold_now = max(threshold, 100 * series.floor / baseline)
        change = 100 * (candidate / baseline - 1)
    else:
        threshold_now, change = threshold, math.inf if candidate else 0
    # The same factor either way: 10% slower and 9.1% faster.
    upper, lower = threshold_now, 100 / (1 + threshold_now / 100) - 100
    status, distribution = _evidence(series, before, after, interval, rising=change > 0)

    verdict: Verdict = "inconclusive"
    if lower < change < upper and not math.isclose(change, upper):
        status = None
        if interval is None or (lower < interval[0] and interval[1] < upper):
            verdict = "unchanged"
    elif status in _PROVED:
        verdict = "regressed" if change > 0 else "improved"
    shown = interval if baseline and fewest >= FEWEST_VALUES else None
    row = Comparison(
        workload=series.workload,
        benchmark=series.benchmark,
        key=series.key,
        metric=series.metric,
        unit=series.unit,
        baseline=baseline,
        candidate=candidate,
        percent_change=change if math.isfinite(change) else None,
        low_percent=shown[0] if shown else None,
        high_percent=shown[1] if shown else None,
        verdict=verdict,
        rounds=fewest,
        design="unpaired",
        threshold_percent=threshold,
        gates=gates,
        mean_percent_change=change if math.isfinite(change) else None,
        group=series.group,
    )
    return Graded(
        row=row,
        status=status if change > 0 else None,
        samples=(len(before.values), len(after.values)),
        distribution=distribution,
        method=METHOD,
        confidence_per_mille=PER_MILLE,
    )


def _evidence(
    series: Series,
    before: Sample,
    after: Sample,
    interval: tuple[float, float] | None,
    rising: bool,
) -> tuple[str | None, str]:
    """The status that a change past the threshold would get, and what the values are."""
    if series.unit != "ns" and any(len(side.values) < side.processes for side in (before, after)):
        return "repetition_incomplete", "raw_executions"
    if interval and min(len(before.values), len(after.values)) >= FEWEST_VALUES:
        proved = interval[0] > 0 if rising else interval[1] < 0
        return "sample_regression" if proved else "sample_regression_uncertain", "raw_executions"
    if interval:
        return "sample_regression_candidate", "raw_executions"
    old, new = _span(before), _span(after)
    if series.unit != "ns" or old is None or new is None:
        return "point_regression_candidate", "point_estimate"
    summaries = bool(after.reading and after.reading.method == "summary")
    distribution = "confidence_interval" if summaries else "raw_samples"
    if new[0] > old[1] if rising else new[1] < old[0]:
        return "interval_regression", distribution
    return (
        "summary_regression_candidate" if summaries else "sample_regression_candidate",
        distribution,
    )


def _span(side: Sample) -> tuple[float, float] | None:
    """Where the truth plausibly lies, when there are too few processes for a bootstrap."""
    if side.reading is None:
        return None
    if len(side.values) > 1:
        return min(side.values), max(side.values)
    if len(side.reading.samples) > 1:
        return Bootstrap(INSIDE_A_PROCESS).percentile_interval(side.reading.samples, 50)
    return side.reading.span
