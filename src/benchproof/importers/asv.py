"""airspeed velocity's result files, version 2."""

import math
import re
from itertools import product
from typing import Any

from msgspec import Struct

from benchproof.importers.collector import MOST_FIGURES, Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format, literal
from benchproof.importers.quantities import Number, Quantity, quantity, standard

COMPANIONS = ("benchmarks.json", "machine.json")
_MOST_PARAMETERS = 100
_KINDS = {"time": "time", "timeraw": "time", "mem": "memory", "peakmem": "peak_memory"}


class _File(Struct):
    commit_hash: str
    params: dict[str, Any]
    results: dict[str, list[Any]]
    result_columns: list[str]
    env_name: str = ""


class _Result(Struct):
    """Each list has an entry for every combination of the parameters."""

    result: list[Number] | None = None
    params: list[list[str]] | None = None
    version: str | None = None
    stats_ci_99_a: list[Number] | None = None
    stats_ci_99_b: list[Number] | None = None
    samples: list[list[Number] | None] | None = None


def _read(document: Document, out: Collector) -> None:
    units = _units(document)
    for found in document.objects("commit_hash", "results"):
        if found.get("version") != 2:
            raise document.error("only version 2 of asv's results is read; run `asv update`")
        file = document.typed(found, _File)
        system, _, kernel = str(file.params.get("os") or "").partition(" ")
        facts = {"hostname": "machine", "arch": "arch", "cpu_model": "cpu", "cpu_count": "num_cpu"}
        out.describe(
            os=system, kernel=kernel, **{f: file.params.get(key) for f, key in facts.items()}
        )
        out.results.commit, out.results.environment = file.commit_hash, file.env_name or None
        for name, row in file.results.items():
            result = document.typed(dict(zip(file.result_columns, row, strict=False)), _Result)
            sizes = [len(values) for values in result.params or ()]
            if len(sizes) > _MOST_PARAMETERS or (points := math.prod(sizes)) > MOST_FIGURES:
                raise document.error(
                    f"{name} has more than the limit of {_MOST_PARAMETERS} parameters, "
                    f"or of {MOST_FIGURES:,} combinations"
                )
            if result.result and len(result.result) != points:
                raise document.error(f"{name} does not have one result for each combination")
            _add(name, _quantity(name, units.get(name)), result, out)


def _add(name: str, what: Quantity, result: _Result, out: Collector) -> None:
    for at, point in enumerate(product(*(result.params or ()))):
        columns = (result.result, result.stats_ci_99_a, result.stats_ci_99_b, result.samples)
        entries: list[Any] = [
            column[at] if column and at < len(column) else None for column in columns
        ]
        value, low, high, samples = entries
        label = f"{name}({', '.join(point)})" if point else name
        if value is None:
            out.fail(label, "asv recorded a failure")
        elif value != value:  # NaN is asv's mark for a skip
            out.skip(label)
        else:
            method = f"{what.traits.unit} {result.version or ''}"
            out.add(label, what, value, samples=samples or (), span=(low, high), method=method)


def _quantity(name: str, unit: str | None) -> Quantity:
    kind = re.match(r"timeraw|time|peakmem|mem|", name.rpartition(".")[2].lower())
    if kind and kind[0]:
        return standard(_KINDS[kind[0]], 1e9 if _KINDS[kind[0]] == "time" else 1)
    what = quantity("" if unit in (None, "unit") else str(unit))
    return what if what.directed else what.pointing(higher_is_better=False)  # as asv takes it


def _units(document: Document) -> dict[str, str]:
    """A tracked value's unit is only in the list of benchmarks, beside the file or above it."""
    for folder in document.path.resolve().parents[:2]:
        if (folder / COMPANIONS[0]).is_file():
            listed = Document(folder / COMPANIONS[0]).objects("version")
            entries = (entry for one in listed for entry in one.items())
            return {n: str(entry.get("unit")) for n, entry in entries if isinstance(entry, dict)}
    return {}


def _pattern(names: list[str]) -> str:
    bare = dict.fromkeys(literal(name.partition("(")[0]) for name in names)
    return rf"^({'|'.join(bare)})($|\()"


FORMAT = Format(
    name="asv",
    recognises=lambda document: document.objects("commit_hash", "results"),
    read=_read,
    pattern=_pattern,
)
