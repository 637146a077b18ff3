"""`benchproof merge`."""

from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o


@o.takes("strict accept", o.OUTPUT)
def merge(
    shards: Annotated[list[str], Argument(help="Their run folders, or a folder that holds them.")],
    **flags: Any,
) -> int:
    """Make one run of the shards of `check --shard`."""
    from benchproof.cli.invoke import call, present
    from benchproof.workflows.merge import merge

    return present(call(merge, flags, shards), flags)
