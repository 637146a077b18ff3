"""Checking out and building each side, and measuring the workloads there."""

import os
from collections.abc import Callable
from dataclasses import replace

from benchproof.engine.contents import Contents, Files, from_repository
from benchproof.engine.invocation import run_session
from benchproof.engine.plan import Plan
from benchproof.engine.result import Result
from benchproof.engine.session import Session, Setup
from benchproof.engine.workloads import Chosen
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.workspace import Workspace, build_key
from benchproof.measure.job import Job, Program, input_file
from benchproof.model.progress import Listener, Progress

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
        session.follow(contents.remarks)
        if not workloads:
            return
        redirect = Redirect(contents.project, space, contents.keys)
        _build(session, space, contents, workloads, redirect)
        built = [w for w in workloads if not session.run_state.workloads[w.name].failures]
        measure(session, [_job(chosen, redirect, contents) for chosen in built])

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
        )
        for w in workloads
    }

    def work(session: Session) -> None:
        session.set_up(
            Setup(w.name, "candidate", w.setup, w.cwd, programs[w.name].env)
            for w in workloads
            if w.setup
        )
        built = [w for w in workloads if not session.run_state.workloads[w.name].failures]
        measure(session, [w.job({"candidate": programs[w.name]}) for w in built])

    return run_session(plan, work, listener)


def _build(
    session: Session,
    space: Workspace,
    contents: Contents,
    workloads: list[Chosen],
    redirect: Redirect,
) -> None:
    recipes = list({repr((w.setup, w.cwd, w.env)): None for w in workloads if w.setup})
    keys = {side: build_key(files, recipes) for side, files in contents.keys.items()}
    stale = [s for s, key in keys.items() if contents.rebuild or not space.checkouts[s].reuse(key)]
    for side in stale:
        session.tell(Progress(f"checking out the {side}"))
        contents.fill(side, space.checkouts[side])
    for side in stale:
        setups = [
            Setup(
                chosen.name,
                side,
                redirect.command(side, chosen.setup, chosen.cwd, building=True),
                redirect.folder(side, chosen.cwd),
                redirect.environment(side, chosen.env),
            )
            for chosen in workloads
            if chosen.setup
        ]
        if session.set_up(setups):
            space.checkouts[side].mark_built(keys[side])


def _job(chosen: Chosen, redirect: Redirect, contents: Contents) -> Job:
    programs = {
        side: Program(
            command=redirect.command(side, chosen.command, chosen.cwd),
            cwd=redirect.folder(side, chosen.cwd),
            env=redirect.environment(side, chosen.env),
            stdin=input_file(chosen.cwd, chosen.config.input),
            prepare=redirect.command(side, chosen.prepare, chosen.cwd) if chosen.prepare else None,
            tracy=redirect.command(side, chosen.tracy, chosen.cwd) if chosen.tracy else None,
        )
        for side in contents.keys
    }
    stdin = programs["candidate"].stdin
    return chosen.job(
        programs,
        changed=tuple(str(file.relative_to(contents.project)) for file in contents.changed),
        off_limits=tuple(file for file in contents.changed if file != stdin),
    )
