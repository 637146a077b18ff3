"""The rows of `bench.suite/v1`, and summary records."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .case import Case

    Record = dict[str, Any]
    Counts = tuple[float, float, float]

MOST_ROWS = 256
_PERCENTS = {"min": 0, "median": 50, "p75": 75, "p95": 95, "p99": 99, "max": 100}
_ALLOCATIONS = ("alloc_count", "free_count", "alloc_bytes")
_FIXED = {
    "event": "bench_end",
    "schema": "tiny.profiling.metric/v1",
    "family": "timing",
    "metric": "duration_ns",
    "unit": "ns",
    "aggregation": "sample_distribution",
    "sample_sequence": {
        "order": "measured_acquisition_order",
        "index_origin": 0,
        "pairing": "same_index",
        "paired_fields": ["sample_ns", "sample_total_ns"],
        "timestamps": "not_recorded",
    },
    "agent_evidence": {
        "schema": "tiny.profile-evidence/v1",
        "primary_user": "agent",
        "runner": "lib.bench",
        "decision_state": "distribution_measurement",
        "bias_repetition": {"process": "in_process_samples"},
    },
}


def _figures(samples: Sequence[int]) -> dict[str, float]:
    ordered, last = sorted(samples), len(samples) - 1
    figures = {name: ordered[(last * p + 99) // 100] for name, p in _PERCENTS.items()}
    return {**figures, "mean": sum(ordered) / len(ordered), "total": min(sum(ordered), 2**64 - 1)}


def bench_end(case: Case, evals: int, totals: list[int]) -> Record:
    samples = [total // evals for total in totals]
    return {
        **_FIXED,
        "suite": case.suite,
        "path": case.suite,
        "id": case.id,
        "name": case.id,
        "samples": len(samples),
        "evals": evals,
        "sample_ns": samples,
        "sample_total_ns": totals,
        **{f"{name}_ns": value for name, value in _figures(samples).items()},
        "allocation_attribution": "none",
        **{name + suffix: None for suffix in ("", "_per_eval") for name in _ALLOCATIONS},
    }


def add_allocations(row: Record, attribution: str, counts: Sequence[int]) -> None:
    """Add the allocation counts of one sample to the row."""
    row["allocation_attribution"] = attribution
    for name, count in zip(_ALLOCATIONS, counts):
        row[name], row[f"{name}_per_eval"] = count, -(-count // row["evals"])


def group(suite: str, definitions: int, rows: list[Record], errors: int) -> list[Record]:
    start = {"event": "run_start", "protocol": "bench.suite/v1", "suite": suite}
    return [
        {**start, "definitions": definitions, "benchmarks": len(rows)},
        *rows,
        {"event": "run_end", "benches": len(rows), "errors": errors},
    ]


def summary(
    case: Case,
    kind: str,
    name: str,
    samples: Sequence[int],
    units: Mapping[str, float],
    sizes: tuple[float, float] | None = None,
    allocations: Counts | None = None,
) -> Record:
    """`sizes` and `allocations` are a pass's means. The order of the fields is the format's."""
    leading, trailing = case.labels or ({}, {})
    figures, suffix = _figures(samples), "" if kind == "memory" else "_ns"
    record: Record = {"kind": "summary", "benchmark": case.name, "summary": kind, "name": name}
    record.update({**leading, "samples": len(samples), **trailing})
    if kind == "pass":
        record["pass_ir_sizes"] = sizes is not None
    record.update({figure + suffix: figures[figure] for figure in ("min", "median", "mean")})
    record.update(_rates(f"mean{suffix}", figures["mean"], units))
    if kind == "pass":
        before, after = sizes or (0, 0)
        made, freed, size = allocations or (None, None, None)
        ops = {"pass_choir_op_before": before, "pass_choir_op_after": after}
        record.update(
            mean_pass_choir_ops_before=before,
            mean_pass_choir_ops_after=after,
            mean_pass_choir_op_delta=after - before,
            mean_alloc_count=made,
            mean_free_count=freed,
            mean_alloc_bytes=size,
        )
        record.update(_rates("mean_alloc_bytes", size, {**units, **ops}))
        record.update(_rates("mean_ns", figures["mean"], ops))
    record.update({figure + suffix: figures[figure] for figure in ("p95", "p99", "max", "total")})
    return record


def value(case: Case, name: str, unit: str, figure: float) -> Record:
    """Make the record of a single figure that is not one of our timings."""
    record = {"kind": "summary", "benchmark": case.name, "summary": "value", "name": name}
    figures = dict.fromkeys(("min", "median", "mean", "p95", "p99", "max", "total"), figure)
    return {**record, "samples": 1, **figures, "unit": unit}


def _rates(
    field: str, value: float | None, units: Mapping[str, float]
) -> Iterator[tuple[str, float | None]]:
    for unit, count in units.items():
        yield f"{field}_per_{unit}", None if value is None else value / count if count else 0


def plain(value: object, depth: int = 16) -> object:
    """Convert whatever a user attaches to a row to strict JSON."""
    if isinstance(value, Mapping) and depth:
        return {str(plain(str(key))): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)) and depth:
        return [plain(item, depth - 1) for item in value]
    if value is None or (isinstance(value, (int, float)) and abs(value) < 2**63):
        return value
    return str(value).encode(errors="replace").decode()


def append(path: str, records: Iterable[Record]) -> None:
    """Append in one write, so that processes which share the file never mix their lines."""
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    if lines:
        with open(path, "ab") as file:
            file.write(lines.encode())
