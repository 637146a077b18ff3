"""`check`: compare two states of a git repository."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchproof.config.selection import StepFlags
from benchproof.config.settings import Settings
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.model.manifest import SIDES, Check, Manifest, Side, Source
from benchproof.model.progress import Listener
from benchproof.workflows.rounds import measure_in_rounds
from benchproof.workflows.session import Plan, Result
from benchproof.workflows.sides import Files, Measure, measure_in_checkouts
from benchproof.workflows.workloads import Choice, as_list, choose


def check(
    command: str | Sequence[str] | None = None,
    *,
    base: str | None = None,
    candidate: str | None = None,
    workloads: Sequence[str] = (),
    format: str | None = None,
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
    asked = Check(
        directory=os.path.relpath(here, repository.root),
        command=command if command is None or isinstance(command, str) else list(command),
        format=format,
        setup=setup,
        prepare=prepare,
        input=None if input is None else os.fspath(input),
        include=as_list(include),
        candidate_files=as_list(candidate_files),
        config=None if config is None else os.path.relpath(config, here),
    )
    choice = _choose(asked, here, workloads, settings or Settings())
    new = (
        revisions.named(repository, candidate) if candidate else revisions.working_tree(repository)
    )
    if base:
        old = revisions.named(repository, base)
    else:
        old = revisions.fork_point(repository, new, choice.project.config.base)
    sources: dict[Side, Source] = {"baseline": old, "candidate": new}
    return _run(repository, asked, choice, sources, rebuild, measure_in_rounds, on_progress)


def check_again(
    manifest: Manifest,
    here: Path,
    workloads: list[str],
    settings: Settings,
    measure: Measure,
    listener: Listener | None,
) -> Result:
    """The checkouts and workloads of a stored `check`, for another way of measuring them."""
    asked, repository = manifest.invocation, Repository.around(here)
    assert isinstance(asked, Check)
    choice = _choose(
        asked, repository.root / asked.directory, [] if asked.command else workloads, settings
    )
    return _run(repository, asked, choice, manifest.sources, False, measure, listener)


def _choose(asked: Check, here: Path, workloads: Sequence[str], settings: Settings) -> Choice:
    steps = StepFlags(asked.setup, asked.prepare, asked.input, asked.format)
    config = None if asked.config is None else os.path.normpath(here / asked.config)
    return choose(Path(os.path.normpath(here)), config, asked.command, workloads, settings, steps)


def _run(
    repository: Repository,
    asked: Check,
    choice: Choice,
    sources: dict[Side, Source],
    rebuild: bool,
    measure: Measure,
    listener: Listener | None,
) -> Result:
    plan = Plan(
        kind="check",
        home=repository.root,
        settings=choice.settings,
        config=choice.project.config,
        sources=sources,
        workloads=choice.entries(SIDES),
        invocation=asked,
    )
    here = (repository.root / asked.directory).resolve()
    files = Files.named(choice.project, here, asked.include, asked.candidate_files, rebuild)
    return measure_in_checkouts(repository, plan, choice.workloads, files, measure, listener)
