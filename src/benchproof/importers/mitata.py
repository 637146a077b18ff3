"""What mitata's `run({ format: "json" })` prints. Its times are in nanoseconds."""

from typing import Any

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, standard


class _Stats(Struct):
    avg: Number = None
    p25: Number = None
    p75: Number = None


class _Run(Struct):
    name: str
    stats: _Stats | None = None


class _Trial(Struct):
    runs: list[_Run]
    group: int = 0


class _Group(Struct):
    name: str | None = None


class _Report(Struct):
    benchmarks: list[_Trial]
    layout: list[_Group] = []
    context: dict[str, Any] = {}


def _reports(document: Document) -> list[dict[str, Any]]:
    reports = document.objects("benchmarks")
    return [one for one in reports if {"runs", "alias"} <= first_record(one["benchmarks"]).keys()]


def _read(document: Document, out: Collector) -> None:
    for report in (document.typed(one, _Report) for one in _reports(document)):
        cpu = report.context.get("cpu")
        out.describe(cpu_model=cpu.get("name") if isinstance(cpu, dict) else None)
        groups = dict(enumerate(group.name for group in report.layout))
        for trial in report.benchmarks:
            for run in trial.runs:
                name = out.distinct(" > ".join(filter(None, [groups.get(trial.group), run.name])))
                if stats := run.stats:
                    out.add(name, standard("time"), stats.avg, span=(stats.p25, stats.p75))
                else:
                    out.fail(name, "it has no time, as when it throws")


FORMAT = Format(name="mitata", recognises=_reports, read=_read)
