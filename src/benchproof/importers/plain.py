"""A table of name, value and unit from a home-made script, as CSV or as JSON."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice

from benchproof.importers.collector import MOST_FIGURES, Collector
from benchproof.importers.columns import told_apart
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.numerals import numeral_reader
from benchproof.importers.quantities import Quantity, quantity
from benchproof.model.metric import METRICS

FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""A spreadsheet would run a cell that starts like this, so our exports put a ' before it."""
_DIRECTIONS = {"higher": True, "bigger": True, "lower": False, "smaller": False}
_DESCRIBING = ("unit", "metric", "better", "gates")
_TITLE_LINES = 200

_Row = Mapping[str, object]


def _lists(document: Document) -> Iterator[list[object]]:
    for value in document.json:
        inner = value.values() if isinstance(value, dict) else ()
        for rows in (value, *inner, [value]):
            if _is_header(first_record(rows)):
                yield rows
                break


def _is_header(titles: Iterable[str]) -> bool:
    words = {title.strip().lower() for title in titles}
    return "value" in words and not words.isdisjoint(("name", "benchmark"))


def _read_json(document: Document, out: Collector) -> None:
    for listed in _lists(document):
        typed = document.typed(listed, list[dict[str, object]])
        rows = [{key.strip().lower(): value for key, value in found.items()} for found in typed]
        known = ("benchmark", "name", *_DESCRIBING)
        gains = _gains(
            [tuple(str(row.get(key)) for key in known) for row in rows],
            [{k: str(v) for k, v in row.items() if k not in (*known, "value")} for row in rows],
            out,
        )
        for at, (row, gain) in enumerate(zip(rows, gains, strict=True), 1):
            try:
                _add(row, gain, out)
            except ValueError as error:
                raise document.error(f"result {at}: {error}") from None


def _header(document: Document) -> tuple[int, str, list[str]] | None:
    """Return the number of lines before the rows, the delimiter, and the titles."""
    for at, line in enumerate(islice(io.StringIO(document.text[:1_000_000]), _TITLE_LINES)):
        for delimiter in ",;\t|":
            cells = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if _is_header(cells):
                return at + 1, delimiter, cells
            if (
                at == 0
                and len(cells) == 3
                and cells[1][:1].isdigit()
                and quantity(cells[2]).directed
            ):
                return 0, delimiter, ["name", "value", "unit"]
    return None


def _read_csv(document: Document, out: Collector) -> None:
    if (header := _header(document)) is None:
        raise document.error("no line names the columns `name`, `value` and `unit`")
    skipped, delimiter, titles = header
    lines = islice(io.StringIO(document.text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, line = len(titles) - titles.count(""), skipped
    wanted = ("benchmark" if "benchmark" in titles else "name", "value", *_DESCRIBING)
    places = [titles.index(title) if title in titles else -1 for title in wanted]
    others = {at: title for at, title in enumerate(titles) if title and title not in wanted}
    rows, further = [], []
    try:
        for cells in reader:
            line = skipped + reader.line_num
            if len(cells) != len(titles) or not cells[places[1]][:1].isdigit():
                filled = [cell for cell in cells if cell.strip()]
                if (
                    not filled
                    or (len(filled) == 1 and cells[0].startswith(("#", "```")))
                    or _is_header(cells)
                ):
                    continue
                if len(cells) < width or any(cells[len(titles) :]):
                    raise ValueError(f"it has {len(cells)} cells, and the header {len(titles)}")
            rows.append((line, [cells[at] if 0 <= at < len(cells) else "" for at in places]))
            further.append(
                {others[at]: cell.strip() for at, cell in enumerate(cells) if at in others}
            )
            if len(rows) > MOST_FIGURES:
                raise ValueError(f"more than the limit of {MOST_FIGURES:,} figures")
        numeral = numeral_reader((cells[1] for _, cells in rows), delimiter)
        gains = _gains([(cells[0], *cells[2:]) for _, cells in rows], further, out)
        for (line, (name, value, *described)), gain in zip(rows, gains, strict=True):  # noqa: B007
            if not (name := _unguarded(name.strip())):
                raise ValueError("it needs a name")
            out.add(name + gain, _quantity(*described), numeral(value))
    except csv.Error as error:
        raise document.error(str(error), skipped + reader.line_num) from None
    except ValueError as error:
        raise document.error(str(error), line) from None


def _gains(
    names: list[tuple[str, ...]], further: list[dict[str, str]], out: Collector
) -> list[str]:
    gains, unread = told_apart(names, further) if any(further) else ([""] * len(names), [])
    if unread:
        out.results.warnings.append(f"these columns were not read: {', '.join(unread[:8])}")
    return gains


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _add(row: _Row, gain: str, out: Collector) -> None:
    name, value = str(row.get("benchmark") or row.get("name") or "").strip(), row.get("value")
    if not name or "value" not in row:
        raise ValueError("it needs a name and a value")
    if isinstance(value, bool | list | dict):
        raise ValueError(f"{value!r:.60} is not a number")
    what = _quantity(*[str(row.get(key) or "") for key in _DESCRIBING])
    out.add(name + gain, what, numeral_reader([], "")(value) if isinstance(value, str) else value)


@lru_cache(maxsize=1024)
def _quantity(unit: str, metric: str, better: str, gates: str) -> Quantity:
    unit, metric, better, gates = (
        _unguarded(cell.strip()) for cell in (unit, metric, better, gates)
    )
    what = quantity(unit)
    if better:
        if better.lower() not in _DIRECTIONS:
            raise ValueError(f"`better` must be higher or lower, not {better!r}")
        what = what.pointing(_DIRECTIONS[better.lower()])
    if (known := METRICS.get(metric.lower())) and known.unit == what.traits.unit:
        what = what._replace(metric=metric.lower(), traits=known)
    elif metric:
        what = what.named(metric, gates=True)
    return what.named(what.metric, gates=gates.lower() != "no") if gates else what


CSV = Format(name="csv", recognises=_header, read=_read_csv, repeat="give a row for each run")
JSON = Format(
    name="json",
    recognises=lambda document: next(_lists(document), None),
    read=_read_json,
    repeat="give a result for each run",
)
