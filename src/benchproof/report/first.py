"""The one regression that every report leads with, and the sentence on it."""

from benchproof.model.analysis import Analysis, Comparison, fails
from benchproof.model.counts import COUNTED
from benchproof.model.metric import ALLOCATION_METRICS
from benchproof.model.rows import ranked_rows
from benchproof.model.wire.findings import PriorityItem
from benchproof.report import pieces
from benchproof.report.table import has_one_suite, metric_name
from benchproof.units import format_quantity


def first_to_fix(analysis: Analysis) -> tuple[PriorityItem, Comparison] | None:
    """Pick by rank, but times first: users feel allocations only through time or memory."""
    found = [(item, row) for item, row in ranked_rows(analysis) if row and fails(row)]
    slower = {(row.workload, row.key) for _, row in found if row.metric == "time"}
    places = {one.component: one.rank for one in analysis.priority.components}

    def place(pair: tuple[PriorityItem, Comparison]) -> tuple[bool, bool, bool, int]:
        item, row = pair
        behind_a_time = row.metric != "time" and (row.workload, row.key) in slower
        allocates, from_zero = row.metric in ALLOCATION_METRICS, row.percent_change is None
        return behind_a_time, allocates, from_zero, places.get(item.component, 0)

    return min(found, key=place, default=None)


def what_to_fix(analysis: Analysis, item: PriorityItem, row: Comparison, run: str) -> str:
    """`run` is how a command names the run. It is empty for the one that has just ended."""
    size = format_quantity(item.absolute_change or 0, item.unit)
    what = row.benchmark or row.workload
    sentence = f"{what}: {metric_name(row.metric)} grew by {size}"
    if row.metric == "time" and row.unit == "ns":
        sentence = f"{what} is {size} slower"
    elif row.metric == "peak_memory":
        sentence = f"{what} needs {size} more memory"
    elif row.higher_is_better:
        fall = format_quantity(row.baseline - row.candidate, row.unit)
        sentence = f"{what}: {metric_name(row.metric)} fell by {fall}"
    elif row.metric == "queries" and row.pieces:
        sentence = what
    alone = item.component == item.workload and has_one_suite(analysis)
    if item.component not in (what, "resource:allocation") and not alone:
        sentence = f"{item.component} ({sentence})"
    return sentence + _why(analysis, item, row, run)


def _why(analysis: Analysis, item: PriorityItem, row: Comparison, run: str) -> str:
    own = [
        one for one in pieces.risen(analysis) if (one.workload, one.key) == (row.workload, row.key)
    ]
    counted = row if row.pieces else next((one for one in own if one.metric == "queries"), None)
    if cause := pieces.cause(counted) if counted else item.cause:
        return f": {cause}."
    profiled = row.design != COUNTED and row.metric != "instructions"
    can_explain = analysis.kind == "check" and profiled and not analysis.explanations
    return f". To see why: benchproof explain {run}".rstrip() if can_explain else "."
