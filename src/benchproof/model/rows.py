"""An analysis's comparisons, whoever produced it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from benchproof.model.analysis import Analysis, Comparison, fails
from benchproof.model.counts import COUNTED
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
    suites = {
        row.workload for row in analysis.comparisons if row.benchmark and row.design != COUNTED
    }
    servers = {row.workload for row in analysis.comparisons if row.metric == "ready"}

    def is_ours(row: Comparison) -> bool:
        """The length of a harness's own process says nothing, nor does a server's client."""
        lengths = row.workload in suites and row.metric in ("time", "cpu_time")
        return not (row.benchmark or row.gates) and (lengths or row.workload in servers)

    return [row for row in analysis.comparisons if not is_ours(row)] or [
        finding.row for finding in written_findings(analysis)
    ]


def written_findings(analysis: Analysis) -> Iterator[Finding]:
    """Read the findings back from the format's three lists."""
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
    if row.benchmark is None and row.metric in WHOLE:
        return WHOLE[row.metric][2]
    if is_speed(row.unit) and row.metric not in ("first_call", "p99", "ready"):
        return row.key or row.metric
    return f"{row.key or 'process'}|{row.metric}"


def ranked_rows(analysis: Analysis) -> list[tuple[PriorityItem, Comparison | None]]:
    """Pair each item of the ranking with the comparison that it stands for."""
    ordered = sorted(all_rows(analysis), key=lambda row: (row.gates, fails(row)))
    rows: dict[tuple[str, str], list[Comparison]] = {}
    for row in reversed(ordered):
        rows.setdefault((row.workload, finding_key(row)), []).append(row)
    whole = {kind: key for kind, _, key in WHOLE.values()}  # other producers have other keys
    ranked: list[tuple[PriorityItem, Comparison | None]] = []
    for item in analysis.priority.items:
        # The format gives a benchmark's time, CPU time and throughput one key.
        alike = rows.get((item.workload, whole.get(item.kind, item.key)), [])
        alike = [row for row in alike if row.gates] or alike
        ranked.append((item, min(alike, key=partial(_unlikeness, item), default=None)))
    return ranked


def _unlikeness(item: PriorityItem, row: Comparison) -> float:
    growth = (row.mean_percent_change if row.tail else row.percent_change) or 0
    cost = 1e9 / (row.baseline or 1) if row.higher_is_better else row.baseline
    worse = 100 / max(100 + growth, 1e-6) - 1 if row.higher_is_better else growth / 100
    return abs(cost * worse - (item.absolute_change or 0))
