"""The page's rows that open: comparisons, and the measurements of a run of one side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.counts import COUNTED
from benchproof.model.details import Details
from benchproof.report.html.document import anchors
from benchproof.report.html.intervals import Axis, IntervalBar
from benchproof.report.html.parts import Chart, percent, quantity, scaled
from benchproof.report.pieces import cause
from benchproof.report.table import (
    change_texts,
    figure_texts,
    has_one_suite,
    in_design,
    metric_name,
    subject,
    verdict_word,
)
from benchproof.units import format_count, worse_by

_MOST_TESTS = 5


class Cell(NamedTuple):
    text: str
    value: float
    """The table is sorted by this value."""


class ComparisonLine(NamedTuple):
    anchor: str
    name: str
    metric: str
    baseline: Cell
    candidate: Cell
    change: Cell
    ends: str
    interval: IntervalBar
    verdict: str
    kind: str
    """What the filter files it under."""
    facts: str
    chart: Chart | None


class MeasurementLine(NamedTuple):
    anchor: str
    name: str
    metric: str
    figures: list[Cell]
    facts: str
    chart: Chart | None


def comparison_lines(
    rows: Sequence[Comparison], axis: Axis, analysis: Analysis, details: Details
) -> Iterator[ComparisonLine]:
    names = anchors((row.workload, row.key or row.benchmark, row.metric) for row in rows)
    alone = has_one_suite(analysis)
    for anchor, row in zip(names, rows, strict=True):
        estimate, ends = change_texts(row)
        yield ComparisonLine(
            anchor=anchor,
            name=subject(row, alone),
            metric=metric_name(row.metric),
            baseline=_figure(row.baseline, row.unit),
            candidate=Cell(figure_texts(row)[1], row.candidate),
            change=Cell(estimate, _worsening(row)),
            ends=ends,
            interval=axis.interval(row),
            verdict=verdict_word(row) if row.gates else f"({verdict_word(row)})",
            kind="informative" if not row.gates else "accepted" if row.accepted else row.verdict,
            facts=" ".join(_facts(row)),
            chart=_rounds(row, details),
        )


def measurement_lines(analysis: Analysis, details: Details) -> Iterator[MeasurementLine]:
    rows, alone = analysis.measurements, has_one_suite(analysis)
    names = anchors(("measured", row.workload, row.benchmark, row.metric) for row in rows)
    for anchor, row in zip(names, rows, strict=True):
        samples = details.samples.get((row.workload, row.benchmark, row.metric), [])
        (values,), unit = scaled([samples], row.unit)
        yield MeasurementLine(
            anchor=anchor,
            name=subject(row, alone),
            metric=metric_name(row.metric),
            figures=[_figure(v, row.unit) for v in (row.mean, row.median, row.min, row.max)],
            facts=f"From {format_count(row.processes, 'value')}.",
            chart=Chart("rounds", {"sides": {"run": values}, "unit": unit}) if values else None,
        )


def _worsening(row: Comparison) -> float:
    """Return a sort key that puts a rate that has fallen with the times that have risen."""
    percent = row.mean_percent_change if row.tail else row.percent_change
    return worse_by(1e9 if percent is None else percent, row.higher_is_better)


def _figure(value: float, unit: str) -> Cell:
    return Cell(quantity(value, unit), value)


def _facts(row: Comparison) -> Iterator[str]:
    if row.design == COUNTED:
        yield "It was counted, and needs no rounds."
    elif row.rests_on == "small_edit":
        yield "The edited code is too small a part of it to matter, so it had only a short timing."
    elif row.rests_on:
        yield "Both sides run the same code here, so it had only a short timing."
    elif row.rounds:
        yield f"{format_count(row.rounds, 'round')}{in_design(row.design)}."
    yield f"The threshold is {row.threshold_percent:.3g}%."
    if row.higher_is_better:
        yield "Higher is better."
    if row.percent_change is None and not row.baseline:
        yield "It rose from zero."
    if row.mean_percent_change is not None:
        yield f"The mean change is {percent(row.mean_percent_change)}."
    if row.tests:
        yield f"Seen in {', '.join(row.tests[:_MOST_TESTS])}."
    if row.pieces:
        yield f"Most of the rise: {cause(row)}."
    if row.tail:
        yield "Only some runs changed."
    if row.more_rounds:
        yield f"About {format_count(row.more_rounds, 'more round')} would settle it."
    if row.accepted or not row.gates:
        yield "It does not count for the exit status."
    if row.group:
        yield f"Group: {row.group}."


def _rounds(row: Comparison, details: Details) -> Chart | None:
    before, after = details.values.get((row.workload, row.key, row.metric), ([], []))
    if not before and not after:
        return None
    (old, new), unit = scaled((before, after), row.unit)
    data: dict[str, object] = {"sides": {"baseline": old, "candidate": new}, "unit": unit}
    if row.design not in ("", "unpaired") and len(old) == len(new) and all(old):
        data["threshold"] = row.threshold_percent
    if latencies := details.latencies.get((row.workload, row.key, row.metric)):
        (old, new), own_unit = scaled(latencies, row.unit)
        data["latencies"] = {"sides": {"baseline": old, "candidate": new}, "unit": own_unit}
    return Chart("rounds", data)
