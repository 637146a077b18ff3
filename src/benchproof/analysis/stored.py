"""The comparison of two stored runs."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from benchproof.analysis import overall, unpaired
from benchproof.analysis.findings import Graded, with_findings
from benchproof.analysis.gate import gate, lenient_gate
from benchproof.analysis.matching import mismatches
from benchproof.analysis.view import Run
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Analysis, NoteRow, Unmatched, WorkloadSummary
from benchproof.model.manifest import Rule
from benchproof.model.series import Series
from benchproof.model.wire.findings import Skip
from benchproof.stats.methods import CURRENT


def opening(kind: str, baseline: Run, candidate: Run, allow_mismatch: bool) -> Analysis:
    """Return what is known of two runs before any figure is looked at."""
    old, new = baseline.manifest, candidate.manifest
    support = gate(old.host, new.host, old.optimize, new.optimize)
    notes = [
        NoteRow(
            kind="partial_run",
            message=f"{run.summary().label} stopped early, and holds only part of its plan",
        )
        for run in (baseline, candidate)
        if run.run_state.stopped != "finished"
    ]
    if baseline.imported or candidate.imported:
        support, unchecked = lenient_gate([*baseline.hosts(), *candidate.hosts()])
        if unchecked:
            message = (
                f"the files do not all say, so these may have differed: {', '.join(unchecked)}"
            )
            notes.append(NoteRow(kind="host_unknown", message=message))
    return Analysis(
        kind=kind,
        baseline=baseline.summary(),
        candidate=candidate.summary(),
        comparison_support=replace(support, overridden=allow_mismatch and not support.supported),
        confidence_percent=unpaired.PER_MILLE / 10,
        stopped="finished",
        failures=baseline.failures("baseline") + candidate.failures("candidate"),
        notes=notes,
    )


def compare_runs(
    baseline: Run, candidate: Run, flags: list[Rule], allow_mismatch: bool
) -> Analysis:
    imported = baseline.imported or candidate.imported
    if imported and len(baseline.workloads) == len(candidate.workloads) == 1:
        [name], [state] = candidate.workloads, baseline.workloads.values()
        baseline = baseline.with_workloads({name: state})
    analysis = opening("compare", baseline, candidate, allow_mismatch)
    support = analysis.comparison_support
    if support and not support.usable:
        return analysis
    analysis.unmatched.extend(
        Unmatched(workload=name, change="added" if name in candidate.workloads else "removed")
        for name in baseline.workloads | candidate.workloads
        if name not in baseline.workloads or name not in candidate.workloads
    )
    graded: list[Graded] = []
    for name, new in candidate.workloads.items():
        old = baseline.workloads.get(name)
        if old is None or old.failures or new.failures:
            continue
        if skip := _skip(baseline, candidate, name, imported):
            analysis.workload_comparison_skips.append(skip)
            continue
        rounds = min(old.processes(baseline.side), new.processes(candidate.side))
        analysis.workloads.append(
            WorkloadSummary(
                workload=name,
                design="unpaired",
                rounds=rounds,
                acquisition=candidate.acquisition(name),
            )
        )
        unmatched, notes, failures = mismatches(baseline, candidate, name)
        rows = list(_graded(baseline, candidate, name, flags))
        # A tool's own interval can settle a row that has one value a side.
        unsure = [g.row.rounds for g in rows if g.row.gates and g.row.verdict == "inconclusive"]
        fewest = min(unsure, default=unpaired.FEWEST_VALUES) if imported else rounds
        analysis.unmatched.extend(unmatched)
        analysis.failures.extend(failures)
        analysis.notes.extend([*notes, *_remarks(baseline, candidate, name, fewest)])
        analysis.overall.extend(overall.of_unpaired(name, rows))
        graded += rows
    if analysis.baseline == analysis.candidate:
        analysis.notes.append(NoteRow(kind="same_run", message="both names mean the same run"))
    elif graded:
        message = (
            "these runs were measured at different times, so drift cannot be told from change. "
            f"To prove it, run: {_proof(baseline, candidate)}"
        )
        analysis.notes.append(NoteRow(kind="unpaired", message=message))
    return with_findings(analysis, graded, candidate.manifest.workloads)


def _graded(baseline: Run, candidate: Run, workload: str, flags: list[Rule]) -> Iterator[Graded]:
    old, new = baseline.workloads[workload], candidate.workloads[workload]
    rules = [*new.entry.rules, *flags]
    failed = old.broken[baseline.side].keys() | new.broken[candidate.side].keys()
    for name, series in new.series.items():
        if (twin := old.series.get(name)) is None or series.benchmark in failed:
            continue
        before, after = _sample(baseline, old, twin), _sample(candidate, new, series)
        methods = [one.reading and one.reading.method for one in (before, after)]
        if before.values and after.values and methods[0] == methods[1]:
            if series.floor(rules, ()) is not None:  # in place of its own
                series = replace(series, traits=series.traits._replace(floor=0))
            # One value of bytes may be a mean over calls, or a size that varies.
            repeated = series.unit == "count" or min(len(before.values), len(after.values)) > 1
            exact = repeated and unpaired.is_exact(series, before, after)
            threshold, gates = unpaired.threshold_of(series, new.entry.rules, flags, exact)
            floor = series.floor(rules, CURRENT.floors)
            yield unpaired.grade(series, before, after, threshold, gates, floor or 0)


def _sample(run: Run, state: WorkloadState, series: Series) -> unpaired.Sample:
    # Imported files have no count of processes, against which a figure could be missing.
    processes = 0 if run.imported else state.processes(run.side)
    return unpaired.Sample(series.values[run.side], processes, series.latest.get(run.side))


def _skip(baseline: Run, candidate: Run, workload: str, imported: bool) -> Skip | None:
    runs = (baseline, candidate)
    old, new = (run.acquisition(workload) for run in runs)
    counts = [run.workloads[workload].processes(run.side) for run in runs]
    warmups = [run.workloads[workload].warmups[run.side] for run in runs]
    # With one workload, every schedule is the same one.
    alone = old.workload_count == new.workload_count == 1
    if not all(counts):
        state, reason = "no_measurements", "a run stopped before it measured this workload"
    elif any(run.workloads[workload].doubt for run in runs):
        state, reason = "time_withheld", "a run measured it in a lockstep that could not be trusted"
    elif imported:  # how its processes ran is not known
        return None
    elif old.method != new.method and not alone:
        state = "acquisition_method_mismatch"
        reason = f"the baseline's order was {old.method}, and the candidate's {new.method}"
    elif warmups[0] != warmups[1]:
        state = "warmup_design_mismatch"
        reason = f"the baseline's warm-up count was {warmups[0]}, and the candidate's {warmups[1]}"
    elif old.method == new.method == "blocked" and old.predecessors != new.predecessors:
        state, reason = "acquisition_context_mismatch", "other workloads ran before it"
    else:
        return None
    return Skip(
        workload=workload,
        state=state,
        reason=reason,
        baseline_acquisition=old,
        candidate_acquisition=new,
        baseline_execution_count=counts[0],
        candidate_execution_count=counts[1],
        baseline_warmup_count=warmups[0],
        candidate_warmup_count=warmups[1],
    )


def _remarks(baseline: Run, candidate: Run, workload: str, rounds: int) -> Iterator[NoteRow]:
    states = baseline.workloads[workload], candidate.workloads[workload]
    old = states[0].entry.commands.get(baseline.side)
    new = states[1].entry.commands.get(candidate.side)
    for message in states[0].warnings | states[1].warnings:
        yield NoteRow(workload=workload, kind="import_warning", message=message)
    if old and new and old != new:
        yield NoteRow(
            workload=workload,
            kind="command_differs",
            message=f"the command was `{old}`, and is now `{new}`",
        )
    if rounds < unpaired.FEWEST_VALUES:
        imports = [*candidate.run_state.imports, *baseline.run_state.imports]
        message = (
            f"too few samples: {rounds} on a side, and {unpaired.FEWEST_VALUES} are needed "
            f"{'for the inconclusive rows ' * bool(imports)}"
            f"({imports[0].advice if imports else 'run --rounds'})"
        )
        yield NoteRow(workload=workload, kind="too_few_samples", message=message)


def _proof(baseline: Run, candidate: Run) -> str:
    old, new = (run.manifest.sources[run.side] for run in (baseline, candidate))
    words = ["benchproof check"]
    if imports := candidate.run_state.imports or baseline.run_state.imports:
        if old.commit and new.commit and old.commit != new.commit:
            words += [old.commit[:10], new.commit[:10]]
        return " ".join([*words, "--format", imports[0].format, "-- COMMAND"])
    if not old.commit or not new.commit:
        return "benchproof race 'OLD COMMAND' 'NEW COMMAND'"
    # No revision holds a baseline's edits until they are committed.
    words.append("COMMIT_OF_THE_BASELINE_EDITS" if old.uncommitted else old.commit[:10])
    if not new.uncommitted:
        words.append(new.commit[:10])
    first, *others = candidate.manifest.workloads
    if others or first.name != first.commands.get(candidate.side):
        return " ".join(words)
    setup = ["--setup", shlex.quote(first.setup)] if first.setup else []
    return " ".join([*words, *setup, "--", shlex.quote(first.name)])
