"""Ranking the comparisons that got worse, and writing them as the format's findings."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from benchproof.analysis.priority import rank_run
from benchproof.model.analysis import Analysis, Comparison, NoteRow
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.metric import Metric, is_speed
from benchproof.model.rows import WHOLE, Finding, finding_key
from benchproof.model.wire.findings import MemoryRegression, MetricRegression, ProcessRegression
from benchproof.stats.paired import Verdict

_ORDER = {"wall": 0, "rss": 0, "timing_metric": 1, "memory_metric": 2}
_SWAPPED: dict[Verdict, Verdict] = {"regressed": "improved", "improved": "regressed"}


class Graded(Struct, frozen=True, kw_only=True, gc=False):
    row: Comparison
    status: str | None
    """The format's timing status, or None if it is not worse by the threshold."""
    samples: tuple[int, int]
    distribution: str
    method: str
    confidence_per_mille: int
    span: tuple[float, float] | None = None
    """The percent change's interval, even where it is too rough to be shown."""


def directed(verdict: Verdict, traits: Metric) -> Verdict:
    """Turn a verdict that took a rise for a regression into the metric's own direction."""
    return _SWAPPED.get(verdict, verdict) if traits.higher_is_better else verdict


def worsening(row: Comparison, percent: float | None = None) -> float | None:
    """Return how much worse a change is, by default the row's. A rate 20% lower costs 25% more."""
    percent = row.percent_change if percent is None else percent
    if not row.higher_is_better:
        return percent
    return -100 if percent is None else 100 * (100 / max(100 + percent, 1e-6) - 1)


def with_findings(
    analysis: Analysis, graded: list[Graded], workloads: Iterable[WorkloadEntry]
) -> Analysis:
    worse = [(_finding(one), one) for one in graded if one.status and one.row.gates]
    worse.sort(key=lambda pair: _ORDER[pair[0].kind])
    whole = {(g.row.workload, g.row.metric): g for g in graded if g.row.benchmark is None}
    processes = dict.fromkeys(f.row.workload for f, _ in worse if f.kind in ("wall", "rss"))
    timings = [g for f, g in worse if f.kind == "timing_metric"]
    notes = list(analysis.notes)
    if graded and not any(g.row.gates for g in graded):
        message = "no metric that gates was measured, so there is no verdict"
        notes.append(NoteRow(kind="nothing_gates", message=message))
    return replace(
        analysis,
        comparisons=[g.row for g in graded],
        priority=rank_run((found for found, _ in worse), workloads),
        regressions=[_process(whole[n, "time"], whole[n, "peak_memory"]) for n in processes],
        metric_regressions=[MetricRegression(**_common(g, "ns")) for g in timings],
        memory_regressions=[memory_finding(g) for f, g in worse if f.kind == "memory_metric"],
        notes=notes,
    )


def _finding(graded: Graded) -> Finding:
    row, status, key = graded.row, graded.status or "", finding_key(graded.row)
    candidate, percent = _size(row)
    if row.benchmark is None and row.metric in WHOLE:
        old, new = (round(n / (1 if row.unit == "ns" else 1024)) for n in (row.baseline, candidate))
        return Finding(row, status, *WHOLE[row.metric], percent, old, new)
    if is_speed(row.unit):
        label = row.benchmark or row.metric
        if row.metric == "first_call":
            label += " first call"
        return Finding(row, status, "timing_metric", label, key, percent, _cost(row), candidate)
    label = f"{row.benchmark or ''} {row.metric.replace('_', ' ')}".lstrip()
    status = f"allocation_{status}".replace("_point", "")
    return Finding(row, status, "memory_metric", label, key, percent, row.baseline, candidate)


def _size(row: Comparison) -> tuple[float, float]:
    """Return the candidate's value and the percentage by which a finding is ranked."""
    if row.higher_is_better:  # ranked as the cost that would have risen by as much
        percent = worsening(row, row.mean_percent_change if row.tail else None) or 0
        return _cost(row) * (1 + percent / 100), percent
    if row.percent_change is None:  # a rise from zero counts as a rise from one
        return row.candidate, 100 * max(row.candidate - 1, 0)
    if row.tail and row.mean_percent_change is not None:  # the median would rank it as nothing
        return row.baseline * (1 + row.mean_percent_change / 100), row.mean_percent_change
    return row.candidate, row.percent_change


def _cost(row: Comparison) -> float:
    """Return the baseline's value or, for a rate, the nanoseconds for each thing that it counts."""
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


def memory_finding(graded: Graded) -> MemoryRegression:
    return MemoryRegression(unit=graded.row.unit, **_common(graded, "value"))


def _common(graded: Graded, figure: str) -> dict[str, Any]:
    row, found = graded.row, _finding(graded)
    low, high = row.low_percent, row.high_percent
    if row.higher_is_better and low is not None and high is not None:
        low, high = worsening(row, high), worsening(row, low)
    return {
        "workload": row.workload,
        "key": found.key,
        "label": found.label,
        "status": found.status,
        f"baseline_{figure}": found.baseline,
        f"candidate_{figure}": found.candidate,
        "percent_change": found.percent,
        "threshold_percent": row.threshold_percent,
        "baseline_samples": graded.samples[0],
        "candidate_samples": graded.samples[1],
        "baseline_distribution": graded.distribution,
        "candidate_distribution": graded.distribution,
        "effect_low_percent": low,
        "effect_high_percent": high,
    }
