"""hyperfine's JSON, of both schemas. Every run is a process."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, number, quantity, standard

_METRICS = {
    "time_wall_clock": "time",
    "time_cpu": "cpu_time",
    "memory_peak_resident": "peak_memory",
}


class _Value(Struct):
    value: Number
    unit: str = "count"


class _Result(Struct):
    command: str
    name: str | None = None
    parameters: dict[str, Any] = {}
    measurements: list[dict[str, _Value | int | None]] | None = None
    times: list[Number] | None = None
    mean: Number = None
    user: Number = None
    system: Number = None
    memory_usage_byte: list[float] | None = None
    exit_codes: list[int | None] = []


def _files(document: Document) -> list[dict[str, Any]]:
    return [one for one in document.objects("results") if "command" in first_record(one["results"])]


def _read(document: Document, out: Collector) -> None:
    for file in _files(document):
        if file.get("schema_version", 1) not in (1, 2):
            raise document.error(f"schema {file['schema_version']!r} of hyperfine is not read")
        metadata = document.typed(file.get("metadata", {}), dict[str, Any])
        platform = document.typed(metadata.get("platform", {}), dict[str, Any])
        out.describe(os=platform.get("os"), arch=platform.get("architecture"))
        for result in document.typed(file["results"], list[_Result]):
            values = {
                k: v.get("value") if isinstance(v, dict) else v
                for k, v in result.parameters.items()
            }
            settings = (f"{key}={value}" for key, value in sorted(values.items()))
            name = out.distinct(" ".join([result.name or result.command, *settings]))
            first = len(out.results.figures)
            codes = [
                *result.exit_codes,
                *(m.get("exit_code", 0) for m in result.measurements or ()),
            ]
            if (bad := [code for code in codes if code != 0]) and not out.ignores_statuses:
                out.fail(name, f"{len(bad)} of {len(codes)} runs failed")
            elif result.measurements is None:
                _first_schema(name, result, out)
            else:
                _second_schema(name, result.measurements, out)
            if bad:  # sides that end in unlike ways are not compared
                method = f"exit statuses {sorted(set(map(str, codes)))}"
                figures = out.results.figures
                figures[first:] = [replace(figure, method=method) for figure in figures[first:]]


def _first_schema(name: str, result: _Result, out: Collector) -> None:
    for seconds in result.times or [result.mean]:
        out.add(name, standard("time", 1e9), seconds)
    out.add(
        name, standard("cpu_time", 1e9), sum(number(n) or 0 for n in (result.user, result.system))
    )
    if result.memory_usage_byte:
        # Each is the most of any child so far, those of earlier commands included.
        out.add(name, standard("peak_memory").named("peak_memory"), max(result.memory_usage_byte))


def _second_schema(name: str, runs: list[dict[str, _Value | int | None]], out: Collector) -> None:
    for run in runs:
        for field, found in run.items():
            if isinstance(found, _Value):
                what = quantity(found.unit).named(field)
                if field in _METRICS:
                    what = standard(_METRICS[field], what.scale)
                out.add(name, what, found.value)


FORMAT = Format(
    name="hyperfine",
    recognises=_files,
    read=_read,
    repeat="use --runs",
    arguments=("--export-json", "{results}"),
    place=lambda words: words.index("--") if "--" in words else len(words),
    ignoring_flags=("-i", "--ignore-failure"),
)
