"""Finding a stored run by id, path, label, commit or `latest`."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchproof.errors import BenchproofError, RunFolderError, UsageError
from benchproof.model.manifest import Manifest, Side
from benchproof.store import layout
from benchproof.store.reader import is_sealed, read_manifest

_LATEST = re.compile(r"latest(?:~(\d{1,9}))?")
_SHORTEST_PREFIX = 4


def check_label(label: str | None) -> None:
    """Refuse a label by which `find_run` could never find the run."""
    if label is None:
        return
    if not label.strip() or _LATEST.fullmatch(label) or label.endswith(":baseline"):
        raise UsageError(f"{label!r} cannot be a label")


def find_run(name: str, here: Path, commit_of: Callable[[str], str | None]) -> tuple[Path, Side]:
    """Find the newest run with this name. `NAME:baseline` is a check's other side."""
    side: Side = "baseline" if name.endswith(":baseline") else "candidate"
    name = name.removesuffix(":baseline")
    path = here / name
    folder = path.parent if path.is_file() else path
    if name and (folder / layout.MANIFEST).is_file():
        return folder.resolve(), side
    shelf = layout.shelf(layout.store_home(here), layout.RUNS)
    runs = newest_first(shelf)
    if latest := _LATEST.fullmatch(name):
        matches = list(runs)[int(latest[1] or 0) :]
    else:
        matches = (
            [folder for folder, run in runs.items() if name in (run.run_id, run.label)]
            or _by_commit(runs, commit_of(name) or name, side)
            or _by_prefix(runs, name)
        )
    if matches:
        return matches[0], side
    if name and path.is_dir():
        return path.resolve(), side  # reading it will say what it lacks
    if name and path.exists():
        raise RunFolderError(f"{path} is not a run folder")
    known = ", ".join(run.label or run.run_id for run in list(runs.values())[:5])
    advice = f"the newest are {known}" if runs else "store one with `benchproof run`"
    raise RunFolderError(
        f"no run is named {name!r} in {shelf}; {advice}. What `--out`, `compare` or `bisect` "
        "kept goes by its folder"
    )


def latest_comparison(here: Path) -> Path:
    runs = newest_first(layout.shelf(layout.store_home(here), layout.RUNS))
    for folder, run in runs.items():
        if run.kind in ("check", "race") and is_sealed(folder):
            return folder
    raise RunFolderError("no `check` or `race` is stored here; run `benchproof check --explain`")


def newest_first(shelf: Path) -> dict[Path, Manifest]:
    runs = {}
    for path in shelf.glob(f"*/{layout.MANIFEST}"):
        with suppress(BenchproofError):  # one damaged run must not hide the others
            runs[path.parent] = read_manifest(path.parent)
    return dict(sorted(runs.items(), key=lambda item: item[1].created, reverse=True))


def _by_commit(runs: dict[Path, Manifest], commit: str, side: Side) -> list[Path]:
    """Find a commit's runs: unedited ones first, and then a `run` before a `check`."""
    found = {
        folder: (source.uncommitted, run.kind != "run")
        for folder, run in runs.items()
        if (source := run.sources.get(side))
        and len(commit) >= _SHORTEST_PREFIX
        and (source.commit or "").startswith(commit.lower())
    }
    return sorted(found, key=found.__getitem__)


def _by_prefix(runs: dict[Path, Manifest], prefix: str) -> list[Path]:
    found = [folder for folder, run in runs.items() if run.run_id.startswith(prefix)]
    if len(prefix) < _SHORTEST_PREFIX:
        return []
    if len(found) > 1:
        raise RunFolderError(f"the ids of {len(found)} runs start with {prefix!r}; give more of it")
    return found
