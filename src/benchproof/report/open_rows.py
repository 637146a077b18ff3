"""What would settle the comparisons that are still open, within a few minutes."""

import math

from benchproof.model.analysis import FIXED_ROUNDS, Analysis, Comparison, looks_unchanged
from benchproof.report.table import at_most, has_one_suite, metric_name, subject, verdict_word
from benchproof.units import format_count, format_percent

_MOST_MORE_SECONDS = 300


def can_be_settled(row: Comparison) -> bool:
    """Whether more rounds help. For stored runs or a withheld verdict, a note says what to do."""
    return row.design != "unpaired" and (row.more_rounds is not None or row.low_percent is not None)


def what_would_settle(rows: list[Comparison], analysis: Analysis) -> str:
    """Return one sentence, on the row that needs most rounds among those that look changed."""
    if any(note.kind == FIXED_ROUNDS for note in analysis.notes):
        return "Give a larger --budget, with --resume to keep these rounds."
    suspects = [row for row in rows if not looks_unchanged(row)] or rows
    row = max(suspects, key=lambda row: (row.more_rounds or math.inf) / max(row.rounds, 1))
    what = f"{subject(row, alone=has_one_suite(analysis))}: {metric_name(row.metric)}"
    if len(rows) > 1:
        what += f", one of {len(rows)} open comparisons,"
    more_seconds = analysis.elapsed_seconds * (row.more_rounds or math.inf) / max(row.rounds, 1)
    if row.more_rounds and more_seconds <= _MOST_MORE_SECONDS:
        flag = f"--rounds {row.rounds + row.more_rounds}"
        if row.benchmark and row.low_percent is not None:  # so that settled benchmarks drop out
            flag = f"--budget {10 * math.ceil((analysis.elapsed_seconds + more_seconds) / 10)}"
        more = format_count(row.more_rounds, "more round")
        return f"{what} needs about {more}{_why(row)}. Try {flag}."
    if at_most(row):
        name = subject(row, alone=has_one_suite(analysis))
        of = "" if row.metric == "time" else f"The {metric_name(row.metric)} of "
        what = f"{of}{name} is {verdict_word(row)}"
        others = f" In all, {len(rows)} comparisons are open." if rows[1:] else ""
        return f"{what}. It is too noisy to show less in a few minutes.{others}"
    figures = (f for r in rows for f in (r.low_percent, r.high_percent, r.mean_percent_change))
    reach = max((abs(math.log1p(max(f, -99) / 100)) for f in figures if f is not None), default=0)
    step = "Try a quieter machine, or fewer benchmarks."
    if row.low_percent is not None and reach < math.log(2):
        percent = math.ceil(100 * math.expm1(reach))
        step = f"Only a larger change is ruled out; try --threshold {percent}."
    return f"{what} is too noisy, or too near the threshold, to be settled in a few minutes. {step}"


def _why(row: Comparison) -> str:
    if row.low_percent is None or row.high_percent is None:
        return ""
    steady = max(-row.low_percent, row.high_percent) < row.threshold_percent
    mean = format_percent(row.mean_percent_change or 0)
    return f" (the median is steady, but the mean change is {mean}%)" if steady else ""
