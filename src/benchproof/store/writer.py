"""Writing a run folder as the measurements come."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.analysis import Analysis
from benchproof.model.journal import Event
from benchproof.model.manifest import Manifest
from benchproof.store import layout


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def claim_folder(out: Path | None, home: Path, run_id: str) -> Path:
    """`out`, or else a new folder in the store at `home`. Never one that holds anything."""
    if out is None:
        store = home / layout.STORE
        store.mkdir(exist_ok=True)
        if not (store / ".gitignore").exists():
            (store / ".gitignore").write_text("*\n")
        out = store / layout.RUNS / run_id
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise RunFolderError(f"{out} is not an empty folder; give --out a new or an empty one")
    out.mkdir(parents=True, exist_ok=True)
    return out


def encode(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def write_analysis(folder: Path, analysis: Analysis) -> None:
    _replace(folder / layout.ANALYSIS, encode(analysis))


class RunWriter:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        _replace(folder / layout.MANIFEST, encode(manifest))
        (folder / layout.JOURNAL).touch()

    def append(self, event: Event) -> None:
        with (self.folder / layout.JOURNAL).open("ab") as journal:
            journal.write(msgspec.json.encode(event) + b"\n")


def _replace(path: Path, content: bytes) -> None:
    """A reader sees the whole file or none of it."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)
