"""`benchproof report`."""

from typing import Annotated

from typer import Argument, Context

from benchproof.cli import options as o


def report(
    context: Context,
    run: Annotated[
        str, Argument(help="A stored run, a comparison's folder, or any analysis.json.")
    ] = "latest",
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Show a stored run again, or write it as HTML, Markdown or JUnit.

    It only draws, so it exits with 0 whatever the verdict.
    """
    from benchproof.cli.invoke import outputs, say_written, show
    from benchproof.workflows.report import write_report

    paths = outputs(context.params)
    done = write_report(run, html=html, markdown=markdown, junit=junit)
    if json or not (html or markdown or junit):
        show(done.analysis, context.params)
    say_written(paths.values())
    return 0
