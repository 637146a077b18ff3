"""The sentences under the table: what to fix first, what is still open, and notes."""

from collections.abc import Iterator

from rich.text import Text

from benchproof.model.analysis import (
    ONE_SUITE,
    SHORT_BUDGET,
    UNMEASURED_EDITS,
    Analysis,
    Comparison,
    added_or_removed,
    fails,
    looks_unchanged,
)
from benchproof.model.outcome import outcome_of
from benchproof.report import bisection, functions, growth, larger, pieces
from benchproof.report.first import first_to_fix, what_to_fix
from benchproof.report.open_rows import can_be_settled, what_would_settle
from benchproof.report.parts import parts_of
from benchproof.report.rows import worst_first
from benchproof.report.table import (
    has_one_suite,
    has_only_moved,
    interval_text,
    metric_name,
    subject,
    verdict_word,
)
from benchproof.report.text import plain, some_of
from benchproof.units import format_count, format_percent

_MOST_SENTENCES, _MOST_EDITS = 8, 5


def sentences(analysis: Analysis, verbose: bool, run: str = "") -> list[Text]:
    return [
        *overall(analysis, verbose),
        *reach(analysis, verbose),
        *conclusion(analysis, run),
        *open_questions(analysis, verbose),
        *notes(analysis, verbose),
    ]


def set_aside(analysis: Analysis) -> set[Comparison]:
    """Open benchmarks that look unchanged, beside one of the same workload that has regressed."""
    rows = [row for row in analysis.comparisons if row.gates and row.benchmark]
    regressed = {row.workload for row in rows if fails(row)}
    still_open = (
        row for row in rows if row.verdict == "inconclusive" and row.workload in regressed
    )
    return set(filter(looks_unchanged, still_open))


def reach(analysis: Analysis, verbose: bool) -> Iterator[Text]:
    """What needed no rounds, and what nothing has measured."""
    yield from (plain(f"{note.message}.") for note in analysis.notes if note.kind == ONE_SUITE)
    if unreached := analysis.not_reached:
        names = [subject(row, has_one_suite(analysis)) for row in unreached]
        what = format_count(len(names), "benchmark" if unreached[0].benchmark else "workload")
        what = ", ".join(names) if verbose or len(names) == 1 else what
        looked = any(row.rests_on for row in analysis.comparisons)
        how = "a short timing shows no gross difference" if looked else "that was not timed"
        yield plain(f"Not reached: {what}. Both sides run the same code there, and {how}.")
    small = (row for row in analysis.comparisons if row.rests_on == "small_edit" and row.benchmark)
    if names := list(dict.fromkeys(subject(row, has_one_suite(analysis)) for row in small)):
        what = ", ".join(names) if verbose or not names[1:] else f"{len(names)} benchmarks"
        yield plain(
            f"Hardly reached: {what}. A profile shows that the edited code is too small a part "
            "to matter, and a short timing shows no change of 10%."
        )
    if moved := [row for row in analysis.comparisons if row.gates and has_only_moved(row)]:
        row = max(moved, key=lambda row: abs(row.look_percent or 0))
        yield plain(
            f"{subject(row)} differs by {format_percent(row.look_percent or 0)}%, but the code "
            "that runs is the same, at other addresses. Any edit can move it back."
        )
    unmatched = added_or_removed(analysis)
    for change in ("added", "removed"):
        alone = has_one_suite(analysis)
        if names := [subject(row, alone) for row in unmatched if row.change == change]:
            listed = some_of(names, _MOST_SENTENCES, verbose)
            yield plain(f"{change.capitalize()}, and so not compared: {listed}.")
    yield from map(plain, functions.coverage(analysis))
    if edits := analysis.unmeasured_edits:
        what = "test" if analysis.tested else "benchmark"
        advice = "" if analysis.tested else " --tests lets the project's tests time them."
        yield plain(
            f"Edited, but timed by no {what}: {some_of(edits, _MOST_EDITS, verbose)}.{advice}"
        )


def overall(analysis: Analysis, verbose: bool = False) -> Iterator[Text]:
    yield from map(plain, growth.sentences(analysis, verbose))
    for one in (
        o for o in analysis.overall if o.low_percent is not None or analysis.kind != "check"
    ):
        name = f" for {one.workload}" if len(analysis.workloads) > 1 else ""
        interval = interval_text(one.low_percent, one.high_percent)
        yield plain(
            f"Overall{name}: time {format_percent(one.percent_change)}%{interval}, the geometric "
            f"mean of {one.benchmarks} benchmarks."
        )


