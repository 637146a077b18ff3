"""`history --prune`: delete old runs from the store."""

import math
import shutil
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from benchproof.errors import BenchproofError, UsageError
from benchproof.runs.options import Place
from benchproof.store import layout
from benchproof.store.reader import read_manifest
from benchproof.store.writer import exclusive

_SECONDS_A_DAY = 86400


def prune(days: float, *, dry_run: bool = False, directory: Place = ".") -> list[Path]:
    """Delete what is older than so many days, and return its folders.

    A run stays if it has a label, is being written, or cannot be read.
    """
    if not 0 <= days < math.inf:
        raise UsageError(f"days must be 0 or more, not {days:g}")
    home, limit = layout.store_home(Path(directory).resolve(strict=True)), time.time()
    limit -= days * _SECONDS_A_DAY
    pruned = []
    for name in (layout.RUNS, layout.COMPARISONS, layout.BISECTIONS):
        for folder in sorted(layout.shelf(home, name).glob("*")):
            with suppress(BenchproofError, ValueError):
                if _is_old(folder, name == layout.RUNS, limit):
                    with exclusive(folder):
                        if not dry_run:
                            shutil.rmtree(folder)
                    pruned.append(folder)
    return pruned


def _is_old(folder: Path, is_run: bool, limit: float) -> bool:
    if folder.is_symlink() or folder.parent.is_symlink() or not folder.is_dir():
        return False
    if not is_run:
        return folder.stat().st_mtime < limit
    manifest = read_manifest(folder)
    return not manifest.label and datetime.fromisoformat(manifest.created).timestamp() < limit
