"""An analysis's comparisons, whoever produced it."""

from collections.abc import Iterator

from benchproof.model.analysis import Analysis, Comparison, fails
from benchproof.model.metric import is_speed
from benchproof.model.wire.findings import (
    MemoryRegression,
    MetricRegression,
    PriorityItem,
    ProcessRegression,
)
from benchproof.stats.paired import Verdict

_PROVED = ("regressed", "sample_regression", "interval_regression", "allocation_sample_regression")


def all_rows(analysis: Analysis) -> list[Comparison]:
    """Other producers list only what got worse, so their findings stand in for comparisons."""
    if analysis.comparisons:
        return analysis.comparisons
    return [
        *(row for finding in analysis.regressions for row in _of_process(finding)),
        *map(_of_benchmark, analysis.metric_regressions),
        *map(_of_benchmark, analysis.memory_regressions),
    ]


def _verdict(status: str) -> Verdict:
    return "regressed" if status in _PROVED else "inconclusive"


def _of_process(found: ProcessRegression) -> Iterator[Comparison]:
    if "wall" in found.kind:
        yield Comparison(
            workload=found.workload,
            metric="time",
            unit="ns",
            baseline=found.baseline_wall_ns or 0,
            candidate=found.candidate_wall_ns or 0,
            percent_change=found.wall_percent_change,
            low_percent=found.wall_effect_low_percent,
            high_percent=found.wall_effect_high_percent,
            verdict=_verdict(found.wall_status),
            rounds=min(found.baseline_wall_samples, found.candidate_wall_samples),
            design="unpaired",
            threshold_percent=found.wall_threshold_percent,
        )
    if "rss" in found.kind:  # the format has no status for it, so nothing says that it is proved
        yield Comparison(
            workload=found.workload,
            metric="peak_memory",
            unit="bytes",
            baseline=(found.baseline_max_rss_kib or 0) * 1024,
            candidate=(found.candidate_max_rss_kib or 0) * 1024,
            percent_change=found.rss_percent_change,
            verdict="inconclusive",
            design="unpaired",
            threshold_percent=found.rss_threshold_percent,
        )


def _of_benchmark(found: MetricRegression | MemoryRegression) -> Comparison:
    if isinstance(found, MetricRegression):
        metric, unit, old, new = "time", "ns", found.baseline_ns, found.candidate_ns
    else:
        metric, unit, old, new = "memory", found.unit, found.baseline_value, found.candidate_value
    return Comparison(
        workload=found.workload,
        benchmark=found.label,
        key=found.key or found.label,
        metric=metric,
        unit=unit,
        baseline=old,
        candidate=new,
        percent_change=found.percent_change,
        low_percent=found.effect_low_percent,
        high_percent=found.effect_high_percent,
        verdict=_verdict(found.status),
        rounds=min(found.baseline_samples, found.candidate_samples),
        design="unpaired",
        threshold_percent=found.threshold_percent,
    )


def finding_key(row: Comparison) -> str:
    """Of the finding that a comparison gives, unless it is a whole process's time or memory."""
    if is_speed(row.unit) and row.metric not in ("first_call", "p99", "ready"):
        return row.key or row.metric
    return f"{row.key or 'process'}|{row.metric}"


def ranked_rows(analysis: Analysis) -> list[tuple[PriorityItem, Comparison | None]]:
    """Each item of the ranking, with the comparison that it stands for."""
    whole = {"time": "wall", "peak_memory": "rss"}
    rows = {
        (row.workload, (row.benchmark is None and whole.get(row.metric)) or finding_key(row)): row
        for row in sorted(all_rows(analysis), key=lambda row: (row.gates, fails(row)))
    }
    return [
        (item, rows.get((item.workload, item.kind if item.kind in whole.values() else item.key)))
        for item in analysis.priority.items
    ]
