"""Which comparisons are worth explaining."""

import math
from collections.abc import Sequence

from benchproof.errors import UsageError
from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.counts import COUNTED
from benchproof.model.manifest import name_matches
from benchproof.model.rows import ranked_rows

_MOST_BENCHMARKS = _FEWEST_ROUNDS = 3
_LARGE = 2  # thresholds


def subjects_of(analysis: Analysis, patterns: Sequence[str]) -> list[Comparison]:
    """Choose what regressed, by rank; else what looks much slower or improved; and any named."""
    rows = [row for row in analysis.comparisons if row.gates and not row.tests]
    counted = [row for row in rows if row.design == COUNTED]  # they name their causes already
    rows = [row for row in rows if row.design != COUNTED]
    ranks = {row: item.rank for item, row in reversed(ranked_rows(analysis))}
    rows.sort(
        key=lambda row: (
            row.metric != "time",
            ranks.get(row, math.inf),
            -abs(row.percent_change or (1e9 if row.verdict == "regressed" else 0)),
        )
    )
    wanted = [] if patterns else _moved(rows)
    for pattern in patterns:
        named = [row for row in rows if _matches(row, pattern)]
        if not (named or any(_matches(row, pattern) for row in counted)):
            raise UsageError(f"the run compared no workload or benchmark named {pattern!r}")
        wanted += _moved(named) or named
    chosen: dict[str, dict[str | None, Comparison]] = {}
    for row in wanted:
        of_workload = chosen.setdefault(row.workload, {})
        if len(of_workload) < _MOST_BENCHMARKS:
            of_workload.setdefault(row.key, row)
    for of_workload in chosen.values():
        if len(of_workload) > 1:  # a harness's own process says nothing that its benchmarks do not
            of_workload.pop(None, None)
    return [row for of_workload in chosen.values() for row in of_workload.values()]


def _matches(row: Comparison, pattern: str) -> bool:
    names = filter(None, (row.workload, row.benchmark))
    return any(name_matches(name, pattern) for name in names)


def _moved(rows: list[Comparison]) -> list[Comparison]:
    still_open = (
        row
        for row in rows
        if row.verdict == "inconclusive" and row.metric == "time" and row.rounds >= _FEWEST_ROUNDS
    )
    return (
        [row for row in rows if row.verdict == "regressed"]
        or [r for r in still_open if (r.percent_change or 0) >= _LARGE * r.threshold_percent]
        or [row for row in rows if row.verdict == "improved"]
    )
