"""`benchproof bisect`."""

from typing import Annotated, Any

from typer import Argument, Context

from benchproof.cli import options as o


@o.takes(o.WORKLOAD, "sizes tests candidate_files", o.MEASURING, "accept resume", o.OUTPUT)
def bisect(
    context: Context,
    good: Annotated[str, Argument(help="A commit from before the slowdown.")],
    bad: Annotated[str, Argument(help="One that has it.")] = "HEAD",
    **flags: Any,
) -> int:
    """Which commit made it slower or hungrier?

    \b
    benchproof bisect v1.2 main -- python bench.py
    """
    from benchproof.cli.invoke import measure
    from benchproof.workflows.bisect import bisect

    return measure(bisect, flags, good, bad, context.obj)
