"""Reading a run folder's manifest and journal."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.host import Host
from benchproof.model.journal import Event, Round
from benchproof.model.lines import NOT_JSON, numbered, required_object
from benchproof.model.manifest import MOST_WORKLOADS, READABLE_SCHEMAS, SCHEMA, Manifest
from benchproof.model.receipt import Domain
from benchproof.model.tolerant import read_record
from benchproof.store import layout
from benchproof.store.files import MIB, read_bounded

_decode_event = msgspec.json.Decoder(Event).decode


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    if not path.is_file():
        what = (
            "a comparison; name the runs that it compared"
            if (folder / layout.ANALYSIS).exists()
            else "no run"
        )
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
    if len(manifest.workloads) > MOST_WORKLOADS or "candidate" not in manifest.sources:
        raise RunFolderError(
            f"{path}: a run has a candidate, and at most {MOST_WORKLOADS} workloads"
        )
    return manifest


def read_journal(folder: Path, manifest: Manifest) -> Iterator[Event]:
    path, names = folder / layout.JOURNAL, {entry.name for entry in manifest.workloads}
    for number, line in numbered(read_bounded(path, 1024 * MIB, RunFolderError)):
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
