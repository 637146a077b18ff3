"""Turning the comparisons that got worse into the format's findings, and ranking them."""

import math
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from benchproof.analysis.priority import rank_run
from benchproof.model.analysis import Analysis, Comparison, NoteRow
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.metric import Metric, is_speed
from benchproof.model.rows import finding_key
from benchproof.model.wire.findings import MemoryRegression, MetricRegression, ProcessRegression
from benchproof.stats.paired import Verdict

_SWAPPED: dict[Verdict, Verdict] = {"regressed": "improved", "improved": "regressed"}


class Graded(Struct, frozen=True, kw_only=True, gc=False):
    """A comparison, with the evidence behind it."""

    row: Comparison
    status: str | None
    """The format's timing status; None if it is not worse by the threshold."""
    samples: tuple[int, int]
    distribution: str
    method: str
    confidence_per_mille: int
    span: tuple[float, float] | None = None
    """The percent change's interval, even where it is too rough to be shown."""


def directed(verdict: Verdict, traits: Metric) -> Verdict:
    """From a verdict that took a rise to be a regression."""
    return _SWAPPED.get(verdict, verdict) if traits.higher_is_better else verdict


def worsening(row: Comparison, percent: float | None = None) -> float | None:
    """A change of the row's, by default its estimate. A rate that falls by 20% costs 25% more."""
    percent = row.percent_change if percent is None else percent
    if not row.higher_is_better:
        return percent
    return -100 if percent is None else 100 * (100 / max(100 + percent, 1e-6) - 1)


def worse_by(percent: float | None, higher_is_better: bool) -> float:
    """A change as a logarithm that rises as things get worse. A rise from zero counts as double."""
    change = math.log(2) if percent is None else math.log1p(max(percent / 100, -0.999999))
    return -change if higher_is_better else change


def with_findings(
    analysis: Analysis, graded: list[Graded], workloads: Iterable[WorkloadEntry]
) -> Analysis:
    found = [g for g in graded if g.status and g.row.gates]
    whole = {(g.row.workload, g.row.metric): g for g in graded if g.row.benchmark is None}
    in_process_row = ("time", "peak_memory")
    worse = [g.row for g in found if g.row.benchmark is None and g.row.metric in in_process_row]
    inner = [g for g in found if g.row.benchmark is not None or g.row.metric not in in_process_row]
    analysis = replace(
        analysis,
        comparisons=[g.row for g in graded],
        regressions=[
            _process(whole[name, "time"], whole[name, "peak_memory"])
            for name in dict.fromkeys(row.workload for row in worse)
        ],
        metric_regressions=[_timing(g) for g in inner if is_speed(g.row.unit)],
        memory_regressions=[memory_finding(g) for g in inner if not is_speed(g.row.unit)],
    )
    if graded and not any(g.row.gates for g in graded):
        message = "no metric that gates was measured, so there is no verdict"
        analysis = replace(
            analysis, notes=[*analysis.notes, NoteRow(kind="nothing_gates", message=message)]
        )
    return replace(analysis, priority=rank_run(analysis, workloads))


def _size(row: Comparison) -> tuple[float, float]:
    """The candidate's value and the percentage by which a finding is ranked."""
    if row.higher_is_better:  # ranked as the cost that would have risen by as much
        percent = worsening(row, row.mean_percent_change if row.tail else None) or 0
        return _cost(row) * (1 + percent / 100), percent
    if row.percent_change is None:  # a rise from zero counts as a rise from one
        return row.candidate, 100 * max(row.candidate - 1, 0)
    if row.tail and row.mean_percent_change is not None:  # the median would rank it as nothing
        return row.baseline * (1 + row.mean_percent_change / 100), row.mean_percent_change
    return row.candidate, row.percent_change


def _cost(row: Comparison) -> float:
    """The baseline's value; for a rate, the nanoseconds for each thing that it counts."""
    rate = row.higher_is_better and row.unit.endswith("/s")
    return 1e9 / row.baseline if rate else row.baseline


def _process(time: Graded, memory: Graded) -> ProcessRegression:
    kinds = [kind for kind, g in (("wall", time), ("rss", memory)) if g.status and g.row.gates]
    (wall, wall_percent), (rss, rss_percent) = _size(time.row), _size(memory.row)
    return ProcessRegression(
        workload=time.row.workload,
        kind="+".join(kinds),
        wall_status=time.status or time.row.verdict,
        baseline_wall_ns=round(time.row.baseline),
        candidate_wall_ns=round(wall),
        wall_percent_change=wall_percent,
        wall_threshold_percent=time.row.threshold_percent,
        baseline_wall_samples=time.samples[0],
        candidate_wall_samples=time.samples[1],
        baseline_wall_distribution=time.distribution,
        candidate_wall_distribution=time.distribution,
        wall_effect_low_percent=time.row.low_percent,
        wall_effect_high_percent=time.row.high_percent,
        wall_effect_method=time.method,
        wall_effect_confidence_per_mille=time.confidence_per_mille,
        baseline_max_rss_kib=round(memory.row.baseline / 1024),
        candidate_max_rss_kib=round(rss / 1024),
        rss_percent_change=rss_percent,
        rss_threshold_percent=memory.row.threshold_percent,
    )


def _timing(graded: Graded) -> MetricRegression:
    row = graded.row
    return MetricRegression(
        key=finding_key(row),
        label=(row.benchmark or row.metric) + " first call" * (row.metric == "first_call"),
        status=graded.status or "",
        baseline_ns=_cost(row),
        candidate_ns=_size(row)[0],
        **_common(graded),
    )


def memory_finding(graded: Graded) -> MemoryRegression:
    row = graded.row
    return MemoryRegression(
        key=finding_key(row),
        label=f"{row.benchmark or ''} {row.metric.replace('_', ' ')}".lstrip(),
        status=f"allocation_{graded.status}".replace("_point", ""),
        unit=row.unit,
        baseline_value=row.baseline,
        candidate_value=_size(row)[0],
        **_common(graded),
    )


def _common(graded: Graded) -> dict[str, Any]:
    row = graded.row
    low, high = row.low_percent, row.high_percent
    if row.higher_is_better and low is not None and high is not None:
        low, high = worsening(row, high), worsening(row, low)
    return {
        "workload": row.workload,
        "percent_change": _size(row)[1],
        "threshold_percent": row.threshold_percent,
        "baseline_samples": graded.samples[0],
        "candidate_samples": graded.samples[1],
        "baseline_distribution": graded.distribution,
        "candidate_distribution": graded.distribution,
        "effect_low_percent": low,
        "effect_high_percent": high,
    }
