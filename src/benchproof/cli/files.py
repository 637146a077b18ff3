"""`benchproof import` and `benchproof export`."""

import sys
from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o


@o.takes("label out json verbose", format=o.FILE_FORMAT)
def import_(
    files: Annotated[list[str], Argument(help="Another tool's result files, or folders of them.")],
    **flags: Any,
) -> int:
    """Store another tool's results as a run."""
    from benchproof.cli.invoke import call, present
    from benchproof.workflows.import_results import import_results

    return present(call(import_results, flags, files), flags)


@o.takes(
    format=o.FILE_FORMAT,
    output=o.path("FILE", "Write here, not to standard output.", "--output", "-o"),
)
def export(
    run: Annotated[list[str], Argument(help="A stored run, or result files.")],
    to: Annotated[
        str,
        o.flag(
            "NAME", "csv, go, bencher, github-action-benchmark or github-action-benchmark-bigger."
        ),
    ],
    **flags: Any,
) -> int:
    """Write a run's figures in another tool's format."""
    from benchproof.workflows.export import export

    content = export(run, to, format=flags["format"]).encode()
    if flags["output"]:
        flags["output"].write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    return 0
