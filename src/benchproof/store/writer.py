"""Writing a run folder as the measurements come."""

import os
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.analysis import Analysis
from benchproof.model.journal import Event
from benchproof.model.manifest import Manifest
from benchproof.store import layout, seal
from benchproof.store.files import encode, write_whole
from benchproof.store.reduction.capture import capture_with
from benchproof.store.reduction.codec import write_receipt
from benchproof.store.results import Results


def new_id() -> str:
    """`compare` in a loop makes hundreds a second, and only the random part tells those apart."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(6)}"


def claim_folder(out: str | os.PathLike[str] | None, home: Path, shelf: str, name: str) -> Path:
    """`out`, or else a new folder on a shelf of the store at `home`. Never one that holds
    anything.
    """
    if out is None:
        store = home / layout.STORE
        store.mkdir(exist_ok=True)
        if not (store / ".gitignore").exists():
            (store / ".gitignore").write_text("*\n")
        out = store / shelf / name
    folder = Path(out).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RunFolderError(f"{folder} is not an empty folder; give --out a new or an empty one")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_analysis(folder: Path, analysis: Analysis) -> None:
    write_whole(folder / layout.ANALYSIS, encode(analysis))


class RunWriter:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self._manifest = folder, manifest
        self.results = Results(folder, manifest)
        write_whole(folder / layout.MANIFEST, encode(manifest))
        (folder / layout.JOURNAL).touch()
        (folder / layout.RAW).mkdir()

    def append(self, event: Event) -> None:
        with (self.folder / layout.JOURNAL).open("ab") as journal:
            journal.write(msgspec.json.encode(event) + b"\n")

    def close(self, analysis: Analysis) -> None:
        """The digests come last: a folder that has them is complete."""
        write_analysis(self.folder, analysis)
        names = [layout.MANIFEST, layout.JOURNAL, layout.ANALYSIS]
        for batch in self.results.batches():
            receipt = capture_with(self.results.evidence, batch.executions, self._manifest.domain)
            write_whole(self.folder / batch.file, write_receipt(receipt))
            names.append(batch.file)
        with suppress(OSError):  # unless a process wrote something there
            (self.folder / layout.RAW).rmdir()
        seal.write(self.folder, names, self.results.digests)
