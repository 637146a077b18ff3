"""`merge`: make one run of a check's shards."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from benchproof.cluster.shards import in_order, whole_of
from benchproof.config.settings import Settings
from benchproof.errors import RunFolderError, UsageError
from benchproof.measure.checkout.git import Git
from benchproof.runs.merging import finish_whole
from benchproof.runs.options import Place
from benchproof.runs.plan import placed
from benchproof.runs.result import Result
from benchproof.runs.verification import verified
from benchproof.store import layout
from benchproof.store.catalogue import find_run
from benchproof.store.reader import made_here, read_manifest
from benchproof.store.writer import RunWriter, claim_folder, exclusive, new_id


def merge(
    shards: Sequence[Place],
    *,
    directory: Place = ".",
    settings: Settings | None = None,
) -> Result:
    """Verify every shard of one `check`, and store the whole. A folder of runs means them all."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    names = [shards] if isinstance(shards, str | os.PathLike) else shards
    folders = [folder for name in names for folder in _named(os.fspath(name), here)]
    if not folders:
        raise UsageError("name the shards' run folders, or a folder that holds them")
    runs = {folder: read_manifest(folder) for folder in folders}
    if len(runs) < len(folders):
        raise RunFolderError(
            f"a shard is doubled: {max(folders, key=folders.count)} is named twice"
        )
    folders, run_states = in_order(runs), []
    for folder in folders:
        run_states.append(run_state := verified(folder, runs[folder]).run_state)
        if not run_state.end or run_state.end.reason == "interrupted":
            raise RunFolderError(f"{folder} was interrupted; finish that shard with --resume")
    whole = whole_of([runs[folder] for folder in folders])
    accepted = sorted({*whole.accepted, *(settings.accept or ())})
    whole = structs.replace(whole, run_id=new_id(), accepted=accepted)
    out = claim_folder(settings.out, layout.store_home(here), layout.RUNS, whole.run_id)
    whole = placed(whole, out)
    if not all(made_here(*run) for run in runs.items()):  # merging makes no command ours to run
        whole = structs.replace(whole, root="")
    with exclusive(out):
        writer = RunWriter(out, whole)
        for index, folder in enumerate(folders, 1):
            shutil.copytree(folder, out / layout.shard_folder(index), symlinks=True)
        strict = settings.strict or "--strict" in whole.flags
        return finish_whole(writer, "finished", replace(settings, strict=strict), run_states)


def _named(name: str, here: Path) -> list[Path]:
    path = here / name
    if name and path.is_dir() and not (path / layout.MANIFEST).exists():
        for depth in ("*", "*/*", "*/*/*"):
            if inner := sorted(path.glob(f"{depth}/{layout.MANIFEST}")):
                return [manifest.parent.resolve() for manifest in inner]
    return [find_run(name, here, Git(here).commit_of)[0]]
