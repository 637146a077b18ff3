"""`benchproof compare`."""

from typing import Annotated

from typer import Argument, Context

from benchproof.cli import options as o

_SIDE = "A stored run, or another tool's results: a file, a folder, or a glob in quotes."


def compare(
    context: Context,
    baseline: Annotated[str, Argument(help=_SIDE)],
    candidate: Annotated[str, Argument(help="The same for the candidate.")],
    more_old: Annotated[
        list[str] | None, o.flag("FILE", "A further file of the baseline. Repeatable.", "--old")
    ] = None,
    more_new: Annotated[
        list[str] | None, o.flag("FILE", "A further file of the candidate. Repeatable.", "--new")
    ] = None,
    renames: Annotated[
        list[str] | None,
        o.flag(
            "OLD=NEW", "Replace this in the baseline's benchmark names. Repeatable.", "--rename"
        ),
    ] = None,
    format: o.FileFormat = None,
    allow_mismatch: o.AllowMismatch = False,
    threshold: Annotated[
        str | None, o.flag("PERCENT", "The smallest change that matters. [default: 10]")
    ] = None,
    metrics: o.Metrics = None,
    floors: o.Floors = None,
    strict: o.Strict = False,
    fail_on_removed: o.FailOnRemoved = False,
    accept: o.Accept = None,
    out: o.Out = None,
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Compare two stored runs, or other tools' result files."""
    from benchproof.cli.invoke import present, settings_from
    from benchproof.workflows.compare import compare

    settings = settings_from(context.params)
    return present(
        compare(
            [baseline, *(more_old or ())],
            [candidate, *(more_new or ())],
            format=format,
            renames=renames or (),
            allow_mismatch=allow_mismatch,
            settings=settings,
        ),
        context.params,
    )
