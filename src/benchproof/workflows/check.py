"""`check`: compare two states of a git repository."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchproof.config.selection import StepFlags
from benchproof.config.settings import Settings
from benchproof.measure.checkout import revisions, snapshot
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.snapshot import Snapshot
from benchproof.measure.checkout.workspace import Workspace, build_key, ignored_files, workspace
from benchproof.measure.job import Job, Program, input_file
from benchproof.measure.launcher.client import Launcher
from benchproof.model.journal import Note
from benchproof.model.manifest import SIDES, Side, Source
from benchproof.model.progress import Listener, Progress
from benchproof.workflows.rounds import measure_in_rounds
from benchproof.workflows.session import Plan, Result, Session, Setup
from benchproof.workflows.workloads import Chosen, as_list, choose


def check(
    command: str | Sequence[str] | None = None,
    *,
    base: str | None = None,
    candidate: str | None = None,
    workloads: Sequence[str] = (),
    setup: str | None = None,
    prepare: str | None = None,
    input: str | os.PathLike[str] | None = None,
    include: Sequence[str] = (),
    candidate_files: Sequence[str] = (),
    rebuild: bool = False,
    config: str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Measure a command, or the configured workloads, in two checkouts, and store the run.

    The baseline defaults to the merge base with the default branch, and the candidate to the
    working tree.
    """
    here = Path(directory).resolve(strict=True)
    repository = Repository.around(here)
    steps = StepFlags(setup, prepare, input)
    choice = choose(here, config, command, workloads, settings or Settings(), steps)
    project = choice.project
    new = (
        revisions.named(repository, candidate) if candidate else revisions.working_tree(repository)
    )
    if base:
        old = revisions.named(repository, base)
    else:
        old = revisions.fork_point(repository, new, project.config.base)
    sources: dict[Side, Source] = {"baseline": old, "candidate": new}

    def both(configured: list[str], flags: Sequence[str]) -> list[tuple[Path, str]]:
        return [(project.folder, path) for path in configured] + [(here, p) for p in as_list(flags)]

    ignored = ignored_files(repository, both(project.config.include, include))
    shared = [
        os.path.relpath(folder / path, repository.root)
        for folder, path in both(project.config.candidate_files, candidate_files)
    ]
    plan = Plan(
        kind="check",
        home=repository.root,
        settings=choice.settings,
        config=project.config,
        sources=sources,
        workloads=choice.entries(SIDES),
    )

    def waiting() -> None:
        if on_progress:
            on_progress(Progress("waiting for another check of this repository to end"))

    with workspace(repository, waiting) as space, Launcher() as launcher:
        snapshots = {
            side: snapshot.take(repository, source.commit, source.uncommitted, space.objects)
            for side, source in sources.items()
        }
        if shared:
            snapshots["baseline"] = snapshot.with_files_of(
                snapshots["baseline"], snapshots["candidate"], shared
            )
        session = Session(plan, launcher, on_progress)
        with session.keeping_results():
            session.follow(_remarks(snapshots))
            redirect = Redirect(repository.root, space)
            _build(session, space, snapshots, ignored, choice.workloads, redirect, rebuild)
            accounts = session.ledger.accounts
            built = [chosen for chosen in choice.workloads if not accounts[chosen.name].failures]
            measure_in_rounds(session, [_job(chosen, redirect) for chosen in built])
    return session.finish()


def _remarks(snapshots: dict[Side, Snapshot]) -> list[Note]:
    messages = {}
    if len({taken.identity for taken in snapshots.values()}) == 1:
        messages["same_code"] = (
            "both sides hold the same files; to measure the last commit, give HEAD~1 as the "
            "baseline"
        )
    empty = {path for s in snapshots.values() for path, sub in s.submodules.items() if sub is None}
    if empty:
        messages["empty_submodule"] = (
            f"submodules left empty: {', '.join(sorted(empty))}. "
            "To fill them, run: git submodule update --init --recursive"
        )
    return [Note(workload=None, kind=kind, message=text) for kind, text in messages.items()]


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
    keys = {side: build_key(snapshots[side], ignored, recipes) for side in SIDES}
    stale = [side for side in SIDES if rebuild or not space.checkouts[side].reuse(keys[side])]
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


def _job(chosen: Chosen, redirect: Redirect) -> Job:
    programs = {
        side: Program(
            command=redirect.command(side, chosen.command, chosen.cwd),
            cwd=redirect.folder(side, chosen.cwd),
            env=redirect.environment(side, chosen.env),
            stdin=input_file(chosen.cwd, chosen.config.input),
            prepare=redirect.command(side, chosen.prepare, chosen.cwd) if chosen.prepare else None,
        )
        for side in SIDES
    }
    program = programs["candidate"]
    redirect.refuse_shared_code(program.command, program.cwd, program.env)
    return chosen.job(programs)
