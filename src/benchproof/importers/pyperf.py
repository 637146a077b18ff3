"""pyperf's JSON."""

import re
from collections import ChainMap
from itertools import pairwise
from statistics import fmean
from typing import Any

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format, unless_given
from benchproof.importers.quantities import Number, number, quantity, standard

_UNITS = {"second": quantity("s"), "byte": quantity("bytes"), "integer": quantity("count")}
_PLATFORM = re.compile(
    r"([A-Za-z]+)-(?:(.*)-(x86_64|aarch64|arm64|i686|ppc64le|s390x)\b(?:-with|-\w+-\d+bit|$))?"
)


class _Run(Struct):
    """One process. A calibrating one has no values."""

    values: list[Number] = []
    metadata: dict[str, Any] = {}


class _Benchmark(Struct):
    runs: list[_Run]
    metadata: dict[str, Any] = {}


class _File(Struct):
    benchmarks: list[_Benchmark]
    metadata: dict[str, Any] = {}


def _files(document: Document) -> list[dict[str, Any]]:
    files = document.objects("version", "benchmarks")
    return [one for one in files if "runs" in first_record(one["benchmarks"])]


def _read(document: Document, out: Collector) -> None:
    for found in _files(document):
        if found["version"] not in ("1.0", 6):
            raise document.error(f"version {found['version']!r} of pyperf's format is not read")
        file, facts = document.typed(found, _File), ChainMap[str, Any]()
        for one in file.benchmarks:
            for run in one.runs:
                facts = ChainMap(run.metadata, one.metadata, file.metadata)
                name, unit = facts.get("name"), str(facts.get("unit", "second"))
                if not isinstance(name, str) or unit not in _UNITS:
                    raise document.error("a benchmark has no name, or an unknown unit")
                if values := [n for n in map(number, run.values) if n is not None]:
                    span = (min(values), max(values)) if len(values) > 1 else None
                    out.add(name, _UNITS[unit], fmean(values), samples=values, span=span)
                    if "mem_max_rss" in facts:
                        peak = standard("peak_memory").named("peak_memory")
                        out.add(name, peak, facts["mem_max_rss"])
                elif run.values:
                    out.add(name, _UNITS[unit], None)
        platform = _PLATFORM.match(str(facts.get("platform")))
        system, kernel, arch = platform.groups() if platform else (None, None, None)
        out.describe(
            hostname=facts.get("hostname"),
            os=system,
            kernel=kernel if system == "Linux" else None,
            arch=arch,
            cpu_model=facts.get("cpu_model_name"),
            cpu_count=facts.get("cpu_count"),
            process_cpu_affinity=facts.get("cpu_affinity"),
        )


_SHORT = {
    "--processes -p --fast -f --rigorous --debug-single-value": "1",
    "--values -n --fast -f --rigorous --debug-single-value": "10",
    "--warmups -w --debug-single-value": "1",
    "--min-time": "0.002",
}


def _own(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[: words.index("--")] if "--" in words else words


def _place(words: tuple[str, ...]) -> int:
    """`pyperf command` hands all that follows the program's name to that program."""
    pairs = enumerate(pairwise(words), 2)
    return next((at for at, (a, b) in pairs if a.endswith("pyperf") and b == "command"), len(words))


FORMAT = Format(
    name="pyperf",
    recognises=_files,
    read=_read,
    repeat="use --processes",
    # Its workers get only a few variables otherwise, and would not import their own side's code.
    arguments=("--copy-env", "--output", "{results}"),
    own_flags=("-o", "--append"),
    place=_place,
    short_arguments=lambda words, _: (
        () if "--worker" in words else unless_given(_own(words), _SHORT)
    ),
)
