"""The table that a benchmark file prints when it is run alone."""

from __future__ import annotations

import sys

from .case import Case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import Record

_TIME = (1000, ("ns", "us", "ms", "s"))
_BYTES = (1024, ("B", "KiB", "MiB", "GiB", "TiB"))
_COUNT = (1000, ("", "k", "M", "G", "T"))


def show(rows: list[Record], summaries: list[Record], failed: list[Case]) -> None:
    titles = ["median", "min", "p95", "samples", "allocations", "allocated"]
    blocks = [
        _aligned(["benchmark", *titles, "rate"], [_benchmark(row) for row in rows]),
        _aligned(["stage", *titles, "size"], [_stage(record) for record in summaries]),
        "\n".join(f"{case.name} failed" for case in failed),
    ]
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n\n".join(filter(None, blocks))
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _benchmark(row: Record) -> list[str]:
    calls_a_second = 1e9 / max(row["median_ns"], 1)
    rates = [
        f"{_scaled(count * calls_a_second, *_BYTES)}/s"
        if unit == "bytes"
        else f"{_scaled(count * calls_a_second, *_COUNT)} {unit}/s"
        for unit, count in row.get("units", {}).items()
        if not isinstance(count, str)
    ]
    return [
        f"{row['suite']}/{row['id']}",
        *(_scaled(row[f"{figure}_ns"], *_TIME) for figure in ("median", "min", "p95")),
        f"{row['samples']} x {row['evals']}",
        *_allocations(row["alloc_count_per_eval"], row["alloc_bytes_per_eval"]),
        ", ".join(rates),
    ]


def _stage(record: Record) -> list[str]:
    suffix, scale = ("", _BYTES) if record["summary"] == "memory" else ("_ns", _TIME)
    sizes = [record.get(f"mean_pass_choir_ops_{when}", 0) for when in ("before", "after")]
    return [
        "/".join(record[field] for field in ("benchmark", "summary", "name")),
        *(_scaled(record[figure + suffix], *scale) for figure in ("median", "min", "p95")),
        str(record["samples"]),
        *_allocations(record.get("mean_alloc_count"), record.get("mean_alloc_bytes")),
        "{:.0f} -> {:.0f}".format(*sizes) if record.get("pass_ir_sizes") else "",
    ]


def _allocations(count: float | None, size: float | None) -> list[str]:
    return ["", ""] if count is None or size is None else [f"{count:.0f}", _scaled(size, *_BYTES)]


def _scaled(value: float, step: int, names: tuple[str, ...]) -> str:
    at = 0
    while value >= step and at < len(names) - 1:
        value, at = value / step, at + 1
    whole = value >= 99.95 or (at == 0 and value == int(value))
    return f"{value:.{0 if whole else 1 if value >= 9.995 else 2}f} {names[at]}".rstrip()


def _aligned(header: list[str], lines: list[list[str]]) -> str:
    """Align the lines as a table, leaving out the columns that no line fills."""
    columns = []
    for at, title in enumerate(header):
        cells = [line[at] if line[at].isprintable() else ascii(line[at]) for line in lines]
        if any(cells):
            width = max(map(len, [title, *cells]))
            columns.append([c.rjust(width) if at else c.ljust(width) for c in (title, *cells)])
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns))
