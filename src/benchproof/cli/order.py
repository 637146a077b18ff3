"""`benchproof order`."""

from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o


@o.takes(
    f"workloads allow_mismatch config confidence budget seed timeout strict resume {o.OUTPUT}",
    reset=o.text("COMMAND", "Measure now, running this before every pass."),
    threshold=o.text("PERCENT", "The smallest effect that matters. [default: 2; stored runs: 10]"),
    rounds=o.count("Passes in each order. [default: 50]", "--rounds", "-r"),
)
def order(
    runs: Annotated[
        list[str] | None, Argument(help="A stored blocked run and a stored random one.")
    ] = None,
    **flags: Any,
) -> int:
    """Does a workload's result depend on what ran before it?

    \b
    benchproof order --reset 'rm -rf cache'
    benchproof order BLOCKED_RUN RANDOM_RUN
    """
    from benchproof.cli.invoke import measure
    from benchproof.workflows.order import order

    return measure(order, flags, runs or ())
