"""Writing figures in the formats that other tools take. Each is read back by an importer."""

import csv
import io
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from benchproof.importers import go, plain
from benchproof.model.metric import METRICS, Metric


class Column(NamedTuple):
    """One metric of one benchmark, with a value for each process."""

    name: str
    metric: str
    traits: Metric
    values: list[float]
    span: tuple[float, float] | None

    @property
    def better(self) -> str:
        return "higher" if self.traits.higher_is_better else "lower"


_GO_UNITS = {
    ("time", "ns"): "ns/op",
    ("allocations", "count"): "allocs/op",
    ("allocated_bytes", "bytes"): "B/op",
}


def _csv(columns: list[Column]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("name", "metric", "value", "unit", "better", "gates"))
    for one in columns:
        texts = (one.name, one.metric, one.traits.unit)
        name, metric, unit = (f"'{cell}" if plain.FORMULA.match(cell) else cell for cell in texts)
        gates = "yes" if one.traits.gates else "no"
        writer.writerows((name, metric, _digits(v), unit, one.better, gates) for v in one.values)
    return text.getvalue()


def _go(columns: list[Column]) -> str:
    units, lines, package = {}, [], ""
    benchmarks: dict[str, list[list[str]]] = {}
    for one in columns:
        metric, unit = _escaped(one.metric), _escaped(one.traits.unit)
        label = _GO_UNITS.get((one.metric, one.traits.unit))
        if label is None:
            gates = str(one.traits.gates).lower()
            label = f"{metric}-{unit}" if unit else metric
            units[label] = (
                f"Unit {label} better={one.better} metric={metric} unit={unit} gates={gates}"
            )
        benchmarks.setdefault(one.name, []).append([f"{_digits(v)} {label}" for v in one.values])
    for name, metrics in benchmarks.items():
        own = go.QUALIFIED.fullmatch(name)
        if own is None or own[2].startswith("Benchmark/"):
            name = f"Benchmark/{_escaped(name)}"
        else:
            name = own[2]
            if package != (package := own[1] or ""):
                lines.append(f"pkg: {package}".strip())
        lines += ["\t".join([name, "1", *filter(None, row)]) for row in zip_longest(*metrics)]
    return "".join(f"{line}\n" for line in (f"{go.ESCAPED}: escaped", *units.values(), *lines))


def _bencher(columns: list[Column]) -> str:
    report: dict[str, dict[str, dict[str, float]]] = {}
    for one in columns:
        implied = one.metric in METRICS and METRICS[one.metric].unit == one.traits.unit
        measure = one.metric if implied else f"{one.metric} ({one.traits.unit})"
        bounds = dict(zip(("lower_value", "upper_value"), one.span or (), strict=False))
        measures = report.setdefault(one.name, {})
        measures["latency" if measure == "time" else measure] = {
            "value": fmean(one.values),
            **bounds,
        }
    return _json(report)


def _action(higher_is_better: bool, columns: list[Column]) -> str:
    """The action ignores the fields after `extra`, which are there for reading back."""
    return _json(
        [
            {
                "name": one.name if one.metric == "time" else f"{one.name} ({one.metric})",
                "unit": one.traits.unit,
                "value": fmean(one.values),
                **(
                    {"range": f"\N{PLUS-MINUS SIGN} {(one.span[1] - one.span[0]) / 2:.3g}"}
                    if one.span
                    else {}
                ),
                "extra": f"processes: {len(one.values)}",
                "benchmark": one.name,
                "metric": one.metric,
                "better": one.better,
                "gates": "yes" if one.traits.gates else "no",
            }
            for one in columns
            if one.traits.higher_is_better == higher_is_better
        ]
    )


def _digits(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _escaped(text: str) -> str:
    return "".join(quote(c) if c.isspace() or c == "%" or not c.isprintable() else c for c in text)


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=1).decode() + "\n"


EXPORTS: dict[str, Callable[[list[Column]], str]] = {
    "csv": _csv,
    "go": _go,
    "bencher": _bencher,
    "github-action-benchmark": partial(_action, False),
    "github-action-benchmark-bigger": partial(_action, True),
}
