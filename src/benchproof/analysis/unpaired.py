"""Comparing a series that was measured at two different times, and grading the evidence."""

import math
from statistics import median

from msgspec import Struct

from benchproof.analysis.findings import Graded, directed, worsening
from benchproof.model.analysis import Comparison
from benchproof.model.manifest import Rule
from benchproof.model.metric import Reading
from benchproof.model.series import Series
from benchproof.stats.bootstrap import median_interval, quick_change_interval
from benchproof.stats.paired import Verdict, spread

METHOD = "deterministic_percentile_bootstrap_unpaired_mean_percent_change"
PER_MILLE = 950
FEWEST_VALUES = 4
# A machine drifts by more than the paired threshold, so a finer one has to be asked for by flag.
LEAST_THRESHOLD = 10.0
_FAR = 2
_STRAY_SPREADS, _STRAY_SHARE = 5, 0.4
_VARYING = ("peak_memory", "total_memory", "cycles")
_PROVED = ("sample_regression", "interval_regression")

Span = tuple[float, float]


class Sample(Struct, frozen=True, gc=False):
    values: list[float]
    processes: int
    reading: Reading | None


def threshold_of(
    series: Series, configured: list[Rule], flags: list[Rule], exact: bool = False
) -> tuple[float, bool]:
    """Return the threshold and whether it gates. An `exact` figure has no drift to allow for."""
    if exact:
        return series.threshold([*configured, *flags])
    if not (configured or flags):
        return LEAST_THRESHOLD, series.traits.gates and series.may_gate
    percent, gates = series.threshold(configured)
    return series.threshold([Rule(percent=max(percent, LEAST_THRESHOLD), gates=gates), *flags])


def is_exact(series: Series, before: Sample, after: Sample) -> bool:
    """Whether the figure is counted and not measured, and each side always gives the same."""
    unit, sides = series.traits.unit, (before.values, after.values)
    counted = unit in ("bytes", "count") and series.metric not in _VARYING
    return counted and all(min(values) == max(values) for values in sides)


def grade(
    series: Series, before: Sample, after: Sample, threshold: float, gates: bool, floor: float = 0
) -> Graded:
    """The format judges means, which one cold value can drown. So the rest are judged too."""
    found = _by_means(series, before, after, threshold, gates, floor)
    old, new = _without_strays(before), _without_strays(after)
    if found.row.verdict == "regressed" or (old is before and new is after):
        return found
    usual = _by_means(series, old, new, threshold, gates, floor)
    if usual.row.verdict == "regressed" or (worsening(usual.row) or 0) >= threshold:
        return usual
    return usual if found.row.verdict == "improved" else found


def _without_strays(side: Sample) -> Sample:
    if len(side.values) < 3:
        return side
    middle = median(side.values)
    reach = max(_STRAY_SPREADS * spread(side.values), middle * _STRAY_SHARE)
    kept = [value for value in side.values if abs(value - middle) <= reach]
    if not middle or len(kept) == len(side.values):
        return side
    return Sample(kept, min(side.processes, len(kept)), side.reading)


