"""From a command or a configuration to the plan and the jobs of a project's workloads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from benchproof.config import selection
from benchproof.config.load import Project, find_project
from benchproof.config.rules import threshold_rules
from benchproof.config.schema import Workload
from benchproof.config.secrets import Secrets
from benchproof.config.settings import DEFAULT_TIMEOUT, Settings
from benchproof.engine import instructions
from benchproof.engine.harness import format_of, harness_for
from benchproof.errors import UsageError
from benchproof.measure.command import Command, display, from_arguments, from_text
from benchproof.measure.drivers import asv
from benchproof.measure.job import Job, Program
from benchproof.model.manifest import Side, WorkloadEntry
from benchproof.model.wire.receipt import DIRECT


@dataclass(frozen=True)
class Chosen:
    """A workload as it would run in the working tree."""

    name: str
    config: Workload
    command: Command
    cwd: Path
    counted: bool = False
    """By its instructions, and not timed."""

    @property
    def env(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.config.env.items()}

    @property
    def setup(self) -> Command | None:
        return from_text(self.config.setup) if self.config.setup else None

    @property
    def prepare(self) -> Command | None:
        return from_text(self.config.prepare) if self.config.prepare else None

    @property
    def tracy(self) -> Command | None:
        return from_text(self.config.tracy) if self.config.tracy else None

    def job(self, programs: dict[Side, Program], **particulars: Any) -> Job:
        """The one place where a workload's settings become a job."""
        return Job(
            name=self.name,
            programs=programs
            if self.config.format
            else {s: asv.driven(p) for s, p in programs.items()},
            timeout=self.config.timeout or DEFAULT_TIMEOUT,
            design=self.config.design or "auto",
            warmup=self.config.warmup,
            jobs=self.config.jobs,
            harness=harness_for(self.config.format),
            **particulars,
        )


@dataclass(frozen=True)
class Choice:
    project: Project
    settings: Settings
    workloads: list[Chosen]

    def of(self, entries: Sequence[WorkloadEntry]) -> list[Chosen]:
        names = {entry.name for entry in entries}
        return [chosen for chosen in self.workloads if chosen.name in names]

    def entries(self, sides: Sequence[Side]) -> list[WorkloadEntry]:
        return [
            WorkloadEntry(
                name=chosen.name,
                commands=dict.fromkeys(sides, display(chosen.command)),
                setup=chosen.config.setup,
                rules=threshold_rules(self.project.config, chosen.config, self.settings),
                package=chosen.config.package,
                component=chosen.config.component,
                weight=chosen.config.weight,
                domain=instructions.DOMAIN if chosen.counted else DIRECT,
                format=(harness := harness_for(chosen.config.format)) and harness.format,
            )
            for chosen in self.workloads
        ]


def choose(
    here: Path,
    config: str | os.PathLike[str] | None,
    command: str | Sequence[str] | None,
    patterns: Sequence[str],
    flags: Settings,
    steps: selection.StepFlags,
) -> Choice:
    project = find_project(here, None if config is None else Path(config))
    if command is not None and patterns:
        raise UsageError("give either a command or workloads' names, not both")
    if command is None:
        folder, tables = project.folder, selection.select(project, as_list(patterns))
    else:
        table = Workload(command=command if isinstance(command, str) else list(command))
        folder, tables = here, {Secrets().text(display(from_arguments(command))): table}
    workloads = []
    for name, table in tables.items():
        table = selection.complete(table, project, flags, steps, here)
        cwd = Path(os.path.normpath(folder / table.cwd))
        line = from_arguments(table.command)
        table = structs.replace(table, format=format_of([line], table.format))
        chosen = Chosen(name, table, line, cwd)
        rules = threshold_rules(project.config, table, flags)
        for suffix, counted in instructions.variants(rules):
            workloads.append(replace(chosen, name=name + suffix, counted=counted))
    return Choice(project, selection.configured(project, flags), workloads)


def as_list(texts: Sequence[str]) -> list[str]:
    """A lone string is a sequence too, and never meant as its letters."""
    return [texts] if isinstance(texts, str) else list(texts)
