"""Giving rounds to the workloads whose verdict is still open."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchproof.analysis import paired
from benchproof.analysis.acceptance import accepting
from benchproof.analysis.workload_state import WorkloadState
from benchproof.engine.session import Session
from benchproof.measure.designs.choice import Chooser
from benchproof.measure.designs.design import Trial
from benchproof.measure.job import Job
from benchproof.measure.warmup import WarmUp
from benchproof.model.analysis import SHORT_BUDGET, Comparison, fails, looks_unchanged
from benchproof.model.journal import Event, Family, Note
from benchproof.model.metric import ALLOCATION_METRICS
from benchproof.model.progress import Progress
from benchproof.units import format_seconds

# Without a budget, an open workload is given up once it has had both this long and this many times
# the rounds that the clearest verdict needs.
_PATIENCE_SECONDS = 30
_PATIENCE_ROUNDS = 3
# Once settled benchmarks have dropped out, rounds are cheap, and the rest get this much more time.
_GRACE = 1.2
# A verdict costs a sort, so long runs look only after the rounds have grown by a fraction.
_ROUNDS_A_LOOK = 32
_MOST_SERIES_WATCHED = 100
# Once a benchmark has regressed and this long has passed, the answer is not kept waiting for proof
# that the others are as unchanged as they look.
_PATIENCE_AFTER_REGRESSION_SECONDS = 10


@dataclass
class _Lane:
    state: WorkloadState
    chooser: Chooser
    seconds: float = 0
    done: bool = False
    patience_seconds: float | None = None
    """Its seconds at the moment when patience ran out."""


IsOpen = Callable[[Comparison], bool]


def _unproved(row: Comparison) -> bool:
    return row.gates and row.verdict == "inconclusive"


def measure_in_rounds(session: Session, jobs: list[Job], is_open: IsOpen = _unproved) -> None:
    """With an `is_open` of the caller's, the benchmarks that it passes over drop out at once."""
    lanes = []
    for job in jobs:
        state = session.run_state.workloads[job.name]
        if not (state.failures or _settled_earlier(session, state, is_open)):
            percent, _ = state.series[None, "time"].threshold(state.entry.rules)
            trial = Trial(
                suite=session.suite(job),
                threshold=math.log1p(percent / 100),
                cpu_times=state.cpu_times,
                rounds_to_decide=partial(session.run_state.rounds_to_decide, state),
                warm=WarmUp(),
            )
            lanes.append(_Lane(state, Chooser(trial, session.settings.rounds)))
    session.start_clock()
    for lane in lanes:
        session.tell(Progress(f"warming up {lane.state.entry.name}"))
        _advance(session, lane, lane.chooser.warm_up())
    lanes = [lane for lane in lanes if not lane.done]
    if not session.run_state.family:
        session.record(Family(comparisons=sum(lane.state.gating for lane in lanes)))
    expected = _expected_seconds(session, lanes)
    if lanes:
        session.tell(Progress("measuring", expected_seconds=expected))

    while lanes := [lane for lane in lanes if not lane.done]:
        for lane in lanes:
            _advance(session, lane, lane.chooser.design.measure())
            state = lane.state
            last = _had_enough(session, lane)
            if last and not lane.done:
                _advance(session, lane, lane.chooser.design.finish())
                last = _had_enough(session, lane)  # the check may have started it again
            rows = []
            if last or _worth_a_look(session, state):
                rows = paired.comparisons(session.run_state, state)
                lane.done |= last
                if rows and not session.settings.rounds:
                    still_open = _worth_more_rounds(session, lane, rows, is_open)
                    lane.done |= not still_open
                    settled_some = len(still_open) < sum(row.gates for row in rows)
                    if settled_some or is_open is not _unproved:
                        _drop_the_others(lane, still_open)
            session.tell(Progress("measuring", tuple(rows), expected, session.elapsed))


def _worth_a_look(session: Session, state: WorkloadState) -> bool:
    """Before any verdict is possible, a look only feeds the progress display."""
    early = state.rounds < session.run_state.rounds_to_decide(state)
    if early and state.gating > _MOST_SERIES_WATCHED:
        return False
    return state.rounds % (1 + state.rounds // _ROUNDS_A_LOOK) == 0


def _settled_earlier(session: Session, state: WorkloadState, is_open: IsOpen) -> bool:
    """Before a resume."""
    if session.settings.rounds:
        return state.rounds >= session.settings.rounds and not state.doubt
    return state.rounds > 0 and not any(map(is_open, paired.comparisons(session.run_state, state)))


def _worth_more_rounds(
    session: Session, lane: _Lane, rows: list[Comparison], is_open: IsOpen
) -> list[Comparison]:
    still_open = list(filter(is_open, rows))
    thorough = session.settings.strict or session.settings.budget
    accepted = session.manifest.accepted
    regressed = any(row.benchmark and fails(accepting(row, accepted)) for row in rows)
    if thorough or not regressed or lane.seconds < _PATIENCE_AFTER_REGRESSION_SECONDS:
        return still_open
    return [row for row in still_open if not looks_unchanged(row)]


def _drop_the_others(lane: _Lane, still_open: list[Comparison]) -> None:
    """Only once the whole process has its verdicts, since those need every benchmark to run."""
    series = [lane.state.series[row.key, row.metric] for row in still_open]
    if series and all(one.source for one in series):
        timed = {one.source for one in series if one.source}
        counted = {s.source for s in series if s.source and s.metric in ALLOCATION_METRICS}
        lane.chooser.trial.suite.keep(timed, counted)


def _advance(session: Session, lane: _Lane, step: Iterator[Event]) -> None:
    started = time.monotonic()
    session.follow(lane.chooser.follow(step))
    lane.seconds += time.monotonic() - started
    lane.done = bool(lane.state.failures) or lane.chooser.trial.suite.exhausted


def _had_enough(session: Session, lane: _Lane) -> bool:
    settings, rounds = session.settings, lane.state.rounds
    if settings.rounds:
        return rounds >= settings.rounds
    fewest = session.run_state.rounds_to_decide(lane.state)
    if lane.chooser.design.condemned:
        return rounds >= fewest * _PATIENCE_ROUNDS
    if settings.budget or lane.seconds < _PATIENCE_SECONDS or rounds < fewest * _PATIENCE_ROUNDS:
        return False
    lane.patience_seconds = lane.patience_seconds or lane.seconds
    return not lane.chooser.trial.suite.dropping or lane.seconds >= lane.patience_seconds * _GRACE


def _expected_seconds(session: Session, lanes: list[_Lane]) -> tuple[float, float]:
    settings = session.settings
    least = most = session.elapsed
    for lane in lanes:
        rounds = settings.rounds or session.run_state.rounds_to_decide(lane.state)
        left = lane.chooser.design.rounds_with_checks(max(rounds - lane.state.rounds, 0))
        clearest = left * lane.chooser.trial.warm.seconds_a_round
        least += clearest
        most += clearest if settings.rounds else max(clearest * _PATIENCE_ROUNDS, _PATIENCE_SECONDS)
    if settings.budget and least > settings.budget and not settings.rounds:
        message = (
            f"a budget of {format_seconds(settings.budget)} cannot decide anything: "
            f"even a clear answer needs about --budget {math.ceil(least * _GRACE)}"
        )
        session.tell(Progress(message))
        session.record(Note(workload=None, kind=SHORT_BUDGET, message=message))
    if settings.budget:
        most = min(most, settings.budget) if settings.rounds else settings.budget
    return min(least, most), most
