"""What `check`, `bisect` and `history` share: comparing any two revisions in one way."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from benchproof.config.selection import StepFlags
from benchproof.config.settings import Settings
from benchproof.engine.contents import Files
from benchproof.engine.paired import measure_in_rounds
from benchproof.engine.plan import Place, Plan
from benchproof.engine.result import Result
from benchproof.engine.sides import Measure, measure_in_checkouts
from benchproof.engine.workloads import Choice, as_list, choose
from benchproof.measure.checkout.git import Repository
from benchproof.model.manifest import SIDES, Check, Source
from benchproof.model.progress import Listener


class WorkloadFlags(NamedTuple):
    """The arguments of a public function that say what to measure."""

    command: str | Sequence[str] | None
    workloads: Sequence[str]
    format: str | None
    setup: str | None
    prepare: str | None
    input: Place | None
    include: Sequence[str]
    candidate_files: Sequence[str]
    config: Place | None
    serve: str | None
    requests: Sequence[str]
    files_from_working_tree: bool = False


@dataclass(frozen=True)
class Checker:
    repository: Repository
    asked: Check
    choice: Choice
    files: Files

    @classmethod
    def asking(
        cls,
        directory: Place,
        given: WorkloadFlags,
        settings: Settings | None,
        rebuild: bool = False,
    ) -> Self:
        here = Path(directory).resolve(strict=True)
        repository, command = Repository.around(here), given.command
        asked = Check(
            directory=os.path.relpath(here, repository.root),
            command=command if command is None or isinstance(command, str) else list(command),
            format=given.format,
            setup=given.setup,
            prepare=given.prepare,
            input=None if given.input is None else os.fspath(given.input),
            include=as_list(given.include),
            candidate_files=as_list(given.candidate_files),
            config=None if given.config is None else os.path.relpath(given.config, here),
            selection=as_list(given.workloads),
            serve=given.serve,
            requests=as_list(given.requests),
            files_from_working_tree=given.files_from_working_tree,
        )
        return cls.of(repository, asked, settings or Settings(), rebuild)

    @classmethod
    def of(
        cls, repository: Repository, asked: Check, settings: Settings, rebuild: bool = False
    ) -> Self:
        here = (repository.root / asked.directory).resolve()
        steps = StepFlags(
            asked.setup, asked.prepare, asked.input, asked.format, asked.serve, asked.requests
        )
        config = None if asked.config is None else os.path.normpath(here / asked.config)
        choice = choose(here, config, asked.command, asked.selection, settings, steps)
        files = Files.named(choice.project, here, asked.include, asked.candidate_files, rebuild)
        return cls(repository, asked, choice, files)

    def plan(self, baseline: Source, candidate: Source) -> Plan:
        return Plan(
            kind="check",
            home=self.repository.root,
            settings=self.choice.settings,
            config=self.choice.project.config,
            sources={"baseline": baseline, "candidate": candidate},
            workloads=self.choice.entries(SIDES),
            invocation=self.asked,
        )

    def plan_of_commits(self, old: str, new: str) -> Plan:
        return self.plan(*(Source(label=commit[:12], commit=commit) for commit in (old, new)))

    def measure(
        self, plan: Plan, listener: Listener | None, measure: Measure = measure_in_rounds
    ) -> Result:
        """Those of the workloads that the plan holds."""
        workloads = self.choice.of(plan.workloads)
        return measure_in_checkouts(self.repository, plan, workloads, self.files, measure, listener)
