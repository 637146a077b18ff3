"""An analysis's comparisons, whoever produced it."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from benchproof.model.analysis import Analysis, Comparison, fails
from benchproof.model.metric import is_speed
from benchproof.model.wire.findings import (
    MemoryRegression,
    MetricRegression,
    PriorityItem,
)

_PROVED = ("regressed", "sample_regression", "interval_regression", "allocation_sample_regression")
WHOLE = {
    "time": ("wall", "mean execution wall time", "mean_execution_wall_ns"),
    "peak_memory": ("rss", "workload max RSS", "max_rss_kib"),
}
"""The kind, the label and the key of a finding about a whole process."""


class Finding(NamedTuple):
    """A row that got worse, as a cost that has risen, and the names that the format gives it."""

    row: Comparison
    status: str
    kind: str
    label: str
    key: str
    percent: float | None
    baseline: float | None
    candidate: float | None


def all_rows(analysis: Analysis) -> list[Comparison]:
    """Other producers list only what got worse, so their findings stand in for comparisons."""
    return analysis.comparisons or [finding.row for finding in written_findings(analysis)]


def written_findings(analysis: Analysis) -> Iterator[Finding]:
    """Read back from the format's three lists."""
    for whole in analysis.regressions:
        if "wall" in whole.kind:
            old, new = whole.baseline_wall_ns, whole.candidate_wall_ns
            percent, status = whole.wall_percent_change, whole.wall_status
            row = replace(
                _row(whole.workload, "time", "ns", old, new, percent, status),
                low_percent=whole.wall_effect_low_percent,
                high_percent=whole.wall_effect_high_percent,
                rounds=min(whole.baseline_wall_samples, whole.candidate_wall_samples),
                threshold_percent=whole.wall_threshold_percent,
            )
            yield Finding(row, status, *WHOLE["time"], percent, old, new)
        if "rss" in whole.kind:  # the format has no status for it, so nothing says it is proved
            old, new = whole.baseline_max_rss_kib, whole.candidate_max_rss_kib
            percent, sizes = whole.rss_percent_change, (old and old * 1024, new and new * 1024)
            row = _row(whole.workload, "peak_memory", "bytes", *sizes, percent, "")
            row = replace(row, threshold_percent=whole.rss_threshold_percent)
            yield Finding(row, "", *WHOLE["peak_memory"], percent, old, new)
    yield from map(_of_benchmark, analysis.metric_regressions)
    yield from map(_of_benchmark, analysis.memory_regressions)


def _of_benchmark(found: MetricRegression | MemoryRegression) -> Finding:
    if isinstance(found, MetricRegression):
        kind, old, new = "timing_metric", found.baseline_ns, found.candidate_ns
        what = ("time", "ns")
    else:
        kind, old, new = "memory_metric", found.baseline_value, found.candidate_value
        what = ("memory", found.unit)
    row = replace(
        _row(found.workload, *what, old, new, found.percent_change, found.status),
        benchmark=found.label,
        key=found.key or found.label,
        low_percent=found.effect_low_percent,
        high_percent=found.effect_high_percent,
        rounds=min(found.baseline_samples, found.candidate_samples),
        threshold_percent=found.threshold_percent,
    )
    return Finding(row, found.status, kind, found.label, found.key, found.percent_change, old, new)


def _row(
    workload: str,
    metric: str,
    unit: str,
    old: float | None,
    new: float | None,
    percent: float | None,
    status: str,
) -> Comparison:
    return Comparison(
        workload=workload,
        metric=metric,
        unit=unit,
        baseline=old or 0,
        candidate=new or 0,
        percent_change=percent,
        verdict="regressed" if status in _PROVED else "inconclusive",
        design="unpaired",
    )


def finding_key(row: Comparison) -> str:
    """The key of the finding that a comparison gives."""
    if row.benchmark is None and row.metric in WHOLE:
        return WHOLE[row.metric][2]
    if is_speed(row.unit) and row.metric not in ("first_call", "p99", "ready"):
        return row.key or row.metric
    return f"{row.key or 'process'}|{row.metric}"


def ranked_rows(analysis: Analysis) -> list[tuple[PriorityItem, Comparison | None]]:
    """Each item of the ranking, with the comparison that it stands for."""
    ordered = sorted(all_rows(analysis), key=lambda row: (row.gates, fails(row)))
    rows = {(row.workload, finding_key(row)): row for row in ordered}
    whole = {kind: key for kind, _, key in WHOLE.values()}  # other producers have other keys
    items = analysis.priority.items
    return [(one, rows.get((one.workload, whole.get(one.kind, one.key)))) for one in items]
