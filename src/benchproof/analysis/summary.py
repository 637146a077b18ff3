"""The analysis of one measuring invocation, from its state."""

import math
from collections.abc import Iterator
from statistics import fmean, median

from msgspec.structs import asdict, replace

from benchproof.analysis import exact, overall, paired
from benchproof.analysis.acceptance import accepting, with_acceptance
from benchproof.analysis.audit import unaudited
from benchproof.analysis.findings import with_findings
from benchproof.analysis.gate import SUPPORTED
from benchproof.analysis.matching import listed, mismatches
from benchproof.analysis.order import order_effects
from benchproof.analysis.run_state import RunState
from benchproof.analysis.view import Run
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model import tested
from benchproof.model.analysis import (
    EMPTY_SHARD,
    NOT_AUDITED,
    NOT_MEASURED,
    ONE_SUITE,
    SHORT_BUDGET,
    TIME_WITHHELD,
    UNMEASURED_EDITS,
    WIDE_OPEN,
    Analysis,
    Comparison,
    FailureRow,
    Measurement,
    NoteRow,
    NotReached,
    TestedRow,
    Unmatched,
    Unmeasured,
    WorkloadSummary,
    fails,
)
from benchproof.model.counts import COUNTED, SIZES
from benchproof.model.journal import WHOLE, Note, Reach, Tested
from benchproof.model.manifest import Check, Shard, SuiteFiles
from benchproof.units import format_count


def analyse(run_state: RunState) -> Analysis:
    manifest, states = run_state.manifest, run_state.workloads.values()
    baseline, candidate = Run(run_state, "baseline"), Run(run_state, "candidate")
    analysis = Analysis(
        kind=manifest.kind,
        fail_on_removed=manifest.fail_on_removed,
        candidate=candidate.summary(),
        stopped=run_state.stopped,
        elapsed_seconds=run_state.end.elapsed_ns / 1e9 if run_state.end else 0,
        workloads=[
            WorkloadSummary(
                workload=name,
                design=state.choice.design if state.choice else None,
                design_reason=state.choice.reason if state.choice else "",
                rounds=state.processes("candidate"),
                acquisition=candidate.acquisition(name),
                host=run_state.host(name),
            )
            for name, state in run_state.workloads.items()
        ],
        failures=[
            FailureRow(**asdict(f))
            for state in states
            for f in (*state.failures, *state.failed_benchmarks)
        ],
        notes=[
            NoteRow(**asdict(note))
            for note in run_state.notes
            if run_state.stopped != "finished" or note.kind != SHORT_BUDGET
        ],
    )
    for name, state in run_state.workloads.items():
        analysis.notes.extend(
            NoteRow(workload=name, kind="import_warning", message=m) for m in state.warnings
        )
        if manifest.kind in ("run", "import") and (broken := state.broken["candidate"]):
            message = f"failed, and so without figures: {listed(broken)}"
            analysis.notes.append(NoteRow(workload=name, kind="benchmarks_failed", message=message))
    if manifest.kind in ("run", "import"):
        return replace(analysis, measurements=_measurements(run_state))
    analysis = replace(
        analysis,
        baseline=baseline.summary(),
        comparison_support=SUPPORTED,  # both sides of one invocation share a host
        confidence_percent=manifest.confidence_percent,
    )
    if manifest.kind == "order":
        return replace(analysis, order_effects=order_effects(baseline, candidate, SUPPORTED, []))
    for state in states:
        if state.reach and not state.failures:
            _add_reach(analysis, state, state.reach, paired.comparisons(run_state, state))
        if state.tested and not state.failures:
            _add_tests(analysis, state, state.tested)
        elif (state.rounds or state.reach) and not state.failures:
            unmatched, notes, failures = mismatches(baseline, candidate, state.entry.name)
            analysis.failures.extend(failures)
            analysis.unmatched.extend(unmatched)
            analysis.notes.extend(notes)
            analysis.notes.extend(
                NoteRow(workload=state.entry.name, kind=kind, message=message)
                for kind, message in _caveats(state)
            )
    if (suite := manifest.suite_files) and suite.taken_from:
        _add_suite_files(analysis, suite)
    running = (state for state in states if state.entry.format != SIZES)
    unrun = [found.unrun if (found := state.tested or state.reach) else [] for state in running]
    shared = set(unrun[0]).intersection(*unrun) if unrun else set()
    analysis.unmeasured_edits.extend(edit for some in unrun[:1] for edit in some if edit in shared)
    if analysis.unmeasured_edits:
        message = f"edited, but timed by no benchmark: {listed(analysis.unmeasured_edits)}"
        analysis.notes.append(NoteRow(kind=UNMEASURED_EDITS, message=message))
    graded = []
    for state in states:
        graded += (own := paired.graded(run_state, state))
        analysis.notes.extend(
            NoteRow(workload=state.entry.name, kind="count_varies", message=message)
            for message in exact.doubts(state)
        )
        if not (state.doubt or state.tested):
            rows = [one.row for one in own if one.row.design != COUNTED]
            analysis.overall.extend(overall.of_rounds(state, rows, manifest.confidence_percent))
    if manifest.shard:
        analysis.notes.append(_shard_note(manifest.shard, bool(states)))
    selected = isinstance(manifest.invocation, Check) and manifest.invocation.selection
    analysis = with_findings(analysis, graded, manifest.workloads)
    return with_acceptance(analysis, manifest.accepted, bool(manifest.shard or selected))


