"""Reading a run folder back into the state that it was written from."""

from dataclasses import dataclass
from pathlib import Path

from benchproof.analysis.run_state import RunState
from benchproof.errors import RunFolderError
from benchproof.model.journal import Event, Import, Round
from benchproof.model.manifest import Manifest
from benchproof.store.raw_files import RawFiles
from benchproof.store.reader import read_journal, read_manifest, shards_of


@dataclass(frozen=True)
class Replay:
    run_state: RunState
    results: RawFiles
    events: list[Event]

    @property
    def rounds(self) -> list[Round]:
        return [event for event in self.events if isinstance(event, Round)]


def replay(folder: Path, manifest: Manifest) -> Replay:
    """Replay the run's own journal, without those of its shards."""
    done = Replay(
        RunState(manifest), RawFiles(folder, manifest), list(read_journal(folder, manifest))
    )
    for event in done.events:
        if isinstance(event, Import):
            done.run_state.add_import(event, done.results.imported(event))
        done.run_state.add(event, done.results.read(event) if isinstance(event, Round) else None)
    return done


def shard_manifests(folder: Path, whole: Manifest) -> dict[Path, Manifest]:
    found = {shard: read_manifest(shard) for shard in shards_of(folder, whole)}
    planned = {entry.name: entry for entry in whole.workloads}
    for shard, manifest in found.items():
        place = manifest.shard and (str(manifest.shard.index), manifest.shard.count)
        fits = place == (shard.name, whole.shards) and not manifest.shards
        if not fits or any(planned.pop(e.name, None) != e for e in manifest.workloads):
            raise RunFolderError(f"{shard} is not shard {shard.name} of the run that holds it")
    return found


def all_rounds(folder: Path, manifest: Manifest) -> list[Round]:
    parts = {folder: manifest} | shard_manifests(folder, manifest)
    events = (event for part in parts.items() for event in read_journal(*part))
    return [event for event in events if isinstance(event, Round)]
