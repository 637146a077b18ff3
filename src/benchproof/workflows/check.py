"""`check`: compare two states of a git repository."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchproof.config.selection import StepFlags
from benchproof.config.settings import Settings
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.model.manifest import SIDES
from benchproof.model.progress import Listener
from benchproof.workflows.rounds import measure_in_rounds
from benchproof.workflows.session import Plan, Result
from benchproof.workflows.sides import Files, measure_in_checkouts
from benchproof.workflows.workloads import choose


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
    steps = StepFlags(setup, prepare, input, format)
    choice = choose(here, config, command, workloads, settings or Settings(), steps)
    project = choice.project
    new = (
        revisions.named(repository, candidate) if candidate else revisions.working_tree(repository)
    )
    if base:
        old = revisions.named(repository, base)
    else:
        old = revisions.fork_point(repository, new, project.config.base)
    plan = Plan(
        kind="check",
        home=repository.root,
        settings=choice.settings,
        config=project.config,
        sources={"baseline": old, "candidate": new},
        workloads=choice.entries(SIDES),
    )
    files = Files.named(project, here, include, candidate_files, rebuild)
    return measure_in_checkouts(
        repository, plan, choice.workloads, files, measure_in_rounds, on_progress
    )
