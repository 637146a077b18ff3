"""Measuring workloads in each side's checkout, or where they are."""

import os
from collections.abc import Callable
from dataclasses import replace

from benchproof.checking.prepare.bearing import for_the_change
from benchproof.checking.prepare.building import Builder
from benchproof.checking.prepare.contents import Contents, Files, from_repository
from benchproof.checking.prepare.workloads import Chosen
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.workspace import Workspace
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.program import Program, input_file
from benchproof.model.progress import Listener
from benchproof.runs.invocation import run_session
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.runs.session import Session

Measure = Callable[[Session, list[Job]], None]


def measure_in_checkouts(
    repository: Repository,
    plan: Plan,
    workloads: list[Chosen],
    files: Files,
    measure: Measure,
    listener: Listener | None,
) -> Result:
    with from_repository(repository, plan, files, listener) as (space, contents):
        return measure_in_workspace(space, contents, plan, workloads, measure, listener)


def measure_in_workspace(
    space: Workspace,
    contents: Contents,
    plan: Plan,
    workloads: list[Chosen],
    measure: Measure,
    listener: Listener | None,
) -> Result:
    def work(session: Session) -> None:
        session.follow([*contents.remarks, *plan.remarks])
        if not workloads:
            return
        measure(
            session, Builder(session, space, contents, for_the_change(workloads, contents)).jobs()
        )

    return run_session(replace(plan, sources=contents.sources), work, listener)


def measure_in_place(
    plan: Plan, workloads: list[Chosen], measure: Measure, listener: Listener | None
) -> Result:
    """Outside a repository there is nothing to check out."""
    programs = {
        w.name: Program(
            command=w.command,
            cwd=w.cwd,
            env={**os.environ, **w.env},
            stdin=input_file(w.cwd, w.config.input),
            prepare=w.prepare,
            load=w.load,
        )
        for w in workloads
    }

    def work(session: Session) -> None:
        session.set_up(
            Task(w.name, "candidate", w.setup, w.cwd, programs[w.name].env)
            for w in workloads
            if w.setup
        )
        built = [w for w in workloads if not session.run_state.workloads[w.name].failures]
        measure(session, [w.job({"candidate": programs[w.name]}) for w in built])

    return run_session(plan, work, listener)
