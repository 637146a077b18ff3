"""`verify`: recompute a stored run from its raw files."""

from pathlib import Path

from benchproof.runs.options import Place
from benchproof.runs.verification import (
    Verification,
    open_run,
)


def verify(run: Place, *, directory: Place = ".") -> Verification:
    """Check every digest, receipt and figure of a stored run. Raises on the first that fails."""
    return open_run(run, Path(directory).resolve(strict=True))[1]
