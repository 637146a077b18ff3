"""Checking out and building each side, and measuring the workloads there."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from msgspec import structs

from benchproof.config.load import Project
from benchproof.measure.checkout import snapshot
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.snapshot import Snapshot
from benchproof.measure.checkout.workspace import Workspace, build_key, ignored_files, workspace
from benchproof.measure.job import Job, Program, input_file
from benchproof.measure.launcher.client import Launcher
from benchproof.model.journal import Note
from benchproof.model.manifest import Side
from benchproof.model.progress import Listener, Progress
from benchproof.workflows.session import Plan, Result, Session, Setup
from benchproof.workflows.workloads import Chosen, as_list

Measure = Callable[[Session, list[Job]], None]


@dataclass(frozen=True)
class Files:
    """What goes into the checkouts beside their own files: patterns, each with its folder."""

    ignored: list[tuple[Path, str]]
    from_candidate: list[tuple[Path, str]]
    rebuild: bool

    @classmethod
    def named(
        cls,
        project: Project,
        here: Path,
        include: Sequence[str],
        candidate_files: Sequence[str],
        rebuild: bool,
    ) -> Self:
        def both(configured: list[str], flags: Sequence[str]) -> list[tuple[Path, str]]:
            return [(project.folder, p) for p in configured] + [(here, p) for p in as_list(flags)]

        config = project.config
        return cls(
            both(config.include, include), both(config.candidate_files, candidate_files), rebuild
        )


def measure_in_checkouts(
    repository: Repository,
    plan: Plan,
    workloads: list[Chosen],
    files: Files,
    measure: Measure,
    listener: Listener | None,
) -> Result:
    def waiting() -> None:
        if listener:
            listener(Progress("waiting for another invocation in this repository to end"))

    ignored = ignored_files(repository, files.ignored)
    with workspace(repository, waiting) as space, Launcher() as launcher:
        sides = {
            side: s
            for side, s in plan.sources.items()
            if plan.kind == "check" or side == "candidate"
        }
        snapshots = {
            side: snapshot.take(repository, source.commit, source.uncommitted, space.objects)
            for side, source in sides.items()
        }
        if sides["candidate"].uncommitted:
            snapshots["candidate"] = snapshot.taken_before(
                snapshots["candidate"], sides["candidate"].identity
            )
        edited = snapshots["candidate"].uncommitted
        sources = {
            side: structs.replace(
                s,
                uncommitted=s.uncommitted and edited,
                identity=snapshots.get(side, snapshots["candidate"]).identity,
            )
            for side, s in plan.sources.items()
        }
        if files.from_candidate and "baseline" in snapshots:
            paths = [
                os.path.relpath(folder / p, repository.root) for folder, p in files.from_candidate
            ]
            snapshots["baseline"] = snapshot.with_files_of(
                snapshots["baseline"], snapshots["candidate"], paths
            )
        session = Session(replace(plan, sources=sources), launcher, listener)
        with session.keeping_results():
            session.follow(_remarks(snapshots))
            redirect = Redirect(repository.root, space, snapshots)
            _build(session, space, snapshots, ignored, workloads, redirect, files.rebuild)
            built = [w for w in workloads if not session.ledger.accounts[w.name].failures]
            changed = snapshot.changed_files(list(snapshots.values()))
            names = tuple(str(file.relative_to(repository.root)) for file in changed)
            jobs = (_job(chosen, redirect, list(snapshots), changed) for chosen in built)
            measure(session, [replace(job, changed=names) for job in jobs])
    return session.finish()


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
    with Launcher() as launcher:
        session = Session(plan, launcher, listener)
        with session.keeping_results():
            session.set_up(
                Setup(w.name, "candidate", w.setup, w.cwd, programs[w.name].env)
                for w in workloads
                if w.setup
            )
            built = [w for w in workloads if not session.ledger.accounts[w.name].failures]
            measure(session, [w.job({"candidate": programs[w.name]}) for w in built])
    return session.finish()


def _remarks(snapshots: dict[Side, Snapshot]) -> Iterator[Note]:
    if len(snapshots) > len({taken.identity for taken in snapshots.values()}):
        message = (
            "both sides hold the same files; to measure the last commit, give HEAD~1 as the "
            "baseline"
        )
        yield Note(workload=None, kind="same_code", message=message)
    if empty := {path for s in snapshots.values() for path, sub in s.submodules.items() if not sub}:
        message = (
            f"submodules left empty: {', '.join(sorted(empty))}. "
            "To fill them, run: git submodule update --init --recursive"
        )
        yield Note(workload=None, kind="empty_submodule", message=message)


def _build(
    session: Session,
    space: Workspace,
    snapshots: dict[Side, Snapshot],
    ignored: list[Path],
    workloads: list[Chosen],
    redirect: Redirect,
    rebuild: bool,
) -> None:
    recipes = list({repr((w.setup, w.cwd, w.env)): None for w in workloads if w.setup})
    keys = {side: build_key(taken, ignored, recipes) for side, taken in snapshots.items()}
    stale = [side for side, key in keys.items() if rebuild or not space.checkouts[side].reuse(key)]
    for side in stale:
        session.tell(Progress(f"checking out the {side}"))
        space.checkouts[side].fill(snapshots[side], ignored)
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


def _job(chosen: Chosen, redirect: Redirect, sides: list[Side], changed: list[Path]) -> Job:
    programs = {
        side: Program(
            command=redirect.command(side, chosen.command, chosen.cwd),
            cwd=redirect.folder(side, chosen.cwd),
            env=redirect.environment(side, chosen.env),
            stdin=input_file(chosen.cwd, chosen.config.input),
            prepare=redirect.command(side, chosen.prepare, chosen.cwd) if chosen.prepare else None,
            tracy=redirect.command(side, chosen.tracy, chosen.cwd) if chosen.tracy else None,
        )
        for side in sides
    }
    stdin = programs["candidate"].stdin
    return replace(
        chosen.job(programs), off_limits=tuple(file for file in changed if file != stdin)
    )
