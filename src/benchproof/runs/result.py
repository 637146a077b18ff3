"""What an invocation comes back with."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from benchproof.config.settings import Settings
from benchproof.model.analysis import Analysis
from benchproof.model.outcome import outcome_of
from benchproof.store import layout
from benchproof.store.writer import claim_folder, new_id, write_analysis


@dataclass(frozen=True)
class Result:
    analysis: Analysis
    folder: Path
    exit_status: int

    @property
    def name(self) -> str:
        """Return what a command calls the run: its id if it is stored, or else its folder."""
        stored = self.folder.parent.parts[-2:] == (layout.STORE, layout.RUNS)
        return shlex.quote(self.folder.name if stored else os.path.relpath(self.folder))


def result(analysis: Analysis, folder: Path, settings: Settings) -> Result:
    return Result(analysis, folder, outcome_of(analysis).exit_status(bool(settings.strict)))


def keep(analysis: Analysis, here: Path, settings: Settings) -> Result:
    folder = claim_folder(settings.out, layout.store_home(here), layout.COMPARISONS, new_id())
    write_analysis(folder, analysis)
    return result(analysis, folder, settings)
