"""Figures that need no rounds, since noise does not touch them: queries, sizes, allocations."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

COUNTED = "counted"
"""The design of the rows whose figures are counted."""
SIZES = "sizes"
"""The format of a workload that has nothing to run."""
_MOST_PIECES = 20


class Piece(Struct, frozen=True, omit_defaults=True):
    """A part of such a figure: a statement, a symbol, a file, or a site that allocates."""

    name: str
    baseline: float
    candidate: float
    place: str = ""
    """The line that sends the statement, or the file that holds the symbol."""


class ExactFigure(Struct, frozen=True, kw_only=True):
    benchmark: str | None
    key: str | None
    metric: str
    baseline: list[float]
    candidate: list[float]
    """One value for each time that it was counted."""
    pieces: list[Piece] = []


class Queries(Struct, frozen=True):
    """What one side has sent to databases for one benchmark, request or test."""

    counts: list[float] = []
    """The number of queries in each call."""
    statements: dict[str, float] = {}
    """The statements without their values, each with how often a call sends it."""
    places: dict[str, str] = {}


def grown(
    old: Mapping[str, float], new: Mapping[str, float], places: Mapping[str, str] = {}
) -> list[Piece]:
    """Return the pieces that have grown most."""
    pieces = [Piece(name, old.get(name, 0), new[name], places.get(name, "")) for name in new]
    return largest([one for one in pieces if one.candidate > one.baseline])


def largest(pieces: list[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda one: one.baseline - one.candidate)[:_MOST_PIECES]


def queries_figure(key: str, name: str, old: Queries | None, new: Queries | None) -> ExactFigure:
    old, new = old or Queries([0]), new or Queries([0])
    return ExactFigure(
        benchmark=name,
        key=key,
        metric="queries",
        baseline=old.counts,
        candidate=new.counts,
        pieces=grown(old.statements, new.statements, new.places),
    )


class Cost(NamedTuple):
    """That of one function in one call of a benchmark, under a profiler."""

    calls: float = 0
    own_ns: float = 0
    near_ns: float = 0
    """This includes the own time of what it calls."""
    total_ns: float = 0
