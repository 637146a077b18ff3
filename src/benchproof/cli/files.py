"""`benchproof import` and `benchproof export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from benchproof.cli import options as o


def import_(
    context: Context,
    files: Annotated[list[str], Argument(help="Another tool's result files, or folders of them.")],
    format: o.FileFormat = None,
    label: Annotated[str | None, o.flag("NAME", "A name to find the run by.")] = None,
    out: o.Out = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Store another tool's results as a run."""
    from benchproof.cli.invoke import present, settings_from
    from benchproof.workflows.import_results import import_results

    result = import_results(
        files, format=format, label=label, settings=settings_from(context.params)
    )
    return present(result, context.params)


def export(
    run: Annotated[list[str], Argument(help="A stored run, or result files.")],
    to: Annotated[
        str,
        o.flag(
            "NAME", "csv, go, bencher, github-action-benchmark or github-action-benchmark-bigger."
        ),
    ],
    format: o.FileFormat = None,
    output: Annotated[
        Path | None, o.flag("FILE", "Write here, not to standard output.", "--output", "-o")
    ] = None,
) -> int:
    """Write a run's figures in another tool's format."""
    from benchproof.workflows.export import export

    content = export(run, to, format=format).encode()
    if output:
        output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    return 0
