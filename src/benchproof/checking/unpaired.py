"""Measuring the working tree alone, each workload in its scheduled turns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from benchproof.checking.prepare.contents import Files
from benchproof.checking.prepare.sides import measure_in_checkouts, measure_in_place
from benchproof.checking.prepare.workloads import Selection
from benchproof.config.secrets import restored
from benchproof.errors import UsageError
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.measure.command import from_text
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.runner import ALONE
from benchproof.measure.schedule import ScheduledTurn, turns
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.measure.warmup import refuse_a_harness
from benchproof.model.journal import Event, Note
from benchproof.model.manifest import SIDES, Schedule, Side, Source
from benchproof.model.progress import Listener, Progress
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.runs.session import Session
from benchproof.store.layout import store_home

_WARMUPS = 1
_MOST_TURNS = 1_000_000


def measure_alone(
    here: Path,
    choice: Selection,
    files: Files,
    schedule: Schedule,
    label: str | None,
    listener: Listener | None,
) -> Result:
    if schedule.repeat_count * len(choice.workloads) > _MOST_TURNS:
        raise UsageError(f"a run may have at most {_MOST_TURNS:,} processes")
    home = store_home(here)
    repository = Repository.around(here) if (home / ".git").exists() else None
    source = revisions.working_tree(repository) if repository else Source(label="working tree")
    sides: tuple[Side, ...] = SIDES if schedule.reset else ("candidate",)
    plan = Plan(
        kind="order" if schedule.reset else "run",
        home=home,
        settings=replace(choice.settings, design="serial"),
        config=choice.project.config,
        sources=dict.fromkeys(sides, source),
        workloads=choice.entries(sides),
        schedule=schedule,
        label=label,
    )
    if repository is None:
        return measure_in_place(plan, choice.workloads, _take_turns, listener)
    return measure_in_checkouts(repository, plan, choice.workloads, files, _take_turns, listener)


def _take_turns(session: Session, jobs: list[Job]) -> None:
    manifest, states = session.manifest, session.run_state.workloads
    assert manifest.schedule
    for job in (job for job in jobs if job.sizes):
        message = "its sizes were left out, since only `check` compares those"
        session.record(Note(workload=job.name, kind="size_not_compared", message=message))
    # The fixed passes of an order test are stored as its baseline, but run the same build.
    both = (replace(job, programs=dict.fromkeys(SIDES, job.programs["candidate"])) for job in jobs)
    suites = {job.name: session.start(job) for job in both}
    schedule = turns(manifest.schedule, list(states), manifest.seed)
    reset = restored(manifest.schedule).reset
    session.start_clock()
    cold = dict(suites)
    if reset:  # a warm-up in the middle of a pass would change what ran before
        for name in suites:
            session.follow(_warm_up(cold.pop(name)))
    done = max((max(at) for a in states.values() for at in a.positions.values()), default=0)
    left = list(enumerate(schedule, 1))[done:]
    if reset:  # the rest of a pass that was cut short would lack what ran before it
        left = list(dropwhile(lambda place: not place[1].starts_pass, left))
    for count, (position, turn) in enumerate(left, 1):
        if reset and turn.starts_pass and not _reset(session, reset, jobs):
            return
        if turn.workload in cold:
            session.follow(_warm_up(cold.pop(turn.workload)))
        if not states[turn.workload].failures:
            session.follow(_measure(suites[turn.workload], turn, position))
            in_all = min(session.elapsed * len(left) / count, session.settings.budget or 1e9)
            session.tell(Progress("measuring", (), (in_all, in_all), session.elapsed))


def _warm_up(suite: SuiteRunner) -> Iterator[Event]:
    asked = suite.runner.job.warmup
    for _ in range(_WARMUPS if asked is None else asked):
        parts = yield from suite.play("warmup", ALONE, only="candidate", output="pipe")
        refuse_a_harness(suite.runner.job, parts)


def _measure(suite: SuiteRunner, turn: ScheduledTurn, position: int) -> Iterator[Event]:
    yield from suite.play("measurement", ALONE, only=turn.side, position=position)


def _reset(session: Session, command: str, jobs: list[Job]) -> bool:
    """Reset where the first workload runs. A failure fails all workloads, whose later passes would
    mean nothing."""
    if not jobs:
        return False
    program = jobs[0].programs["candidate"]
    task = Task("", "candidate", from_text(command), program.cwd, program.env, "reset")
    return session.set_up(task._replace(workload=job.name) for job in jobs)
