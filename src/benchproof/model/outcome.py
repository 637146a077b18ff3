"""What a run comes to. The exit status and every report are drawn from this, and so agree."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from benchproof.model.analysis import (
    EMPTY_SHARD,
    FIXED_ROUNDS,
    NOT_AUDITED,
    NOT_COMPARED,
    NOT_MEASURED,
    NOTHING_IN_COMMON,
    SET_ASIDE,
    SHORT_BUDGET,
    TIME_WITHHELD,
    WIDE_OPEN,
    Analysis,
    Comparison,
    added_or_removed,
    fails,
)
from benchproof.model.counts import COUNTED
from benchproof.model.metric import is_speed
from benchproof.model.rows import all_rows
from benchproof.units import format_count

PASSED, REGRESSED, NO_VERDICT, INTERRUPTED = 0, 1, 3, 130
_INCIDENTAL = re.compile(r"0x[0-9a-fA-F]{4,}|@[0-9a-f]{5,}\b|-\d{1,4}$|[/ ]threads[:=]\d+")
_NOT_ALL = "not everything was measured"


class Gap(NamedTuple):
    """What keeps the verdict from being a full one."""

    kind: str
    reason: str
    workload: str | None = None
    detail: str = ""
    next_step: str | None = None


class Outcome(NamedTuple):
    state: Literal["regressed", "passed", "open", "broken"]
    reason: str
    next_step: str | None
    regressions: list[Comparison]
    """The regressions that decide the exit status."""
    gaps: list[Gap]

    def exit_status(self, strict: bool) -> int:
        if any(gap.kind == "finished" for gap in self.gaps):
            return INTERRUPTED
        if self.state == "broken" or (strict and self.state == "open"):
            return NO_VERDICT
        return REGRESSED if self.state == "regressed" else PASSED


def outcome_of(analysis: Analysis) -> Outcome:
    """`race` and `order` only inform, so what they find never counts as a regression."""
    rows = [row for row in all_rows(analysis) if row.gates]
    regressions = [row for row in rows if fails(row) and analysis.kind != "race"]
    gaps = list(_gaps(analysis, rows))
    if regressions:
        reason = format_count(len(regressions), "regression")
        return Outcome("regressed", reason, None, regressions, gaps)
    if gaps:
        return Outcome("broken", gaps[0].reason, gaps[0].next_step, [], gaps)
    verdicts: list[str] = [row.verdict for row in rows]
    if analysis.order_effects:
        verdicts += [row.classification for row in analysis.order_effects.rows]
    if count := verdicts.count("inconclusive"):
        reason = f"{count} of {format_count(len(verdicts), 'comparison')} still open"
        return Outcome("open", reason, None, [], [])
    if analysis.not_reached and not rows:
        step = "Add --all to measure them."  # only in a run from before v6
        return Outcome("open", "no benchmark runs the edited code", step, [], [])
    return Outcome("passed", "no regression", None, [], [])


def _gaps(analysis: Analysis, rows: list[Comparison]) -> Iterator[Gap]:
    """The gravest first."""
    notes, support = {note.kind: note for note in analysis.notes}, analysis.comparison_support
    ordered = analysis.order_effects.rows if analysis.order_effects else []
    if analysis.stopped == "interrupted":
        yield Gap("finished", "the run was interrupted", next_step="Add --resume to go on.")
    if EMPTY_SHARD in notes:
        return  # or a matrix with more jobs than workloads could never pass
    if support and not support.usable:
        yield Gap("comparable", "the runs are not comparable", detail=support.state)
        return
    failed = dict.fromkeys(failure.workload for failure in analysis.failures)
    yield from (Gap("failed", _NOT_ALL, workload) for workload in failed)
    for skip in analysis.workload_comparison_skips:
        yield Gap("comparable", _NOT_ALL, skip.workload, skip.reason)
    out_of_time = analysis.stopped == "budget"
    more = "Give a larger --budget, with --resume to keep these rounds." if out_of_time else None
    if out_of_time and SHORT_BUDGET in notes:
        more = f"{notes[SHORT_BUDGET].message.capitalize()}; add --resume to keep these rounds."
    accounted = {
        *failed,
        *(one.workload for one in analysis.workloads if one.design == COUNTED),
        *(one.workload for one in analysis.tested if analysis.stopped == "finished"),
        *(one.workload for one in analysis.not_reached if analysis.stopped == "finished"),
    }
    unmeasured = [
        w.workload for w in analysis.workloads if not (w.rounds or w.workload in accounted)
    ]
    yield from (Gap("measured", _NOT_ALL, name, "it had no round", more) for name in unmeasured)
    for note in (note for note in analysis.notes if note.kind == NOT_MEASURED):
        yield Gap("measured", _NOT_ALL, note.workload, note.message, more)
    for one in (one for one in analysis.unaccounted if not one.accepted):
        name = re.sub(r"^\S+:\d+ ", "", one.edit)
        step = f"To pass without it, add --accept {shlex.quote(name)}"
        yield Gap(
            "measured", "an edit was not measured", one.workload, f"{one.edit}: {one.reason}", step
        )
    if out_of_time and FIXED_ROUNDS not in notes:
        early = "nothing was compared often enough for a verdict before the budget ran out"
        if any(row.verdict != "inconclusive" for row in rows if is_speed(row.unit)):
            early = "the budget ran out before everything could be compared"
        yield from (Gap("compared", early, name, next_step=more) for name in _too_early(rows))
    for note in (note for note in analysis.notes if note.kind == NOT_COMPARED):
        step = "Name it with --accept to see it as it stands on each side, whatever that shows."
        yield Gap(
            "compared", "a benchmark differs between the sides", note.workload, note.message, step
        )
    for note in (note for note in analysis.notes if note.kind == SET_ASIDE):
        step = "If that is intended, name it with --accept."
        yield Gap("compared", "the candidate may be broken", note.workload, note.message, step)
    for note in (note for note in analysis.notes if note.kind == NOT_AUDITED):
        reason = "the figures were not checked against the harness"
        yield Gap("compared", reason, note.workload, note.message, more)
    for note in (note for note in analysis.notes if note.kind == WIDE_OPEN):
        step = more or "Give it more time with --budget, or raise --threshold."
        step = "The note below says why." if TIME_WITHHELD in notes and not more else step
        yield Gap(
            "compared", "a large slowdown is not ruled out", note.workload, note.message, step
        )
    for note in (note for note in analysis.notes if note.kind == NOTHING_IN_COMMON):
        yield Gap("compared", note.message, note.workload)
    yield from _unmatched(analysis)
    for far in filter(_looks_far_worse, rows):
        reason = f"{far.benchmark or far.workload} looks at least twice as bad, on too few values"
        yield Gap(
            "compared", reason, far.workload, next_step="Measure both sides again, 4 times each."
        )
    for row in (row for row in ordered if row.classification == "insufficient_repetitions"):
        yield Gap(
            "compared", "there were too few rounds", row.workload, next_step="Give more --rounds."
        )
    said = unmeasured or accounted or analysis.workload_comparison_skips
    if not (rows or ordered or analysis.measurements or said):
        yield Gap("compared", "nothing was compared")


def _looks_far_worse(row: Comparison) -> bool:
    low, high = (
        (row.candidate, row.baseline) if row.higher_is_better else (row.baseline, row.candidate)
    )
    unproved = row.design == "unpaired" and row.verdict == "inconclusive" and not row.accepted
    return unproved and high >= 2 * low and high > 0


def _unmatched(analysis: Analysis) -> Iterator[Gap]:
    removed = [one for one in added_or_removed(analysis) if one.change == "removed"]
    added = {
        (one.workload, _INCIDENTAL.sub("", one.benchmark)): one.benchmark
        for one in analysis.unmatched
        if one.change == "added" and one.benchmark
    }
    for one in removed:
        name = one.benchmark or one.workload
        if twin := added.get((one.workload, _INCIDENTAL.sub("", name))):
            reason = f"{name} was not compared with {twin}, "
            reason += "though only an address or a CPU count differs"
            step = "Give it a name that stays the same."
            if analysis.kind == "compare":
                step = f"To pair them, add --rename {shlex.quote(f'{name}={twin}')}"
            yield Gap("compared", reason, one.workload, next_step=step)
        elif analysis.fail_on_removed:
            yield Gap("compared", f"{name} was removed, and that is set to fail", one.workload)


def _too_early(rows: list[Comparison]) -> dict[str, None]:
    """The workloads with a time, or if none gates another metric, that no round could settle."""
    deciding = [row for row in rows if is_speed(row.unit)] or rows
    return dict.fromkeys(
        row.workload
        for row in deciding
        if row.verdict == "inconclusive" and row.low_percent is None and row.design != COUNTED
    )
