"""Which comparisons a report shows, and in what order."""

from collections.abc import Iterable

from benchproof.model.analysis import Analysis, Comparison, looks_unchanged
from benchproof.model.metric import CUSTOM, is_speed
from benchproof.model.rows import all_rows

_ALWAYS_SHOWN = ("p99", "ready", "response_size")
_ORDER = {"regressed": 0, "inconclusive": 1, "improved": 2, "unchanged": 3}


def telling_rows(analysis: Analysis) -> list[Comparison]:
    """A metric that does not gate earns a row by saying something that time does not."""
    rows = [row for row in all_rows(analysis) if not row.rests_on]
    times = {
        (r.workload, r.benchmark): r.verdict
        for r in rows
        if r.metric == "time" and r.gates and (r.verdict != "unchanged" or not r.benchmark)
    }

    def telling(row: Comparison) -> bool:
        moved = row.verdict in ("regressed", "improved")
        differs = row.metric.startswith(CUSTOM) and not looks_unchanged(row)
        meant = row.benchmark is not None or (row.workload, None) in times
        said = (
            is_speed(row.unit)
            and not row.tests
            and times.get((row.workload, row.benchmark)) == row.verdict
        )
        return (moved and meant and not said) or row.metric in _ALWAYS_SHOWN or differs

    rows = [
        row
        for row in rows
        if not (row.tests and row.unit == "bytes" and row.verdict != "regressed")
    ]
    return [row for row in rows if row.gates or telling(row)] or [r for r in rows if r.benchmark]


def worst_first(rows: Iterable[Comparison]) -> list[Comparison]:
    def place(row: Comparison) -> tuple[bool, int, bool, float]:
        # A rise from zero has no percentage by which it could outrank the others.
        size = abs((row.mean_percent_change if row.tail else row.percent_change) or 0)
        return not row.gates, _ORDER[row.verdict], row.accepted, -size

    return sorted(rows, key=place)
