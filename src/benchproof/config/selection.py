"""Which workloads an invocation measures, with the top level's and the flags' values filled in."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchproof.config.load import FILE_NAME, Project, suggestion
from benchproof.config.schema import Workload
from benchproof.config.settings import Settings
from benchproof.errors import NoMatchingWorkload, UsageError


class StepFlags(NamedTuple):
    setup: str | None
    prepare: str | None
    input: str | os.PathLike[str] | None
    format: str | None = None
    serve: str | None = None
    requests: Sequence[str] = ()


def select(project: Project, patterns: Sequence[str]) -> dict[str, Workload]:
    workloads = project.config.workloads
    if project.file is None:
        raise UsageError(
            f"nothing to measure: give a command after `--`, or write {FILE_NAME} with "
            "`benchproof init -- COMMAND`"
        )
    if not workloads:
        raise NoMatchingWorkload(f"{project.file} has no workloads; add a [workloads.NAME] table")
    chosen = set() if patterns else set(workloads)
    for pattern in patterns:
        matches = {name for name in workloads if name == pattern or fnmatchcase(name, pattern)}
        if not matches:
            raise NoMatchingWorkload(
                f"no workload matches {pattern!r}; {suggestion(pattern, workloads)}"
            )
        chosen |= matches
    return {name: workload for name, workload in workloads.items() if name in chosen}


def complete(
    workload: Workload, project: Project, flags: Settings, steps: StepFlags, here: Path
) -> Workload:
    """A flag wins over the workload's own value, and that over the top level's."""
    config = project.config
    given = {
        "setup": steps.setup,
        "prepare": steps.prepare,
        "design": flags.design,
        "timeout": flags.timeout,
        "warmup": flags.warmup,
        "jobs": flags.jobs,
    }
    for key, flag in given.items():
        choices = (flag, getattr(workload, key), getattr(config, key))
        given[key] = next((choice for choice in choices if choice is not None), None)
    stdin = workload.input if steps.input is None else str(here / steps.input)
    return replace(
        workload,
        env={**config.env, **workload.env},
        input=stdin,
        format=steps.format or workload.format,
        **given,
    )


def configured(project: Project, flags: Settings) -> Settings:
    config = project.config
    return flags.over(
        Settings(
            confidence=config.confidence,
            budget=config.budget,
            rounds=config.rounds,
            strict=config.strict,
            fail_on_removed=config.fail_on_removed,
            design=config.design,
        )
    )
