"""The steps of a check, from two prepared sides to the last round."""

import dataclasses
import math
import tempfile
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis import paired
from benchproof.analysis.audit import unaudited
from benchproof.analysis.matching import listed
from benchproof.analysis.workload_state import WorkloadState
from benchproof.change.units import Unit
from benchproof.checking.choose import Shortlist
from benchproof.checking.observe import plain_run, same_suite
from benchproof.checking.observe.counting import counts
from benchproof.checking.observe.lapses import lapses
from benchproof.checking.observe.reach import Sighting, watched
from benchproof.checking.observe.sizes import sizes
from benchproof.checking.prepare.suite import CANDIDATES, Testing
from benchproof.checking.rounds.effort import Effort, IsOpen, unproved
from benchproof.checking.rounds.first_look import (
    fails_at_a_glance,
    finds_a_regression,
    leave_unrun,
    suspects_prove_one,
)
from benchproof.checking.rounds.of_benchmarks import OfBenchmarks
from benchproof.checking.rounds.of_tests import OfTests
from benchproof.evidence.account import Standing, account, failed_slowly, loaded_more, untimed
from benchproof.evidence.cases import Observed
from benchproof.measure.job import Job
from benchproof.measure.kinds.tests import Tests
from benchproof.model.analysis import SHORT_BUDGET, fails
from benchproof.model.journal import Family, Note, Reach, Tested
from benchproof.model.manifest import SIDES
from benchproof.model.progress import Progress
from benchproof.model.tested import is_a_test
from benchproof.runs.session import CannotRun, Session
from benchproof.runtimes import table
from benchproof.units import format_seconds

_BUDGET_MARGIN = 1.2


def measure_in_rounds(session: Session, jobs: list[Job], is_open: IsOpen = unproved) -> None:
    """With an `is_open` of the caller's, the benchmarks that it passes over drop out at once."""
    for job in jobs:
        session.follow(sizes(job))
    of_tests = [job for job in jobs if job.runs and isinstance(job.kind, Tests)]
    others = [job for job in jobs if job.runs and job not in of_tests]
    benchmarks, sightings = _observe_benchmarks(session, others, is_open)
    unasked = (session.run_state.workloads[name].failures for name in session.unasked)
    if broken := [own[-1] for own in unasked if {one.side for one in own} == set(SIDES)]:
        raise CannotRun(broken)
    if not session.run_state.family:
        session.record(Family(comparisons=sum(one.state.gating for one in benchmarks)))
    suites = _suites(session, of_tests, sightings)
    if any(suite.units for suite in suites) and _fails_without_tests(session, [*benchmarks]):
        for suite in suites:
            leave_unrun(suite)
        _name_the_edits(session, benchmarks, sightings)
        return
    with session.recording_failures():
        if session.may_end_early and any(finds_a_regression(s, is_open) for s in suites):
            return
    evidence = _observe_tests(session, suites, beside_benchmarks=bool(others))
    with session.recording_failures():
        if session.may_end_early and any(suspects_prove_one(*e, is_open) for e in evidence.items()):
            return
    units = dict.fromkeys(unit for suite in evidence for unit in suite.units)
    standings = account(list(units), list(evidence.values()))
    efforts: list[Effort] = [*benchmarks]
    for suite, own in evidence.items():
        efforts.append(OfTests(Shortlist(suite, own), _found(suite, own, standings), is_open))
    for effort in efforts:
        effort.peers = efforts
    efforts = [effort for effort in efforts if effort.judge()]
    _check_budget(session, [one for one in benchmarks if one in efforts])
    _measure(session, efforts)
    _name_the_edits(session, benchmarks, sightings)


def _fails_without_tests(session: Session, efforts: list[Effort]) -> bool:
    """A cross-check may still withdraw a finding, so the benchmarks are then taken to their end."""
    for effort in efforts:
        effort.peers = efforts
    if not (session.may_end_early and any(map(fails_at_a_glance, efforts))):
        return False
    _measure(session, [effort for effort in efforts if effort.judge()])
    return efforts[0].check_has_failed


def _name_the_edits(
    session: Session, benchmarks: list[OfBenchmarks], sightings: list[Sighting]
) -> None:
    failed = {one.state.entry.name: one.rows for one in benchmarks if one.has_regressed(one.rows)}
    for sighting in (one for one in sightings if one.job.name in failed):
        rows = failed[sighting.job.name]
        if edits := sighting.edits_run({r.benchmark for r in rows if fails(r) and r.unit == "ns"}):
            message = f"the suite runs these edited functions: {listed(edits)}"
            if len(edits) > 1 and edits[most := max(edits, key=edits.__getitem__)]:
                message += f". In one profile, {most} has grown most"
            session.record(Note(workload=sighting.job.name, kind="edits_run", message=message))


def _observe_benchmarks(
    session: Session, jobs: list[Job], is_open: IsOpen
) -> tuple[list[OfBenchmarks], list[Sighting]]:
    efforts = []
    for job in jobs:
        state = session.run_state.workloads[job.name]
        if not (state.failures or _settled_earlier(session, state, is_open)):
            ready = table.for_rounds(job, session.scratch)
            efforts.append(OfBenchmarks(session, state, is_open, ready))
    session.start_clock()
    seen = [found for one in efforts if not one.broken and (found := _warm_up(one))]
    same_suite.settle(session, jobs, seen)
    efforts = [effort for effort in efforts if not effort.broken]
    for effort in efforts:
        effort.take_its_part()
        pairing = effort.chooser.pairing
        session.follow(chain(lapses(pairing), counts(session, pairing), effort.audit.announce()))
    return efforts, [sighting for sighting, _ in seen]