def _caveats(state: WorkloadState) -> Iterator[tuple[str, str]]:
    """The kind and the message of each note on how a workload was judged."""
    deciding = state.deciding()
    timed = [series for series in deciding if not state.basis(series)]
    if coarse := [s for s in timed if s.traits.least_percent and s.metric == "time"]:
        message = (
            f"names such as {coarse[0].benchmark} ran on all CPUs, which is noisy, so a change "
            f"of under {coarse[0].traits.least_percent:g}% may pass there; the same names "
            "without the number ran on one CPU. -cpu chooses for itself"
        )
        yield "coarse", message
    if dear := [s for s in deciding if s.metric == "first_call"]:
        names, percent = {s.benchmark or "" for s in dear}, dear[0].threshold(state.entry.rules)[0]
        message = (
            "the first call costs far more than the rest, as with a cache or a drained "
            f"input, so it has a row of its own, where {percent:g}% counts: {listed(names)}"
        )
        yield "first_call", message
    if ways := [*state.own_ways.values()]:
        others = [way.benchmark for way in ways[1:]]
        message = (
            f"{ways[0].benchmark} was measured in its harness's own way, which is slower and "
            f"noisier, since {ways[0].reason}"
        )
        yield "own_way", message + (f". So were {listed(others)}" if others else "")
    unlike = state.reach and WHOLE in state.reach.unlike and state.sources()
    if unlike and state.series[None, "peak_memory"].traits.gates:
        message = "the sides have different benchmarks, so the process's memory is not judged"
        yield "memory_not_compared", message
    needless = state.reach and (
        WHOLE in state.reach.unlike or (state.reach.same and not state.rounds)
    )
    if state.doubt and not needless:
        yield TIME_WITHHELD, f"no verdict on time: {state.doubt}"


def obstacles_to_a_pass(run_state: RunState, needs_a_bound: bool) -> Iterator[Note]:
    """Yield what keeps a check that has found no regression from passing."""
    rows = [
        r for s in run_state.workloads.values() for r in paired.comparisons(run_state, s) if r.gates
    ]
    counted = (r for s in run_state.workloads.values() for r in exact.comparisons(s))
    if any(fails(accepting(row, run_state.manifest.accepted)) for row in (*rows, *counted)):
        return
    for name, state in run_state.workloads.items():
        had = {s.benchmark for s in state.series.values() if s.values["candidate"]}
        found = state.tested or Tested(workload=name)
        judged = {*state.series, *state.counted}
        grown = [test for test in found.grown if test not in had]
        if grown := grown + [one.case for one in found.larger if one.series not in judged]:
            message = f"these tests look worse, and have had no round: {listed(grown)}"
            yield Note(workload=name, kind=NOT_MEASURED, message=message)
        if due := unaudited(state):
            message = f"it stopped before the harness itself had run these: {listed(due)}"
            yield Note(workload=name, kind=NOT_AUDITED, message=message)
        if needs_a_bound and (wide := [r for r in rows if r.wide_open and r.workload == name]):
            worst = max(
                wide, key=lambda row: (row.metric == "time", row.at_most_percent or math.inf)
            )
            what = f"{worst.benchmark or 'its'} {worst.metric.replace('_', ' ')}"
            size = (
                "any amount" if worst.at_most_percent is None else f"{worst.at_most_percent:.0f}%"
            )
            message = f"{what} may still be worse by {size}, which is too much for a pass"
            yield Note(workload=name, kind=WIDE_OPEN, message=message)


