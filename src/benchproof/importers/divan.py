"""The tree that divan prints."""

import re

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import number, scale_of, standard
from benchproof.model.metric import ALLOCATION_METRICS

_HEADER = re.compile(r"(?m)^[ \t]*(\S*) +fastest +│ slowest +│ median +│ mean")
_NODE = re.compile(r"([│ ]*)[├╰]─ (.*)")
_FIGURE = re.compile(r"([\d.]+) ?(\S*)")
_LAST = re.compile(r"(?:^|  )([\d.]+ [pnµum]?s|[\d.]+ [mhd]|\(ignored\))$")


def _read(document: Document, out: Collector) -> None:
    path, name, heading, unfinished = list[str](), "", list[str](), ""
    for at, line in enumerate(document.text.split("\n"), 1):
        if header := _HEADER.match(line):
            path = [header[1]]
        elif path and (node := _NODE.match(line)):
            first, *cells = (cell.strip() for cell in node[2].split("│"))
            fastest = _LAST.search(first)
            label = first[: fastest.start()].strip() if fastest else first
            path[1 + len(node[1]) // 3 :] = [label]
            name, heading = "::".join(filter(None, path)), []
            # A benchmark's name is printed before it runs, and a group's has empty cells.
            unfinished = "" if cells else name
            if unfinished:
                out.fail(name, f"it begins on line {at}, but its result never came")
            elif fastest and fastest[1] == "(ignored)":
                out.skip(name)
            elif fastest and len(cells) < 3:
                raise document.error(f"the result of {name} is cut short", at)
            elif fastest:
                name, (_, median, mean) = out.distinct(name), map(_amount, cells[:3])
                # Its slowest sample is an outlier more often than not.
                span = _amount(fastest[1]), max(mean, 2 * median - _amount(fastest[1]))
                out.add(name, standard("time"), median, span=span)
        elif name and "│" in line:
            first, *cells = (cell.strip() for cell in line.lstrip("│ ").split("│"))
            if first.endswith(":"):
                heading = ["allocations", "allocated_bytes"] if first == "alloc:" else []
            elif heading and len(cells) > 1:
                out.add(name, standard(heading.pop(0)), _amount(cells[1]))
        elif " panicked at " in line and not unfinished:
            out.fail("cargo bench", f"it panicked (line {at}), so benchmarks may be missing")
    _add_zeros(out)


def _add_zeros(out: Collector) -> None:
    """Its profiler prints nothing for a benchmark that does not allocate."""
    figures = out.results.figures
    counted = {figure.benchmark for figure in figures if figure.metric == "allocations"}
    for name in dict.fromkeys(
        f.benchmark for f in figures if counted and f.benchmark not in counted
    ):
        for metric in ALLOCATION_METRICS:
            out.add(name, standard(metric), 0)


def _amount(cell: str) -> float:
    found = _FIGURE.fullmatch(cell)
    return (number(found[1]) or 0) * scale_of(found[2]) if found else 0


FORMAT = Format(
    name="divan",
    recognises=lambda document: "│ slowest" in document.text and _HEADER.search(document.text),
    read=_read,
    variables={"DIVAN_MAX_TIME": "0.1"},
)