def _suites(session: Session, jobs: list[Job], sightings: list[Sighting]) -> list[Testing]:
    def is_measured(unit: Unit) -> bool:
        return unit.kind == "function" and any(one.runs(unit.file, unit.name) for one in sightings)

    sound = (job for job in jobs if not session.run_state.workloads[job.name].failures)
    return [Testing(session, job, is_measured) for job in sound]


def _observe_tests(
    session: Session, suites: list[Testing], beside_benchmarks: bool
) -> dict[Testing, Observed]:
    found = {}
    endings = [ending for suite in suites for ending in suite.test_runner.endings]
    for suite in (suite for suite in suites if not suite.state.failures):
        with session.recording_failures():
            found[suite] = plain_run.observe(suite, None if beside_benchmarks else endings)
    return found


def _found(suite: Testing, evidence: Observed, standings: Mapping[Unit, Standing]) -> Tested:
    """A test that ran in several versions counts once, as usable if any of them is."""
    tests = {
        c.name: c for c in sorted(evidence.cases, key=lambda c: not c.why_not) if is_a_test(c.name)
    }
    reaching = [case for case in tests.values() if case.timers]
    unmeasured = {u.label: one.reason for u, one in standings.items() if one.state == "unmeasured"}
    # What only the change's own tests load is new, and has nothing to be compared with.
    unmeasured.update(loaded_more(case for case in evidence.cases if case.version != CANDIDATES))
    return Tested(
        workload=suite.job.name,
        tests=len(tests),
        reaching=len(reaching),
        left_out=dict(Counter(case.why_not for case in reaching if case.why_not)),
        unrun=[unit.label for unit, one in standings.items() if one.state == "not run"],
        untimed=[unit.label for unit in untimed(suite.units, standings, evidence)],
        unmeasured=unmeasured | dict(failed_slowly(evidence)) | suite.overdue,
        unloaded=dict(evidence.unloaded),
    )


def _measure(session: Session, efforts: list[Effort]) -> None:
    if efforts:
        session.tell(Progress("measuring", (), _expected(session, efforts), session.elapsed))
    while efforts:
        expected, going_on = _expected(session, efforts), list(efforts)
        # Bad news comes first, and once the check has failed the others need much less.
        for effort in [effort for effort in efforts if effort.looks_worse] or efforts:
            effort.step()
            if not effort.judge():
                going_on.remove(effort)
            expected = _expected(session, efforts) if len(efforts) == 1 else expected
            session.tell(Progress("measuring", tuple(effort.rows), expected, session.elapsed))
        efforts = going_on


def _settled_earlier(session: Session, state: WorkloadState, is_open: IsOpen) -> bool:
    """Whether the workload had all its rounds before a resume."""
    if unaudited(state):
        return False
    if session.settings.rounds:
        return state.rounds >= session.settings.rounds and not state.doubt
    rows = paired.comparisons(session.run_state, state)
    return state.rounds > 0 and not state.reach and not any(map(is_open, rows))


def _warm_up(effort: OfBenchmarks) -> tuple[Sighting, Reach] | None:
    session, suite = effort.session, effort.suite
    session.tell(Progress(f"warming up {effort.state.entry.name}"))
    job = suite.runner.job
    watch = watched(suite, Path(tempfile.mkdtemp(dir=session.scratch)))
    with session.recording_failures():
        if watch:
            watching = {
                s: dataclasses.replace(p, env=p.env | watch[s]) for s, p in job.programs.items()
            }
            job.kind.equip_watch(job.name, watching, session.dispatcher)
    if not effort.broken:
        with effort.on_the_clock():
            effort.follow(effort.chooser.warm_up(watch))
    if job.origins and not effort.broken:
        with session.recording_failures():
            sighting = Sighting(suite, job.origins, effort.chooser.pairing.warm, watch)
            asked = (rule.percent for rule in effort.state.entry.rules if rule.percent)
            reach = sighting.reach(min([effort.state.method.percent, *asked]))
            everything = session.settings.only_reached is False
            session.record(replace(reach, same={}) if everything else reach)
            return sighting, reach
    return None


def _check_budget(session: Session, efforts: list[OfBenchmarks]) -> None:
    budget, run_state = session.settings.budget, session.run_state
    fewest = enough = session.elapsed
    for one in efforts:
        state, design = one.state, one.chooser.design
        needs = (
            state.method.fewest_rounds(*run_state.terms(state)),
            run_state.rounds_to_decide(state),
        )
        least, clear = (design.steps_for(max(rounds - state.rounds, 0)) for rounds in needs)
        fewest += least * one.chooser.pairing.warm.seconds_a_round
        enough += clear * one.chooser.pairing.warm.seconds_a_round
    if efforts and budget and budget < enough and not session.settings.rounds:
        verb = "cannot decide anything" if budget < fewest else "is too short for a small change"
        message = (
            f"a budget of {format_seconds(budget)} {verb}: "
            f"a clear answer needs about --budget {math.ceil(enough * _BUDGET_MARGIN)}"
        )
        session.tell(Progress(message))
        session.record(Note(workload=None, kind=SHORT_BUDGET, message=message))


def _expected(session: Session, efforts: list[Effort]) -> tuple[float, float]:
    """Return the measuring time in all: if the answer is clear, and at the most.

    Only a budget is a bound. Fixed rounds have one estimate, which stands for both.
    """
    settings, budget = session.settings, session.settings.budget or math.inf
    least = min(session.elapsed + sum(effort.expected_seconds() for effort in efforts), budget)
    return least, least if settings.rounds else budget
