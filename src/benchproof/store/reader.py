"""Reading a run folder's manifest and journal."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.journal import Event, Round
from benchproof.model.lines import NOT_JSON, numbered, required_object
from benchproof.model.manifest import READABLE_SCHEMAS, SCHEMA, SIDES, Manifest
from benchproof.model.wire.acquisition import MOST_WORKLOADS
from benchproof.model.wire.host import Host
from benchproof.model.wire.receipt import Domain
from benchproof.model.wire.tolerant import read_record
from benchproof.stats.methods import METHODS
from benchproof.store import layout
from benchproof.store.files import MIB, read_bounded

_WRITING_SECONDS = 2
_decode_event = msgspec.json.Decoder(Event).decode


def refuse_links_out(folder: Path) -> None:
    """Someone else's folder must not lead us to read or write any other."""
    inside, pending = folder.resolve(), [os.fspath(folder)]
    while pending:
        for entry in list(os.scandir(pending.pop())):
            if entry.is_symlink():
                _refuse_link_out(Path(entry.path), inside)
            elif entry.is_dir():
                pending.append(entry.path)


def _refuse_link_out(path: Path, folder: Path) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(folder):
        raise RunFolderError(f"{path} is a link that leads out of the run folder")


def is_sealed(folder: Path) -> bool:
    return (folder / layout.DIGESTS).exists()


def made_here(folder: Path, manifest: Manifest) -> bool:
    """A path can be guessed, but copying or unpacking a file sets a time that no archive can."""
    status = (folder / layout.MANIFEST).stat()
    try:
        age = status.st_ctime - datetime.fromisoformat(manifest.created).timestamp()
    except (ValueError, OverflowError):
        return False
    return manifest.root == str(folder) and abs(age) < _WRITING_SECONDS


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    _refuse_link_out(path, folder.resolve())
    if not path.is_file():
        what = "no run"
        if (folder / layout.ANALYSIS).exists():
            what = "a comparison; name the runs that it compared"
        raise RunFolderError(f"{folder} has no {layout.MANIFEST}, so it is {what}")
    record = required_object(
        read_bounded(path, 64 * MIB, RunFolderError), RunFolderError, f"{path}: "
    )
    if record.get("schema") not in READABLE_SCHEMAS:
        raise RunFolderError(
            f"{path}: its schema is {record.get('schema')!r}, and this release reads up to "
            f"{SCHEMA}; "
            "a newer benchproof may have written it"
        )
    record["domain"] = Domain.parse(record.get("domain"))
    record["host"] = read_record(Host, record.get("host")) or Host()
    try:
        manifest = msgspec.convert(record, Manifest)
    except msgspec.ValidationError as error:
        raise RunFolderError(f"{path}: {error}") from None
    if manifest.method not in METHODS:
        raise RunFolderError(
            f"{path}: this release has no method {manifest.method!r}; a newer one may have"
        )
    sides = {"candidate"} if manifest.kind in ("run", "import") else set(SIDES)
    if len(manifest.workloads) > MOST_WORKLOADS or not manifest.sources.keys() >= sides:
        raise RunFolderError(
            f"{path}: a run has a candidate, a comparison a baseline too, and each at most "
            f"{MOST_WORKLOADS} workloads"
        )
    return manifest


def shards_of(folder: Path, manifest: Manifest) -> list[Path]:
    folders = (folder / layout.shard_folder(index + 1) for index in range(manifest.shards))
    return [shard for shard in folders if shard.is_dir()]


def whole_lines(journal: bytes) -> bytes:
    """Drop the last event if a kill or a full disk cut it short."""
    return journal[: journal.rfind(b"\n") + 1]


def read_journal(folder: Path, manifest: Manifest) -> Iterator[Event]:
    path, names = folder / layout.JOURNAL, {entry.name for entry in manifest.workloads}
    content = b""
    if is_sealed(folder) or path.exists():
        content = read_bounded(path, 1024 * MIB, RunFolderError)
    for number, line in numbered(content if is_sealed(folder) else whole_lines(content)):
        try:
            event: Event = _decode_event(line)
        except NOT_JSON as error:
            raise RunFolderError(f"{path}:{number}: {error}") from None
        if (workload := getattr(event, "workload", None)) is not None and workload not in names:
            raise RunFolderError(f"{path}:{number}: the run has no workload {workload!r}")
        if isinstance(event, Round) and event.purpose == "measurement":
            sides = {process.side for process in event.processes}
            if not len(sides) == len(event.processes) == (1 if manifest.schedule else 2):
                raise RunFolderError(f"{path}:{number}: the round has the wrong processes")
        yield event