def _add_reach(
    analysis: Analysis, state: WorkloadState, reach: Reach, rows: list[Comparison]
) -> None:
    name = state.entry.name
    unreached = (row for row in rows if row.gates and row.rests_on not in (None, "small_edit"))
    presumed = dict.fromkeys(state.series[row.key, row.metric].source for row in unreached)
    whole = [] if any(presumed) else list(presumed)
    analysis.not_reached.extend(
        NotReached(workload=name, benchmark=one)
        for one in (*reach.left_out, *filter(None, presumed), *whole)
    )
    judged = {(row.key, row.metric) for row in rows}
    waiting = {s.source for s in state.deciding() if (s.key, s.metric) not in judged}
    waiting -= set(reach.left_out)
    if (state.rounds or reach.same) and (names := set(filter(None, waiting))):
        message = f"it stopped before these had a round: {listed(names)}"
        analysis.notes.append(NoteRow(workload=name, kind=NOT_MEASURED, message=message))


def _add_tests(analysis: Analysis, state: WorkloadState, found: Tested) -> None:
    keys = (series.key for series in state.series.values() if series.key)
    timed = {tested.parts_of(key)[1] for key in keys} - {one.case for one in found.larger}
    name, known = found.workload, {one.edit for one in analysis.unaccounted}
    analysis.tested.append(
        TestedRow(
            workload=name,
            tests=found.tests,
            reaching=found.reaching,
            timed=len(set(filter(tested.is_a_test, timed)) or timed),
            left_out=found.left_out,
            untimed=found.untimed,
            unloaded=found.unloaded,
            larger=found.larger,
        )
    )
    analysis.unaccounted.extend(
        Unmeasured(workload=name, edit=edit, reason=reason)
        for edit, reason in found.unmeasured.items()
        if edit not in known
    )


def _add_suite_files(analysis: Analysis, suite: SuiteFiles) -> None:
    others = format_count(len(suite.paths) - 1, "other file")
    files = f"{suite.cause}, and {others} of tests" if suite.paths[1:] else suite.cause
    message = f"Both sides ran the {suite.taken_from}'s {files}"
    absent = []
    if suite.taken_from == "baseline" and not analysis.tested:
        message += (
            ". The candidate's does not run on the old code, so what it changes was not compared"
        )
        absent = [Unmatched(workload=w, benchmark=name, change="added") for w, name in suite.added]
    # Beside an added one, it has most likely been renamed.
    if analysis.fail_on_removed or (suite.taken_from == "candidate" and not suite.added):
        absent += [Unmatched(workload=w, benchmark=n, change="removed") for w, n in suite.removed]
    analysis.unmatched.extend(absent)
    analysis.notes.append(NoteRow(kind=ONE_SUITE, message=message))


def _shard_note(shard: Shard, has_work: bool) -> NoteRow:
    message = f"this is shard {shard.index} of {shard.count}"
    if has_work:
        return NoteRow(kind="shard", message=f"{message}; `benchproof merge` gives the whole")
    return NoteRow(kind=EMPTY_SHARD, message=f"{message}, and no workload was left for it")


def _measurements(run_state: RunState) -> list[Measurement]:
    return [
        Measurement(
            workload=series.workload,
            benchmark=series.benchmark,
            metric=series.metric,
            unit=series.unit,
            higher_is_better=series.traits.higher_is_better,
            processes=len(values),
            mean=fmean(values),
            median=median(values),
            min=min(values),
            max=max(values),
        )
        for state in run_state.workloads.values()
        for series in state.usable()
        if (values := series.values["candidate"]) and not state.failures
    ]
