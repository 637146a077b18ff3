"""Giving rounds to the workloads whose verdict is still open."""

import dataclasses
import math
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis import paired
from benchproof.analysis.audit import unaudited
from benchproof.analysis.workload_state import WorkloadState
from benchproof.checking.crosscheck.audit import Audit
from benchproof.checking.crosscheck.layouts import Layouts
from benchproof.checking.observe import same_suite
from benchproof.checking.observe.counting import counts
from benchproof.checking.observe.lapses import lapses
from benchproof.checking.observe.reach import Sighting, watched
from benchproof.checking.observe.sizes import sizes
from benchproof.checking.rounds.by_tests import measure_in_tests
from benchproof.checking.rounds.effort import Effort, IsOpen, unproved
from benchproof.measure.designs.choice import Chooser
from benchproof.measure.designs.design import Pairing
from benchproof.measure.job import Job
from benchproof.measure.kinds.tests import Tests
from benchproof.measure.warmup import WarmUp
from benchproof.model import tested
from benchproof.model.analysis import SHORT_BUDGET
from benchproof.model.counts import SIZES
from benchproof.model.journal import Event, Family, Note, Reach
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.units import format_seconds

_BUDGET_MARGIN = 1.2


def measure_in_rounds(session: Session, jobs: list[Job], is_open: IsOpen = unproved) -> None:
    """With an `is_open` of the caller's, the benchmarks that it passes over drop out at once."""
    for job in jobs:
        session.follow(sizes(job))
    jobs = [job for job in jobs if job.runs]
    of_tests = [job for job in jobs if isinstance(job.kind, Tests)]
    _measure_benchmarks(session, [job for job in jobs if job not in of_tests], is_open)
    states = session.run_state.workloads.values()
    reaches = [s.reach for s in states if s.entry.format not in (tested.FORMAT, SIZES)]
    for job in of_tests:
        # Beside benchmarks, they are for what none of those runs.
        unrun = [set(reach.unrun) for reach in reaches if reach]
        only = set.intersection(*unrun) if unrun and all(reaches) else None
        if not session.run_state.workloads[job.name].failures:
            measure_in_tests(session, job, only)


def _measure_benchmarks(session: Session, jobs: list[Job], is_open: IsOpen) -> None:
    efforts = []
    for job in jobs:
        state = session.run_state.workloads[job.name]
        if not (state.failures or _settled_earlier(session, state, is_open)):
            efforts.append(_effort(session, table.for_rounds(job, session.scratch), state, is_open))
    session.start_clock()
    seen = [found for one in efforts if not one.broken and (found := _warm_up(one))]
    same_suite.settle(session, jobs, seen)
    efforts = [effort for effort in efforts if not effort.broken]
    for effort in efforts:
        pairing = effort.chooser.pairing
        session.follow(chain(lapses(pairing), counts(session, pairing), effort.audit.announce()))
    if not session.run_state.family:
        session.record(Family(comparisons=sum(effort.state.gating for effort in efforts)))
    efforts = [effort for effort in efforts if _judge(effort)]
    if efforts:
        _check_budget(session, efforts)
        session.tell(Progress("measuring", (), _expected(session, efforts), session.elapsed))
    while efforts:
        expected, going_on = _expected(session, efforts), []
        for effort in efforts:
            effort.layouts.draw()
            effort.step_seconds = _advance(effort, effort.step())
            if _judge(effort):
                going_on.append(effort)
            expected = _expected(session, efforts) if len(efforts) == 1 else expected
            session.tell(Progress("measuring", tuple(effort.rows), expected, session.elapsed))
        efforts = going_on


def _judge(effort: Effort) -> bool:
    """With the checks that are due. False if there need be no more rounds."""
    more = effort.look()
    if not (more or effort.broken or effort.rests_on_evidence) and effort.state.doubt:
        _advance(effort, effort.chooser.design.finish())
        more = effort.look()  # the check may have started it again
    if check := effort.check(ending=not more):
        _advance(effort, check)
        more = effort.look(at_once=True)
    return more


def _effort(session: Session, job: Job, state: WorkloadState, is_open: IsOpen) -> Effort:
    percent, _ = state.series[None, "time"].threshold(state.entry.rules)
    pairing = Pairing(
        suite=session.start(job),
        threshold=math.log1p(percent / 100),
        cpu_times=state.cpu_times,
        rounds_to_decide=partial(session.run_state.rounds_to_decide, state),
        warm=WarmUp(),
        judges_solo=state.method.judges_solo,
        needs=lambda: None if session.settings.rounds else state.needs(),
    )
    layouts = Layouts(session, state, pairing)
    chooser = Chooser(pairing, session.settings.rounds)
    return Effort(session, state, chooser, is_open, layouts, Audit(state, pairing))


def _settled_earlier(session: Session, state: WorkloadState, is_open: IsOpen) -> bool:
    """Before a resume."""
    if unaudited(state):
        return False
    if session.settings.rounds:
        return state.rounds >= session.settings.rounds and not state.doubt
    rows = paired.comparisons(session.run_state, state)
    return state.rounds > 0 and not state.reach and not any(map(is_open, rows))


def _warm_up(effort: Effort) -> tuple[Sighting, Reach] | None:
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
        _advance(effort, effort.chooser.warm_up(watch))
    if job.origins and not effort.broken:
        with session.recording_failures():
            sighting = Sighting(suite, job.origins, effort.chooser.pairing.warm, watch)
            reach, everything = sighting.reach(), session.settings.only_reached is False
            session.record(replace(reach, same={}) if everything else reach)
            return sighting, reach
    return None


def _advance(effort: Effort, step: Iterator[Event]) -> float:
    started = time.monotonic()
    effort.session.follow(effort.chooser.follow(step))
    effort.seconds += (seconds := time.monotonic() - started)
    return seconds


def _check_budget(session: Session, efforts: list[Effort]) -> None:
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
    if budget and budget < enough and not session.settings.rounds:
        verb = "cannot decide anything" if budget < fewest else "is too short for a small change"
        message = (
            f"a budget of {format_seconds(budget)} {verb}: "
            f"a clear answer needs about --budget {math.ceil(enough * _BUDGET_MARGIN)}"
        )
        session.tell(Progress(message))
        session.record(Note(workload=None, kind=SHORT_BUDGET, message=message))


def _expected(session: Session, efforts: list[Effort]) -> tuple[float, float]:
    """The measuring time in all: if the answer is clear, and at the most.

    Only a budget is a bound. Fixed rounds have one estimate, which stands for both.
    """
    settings, budget = session.settings, session.settings.budget or math.inf
    least = min(session.elapsed + sum(effort.expected_seconds() for effort in efforts), budget)
    return least, least if settings.rounds else budget
