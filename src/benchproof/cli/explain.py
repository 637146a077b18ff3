"""`benchproof explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from benchproof.cli import options as o


def explain(
    context: Context,
    run: Annotated[
        str | None, Argument(help="A stored check or race. [default: the last one]")
    ] = None,
    workloads: Annotated[
        list[str] | None,
        o.flag(
            "NAME",
            "This workload or benchmark, changed or not; may be a glob. Repeatable.",
            "--workload",
            "-k",
        ),
    ] = None,
    instruments: Annotated[
        list[str] | None,
        o.flag(
            "NAME",
            "Only this: profile, counters, instructions, allocations, energy, tracy or coz. "
            "Repeatable.",
            "--instrument",
        ),
    ] = None,
    coz_profile: Annotated[
        Path | None, o.flag("FILE", "Read this profile.coz of the candidate.")
    ] = None,
    tracy: Annotated[
        tuple[Path, Path] | None, o.flag("OLD NEW", "Compare these files of tracy-csvexport.")
    ] = None,
    trust: Annotated[
        bool, Option("--trust", help="Run the commands of a run that was made elsewhere.")
    ] = False,
    budget: o.Budget = None,
    timeout: o.Timeout = None,
    out: Annotated[
        Path | None, o.flag("DIR", "Add the evidence to a copy of the run, here.")
    ] = None,
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Why did it change? Profile both sides, and name the functions."""
    from benchproof.cli.invoke import measure, settings_from
    from benchproof.workflows.explain import explain

    return measure(
        lambda listener: explain(
            run,
            workloads=workloads or (),
            instruments=instruments or (),
            coz_profile=coz_profile,
            tracy_exports=tracy,
            trust=trust,
            settings=settings_from(context.params),
            on_progress=listener,
        ),
        context.params,
    )