def _by_means(
    series: Series, before: Sample, after: Sample, threshold: float, gates: bool, floor: float
) -> Graded:
    old, new, traits = before.values, after.values, series.traits
    counts = (len(old), len(new))
    baseline, candidate = math.fsum(old) / len(old), math.fsum(new) / len(new)
    fewest = min(counts)
    interval = quick_change_interval(old, new) if fewest > 1 else None
    if baseline:
        threshold_now = max(threshold, 100 * traits.floor / baseline)
        change = 100 * (candidate / baseline - 1)
    else:
        threshold_now, change = threshold, math.inf if candidate else 0
    # One value a side may agree by chance, unless both are about as small as the floor.
    alone = fewest == 1 and traits.is_speed and min(baseline, candidate) > floor * _FAR
    if floor and abs(candidate - baseline) < floor and not alone:
        threshold_now = math.inf
    # The same factor either way: 10% slower and 9.1% faster.
    upper, lower = threshold_now, 100 / (1 + threshold_now / 100) - 100
    spans = _spans(before, after) if fewest < FEWEST_VALUES else None
    rough = None
    if interval is None and spans and min(spans[0]) > 0:
        rough = (100 * (spans[1][0] / spans[0][1] - 1), 100 * (spans[1][1] / spans[0][0] - 1))

    verdict: Verdict = "inconclusive"
    if threshold_now == math.inf:
        status, distribution, verdict = None, "", "unchanged"
    elif lower < change < upper and not math.isclose(
        change, lower if traits.higher_is_better else upper
    ):
        status, distribution = None, ""
        # Another tool's own interval counts here too. Our summaries have only their extremes.
        known = interval or (rough if after.reading and after.reading.traits else None)
        if is_exact(series, before, after) or (known and lower < known[0] and known[1] < upper):
            verdict = "unchanged"
    else:
        status, distribution = _evidence(series, before, after, interval, spans, rising=change > 0)
        if status in _PROVED or (status != "repetition_incomplete" and _plain(series, old, new)):
            verdict = "regressed" if change > 0 else "improved"
    percent = change if math.isfinite(change) else None
    shown = interval if baseline and fewest >= FEWEST_VALUES else None
    row = Comparison(
        workload=series.workload,
        benchmark=series.benchmark,
        key=series.key,
        metric=series.metric,
        unit=traits.unit,
        baseline=baseline,
        candidate=candidate,
        percent_change=percent,
        low_percent=shown[0] if shown else None,
        high_percent=shown[1] if shown else None,
        verdict=directed(verdict, traits),
        higher_is_better=traits.higher_is_better,
        rounds=fewest,
        design="unpaired",
        threshold_percent=threshold,
        gates=gates,
        mean_percent_change=percent,
        group=after.reading.group if after.reading else None,
    )
    return Graded(
        row=row,
        status=status if (change > 0) != traits.higher_is_better else None,
        span=shown or rough,
        samples=counts,
        distribution=distribution,
        method=METHOD,
        confidence_per_mille=PER_MILLE,
    )


def _plain(series: Series, old: list[float], new: list[float]) -> bool:
    """Too few values for an interval may still leave no doubt."""
    if (fewest := min(len(old), len(new))) >= FEWEST_VALUES:
        return False
    lower, upper = sorted((old, new), key=max)
    far = min(upper) >= _FAR * max(lower)
    if series.traits.is_speed:
        return far and fewest > 1
    exact = series.traits.unit in ("bytes", "count") and series.metric not in _VARYING
    return far or (exact and min(upper) > max(lower))


def _evidence(
    series: Series,
    before: Sample,
    after: Sample,
    interval: tuple[float, float] | None,
    spans: tuple[Span, Span] | None,
    rising: bool,
) -> tuple[str | None, str]:
    """Return the status that a change past the threshold would get, and what the values are."""
    speed = series.traits.is_speed
    if not speed and any(len(side.values) < side.processes for side in (before, after)):
        return "repetition_incomplete", "raw_executions"
    if interval and min(len(before.values), len(after.values)) >= FEWEST_VALUES:
        proved = interval[0] > 0 if rising else interval[1] < 0
        return "sample_regression" if proved else "sample_regression_uncertain", "raw_executions"
    if interval:
        return "sample_regression_candidate", "raw_executions"
    if not speed or spans is None:
        return "point_regression_candidate", "point_estimate"
    (old, new), summaries = spans, not (after.reading and after.reading.samples)
    distribution = "confidence_interval" if summaries else "raw_samples"
    if new[0] > old[1] if rising else new[1] < old[0]:
        return "interval_regression", distribution
    status = "summary_regression_candidate" if summaries else "sample_regression_candidate"
    return status, distribution


def _spans(before: Sample, after: Sample) -> tuple[Span, Span] | None:
    return (old, new) if (old := _span(before)) and (new := _span(after)) else None


def _span(side: Sample) -> Span | None:
    """Return where the truth plausibly lies, when there are too few processes for a bootstrap."""
    if side.reading is None:
        return None
    if len(side.values) > 1:
        return min(side.values), max(side.values)
    if side.reading.span is None and len(side.reading.samples) > 1:
        return median_interval(side.reading.samples)
    return side.reading.span
