"""What only stored runs have to show: their own figures, the gate, skips and order effects."""

from collections.abc import Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis
from benchproof.report.table import (
    MOST_LINES,
    and_more,
    columns,
    has_one_suite,
    metric_name,
    subject,
)
from benchproof.report.text import plain
from benchproof.units import format_percent, format_quantity

ORDER_WORDS = {
    "order_sensitive_candidate": ("depends on order", "bold red"),
    "no_order_effect_detected": ("no effect seen", ""),
    "insufficient_repetitions": ("too few rounds", "yellow"),
}


def measurement_table(analysis: Analysis, width: int | None, verbose: bool) -> list[Text]:
    rows = [row for row in analysis.measurements if verbose or row.metric != "cpu_time"]
    shown = rows if verbose else rows[:MOST_LINES]
    alone = has_one_suite(analysis)
    lines = [
        [
            plain(subject(row, alone)),
            plain(metric_name(row.metric)),
            *(
                plain(format_quantity(v, row.unit))
                for v in (row.mean, row.median, row.min, row.max)
            ),
        ]
        for row in shown
    ]
    named = alone and all(row.benchmark for row in rows)
    header = ["benchmark" if named else "workload", "metric", "mean", "median", "min", "max"]
    table = columns(header, lines, right={2, 3, 4, 5}, width=width) if lines else []
    return [*table, *and_more(len(rows) - len(shown))]


def obstacles(analysis: Analysis) -> Iterator[Text]:
    support = analysis.comparison_support
    if support and not support.supported:
        old, new = (
            "unknown" if v is None else repr(v)
            for v in (support.baseline_value, support.candidate_value)
        )
        title = "Compared although not comparable" if support.overridden else "Not comparable"
        facts = f": {support.field} is {old} in the baseline and {new} in the candidate"
        told = f"{support.state}{facts if support.field else ''}."
        yield Text.assemble((f"{title}: ", "bold red"), plain(told))
        if not support.overridden:
            label = (
                "Give both runs one BENCHPROOF_HOST, or use"
                if support.field == "hostname"
                else "Use"
            )
            yield plain(f"{label} --allow-mismatch to compare them anyway.")
    for skip in analysis.workload_comparison_skips:
        yield Text.assemble(
            ("Skipped ", "yellow"), plain(f"{skip.workload}: {skip.state}: {skip.reason}.")
        )


def order_table(analysis: Analysis, width: int | None) -> Iterator[Text]:
    effects = analysis.order_effects
    if not effects or not effects.rows:
        return
    lines = []
    for row in effects.rows:
        change = (
            "" if row.mean_percent_change is None else f"{format_percent(row.mean_percent_change)}%"
        )
        if row.effect_low_percent is not None and row.effect_high_percent is not None:
            low, high = map(format_percent, (row.effect_low_percent, row.effect_high_percent))
            change += f"  [{low}, {high}]"
        means = (
            Text("-" if m is None else format_quantity(m, "ns"))
            for m in (row.fixed_mean_ns, row.random_mean_ns)
        )
        word, style = ORDER_WORDS.get(row.classification, (row.classification, "yellow"))
        lines.append([plain(subject(row)), *means, Text(change), plain(word, style)])
    header = [
        "workload",
        "fixed",
        "random",
        f"change ({effects.effect_confidence_per_mille / 10:g}%)",
        "verdict",
    ]
    yield from columns(header, lines, right={1, 2}, width=width)
    yield Text()
    yield from (plain(limit, "dim") for limit in effects.limits)
