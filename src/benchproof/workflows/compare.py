"""`compare`: judge one stored run against another."""

import os
from pathlib import Path

from benchproof.analysis.status import exit_status
from benchproof.analysis.stored import compare_runs
from benchproof.config.rules import flag_rules
from benchproof.config.settings import Settings
from benchproof.model.analysis import Analysis
from benchproof.store import layout
from benchproof.store.writer import claim_folder, new_id, write_analysis
from benchproof.workflows.session import Result
from benchproof.workflows.verify import open_run


def compare(
    baseline: str | os.PathLike[str],
    candidate: str | os.PathLike[str],
    *,
    allow_mismatch: bool = False,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
) -> Result:
    """Verify two stored runs and compare them. Neither is changed."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    (old, _), (new, _) = open_run(baseline, here), open_run(candidate, here)
    return keep(compare_runs(old, new, flag_rules(settings), allow_mismatch), here, settings)


def keep(analysis: Analysis, here: Path, settings: Settings) -> Result:
    folder = claim_folder(settings.out, layout.store_home(here), layout.COMPARISONS, new_id())
    write_analysis(folder, analysis)
    return Result(analysis, folder, exit_status(analysis, bool(settings.strict)))
