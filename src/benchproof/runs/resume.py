"""Opening an invocation's run folder: a new one, or with `--resume` the one that it left."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchproof.analysis.run_state import RunState
from benchproof.config.settings import Settings
from benchproof.errors import RunFolderError
from benchproof.model.journal import Resume
from benchproof.model.manifest import Manifest
from benchproof.runs.plan import placed
from benchproof.runs.replay import Replay, replay
from benchproof.runs.result import Result, result
from benchproof.runs.verification import verified
from benchproof.store import layout
from benchproof.store.analysis_file import read_analysis
from benchproof.store.catalogue import newest_first
from benchproof.store.reader import is_sealed, read_manifest, refuse_links_out
from benchproof.store.writer import RunWriter, claim_folder, exclusive

# Rounds may join the same evidence only if all of these are as they were.
_MUST_MATCH = {
    "kind": "another command",
    "invocation": "other arguments",
    "sources": "other revisions, or other edits in the working tree",
    "workloads": "other workloads or thresholds",
    "confidence_percent": "another confidence",
    "design": "another design",
    "schedule": "another schedule",
    "label": "another label",
    "accepted": "other accepted names",
    "shard": "another shard",
    "shards": "another number of shards",
    "optimize": "another build mode",
    "host": "another host",
}


def earlier_folder(wanted: Manifest, settings: Settings, home: Path) -> Path | None:
    """The run to go on with. Without `--out`, it is the newest of its kind, if unfinished."""
    if not settings.resume:
        return None
    if settings.out is None:
        runs = newest_first(layout.shelf(home, layout.RUNS)).items()
        same = (path.resolve() for path, found in runs if not _difference(path, found, wanted))
        folder = next(same, None)
        return folder if folder and not _is_finished(folder) else None
    folder = Path(settings.out).resolve()
    if not (folder / layout.MANIFEST).exists():
        return None
    if difference := _difference(folder, read_manifest(folder), wanted):
        raise RunFolderError(f"cannot resume {folder}: it was started with {difference}")
    return folder


def finished_result(folder: Path | None, settings: Settings) -> Result | None:
    if folder is None or not _is_finished(folder):
        return None
    return result(verified(folder, read_manifest(folder)).analysis, folder, settings)


@contextmanager
def writing(
    wanted: Manifest, earlier: Path | None, settings: Settings, home: Path
) -> Iterator[tuple[RunWriter, Replay]]:
    """With what the folder held before."""
    folder = earlier or claim_folder(settings.out, home, layout.RUNS, wanted.run_id)
    with exclusive(folder):
        if earlier is None:
            writer = RunWriter(folder, placed(wanted, folder))
            yield writer, Replay(RunState(writer.manifest), writer.results, [])
            return
        refuse_links_out(folder)
        manifest = read_manifest(folder)
        past = replay(folder, manifest)
        writer = RunWriter(folder, manifest, past.results)
        writer.append(Resume())
        past.run_state.add(Resume())
        yield writer, past


def _difference(folder: Path, found: Manifest, wanted: Manifest) -> str | None:
    if found.schema != wanted.schema:
        return f"an older format ({found.schema}). Start a new run, with another --out"
    if found.root != str(folder.resolve()):
        return "its folder in another place"
    field = next((f for f in _MUST_MATCH if getattr(found, f) != getattr(wanted, f)), None)
    old, new = found.invocation, wanted.invocation
    if field == "invocation" and old and new:
        names = [n for n in new.__struct_fields__ if getattr(old, n, None) != getattr(new, n)]
        return f"other arguments ({', '.join(names)})".replace("selection", "workload")
    return field and _MUST_MATCH[field]


def _is_finished(folder: Path) -> bool:
    analysis = read_analysis(folder) if is_sealed(folder) else None
    return analysis is not None and analysis.stopped == "finished"
