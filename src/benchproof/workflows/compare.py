"""`compare`: judge one stored run, or set of result files, against another."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchproof.analysis.acceptance import with_acceptance
from benchproof.analysis.stored import compare_runs
from benchproof.config.rules import flag_rules
from benchproof.config.settings import Settings
from benchproof.engine.result import Result, keep
from benchproof.engine.result_files import Places, open_side


def compare(
    baseline: Places,
    candidate: Places,
    *,
    format: str | None = None,
    allow_mismatch: bool = False,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
) -> Result:
    """Compare two stored runs, which are verified first, or other tools' result files."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    with _without_collector():
        sides = (
            open_side(side, here, format, not settings.metrics) for side in (baseline, candidate)
        )
        analysis = compare_runs(next(sides), next(sides), flag_rules(settings), allow_mismatch)
        return keep(with_acceptance(analysis, settings.accept or ()), here, settings)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Large files make millions of objects and no cycle; searching them would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
