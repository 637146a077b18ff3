"""The first words of every report: the answer, what was compared, and with how much effort."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from benchproof.model.analysis import ANSWER_DIFFERS, Analysis, Comparison, fails
from benchproof.model.counts import COUNTED
from benchproof.model.outcome import outcome_of
from benchproof.model.rows import all_rows
from benchproof.model.tested import BROKEN_BY_THE_CHANGE
from benchproof.model.wire.findings import RunSummary
from benchproof.report.failures import told_failures, wholly_failed
from benchproof.report.first import first_to_fix
from benchproof.report.rows import worst_first
from benchproof.report.table import change_texts, in_design, metric_name, verdict_word
from benchproof.units import format_count, format_seconds

_STOPS = {"budget": "; the budget ran out", "interrupted": "; interrupted"}
_LONGEST_NAME = 56
# A test goes by its own name, without that of its file or its Go package.
_PLACE = re.compile(r"^\S*?\.((py|[cm]?[jt]sx?)(/|::)|(?=(Benchmark|Test)\w*($|[/-])))")


class Answer(NamedTuple):
    tone: Literal["bad", "open", "good", "neutral"]
    headline: str
    tally: str
    """How many gating comparisons got each verdict."""


def answer(analysis: Analysis) -> Answer:
    rows = worst_first(row for row in all_rows(analysis) if row.gates)
    timed = (row for row in rows if not row.rests_on)
    counts = Counter("accepted" if row.accepted else row.verdict for row in timed)
    counts["failed"] = len(told_failures(analysis))
    counts["skipped"] = len(analysis.workload_comparison_skips)
    counts["not reached"] = len(analysis.not_reached)
    counts["hardly reached"] = sum(row.rests_on == "small_edit" for row in rows)
    tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    outcome = outcome_of(analysis)
    if outcome.regressions:
        title = "Regression" if len(outcome.regressions) == 1 else f"{outcome.reason}; the first"
        first = None if any(row.tests for row in outcome.regressions) else first_to_fix(analysis)
        by_time = sorted(worst_first(outcome.regressions), key=lambda row: row.metric != "time")
        lead = first[1] if first else by_time[0]
        return Answer("bad", f"{title}: {_change(lead, rows)}", tally)
    if outcome.state != "passed":
        title = "Inconclusive" if outcome.state == "open" else "No full verdict"
        return Answer("open", f"{title}: {outcome.reason}", tally)
    if slower := next(filter(fails, rows), None):  # in a race
        title = verdict_word(slower).capitalize()
        return Answer("neutral", f"{title}: {_change(slower, rows)}", tally)
    if analysis.order_effects and not rows:
        sensitive = format_count(analysis.order_effects.order_sensitive_workloads, "workload")
        return Answer("neutral", f"Order seems to matter to {sensitive}", tally)
    if analysis.baseline is None:
        return Answer("neutral", "One run, with nothing to compare it to", tally)
    if not (rows or analysis.tested):
        return Answer("neutral", "This shard had nothing to measure", tally)
    if counts["accepted"]:
        return Answer("good", "No regression but what was accepted", tally)
    improved = (
        f", and {format_count(counts['improved'], 'improvement')}" if counts["improved"] else ""
    )
    if found := next(other_behaviour(analysis), None):
        return Answer("open", f"No regression{improved}, but {found[1]}", tally)
    return Answer("good", f"No regression{improved}", tally)


def other_behaviour(analysis: Analysis) -> Iterator[tuple[str, str, str]]:
    """Yield each workload that the change does more to than its speed, in few words and in full."""
    for note in (note for note in analysis.notes if note.kind == ANSWER_DIFFERS):
        yield note.workload or "", "another answer", note.message
    for one in analysis.tested:
        if count := one.left_out.get(BROKEN_BY_THE_CHANGE):
            words = f"the change breaks {format_count(count, 'test')}"
            yield one.workload, words, f"{words} of `{one.workload}`"


def _change(row: Comparison, rows: list[Comparison]) -> str:
    name = _PLACE.sub("", row.benchmark) if row.benchmark else row.workload
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}...{name[-_LONGEST_NAME // 2 :]}"
    if row.benchmark and any(other.workload != row.workload for other in rows):
        name = f"{row.workload}: {name}"
    return f"{name}, {metric_name(row.metric)} {' '.join(change_texts(row))}".rstrip()


def sides(analysis: Analysis) -> str:
    if analysis.kind == "order":
        return "fixed order -> random order"
    runs = (analysis.baseline, analysis.candidate)
    return " -> ".join(_side(run, analysis.kind) for run in runs if run)


def effort(analysis: Analysis) -> str:
    failed = wholly_failed(analysis)
    measured = [one for one in analysis.workloads if one.rounds and one.workload not in failed]
    parts = []
    if measured:
        fewest, most = (pick(w.rounds for w in measured) for pick in (min, max))
        rounds = format_count(most, "round") if fewest == most else f"{fewest} to {most} rounds"
        designs = " and ".join(sorted({w.design for w in measured if w.design}))
        if analysis.kind == "import" or any(w.acquisition.method == "imported" for w in measured):
            rounds = f"up to {format_count(most, 'value')} each"
        parts = [rounds + in_design(designs)]
    elif any(row.design == COUNTED for row in analysis.comparisons):
        parts = ["counted, with no rounds"]
    elif any(one.tests for one in analysis.tested):
        parts = ["plain runs of the tests"]
    elif analysis.not_reached:
        parts = ["one look"]
    elif analysis.kind and not analysis.order_effects:
        parts = ["nothing was compared" if analysis.baseline else "nothing was measured"]
    if analysis.elapsed_seconds:
        parts.append(format_seconds(analysis.elapsed_seconds))
    return ", ".join(parts) + _STOPS.get(analysis.stopped, "")


def _side(run: RunSummary, kind: str) -> str:
    label = run.label or run.run_id
    if kind in ("run", "compare") and label == "working tree":
        label = run.run_id
    if run.commit is None or (run.uncommitted and label == "working tree"):
        return label
    commit = run.commit[:7] + (" with edits" if run.uncommitted else "")
    return commit if len(label) > 6 and run.commit.startswith(label) else f"{label} ({commit})"
