"""`benchproof compare`."""

from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o

_SIDE = "A stored run, or another tool's results: a file, a folder, or a glob in quotes."


@o.takes(
    f"allow_mismatch metrics floors strict fail_on_removed accept {o.OUTPUT}",
    old=o.texts("FILE", "A further file of the baseline."),
    new=o.texts("FILE", "A further file of the candidate."),
    renames=o.texts("OLD=NEW", "Replace this in the baseline's benchmark names.", "--rename"),
    format=o.FILE_FORMAT,
    threshold=o.text("PERCENT", "The smallest change that matters. [default: 10]"),
)
def compare(
    baseline: Annotated[str, Argument(help=_SIDE)],
    candidate: Annotated[str, Argument(help="The same for the candidate.")],
    **flags: Any,
) -> int:
    """Compare two stored runs, or other tools' result files."""
    from benchproof.cli.invoke import call, present
    from benchproof.workflows.compare import compare

    sides = [baseline, *(flags["old"] or ())], [candidate, *(flags["new"] or ())]
    return present(call(compare, flags, *sides), flags)
