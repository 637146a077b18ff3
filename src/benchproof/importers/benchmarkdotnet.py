"""BenchmarkDotNet's JSON, brief or full."""

import math
import re
from collections import Counter
from statistics import fmean
from typing import Any

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, number, quantity, standard

_JOB = re.compile(r".*?: (?:Job-[A-Z]{6}\((.*?)\)|([^(\[]*[^\s(\[]))")


class _Statistics(Struct, rename="pascal"):
    mean: Number
    original_values: list[Number] = []
    confidence_interval: dict[str, Any] | None = None


class _Measurement(Struct, rename="pascal"):
    iteration_mode: str
    launch_index: int
    operations: float
    nanoseconds: float
    iteration_stage: str = ""


class _Descriptor(Struct, rename="pascal"):
    id: str
    the_greater_the_better: bool = False


class _Metric(Struct, rename="pascal"):
    value: Number
    descriptor: _Descriptor


class _Benchmark(Struct, rename="pascal"):
    display_info: str = ""
    method: str = ""
    full_name: str = ""
    statistics: _Statistics | None = None
    memory: dict[str, Any] | None = None
    measurements: list[_Measurement] | None = None
    metrics: list[_Metric] | None = None


def _read(document: Document, out: Collector) -> None:
    for report in _reports(document):
        host = document.typed(report.get("HostEnvironmentInfo") or {}, dict[str, Any])
        system = re.search(r"Windows|macOS|Linux", str(host.get("OsVersion")))
        out.describe(
            os=system and system[0],
            arch=host.get("Architecture"),
            cpu_model=host.get("ProcessorName") != "Unknown processor"
            and host.get("ProcessorName"),
            cpu_count=host.get("LogicalCoreCount"),
        )
        out.results.optimize = str(host.get("Configuration") or "").lower() or None
        names = Counter[str]()
        for one in document.typed(report["Benchmarks"], list[_Benchmark]):
            names[name := _name(one)] += 1
            _add(f"{name} #{names[name]}" if names[name] > 1 else name, one, out)


def _reports(document: Document) -> list[dict[str, Any]]:
    return [
        one
        for one in document.objects("Benchmarks")
        if "HostEnvironmentInfo" in one or "Statistics" in first_record(one["Benchmarks"])
    ]


def _name(one: _Benchmark) -> str:
    # A job without a name gets a random one, so it goes by its settings.
    job = (found := _JOB.match(one.display_info)) and (found[1] or found[2])
    name = one.full_name or one.display_info or one.method
    return name + (f" [{job}]" if one.full_name and job and job != "DefaultJob" else "")


def _add(name: str, one: _Benchmark, out: Collector) -> None:
    if one.statistics is None:
        out.fail(name, "it has no statistics")
        return
    launches: dict[int, list[float]] = {}
    for m in one.measurements or ():
        if (m.iteration_mode, m.iteration_stage) == ("Workload", "Result") and m.operations:
            time = number(m.nanoseconds / m.operations)
            launches.setdefault(m.launch_index, []).append(math.nan if time is None else time)
    if len(launches) > 1:
        for times in launches.values():
            out.add(name, standard("time"), fmean(times))
    else:
        figures, ends = one.statistics, one.statistics.confidence_interval or {}
        span = (ends.get("Lower"), ends.get("Upper"))
        out.add(name, standard("time"), figures.mean, samples=figures.original_values, span=span)
    # Without a memory diagnoser, some versions write zeros over no operations.
    if one.memory and one.memory.get("TotalOperations"):
        out.add(name, standard("allocated_bytes"), one.memory.get("BytesAllocatedPerOperation"))
    for metric in one.metrics or ():
        if (kind := metric.descriptor).id != "Allocated Memory":
            what = quantity("count").pointing(kind.the_greater_the_better).named(kind.id)
            out.add(name, what, metric.value)


FORMAT = Format(
    name="benchmarkdotnet",
    recognises=_reports,
    read=_read,
    repeat="use --launchCount with the full JSON exporter",
    arguments=("--exporters", "json", "--artifacts", "{results}"),
)
