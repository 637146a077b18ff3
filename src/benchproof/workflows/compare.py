"""`compare`: judge one stored run, or set of result files, against another."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis.acceptance import with_acceptance
from benchproof.analysis.renaming import renamed
from benchproof.analysis.stored import compare_runs
from benchproof.config.rules import flag_rules
from benchproof.config.selection import as_list
from benchproof.config.settings import Settings
from benchproof.runs.details import compared_values
from benchproof.runs.options import Place
from benchproof.runs.result import Result, keep
from benchproof.runs.result_files import Paths, open_side, refuse_a_mixture
from benchproof.store.values import write_values


def compare(
    baseline: Paths,
    candidate: Paths,
    *,
    format: str | None = None,
    allow_mismatch: bool = False,
    renames: Sequence[str] = (),
    directory: Place = ".",
    settings: Settings | None = None,
) -> Result:
    """Compare two stored runs, which are verified first, or other tools' result files."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    with _without_collector():
        sides = (
            open_side(side, here, format, not settings.metrics) for side in (baseline, candidate)
        )
        old, new = sides
        refuse_a_mixture(old, new)
        old = renamed(old, new, as_list(renames))
        analysis = compare_runs(old, new, flag_rules(settings), allow_mismatch)
        analysis = replace(analysis, fail_on_removed=bool(settings.fail_on_removed))
        done = keep(with_acceptance(analysis, settings.accept or ()), here, settings)
        write_values(done.folder, compared_values(old, new, analysis))
        return done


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
