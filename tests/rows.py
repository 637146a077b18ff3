"""An independent producer of the protocol, for tests to write files with."""

import json

ALLOCATION_FIELDS = [
    f"{name}{suffix}"
    for suffix in ("", "_per_eval")
    for name in ("alloc_count", "free_count", "alloc_bytes")
]


def bench_end(name, samples, suite="suite", evals=1, allocations=None, **changes):
    ordered = sorted(samples)
    percents = {"min": 0, "median": 50, "p75": 75, "p95": 95, "p99": 99, "max": 100}
    return {
        "event": "bench_end",
        "schema": "tiny.profiling.metric/v1",
        "family": "timing",
        "metric": "duration_ns",
        "unit": "ns",
        "aggregation": "sample_distribution",
        "suite": suite,
        "path": suite,
        "id": name,
        "name": name,
        "sample_ns": list(samples),
        "samples": len(samples),
        "evals": evals,
        "sample_total_ns": [sample * evals for sample in samples],
        **{f"{k}_ns": ordered[((len(samples) - 1) * p + 99) // 100] for k, p in percents.items()},
        "total_ns": min(sum(samples), 2**64 - 1),
        "mean_ns": sum(samples) / len(samples),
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
        "allocation_attribution": "none" if allocations is None else "sample_call",
        **dict.fromkeys(ALLOCATION_FIELDS, allocations),
    } | changes


def group(rows, suite="suite"):
    count = len(rows)
    start = {"event": "run_start", "protocol": "bench.suite/v1", "suite": suite}
    end = {"event": "run_end", "benches": count, "errors": 0}
    return [start | {"definitions": count, "benchmarks": count}, *rows, end]


def text(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def suite_text(timings, **options):
    return text(group([bench_end(name, samples, **options) for name, samples in timings.items()]))


def summary(name, median, kind="phase", spread=0, **identity):
    suffix = "" if kind == "memory" else "_ns"
    figures = {"min": median - spread, "median": median, "mean": median}
    figures |= dict.fromkeys(("p95", "p99", "max"), median + spread) | {"total": 5 * median}
    head = {"kind": "summary", "benchmark": "compile", "summary": kind, "name": name}
    return head | identity | {"samples": 5} | {k + suffix: v for k, v in figures.items()}
