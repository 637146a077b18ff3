"""nanobench's JSON template, and the table that it prints."""

import re
from typing import Any

from msgspec import Struct, field

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, number, quantity, standard

_HEADER = re.compile(r"(?m)^[ \t]*\|.*\| +err% \|.* total \| (.*)")
_DEFAULT_TITLE = "benchmark"
_ERRORS = 3  # times its median error, to each side


class _Result(Struct):
    name: str
    elapsed: Number = field(name="median(elapsed)")
    title: str = _DEFAULT_TITLE
    batch: Number = 1
    error: Number = field(name="medianAbsolutePercentError(elapsed)", default=None)
    instructions: Number = field(name="median(instructions)", default=None)


def _lists(document: Document) -> list[Any]:
    lists = (one["results"] for one in document.objects("results"))
    return [one for one in lists if "median(elapsed)" in first_record(one)]


def _read(document: Document, out: Collector) -> None:
    for one in (r for listed in _lists(document) for r in document.typed(listed, list[_Result])):
        name, batch = _name(one.title, one.name, out), number(one.batch) or 1
        _add(name, (number(one.elapsed) or 0) * 1e9 / batch, number(one.error) or 0, out)
        if count := number(one.instructions):
            out.add(name, standard("instructions"), count / batch)
    if not _lists(document):
        _table(document, out)


def _table(document: Document, out: Collector) -> None:
    title, titles = "", list[str]()
    for at, line in enumerate(document.text.split("\n"), 1):
        cells = [cell.strip() for cell in line.strip().split("|")[1:]]
        if header := _HEADER.match(line):
            title, titles = header[1].strip(), cells
        elif titles and cells and not cells[0].startswith("-"):
            row = dict(zip(titles, (cell.replace(",", "") for cell in cells), strict=False))
            time = next((t for t in titles if quantity(t.partition("/")[0]).metric == "time"), "")
            if not (named := re.search(r"`(.*)`", line)) or not time or "err%" not in row:
                raise document.error("this row is cut short or garbled", at)
            name = _name(title, named[1].replace("``", "`"), out)
            value = (number(row.get(time)) or 0) * quantity(time.partition("/")[0]).scale
            _add(name, value, (number(row["err%"].rstrip("%")) or 0) / 100, out)
            if count := next((number(v) for t, v in row.items() if t.startswith("ins/")), None):
                out.add(name, standard("instructions"), count)


def _name(title: str, name: str, out: Collector) -> str:
    return out.distinct(name if title == _DEFAULT_TITLE else f"{title}/{name}")


def _add(name: str, time: float, error: float, out: Collector) -> None:
    reach = time * error * _ERRORS
    out.add(name, standard("time"), time, span=(time - reach, time + reach))


FORMAT = Format(
    name="nanobench",
    recognises=lambda doc: _lists(doc) or (" err% |" in doc.text and _HEADER.search(doc.text)),
    read=_read,
)
