"""What of a run goes into the history."""

from collections.abc import Iterator

from benchproof.analysis.unpaired import LEAST_THRESHOLD
from benchproof.model.analysis import Analysis, added_or_removed
from benchproof.model.history import Lack, StoredFigure
from benchproof.model.manifest import SuiteFiles
from benchproof.model.tested import BROKEN_BY_THE_CHANGE


def figures(analysis: Analysis, run_id: str) -> Iterator[StoredFigure]:
    for row in analysis.comparisons if analysis.kind == "check" else ():
        has_an_estimate = row.rounds > 1 or row.verdict != "inconclusive"
        if row.gates and has_an_estimate and min(row.baseline, row.candidate) >= 0:
            name = (row.workload, row.benchmark, row.key, row.metric, row.unit)
            traits = (row.higher_is_better, row.threshold_percent)
            # The median, from which the candidate's figure follows, hides a tail that has moved.
            moved = 1 + (row.mean_percent_change or 0) / 100
            value = row.baseline * moved if row.tail and row.baseline else row.candidate
            ends = (row.low_percent, row.high_percent)
            judged = (row.verdict, not row.rests_on)
            yield StoredFigure(run_id, *name, *traits, value, row.baseline, *ends, *judged)
    # A harness runs until it has enough samples, so its own duration says nothing.
    suites = {one.workload for one in analysis.measurements if one.benchmark}
    for one in analysis.measurements:
        whole_suite = one.benchmark is None and one.workload in suites and one.metric == "time"
        if one.metric != "cpu_time" and not whole_suite and one.median >= 0:
            name = (one.workload, one.benchmark, one.benchmark, one.metric, one.unit)
            yield StoredFigure(
                run_id, *name, bool(one.higher_is_better), LEAST_THRESHOLD, one.median
            )


def fully_tested(analysis: Analysis) -> list[str]:
    """The workloads of tests that ran to their end. What has no row there runs no edited code."""
    failed = {one.workload for one in analysis.failures}
    failed |= {one.workload for one in analysis.unaccounted}
    return [
        one.workload
        for one in (analysis.tested if analysis.stopped == "finished" else ())
        if one.workload not in failed and BROKEN_BY_THE_CHANGE not in one.left_out
    ]


def lacks(analysis: Analysis, suite: SuiteFiles | None) -> Iterator[Lack]:
    for one in analysis.failures:
        detail = one.problem
        if one.benchmark:
            detail = f"{one.benchmark}: {detail}"
        elif one.step != "command":
            detail = f"the {one.step} step {detail}"
        yield Lack(
            workload=one.workload,
            benchmark=one.benchmark,
            kind="failed",
            side=one.side,
            detail=detail,
            error_output=one.error_output,
        )
    for gone in (one for one in added_or_removed(analysis) if one.change == "removed"):
        yield Lack(workload=gone.workload, benchmark=gone.benchmark, kind="removed")
    # Beside an added one, a check takes it for renamed. Its trend ends all the same.
    for workload, name in suite.removed if suite and suite.taken_from == "candidate" else ():
        yield Lack(workload=workload, benchmark=name, kind="removed")
    for edit in (one for one in analysis.unaccounted if not one.accepted):
        yield Lack(workload=edit.workload, kind="open", detail=f"{edit.edit} was not measured")
    failed = {one.workload for one in analysis.failures if one.benchmark is None}
    for name in (w.workload for w in analysis.workloads if w.workload not in failed):
        rows = [row for row in analysis.comparisons if row.workload == name and row.gates]
        count = sum(row.verdict == "inconclusive" for row in rows)
        if analysis.kind == "check" and (count or not rows) and analysis.stopped != "finished":
            why = "the budget ran out" if analysis.stopped == "budget" else "it was interrupted"
            yield Lack(workload=name, kind="cut", detail=why)
        elif count:
            names = {row.benchmark or "" for row in rows if row.verdict == "inconclusive"}
            some = tuple(sorted(names)) if any(row.benchmark for row in rows) else ()
            detail = f"{count} of {len(rows)} comparisons"
            yield Lack(workload=name, kind="open", detail=detail, still_open=some)
