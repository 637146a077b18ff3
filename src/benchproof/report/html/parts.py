"""The shapes that the templates draw."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from benchproof.report.html.document import visible
from benchproof.report.table import interval_text
from benchproof.units import format_percent, format_quantity

_MULTIPLES = (1, 1e3, 2**10, 1e6, 2**20, 1e9, 2**30)


class Chart(NamedTuple):
    kind: str
    """Its name among the scripts' `figures`."""
    data: Mapping[str, object]


class Cause(NamedTuple):
    anchor: str
    place: str
    words: str
    lines: Sequence[str]
    framed: bool
    """The flame graph has it."""


class Part(NamedTuple):
    title: str = ""
    remark: str = ""
    chart: Chart | None = None
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    right: Collection[str] = ()
    """The titles of the columns that hold figures."""
    causes: Sequence[Cause] = ()
    program: str = ""

    @property
    def columns(self) -> list[int]:
        return [at for at in range(len(self.header)) if any(row[at] for row in self.rows)]


class Section(NamedTuple):
    anchor: str
    title: str
    parts: list[Part]


def section(anchor: str, title: str, *parts: Part) -> list[Section]:
    """Return a list of the one section, which is empty if no part has anything to show."""
    filled = [part for part in parts if part.rows or part.chart]
    return [Section(anchor, title, filled)] if filled else []


def percent(change: float | None, low: float | None = None, high: float | None = None) -> str:
    if change is None:
        return ""
    interval = "" if low is None or high is None else interval_text(low, high)
    return f"{format_percent(change)}%{interval}"


def quantity(value: float | None, unit: str) -> str:
    return "" if value is None else format_quantity(value, unit)


def before_and_after(old: float | None, new: float | None, unit: str) -> str:
    return "" if old is None or new is None else f"{quantity(old, unit)} → {quantity(new, unit)}"


def scaled(lists: Iterable[Sequence[float]], unit: str) -> tuple[list[list[float | None]], str]:
    """Convert all values to the unit in which the largest is written, and return its name too."""

    def suffix(value: float) -> str:
        return format_quantity(value, unit).partition(" ")[2]

    lists = list(lists)
    name = suffix(max((abs(v) for one in lists for v in one if math.isfinite(v)), default=0))
    scale = next((multiple for multiple in _MULTIPLES if suffix(multiple) == name), 1)
    rounded = [
        [float(f"{v / scale:.7g}") if math.isfinite(v) else None for v in one] for one in lists
    ]
    return rounded, visible(name)