def conclusion(analysis: Analysis, run: str = "") -> Iterator[Text]:
    if analysis.bisection:
        yield from map(plain, bisection.sentences(analysis.bisection))
        return
    if (outcome := outcome_of(analysis)).next_step:
        yield plain(f"{outcome.reason[0].upper()}{outcome.reason[1:]}. {outcome.next_step}", "bold")
    of_tests = (row for row in analysis.comparisons if row.tests or larger.input_of(analysis, row))
    if analysis.kind == "race" and analysis.baseline:
        yield from _race_results(analysis, analysis.baseline.label)
    elif found := worst_first(filter(fails, of_tests)):
        found.sort(key=lambda row: row.metric != "time")
        for row in found[:_MOST_EDITS]:
            if grown := larger.input_of(analysis, row):
                yield plain(f"{larger.finding(row, grown)}.", "bold")
            else:
                yield plain(f"{functions.finding(row)}.", "bold")
        for row in pieces.risen(analysis)[:1]:
            yield plain(f"{row.benchmark}: {pieces.cause(row)}.", "bold")
    elif first := first_to_fix(analysis):
        yield Text.assemble(("Fix first: ", "bold"), plain(what_to_fix(analysis, *first, run)))


def _race_results(analysis: Analysis, baseline: str) -> Iterator[Text]:
    for row in analysis.comparisons:
        whole_time = row.metric == "time" and row.gates and not row.benchmark
        if whole_time and row.verdict in ("regressed", "improved") and not row.tail:
            low, high = sorted((row.baseline, row.candidate))
            size = f"takes {high / low:.2f} times as long as" if low else "is slower than"
            pair = [subject(row), baseline]
            slow, fast = pair if row.verdict == "regressed" else reversed(pair)
            yield plain(f"'{slow}' {size} '{fast}'.")


def open_questions(analysis: Analysis, verbose: bool) -> Iterator[Text]:
    questions = []
    waiting: dict[str, list[Comparison]] = {}
    aside = set_aside(analysis)
    for row in analysis.comparisons:
        if row.gates and row.parts:
            questions.append(f"{subject(row)}: {parts_of(row, row.parts)}")
        if row.gates and row.tail and row.verdict != "unchanged":
            questions.append(
                f"{subject(row)}: {metric_name(row.metric)} is {verdict_word(row)} only in some "
                "runs or calls. The tail moved, not the median: the mean change is "
                f"{format_percent(row.mean_percent_change or 0)}%."
            )
        elif (
            row.gates and row.verdict == "inconclusive" and can_be_settled(row) and row not in aside
        ):
            waiting.setdefault(row.workload, []).append(row)
    outcome = outcome_of(analysis)
    # A regression, or a gap, has the one next step.
    if waiting and not outcome.next_step and (verbose or not outcome.regressions):
        questions.append(
            what_would_settle([r for rows in waiting.values() for r in rows], analysis)
        )
    if verbose and any(row.design != "unpaired" for row in aside):
        questions.append("To settle the other rows too, use --strict or give a --budget.")
    shown = questions if verbose else questions[:_MOST_SENTENCES]
    yield from map(plain, shown)
    if len(shown) < len(questions):
        yield plain(f"And {len(questions) - len(shown)} more like these; --verbose lists them.")


def notes(analysis: Analysis, verbose: bool) -> Iterator[Text]:
    several = len(analysis.workloads) > 1
    failed = {failure.workload for failure in analysis.failures}
    for workload in analysis.workloads:
        chosen = workload.design == "serial" and workload.design_reason != "asked for"
        if (
            workload.design
            and workload.design_reason
            and (verbose or (chosen and workload.rounds))
            and workload.workload not in failed
        ):
            name = f" for {workload.workload}" if several else ""
            yield plain(f"{workload.design.capitalize()}{name}: {workload.design_reason}.", "dim")
    small = {
        row.metric
        for row in analysis.comparisons
        if row.gates and row.verdict == "unchanged" and row.baseline != row.candidate
        if not row.tests and (row.candidate < row.baseline) == row.higher_is_better
        if row.percent_change is None or abs(row.percent_change) >= row.threshold_percent
    }
    if small:
        what = ", ".join(sorted(map(metric_name, small)))
        yield plain(
            f"A change in {what} is too small in absolute terms to count; see --floor.", "dim"
        )
    told = [ONE_SUITE, UNMEASURED_EDITS] + [SHORT_BUDGET] * bool(outcome_of(analysis).regressions)
    for note in (note for note in analysis.notes if note.kind not in told):
        if verbose or note.kind not in ("output_varies", "shim_bypassed", SHORT_BUDGET):
            name = f"{note.workload}: " if note.workload and not has_one_suite(analysis) else ""
            yield Text.assemble(("Note: ", "yellow"), plain(f"{name}{note.message}"))
