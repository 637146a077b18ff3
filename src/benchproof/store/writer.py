"""Writing a run folder as the measurements come."""

import os
import secrets
import shutil
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.locks import held
from benchproof.model.analysis import Analysis
from benchproof.model.journal import Event, Round
from benchproof.model.manifest import Manifest
from benchproof.store import layout, seal
from benchproof.store.files import encode, sync, write_whole
from benchproof.store.raw_files import RawFiles
from benchproof.store.reader import is_sealed, shards_of, whole_lines
from benchproof.store.reduction.capture import capture_with
from benchproof.store.reduction.codec import write_receipt


def new_id() -> str:
    """`compare` in a loop makes hundreds a second, and only the random part tells those apart."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(6)}"


def open_store(home: Path) -> Path:
    store = home / layout.STORE
    store.mkdir(exist_ok=True)
    ignore = store / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:  # a full disk leaves it empty
        ignore.write_text("*\n")
    return store


def claim_folder(out: str | os.PathLike[str] | None, home: Path, shelf: str, name: str) -> Path:
    """Claim `out`, or else a new folder in the store at `home`, but only if it is empty."""
    folder = Path(open_store(home) / shelf / name if out is None else out).resolve()
    if folder.exists() and (not folder.is_dir() or any(map(_is_content, folder.iterdir()))):
        advice = "give --out a new or an empty one"
        if (folder / layout.MANIFEST).exists() and not is_sealed(folder):
            advice += ", or go on with its run by --resume"
        raise RunFolderError(f"{folder} is not an empty folder; {advice}")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _is_content(path: Path) -> bool:
    """Whether it is more than the remains of a run that was killed before it had begun."""
    return path.name != Path(layout.MANIFEST).with_suffix(".partial").name


def exclusive(folder: Path) -> AbstractContextManager[None]:
    def refuse() -> None:
        raise RunFolderError(f"{folder} is being written by another invocation")

    return held(folder, refuse)


def write_analysis(folder: Path, analysis: Analysis) -> None:
    write_whole(folder / layout.ANALYSIS, encode(analysis))


class RunWriter:
    def __init__(self, folder: Path, manifest: Manifest, results: RawFiles | None = None) -> None:
        """With the `results` of what the folder holds already, it goes on from there."""
        self.folder, self.manifest = folder, manifest
        self.results = results or RawFiles(folder, manifest)
        if results:
            self._reopen()
        elif (folder / layout.MANIFEST).exists():  # since it was found empty
            raise RunFolderError(f"{folder} has been taken by another invocation")
        else:
            write_whole(folder / layout.MANIFEST, encode(manifest))
        (folder / layout.JOURNAL).touch()
        (folder / layout.RAW).mkdir(exist_ok=True)
        self._synced = len(self.results.digests)
        sync(folder, folder.parent)

    def _reopen(self) -> None:
        """Drop what will be derived again, and the files of a round that was cut short."""
        folder, journal = self.folder, self.folder / layout.JOURNAL
        derived = (
            layout.DIGESTS,
            layout.ANALYSIS,
            layout.EVIDENCE,
            layout.CAPTURES,
            layout.RECEIPTS,
        )
        raw = (f"{layout.RAW}/{path.name}" for path in folder.glob(f"{layout.RAW}/*"))
        for name in (*derived, *(name for name in raw if name not in self.results.digests)):
            if (folder / name).is_dir() and not (folder / name).is_symlink():
                shutil.rmtree(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        if journal.exists():
            os.truncate(journal, len(whole_lines(journal.read_bytes())))

    def append(self, event: Event) -> None:
        """A round's files reach the disk before the line that names them."""
        if fresh := [one.path for one in islice(self.results.digests.values(), self._synced, None)]:
            sync(*fresh, self.folder / layout.RAW)
            self._synced += len(fresh)
        with (self.folder / layout.JOURNAL).open("ab") as journal:
            journal.write(msgspec.json.encode(event) + b"\n")
        if isinstance(event, Round):
            sync(self.folder / layout.JOURNAL)

    def discard(self, keep_folder: bool) -> None:
        """Delete a run that has measured nothing, and that another one replaces."""
        shutil.rmtree(self.folder / layout.RAW)
        for name in (layout.JOURNAL, layout.MANIFEST):
            (self.folder / name).unlink()
        with suppress(OSError):
            if not keep_folder:
                self.folder.rmdir()

    def close(self, analysis: Analysis) -> None:
        """The digests come last: a folder that has them is complete."""
        write_analysis(self.folder, analysis)
        names = [layout.MANIFEST, layout.JOURNAL, layout.ANALYSIS]
        names += [
            f"{shard.relative_to(self.folder)}/{layout.DIGESTS}"
            for shard in shards_of(self.folder, self.manifest)
        ]
        for batch in self.results.batches():
            receipt = capture_with(self.results.evidence, batch.executions, self.manifest.domain)
            write_whole(self.folder / batch.file, write_receipt(receipt))
            names.append(batch.file)
        with suppress(OSError):  # unless a process wrote something there
            (self.folder / layout.RAW).rmdir()
        seal.write(self.folder, names, self.results.digests)
