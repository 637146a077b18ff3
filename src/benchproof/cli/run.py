"""`benchproof run`."""

from typing import Annotated, Any, Literal

from typer import Context, Option

from benchproof.cli import options as o


@o.takes(
    f"label {o.WORKLOAD} rebuild budget seed timeout resume out json verbose",
    schedule=Annotated[
        Literal["random", "blocked"] | None,
        Option(help="Shuffle the turns, or finish each workload first. [default: random]"),
    ],
    rounds=o.count("Processes of each workload. [default: 10]", "--rounds", "--runs", "-r"),
    warmup=o.count("Unmeasured runs first. [default: 1]", "--warmup", "-w"),
)
def run(context: Context, **flags: Any) -> int:
    """Measure the working tree alone, and store the run.

    Measures the command after `--`, or else the workloads of benchproof.toml.
    """
    from benchproof.cli.invoke import measure
    from benchproof.workflows.run import run

    return measure(run, flags, context.obj)
