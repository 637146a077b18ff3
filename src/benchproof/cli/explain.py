"""`benchproof explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from benchproof.cli import options as o

_INSTRUMENTS = "profile, counters, instructions, allocations, energy, tracy or coz"
_RUN = "A stored check or race. [default: the last one]"


@o.takes(
    f"budget timeout {o.OUTPUT}",
    workloads=o.texts("NAME", "Explain this, changed or not; may be a glob.", "--workload", "-k"),
    instruments=o.texts("NAME", f"Only this: {_INSTRUMENTS}.", "--instrument"),
    coz_profile=o.path("FILE", "Read this profile.coz of the candidate."),
    tracy_exports=Annotated[
        tuple[Path, Path] | None,
        o.flag("OLD NEW", "Compare these files of tracy-csvexport.", "--tracy"),
    ],
    trust=o.switch("Run the commands of a run that was made elsewhere.", "--trust"),
    out=o.path("DIR", "Add the evidence to a copy of the run, here."),
)
def explain(run: Annotated[str | None, Argument(help=_RUN)] = None, **flags: Any) -> int:
    """Why did it change? Profile both sides, and name the functions."""
    from benchproof.cli.invoke import measure
    from benchproof.workflows.explain import explain

    return measure(explain, flags, run)
