"""What to fix first: every finding scored by its size, its evidence and its workload's weight."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from benchproof.model.analysis import Analysis
from benchproof.model.evidence import REPEATED_CURVE
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.wire.findings import Priority, PriorityComponent, PriorityItem
from benchproof.units import format_count, format_quantity

# Another producer's figures may be any floats, and JSON has no infinite score.
_LARGEST = sys.float_info.max
_DIVISORS = {"ns": 1_000_000, "kib": 1024, "bytes": 65_536, "count": 16}
_CONFIDENCE = {
    "sample_regression": 1.0,
    "interval_regression": 0.9,
    "memory_regression": 0.75,
    "observed_regression": 0.65,
    "allocation_candidate": 0.6,
    "uncertain_regression": 0.25,
    "point_regression": 0.2,
}
_TIMING_EVIDENCE = {
    "sample_regression": "sample_regression",
    "interval_regression": "interval_regression",
    "sample_regression_uncertain": "uncertain_regression",
    "sample_regression_candidate": "uncertain_regression",
    "summary_regression_candidate": "uncertain_regression",
}
_MEMORY_EVIDENCE = {
    "allocation_sample_regression": "sample_regression",
    "allocation_regression_candidate": "allocation_candidate",
    "allocation_sample_regression_uncertain": "uncertain_regression",
    "allocation_sample_regression_candidate": "uncertain_regression",
    "allocation_repetition_incomplete": "uncertain_regression",
}


@dataclass(frozen=True, kw_only=True)
class Importance:
    """What is known of a workload beyond its figures."""

    weight: float = 1
    package: str | None = None
    component: str | None = None
    causal: float | None = None
    """The largest whole-program speed-up, as a fraction, that a repeated Coz curve predicts."""


def rank(analysis: Analysis, workloads: Mapping[str, Importance] | None = None) -> Priority:
    """Rank an analysis's findings, and the components that they belong to."""
    known = workloads or {}
    scored = [_score(item, known.get(item.workload, Importance())) for item in _findings(analysis)]
    scored.sort(key=lambda item: (-item.score, item.workload))
    items = [replace(item, rank=place) for place, item in enumerate(scored, 1)]
    groups: dict[str, list[PriorityItem]] = {}
    for item in items:
        groups.setdefault(item.component, []).append(item)
    components = sorted(map(_component, groups.values()), key=lambda c: (-c.score, c.component))
    return Priority(
        items=items, components=[replace(c, rank=n) for n, c in enumerate(components, 1)]
    )


def rank_run(analysis: Analysis, workloads: Iterable[WorkloadEntry]) -> Priority:
    """Rank by what a run records: its workloads' settings, and any repeated Coz curves."""
    repeated = [one for one in analysis.coz_results if one.support.status == REPEATED_CURVE]
    importance = {
        entry.name: Importance(
            weight=entry.weight,
            package=entry.package,
            component=entry.component,
            causal=max(
                (r.max_program_speedup for r in repeated if r.workload == entry.name), default=None
            ),
        )
        for entry in workloads
    }
    return rank(analysis, importance)


def _findings(analysis: Analysis) -> Iterator[PriorityItem]:
    for process in analysis.regressions:
        if "wall" in process.kind:
            yield PriorityItem(
                kind="wall",
                workload=process.workload,
                label="mean execution wall time",
                key="mean_execution_wall_ns",
                unit="ns",
                evidence=_TIMING_EVIDENCE.get(process.wall_status, "point_regression"),
                percent_change=process.wall_percent_change,
                threshold_percent=process.wall_threshold_percent,
                absolute_change=_growth(process.baseline_wall_ns, process.candidate_wall_ns),
            )
        if "rss" in process.kind and process.rss_percent_change is not None:
            yield PriorityItem(
                kind="rss",
                workload=process.workload,
                label="workload max RSS",
                key="max_rss_kib",
                unit="kib",
                evidence="observed_regression",
                percent_change=process.rss_percent_change,
                threshold_percent=process.rss_threshold_percent,
                absolute_change=_growth(
                    process.baseline_max_rss_kib, process.candidate_max_rss_kib
                ),
            )
    for timing in analysis.metric_regressions:
        yield PriorityItem(
            kind="timing_metric",
            workload=timing.workload,
            label=timing.label.strip() or timing.key,
            key=timing.key,
            unit="ns",
            evidence=_TIMING_EVIDENCE.get(timing.status, "point_regression"),
            percent_change=timing.percent_change,
            threshold_percent=timing.threshold_percent,
            absolute_change=_growth(timing.baseline_ns, timing.candidate_ns),
        )
    for memory in analysis.memory_regressions:
        yield PriorityItem(
            kind="memory_metric",
            workload=memory.workload,
            label=memory.label.strip() or memory.key,
            key=memory.key,
            unit="bytes" if memory.unit == "bytes" else "count",
            evidence=_MEMORY_EVIDENCE.get(memory.status, "memory_regression"),
            percent_change=memory.percent_change,
            threshold_percent=memory.threshold_percent,
            absolute_change=_growth(memory.baseline_value, memory.candidate_value),
        )


def _growth(baseline: float | None, candidate: float | None) -> float | None:
    if baseline is None or candidate is None:
        return None
    return min(max(candidate - baseline, 0), _LARGEST)


def _score(item: PriorityItem, workload: Importance) -> PriorityItem:
    percent, growth = max(item.percent_change or 0, 0), item.absolute_change or 0
    threshold = item.threshold_percent if item.threshold_percent > 0 else 1
    confidence = _CONFIDENCE[item.evidence]
    causal = workload.causal if item.unit == "ns" else None
    score = (
        math.log2(1 + min(percent / threshold, _LARGEST))
        * max(math.log2(1 + growth / _DIVISORS[item.unit]), 0.25)
        * confidence
        * workload.weight
        * (1 + min(max(causal or 0, 0), 1))
    )
    allocation = item.kind == "memory_metric" and ("alloc" in item.key or "alloc" in item.label)
    own_component = workload.component or workload.package or item.workload
    prediction = "" if causal is None else f", and Coz predicts up to {causal:.0%} to gain"
    return replace(
        item,
        score=score,
        confidence=confidence,
        workload_weight=workload.weight,
        package=workload.package or "",
        component="resource:allocation" if allocation else own_component,
        causal_max_program_speedup=causal,
        reason=(
            f"{item.workload}: {item.label} grew by {format_quantity(growth, item.unit)}, "
            f"{percent:.1f}% against a threshold of {threshold:g}%, with confidence {confidence:g} "
            f"({item.evidence}) and weight {workload.weight:g}{prediction}."
        ),
    )


def _component(items: list[PriorityItem]) -> PriorityComponent:
    strongest, workloads = items[0], len({item.workload for item in items})
    score = sum(item.score for item in items)
    return PriorityComponent(
        component=strongest.component,
        score=score,
        affected_workloads=workloads,
        issue_count=len(items),
        strongest_workload=strongest.workload,
        strongest_label=strongest.label,
        strongest_score=strongest.score,
        reason=(
            f"Scores {score:.2f} from {format_count(len(items), 'finding')} in "
            f"{format_count(workloads, 'workload')}, led by {strongest.reason}"
        ),
    )
