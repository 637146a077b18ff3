"""The table of comparisons."""

import math
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from benchproof.model.analysis import Analysis, Comparison, Measurement, NotReached, Unmatched
from benchproof.model.counts import COUNTED
from benchproof.model.evidence import Explanation
from benchproof.model.history import Trend
from benchproof.model.metric import CUSTOM, is_speed
from benchproof.model.wire.findings import OrderRow
from benchproof.report.text import plain
from benchproof.units import format_percent, format_quantity

_Named = Comparison | Explanation | Measurement | NotReached | OrderRow | Trend | Unmatched
_STYLES = {
    "regressed": "bold red",
    "improved": "bold green",
    "unchanged": "",
    "inconclusive": "yellow",
}
_METRIC_NAMES = {"cpu_time": "CPU time", "p99": "99th percentile", "ready": "time until ready"}
IN_PARENTHESES = "A verdict in parentheses only informs, and cannot fail the check."
MOST_LINES = 200
_WIDEST = 100


def and_more(count: int) -> list[Text]:
    return [plain(f"And {count} more; --verbose lists them.")] if count > 0 else []


def metric_name(metric: str) -> str:
    own = metric.startswith(CUSTOM)  # as a flag must name it
    return metric if own else _METRIC_NAMES.get(metric, metric.replace("_", " "))


def in_design(design: str) -> str:
    return {"": "", "unpaired": ", not paired", "mixed": " on one CPU and on all"}.get(
        design, f" in {design}"
    )


def interval_text(low: float | None, high: float | None) -> str:
    """To follow a change: the ends that are known, in brackets."""
    ends = [format_percent(end) for end in (low, high) if end is not None]
    return f" [{', '.join(ends)}]" if ends else ""


def has_one_suite(analysis: Analysis) -> bool:
    """Tell whether at most one workload is not the project's tests, so that rows need no prefix."""
    tests = {one.workload for one in analysis.tested}
    return sum(one.workload not in tests for one in analysis.workloads) <= 1


def subject(row: _Named, alone: bool = False) -> str:
    """If there is one workload `alone`, a benchmark goes by its own name. So does a function."""
    if (alone or (isinstance(row, Comparison) and row.tests)) and row.benchmark:
        return row.benchmark
    return row.workload if row.benchmark is None else f"{row.workload}: {row.benchmark}"


def at_most(row: Comparison) -> str | None:
    """In percent and rounded up, where that says more than the verdict does."""
    if row.at_most_percent is None or row.wide_open:
        return None
    scale = 10 if row.at_most_percent < 10 else 1
    return f"{max(math.ceil(row.at_most_percent * scale), 1) / scale:g}"


def has_only_moved(row: Comparison) -> bool:
    """Rounds show another speed, of code that is the same but for its address."""
    differs = abs(row.look_percent or 0) >= row.threshold_percent
    return row.rests_on == "moved_code" and row.rounds >= 5 and differs


def verdict_word(row: Comparison) -> str:
    worse, better = ("worse", "better") if row.higher_is_better else ("larger", "smaller")
    worse, better = ("slower", "faster") if is_speed(row.unit) else (worse, better)
    if row.rests_on == "small_edit":
        return "hardly reached"
    if row.rests_on:
        return "only moved" if has_only_moved(row) else "not reached"
    if (row.tests or row.design == COUNTED) and row.verdict == "unchanged" and _differs(row):
        return "too little to matter"
    if at_most(row) and (row.at_most_percent or 0) <= 0:
        return f"not {worse}"
    if bound := at_most(row):
        return f"no more than {bound}% {worse}"
    word = {"regressed": worse, "improved": better}.get(row.verdict, row.verdict)
    return f"{word}, accepted" if row.accepted else word


def _differs(row: Comparison) -> bool:
    if row.design == COUNTED:
        return row.candidate != row.baseline
    return (row.low_percent or 0) > 0 or (row.high_percent or 0) < 0


def _of_tests(rows: Sequence[Comparison]) -> str:
    return " or ".join(sorted({"test" if row.key in row.tests else "edit" for row in rows}))


def comparison_table(
    rows: Sequence[Comparison], confidence: float | None, width: int | None, alone: bool = False
) -> list[Text]:
    """If there is one workload `alone`, its benchmarks go by their own names."""
    short = alone and any(row.benchmark for row in rows)
    change = f"change ({confidence:g}%)" if confidence else "change"
    header = [
        _of_tests(rows) if all(row.tests for row in rows) else "benchmark" if short else "workload",
        "metric",
        "baseline",
        "candidate",
        change,
        "verdict",
    ]
    changes = [change_texts(row) for row in rows]
    widest = max(len(estimate) for estimate, _ in changes)
    lines = [
        [
            plain((row.benchmark or "(whole process)") if short else subject(row)),
            plain(metric_name(row.metric)),
            *map(plain, figure_texts(row)),
            plain(f"{estimate:>{widest}}  {interval}".rstrip()),
            Text(verdict_word(row), "yellow" if row.accepted else _STYLES[row.verdict])
            if row.gates
            else Text(f"({verdict_word(row)})", "dim"),
        ]
        for row, (estimate, interval) in zip(rows, changes, strict=True)
    ]
    return columns(header, lines, right={2, 3}, width=width)


def columns(
    header: list[str], lines: list[list[Text]], right: set[int], width: int | None
) -> list[Text]:
    """Aligned cells. A first cell too long for `width` gets a line of its own: no figure is ever
    cut.
    """
    lines = [[Text(title, "bold") for title in header], *lines]
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*lines, strict=True)]
    if width is not None:
        room = width - sum(widths[1:]) - 2 * len(widths[1:])
        if widths[0] > room:
            fitting = [length for line in lines if (length := cell_len(line[0].plain)) <= room]
            widths[0] = max(fitting, default=0)
    drawn: list[Text] = []
    named = None
    for first, *rest in lines:
        if cell_len(first.plain) > widths[0]:
            if drawn and first.plain != named:
                drawn.append(first)
            named, first = first.plain, Text()
        cells = [cell.copy() for cell in (first, *rest)]
        for index, cell in enumerate(cells):
            cell.align("right" if index in right else "left", widths[index])
        line = Text("  ").join(cells)
        line.rstrip()
        drawn.append(line)
    return drawn


def figure_texts(row: Comparison) -> tuple[str, str]:
    """The baseline's and the candidate's. A row that was not timed in full has only one."""
    old, new = (format_quantity(value, row.unit) for value in (row.baseline, row.candidate))
    return old, "" if row.rests_on else new


def change_texts(row: Comparison) -> tuple[str, str]:
    """The estimate, and the interval if there is one."""
    if row.rests_on:
        return "", ""
    if row.percent_change is None:
        return f"0 to {format_quantity(row.candidate, row.unit)}", ""
    decimals = 1 if row.threshold_percent >= 1 else 2
    if row.tail and row.mean_percent_change is not None:  # the median would show no change
        return f"{format_percent(row.mean_percent_change, decimals)}%", "(the mean)"
    estimate = f"{format_percent(row.percent_change, decimals)}%"
    if row.low_percent is None or row.high_percent is None:
        return estimate, ""
    if row.high_percent + 100 > _WIDEST * max(row.low_percent + 100, 1):
        return estimate, ""  # it says nothing, as where a count is sometimes 0
    low, high = (format_percent(end, decimals) for end in (row.low_percent, row.high_percent))
    return estimate, f"[{low}, {high}]"
