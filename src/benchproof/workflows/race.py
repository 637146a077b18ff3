"""`race`: compare commands, each with the first."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from benchproof.config.contenders import Contender, Steps, expand
from benchproof.config.rules import threshold_rules
from benchproof.config.schema import Config
from benchproof.config.settings import DEFAULT_TIMEOUT, Settings
from benchproof.errors import UsageError
from benchproof.measure.command import from_text
from benchproof.measure.job import Job, Program, input_file
from benchproof.measure.launcher.client import Launcher
from benchproof.model.manifest import Side, Source, WorkloadEntry
from benchproof.model.progress import Listener
from benchproof.store.layout import store_home
from benchproof.workflows.harness import harness_for
from benchproof.workflows.rounds import measure_in_rounds
from benchproof.workflows.session import Plan, Result, Session, Setup


def race(
    commands: Sequence[str | Sequence[str]],
    *,
    names: Sequence[str] = (),
    parameters: Mapping[str, Sequence[object]] | None = None,
    format: str | None = None,
    setup: Steps = None,
    prepare: Steps = None,
    conclude: Steps = None,
    cleanup: Steps = None,
    input: str | os.PathLike[str] | None = None,
    output: Literal["null", "pipe", "inherit"] = "null",
    shell: str | None = None,
    ignore_failure: bool = False,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Measure each command line against the first, in paired rounds, and store the run."""
    if isinstance(commands, str):
        raise UsageError("commands must be a list of command lines")
    if output not in ("null", "pipe", "inherit"):
        raise UsageError(f"output must be null, pipe or inherit, not {output!r}")
    settings, cwd, env = (
        settings or Settings(),
        Path(directory).resolve(strict=True),
        dict(os.environ),
    )
    steps = {"setup": setup, "prepare": prepare, "conclude": conclude, "cleanup": cleanup}
    lines = [line if isinstance(line, str) else shlex.join(line) for line in commands]
    first, *others = contenders = expand(lines, names, parameters or {}, steps)
    harness = harness_for(format)
    step_shell = None if shell == "none" else shell
    # A shell adds a little to a command, so either all of them have one or none does.
    scripts = any(isinstance(from_text(c.command, shell), str) for c in contenders)

    def program(contender: Contender) -> Program:
        own = {step: from_text(text, step_shell) for step, text in contender.steps.items()}
        return Program(
            command=contender.command if scripts else from_text(contender.command, shell),
            cwd=cwd,
            env=env,
            stdin=input_file(cwd, input),
            prepare=own.get("prepare"),
            conclude=own.get("conclude"),
        )

    pairs: list[dict[Side, Contender]] = [{"baseline": first, "candidate": c} for c in others]
    jobs = [
        Job(
            name=pair["candidate"].name,
            programs={side: program(contender) for side, contender in pair.items()},
            timeout=settings.timeout or DEFAULT_TIMEOUT,
            design=settings.design or "auto",
            warmup=settings.warmup,
            output=output,
            ignore_failure=ignore_failure,
            harness=harness,
        )
        for pair in pairs
    ]
    plan = Plan(
        kind="race",
        home=store_home(cwd),
        settings=settings,
        config=Config(),
        sources={
            "baseline": Source(label=first.name),
            "candidate": Source(
                label=others[0].name if len(others) == 1 else f"{len(others)} others"
            ),
        },
        workloads=[
            WorkloadEntry(
                name=pair["candidate"].name,
                commands={side: contender.command for side, contender in pair.items()},
                rules=threshold_rules(Config(), None, settings),
                format=harness and harness.format,
            )
            for pair in pairs
        ],
    )
    setups = [
        Setup(pair["candidate"].name, side, from_text(text, step_shell), cwd, env)
        for pair in pairs
        for side, contender in pair.items()
        if (text := contender.steps.get("setup"))
    ]
    with Launcher() as launcher:
        session = Session(plan, launcher, on_progress)
        with session.keeping_results():
            session.set_up(setups)
            measure_in_rounds(session, jobs)
        for text in dict.fromkeys(c.steps["cleanup"] for c in contenders if "cleanup" in c.steps):
            session.clean_up(from_text(text, step_shell), cwd, env)
    return session.finish()
