"""Google Benchmark's JSON."""

import math
import re
from functools import lru_cache
from typing import Any

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format, any_of
from benchproof.importers.quantities import Quantity, number, quantity, standard

_DESCRIPTIVE = frozenset(
    [
        "name",
        "family_index",
        "per_family_instance_index",
        "run_name",
        "run_type",
        "repetitions",
        "repetition_index",
        "threads",
        "iterations",
        "time_unit",
        "label",
        "aggregate_name",
        "aggregate_unit",
        "error_occurred",
        "error_message",
        "skipped",
        "skip_message",
    ]
)
_MEMORY = {
    "allocs_per_iter": standard("allocations"),
    "max_bytes_used": standard("memory"),
    "total_allocated_bytes": quantity("bytes").named("total_allocated_bytes"),
    "net_heap_growth": quantity("bytes").named("net_heap_growth"),
}
# Before 1.5, only its name marked an aggregate.
_OLD_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")

_Row = dict[str, Any]


def _read(document: Document, out: Collector) -> None:
    for report in document.objects("context", "benchmarks"):
        context = document.typed(report["context"], _Row)
        out.describe(hostname=context.get("host_name"), cpu_count=context.get("num_cpus"))
        out.results.optimize = str(context.get("library_build_type") or "") or None
        families: dict[str, dict[str, int]] = {}
        aggregates: dict[str, dict[str, _Row]] = {}
        for row in document.typed(report["benchmarks"], list[Any]):
            if not isinstance(row, dict):
                raise document.error("a benchmark is no JSON object")
            name, aggregate = (
                str(row.get("run_name") or row.get("name") or ""),
                row.get("aggregate_name"),
            )
            if not name:
                raise document.error("a benchmark has no name")
            if "run_type" not in row and (old := _OLD_AGGREGATE.fullmatch(name)):
                name, aggregate = old.groups()
            if aggregate:
                aggregates.setdefault(name, {})[str(aggregate)] = row
                continue
            # One name may be registered twice.
            alike = families.setdefault(name, {})
            place = alike.setdefault(str(row.get("family_index")), len(alike) + 1)
            _repetition(f"{name} #{place}" if place > 1 else name, row, out, document)
        for name, rows in aggregates.items():
            if name not in families and "mean" in rows:
                _repetition(name, rows["mean"], out, document, rows.get("stddev", {}))


def _repetition(
    name: str, row: _Row, out: Collector, document: Document, spread: _Row | None = None
) -> None:
    if row.get("error_occurred"):
        out.fail(name, str(row.get("error_message") or "it reported an error"))
        return
    if row.get("skipped"):
        out.skip(name)
        return
    if "real_time" not in row or not (
        fields := _fields(tuple(row), str(row.get("time_unit", "ns")))
    ):
        raise document.error(f"{name} has no `real_time` in a known `time_unit`")
    for field, what in fields:
        if field == "cpu_time" and "/manual_time" in name:
            continue
        value = row[field]
        span = None
        if spread and (mean := number(value)) and (deviation := number(spread.get(field))):
            count = max(number(row.get("repetitions")) or 2, 2)
            # A little above Student's t at 95%, for every count.
            reach = (2 + 11 / (count - 1) ** 1.5) * deviation / math.sqrt(count)
            span = (mean - reach, mean + reach)
        out.add(name, what, value, span=span)


@lru_cache(maxsize=1024)
def _fields(names: tuple[str, ...], time_unit: str) -> list[tuple[str, Quantity]]:
    time = quantity(time_unit)
    figures = (name for name in names if name not in _DESCRIPTIVE and time.metric == "time")
    return [
        (name, time if name == "real_time" else _quantity(name, time.scale)) for name in figures
    ]


def _quantity(field: str, time_scale: float) -> Quantity:
    if field == "cpu_time":
        return standard("cpu_time", time_scale)
    if field in _MEMORY:
        return _MEMORY[field]
    return quantity(field if field.endswith("_per_second") else "").named(field)


FORMAT = Format(
    name="google-benchmark",
    recognises=lambda document: document.objects("context", "benchmarks"),
    read=_read,
    repeat="use --benchmark_repetitions",
    variables={
        "BENCHMARK_OUT": "{results}",
        "BENCHMARK_OUT_FORMAT": "json",
        "BENCHMARK_FILTER": "{filter}",
    },
    pattern=lambda names: any_of(re.sub(r" #\d+$", "", name) for name in names),
    own_flags=("--benchmark_out", "--benchmark_out_format"),
    reports_cpu_time=True,
    # A flag wins over it. Old versions refuse a unit here, and new ones only warn without one.
    short_variables={"BENCHMARK_MIN_TIME": "0.02"},
)
