"""`benchproof report`."""

from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o


@o.takes("html markdown junit json verbose")
def report(
    run: Annotated[
        str, Argument(help="A stored run, a comparison's folder, or any analysis.json.")
    ] = "latest",
    **flags: Any,
) -> int:
    """Show a stored run again, or write it as HTML, Markdown or JUnit.

    It only draws, so it exits with 0 whatever the verdict.
    """
    from benchproof.cli.invoke import call, outputs, say_written, show
    from benchproof.workflows.report import write_report

    paths = outputs(flags)
    done = call(write_report, flags, run)
    if flags["json"] or not paths:
        show(done.analysis, flags, done.name)
    say_written(paths.values())
    return 0
