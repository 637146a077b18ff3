"""What to fix first: every finding scored by its size, its evidence and its workload's weight."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from benchproof.model.analysis import Analysis
from benchproof.model.evidence import REPEATED_CURVE, CozResult
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.rows import Finding, written_findings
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
    return _ranked(written_findings(analysis), workloads or {})


def _ranked(findings: Iterable[Finding], known: Mapping[str, Importance]) -> Priority:
    scored = [
        _scored(one, known.get(one.row.workload, Importance()))
        for one in findings
        if one.kind != "rss" or one.percent is not None
    ]
    scored.sort(key=lambda item: (-item.score, item.workload))
    items = [replace(item, rank=place) for place, item in enumerate(scored, 1)]
    groups: dict[str, list[PriorityItem]] = {}
    for item in items:
        groups.setdefault(item.component, []).append(item)
    components = sorted(map(_component, groups.values()), key=lambda c: (-c.score, c.component))
    return Priority(
        items=items, components=[replace(c, rank=n) for n, c in enumerate(components, 1)]
    )


def rank_run(
    findings: Iterable[Finding],
    workloads: Iterable[WorkloadEntry],
    curves: Iterable[CozResult] = (),
) -> Priority:
    """Rank by what a run records: its workloads' settings, and any repeated Coz curves."""
    repeated = [one for one in curves if one.support.status == REPEATED_CURVE]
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
    return _ranked(findings, importance)


def _scored(found: Finding, workload: Importance) -> PriorityItem:
    row, label, growth = found.row, found.label.strip() or found.key, None
    if found.kind == "rss":
        unit, evidence = "kib", "observed_regression"
    elif found.kind == "memory_metric":
        unit = "bytes" if row.unit == "bytes" else "count"
        evidence = _MEMORY_EVIDENCE.get(found.status, "memory_regression")
    else:
        unit, evidence = "ns", _TIMING_EVIDENCE.get(found.status, "point_regression")
    if found.baseline is not None and found.candidate is not None:
        growth = min(max(found.candidate - found.baseline, 0), _LARGEST)
    percent, confidence = max(found.percent or 0, 0), _CONFIDENCE[evidence]
    threshold = row.threshold_percent if row.threshold_percent > 0 else 1
    causal = workload.causal if unit == "ns" else None
    score = (
        math.log2(1 + min(percent / threshold, _LARGEST))
        * max(math.log2(1 + (growth or 0) / _DIVISORS[unit]), 0.25)
        * confidence
        * workload.weight
        * (1 + min(max(causal or 0, 0), 1))
    )
    allocation = found.kind == "memory_metric" and ("alloc" in found.key or "alloc" in label)
    own_component = workload.component or workload.package or row.workload
    prediction = "" if causal is None else f", and Coz predicts up to {causal:.0%} to gain"
    return PriorityItem(
        kind=found.kind,
        workload=row.workload,
        label=label,
        key=found.key,
        unit=unit,
        evidence=evidence,
        percent_change=found.percent,
        threshold_percent=row.threshold_percent,
        absolute_change=growth,
        score=score,
        confidence=confidence,
        workload_weight=workload.weight,
        package=workload.package or "",
        component="resource:allocation" if allocation else own_component,
        causal_max_program_speedup=causal,
        reason=(
            f"{row.workload}: {label} grew by {format_quantity(growth or 0, unit)}, "
            f"{percent:.1f}% against a threshold of {threshold:g}%, with confidence {confidence:g} "
            f"({evidence}) and weight {workload.weight:g}{prediction}."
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
