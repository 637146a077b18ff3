"""pytest-benchmark's JSON, saved or exported."""

from typing import Any

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, standard


class _Stats(Struct):
    median: Number
    q1: Number = None
    q3: Number = None
    rounds: int = 0
    data: list[Number] = []


class _Benchmark(Struct):
    fullname: str
    stats: _Stats
    group: Any = None


class _File(Struct):
    machine_info: dict[str, Any]
    benchmarks: list[_Benchmark]
    commit_info: dict[str, Any] = {}


def _read(document: Document, out: Collector) -> None:
    for found in document.objects("machine_info", "benchmarks"):
        file = document.typed(found, _File)
        machine, commit = file.machine_info, file.commit_info.get("id")
        cpu = document.typed(machine.get("cpu") or {}, dict[str, Any])
        facts = {"hostname": "node", "os": "system", "kernel": "release", "arch": "machine"}
        out.describe(
            **{fact: machine.get(key) for fact, key in facts.items()},
            cpu_model=cpu.get("brand_raw") or cpu.get("brand"),
            cpu_count=cpu.get("count"),
        )
        out.results.commit = None if commit in (None, "unversioned", "unknown") else str(commit)
        for one in file.benchmarks:
            stats, whole = one.stats, len(one.stats.data) == one.stats.rounds
            out.add(
                one.fullname,
                standard("time", 1e9),
                stats.median,
                samples=stats.data if whole else (),
                span=None if whole or stats.rounds < 2 else (stats.q1, stats.q3),
                group=None if one.group is None else str(one.group),
            )


def _narrowed(words: tuple[str, ...], wanted: list[str], dropped: list[str]) -> tuple[str, ...]:
    """--deselect takes a prefix, so a name that begins a wanted one has to stay."""
    done = [name for name in dropped if not any(other.startswith(name) for other in wanted)]
    return (*words, *(f"--deselect={name}" for name in done))


FORMAT = Format(
    name="pytest-benchmark",
    recognises=lambda document: document.objects("machine_info", "benchmarks"),
    read=_read,
    arguments=("--benchmark-json={results}",),
    narrowed=_narrowed,
)
