"""Which workloads an invocation measures, with the top level's and the flags' values filled in."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from benchproof.config.load import Project, suggestion
from benchproof.config.schema import Workload
from benchproof.config.settings import Settings
from benchproof.errors import NoMatchingWorkload
from benchproof.model.manifest import Check, name_matches


def as_list(texts: Sequence[str] | None) -> list[str]:
    """A lone string is a sequence too, and never meant as its letters."""
    return [texts] if isinstance(texts, str) else list(texts or ())


def unmatched(workloads: dict[str, Workload], patterns: Sequence[str]) -> list[str]:
    return [one for one in patterns if not any(name_matches(name, one) for name in workloads)]


def among(workloads: dict[str, Workload], patterns: Sequence[str]) -> dict[str, Workload]:
    """Return the workloads that a pattern names, or all of them if there is no pattern."""
    for pattern in unmatched(workloads, patterns):
        advice = suggestion(pattern, workloads)
        raise NoMatchingWorkload(f"no workload matches {pattern!r}; {advice}")
    return {
        name: workload
        for name, workload in workloads.items()
        if not patterns or any(name_matches(name, pattern) for pattern in patterns)
    }


def complete(
    workload: Workload, project: Project, flags: Settings, asked: Check, here: Path
) -> Workload:
    """A flag wins over the workload's own value, and that over the top level's."""
    config = project.config
    given = {
        "setup": asked.setup,
        "prepare": asked.prepare,
        "design": flags.design,
        "timeout": flags.timeout,
        "warmup": flags.warmup,
        "jobs": flags.jobs,
    }
    for key, flag in given.items():
        choices = (flag, getattr(workload, key), getattr(config, key))
        given[key] = next((choice for choice in choices if choice is not None), None)
    stdin = workload.input if asked.input is None else str(here / asked.input)
    return replace(
        workload,
        env={**config.env, **workload.env},
        input=stdin,
        format=asked.format or workload.format,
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
            larger_inputs=config.larger_inputs,
            design=config.design,
        )
    )
