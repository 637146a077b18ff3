"""`benchproof run`."""

from enum import StrEnum
from typing import Annotated

from typer import Context, Option

from benchproof.cli import options as o


class ScheduleFlag(StrEnum):
    random = "random"
    blocked = "blocked"


def run(
    context: Context,
    label: Annotated[str | None, o.flag("NAME", "A name to find the run by.")] = None,
    schedule: Annotated[
        ScheduleFlag, Option(help="Shuffle the workloads' turns, or finish each before the next.")
    ] = ScheduleFlag.random,
    workloads: o.Workloads = None,
    serve: o.Serve = None,
    requests: o.Requests = None,
    format: o.Format = None,
    setup: o.Setup = None,
    prepare: o.Prepare = None,
    input: o.Input = None,
    include: o.Include = None,
    rebuild: o.Rebuild = False,
    config: o.Config = None,
    rounds: Annotated[
        int | None,
        o.flag("N", "Processes of each workload. [default: 10]", "--rounds", "--runs", "-r"),
    ] = None,
    warmup: Annotated[
        int | None, o.flag("N", "Unmeasured runs first. [default: 1]", "--warmup", "-w")
    ] = None,
    budget: o.Budget = None,
    seed: o.Seed = None,
    timeout: o.Timeout = None,
    resume: o.Resume = False,
    out: o.Out = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Measure the working tree alone, and store the run.

    Measures the command after `--`, or else the workloads of benchproof.toml.
    """
    from benchproof.cli.invoke import measure, settings_from, workload_flags
    from benchproof.workflows.run import run

    return measure(
        lambda listener: run(
            context.obj,
            label=label,
            schedule=schedule.value,
            **workload_flags(context.params),
            settings=settings_from(context.params),
            on_progress=listener,
        ),
        context.params,
    )
