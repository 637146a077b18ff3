"""Other tools' result files, taken as a run."""

import glob
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis.run_state import RunState
from benchproof.analysis.view import Run
from benchproof.errors import RunFolderError, UsageError
from benchproof.importers.catalogue import FORMATS, format_named, read_results
from benchproof.measure.checkout.git import Git
from benchproof.model.journal import End, Import
from benchproof.model.manifest import Manifest, Source, WorkloadEntry
from benchproof.model.results import Results
from benchproof.runs.options import Place
from benchproof.runs.verification import open_run
from benchproof.store import layout
from benchproof.store.catalogue import find_run
from benchproof.store.files import digest_of
from benchproof.version import __version__

# Rows for more would take the analysis past its limit of 64 MiB.
_MOST_WITH_ALL_METRICS = 120_000
_WRITTEN_BY_A_RUN = (layout.JOURNAL, layout.ANALYSIS, layout.DIGESTS)

Paths = Place | Sequence[Place]


def open_side(places: Paths, here: Path, format: str | None, gating_only: bool = False) -> Run:
    """Open the stored run of this name, or else result files. With `gating_only`, a very large file
    loses the metrics that only inform."""
    names = names_of(places)
    if len(names) == 1 and _is_run(names[0], here):
        return open_run(names[0], here)[0]
    found = read_files(names, here, format)
    run_state = RunState(manifest_of(names, found))
    for number, results in enumerate(found, 1):
        if gating_only and len(results.figures) > _MOST_WITH_ALL_METRICS:
            kept = [figure for figure in results.figures if figure.traits.gates]
            if 0 < len(kept) < len(results.figures):
                results.figures = kept
                results.warnings.append(
                    "in so large a file, only the metrics that gate are compared"
                )
        run_state.add_import(
            Import(workload=run_state.manifest.workloads[0].name, number=number), results
        )
    run_state.add(End(reason="finished", elapsed_ns=0))
    return Run(run_state, "candidate")


def refuse_a_mixture(old: Run, new: Run) -> None:
    """A folder in which a tool keeps every run holds the baseline's too, which hides a change."""
    old_values, new_values = _values(old), _values(new)
    if not any(own < new_values.get(key, set()) for key, own in old_values.items() if own):
        return
    before, after = _by_content(old), _by_content(new)
    shared = next((digest for digest in after if digest in before), None)
    if shared and len(after) > len(before):
        raise UsageError(
            f"{after[shared]} holds the same results as the baseline's {before[shared]}; "
            "name only the candidate's own files"
        )


def _values(run: Run) -> dict[object, set[float]]:
    series = (item for state in run.workloads.values() for item in state.series.items())
    return {key: set(one.values[run.side]) for key, one in series}


def _by_content(run: Run) -> dict[str, Path]:
    files = (Path(one.source) for one in run.run_state.imports)
    return {digest_of(file).sha256: file for file in files if file.is_file()}


def names_of(places: Paths) -> list[str]:
    names = [os.fspath(p) for p in ([places] if isinstance(places, str | os.PathLike) else places)]
    if not names:
        raise UsageError("name at least one file or folder")
    return names


def _is_run(name: str, here: Path) -> bool:
    """Whether the name is a run's. An unknown name counts, so its error lists the stored runs."""
    path = here / name
    if path.is_file() and path.name in (layout.MANIFEST, *_WRITTEN_BY_A_RUN):
        # Another tool's results may well be called run.json too.
        return (path.parent / layout.MANIFEST).is_file() and (path.parent / layout.JOURNAL).exists()
    try:
        folder, _ = find_run(name, here, Git(here).commit_of)
    except RunFolderError:
        return not (name and _matches(name, here)) and not Path(name).suffix[1:].isalpha()
    if path.is_file() and folder == path.parent.resolve():
        return False
    return any((folder / file).exists() for file in _WRITTEN_BY_A_RUN)


def _matches(name: str, here: Path) -> list[Path]:
    if (here / name).exists():
        return [here / name]
    return [here / found for found in sorted(glob.glob(name, root_dir=here))]  # noqa: PTH207


def read_files(names: list[str], here: Path, format: str | None) -> list[Results]:
    forced = None if format is None else format_named(format)
    paths: dict[Path, Path] = {}
    for name in names:
        if not (matches := _matches(name, here) if name else []):
            raise RunFolderError(f"there is no file or stored run named {name!r}")
        # The same file twice would pass for twice the evidence.
        paths |= {Path(os.path.realpath(path)): path for path in matches}
    shown = (Path(min(str(p), os.path.relpath(p), key=len)) for p in paths.values())
    found = [results for path in shown for results in read_results(path, forced)]
    found = list({os.path.realpath(results.source): results for results in found}.values())
    if len(commits := {r.commit: r.source for r in found if r.commit}) > 1:
        first, second, *_ = commits.values()
        raise UsageError(f"{first} and {second} are of different commits; name the files of one")
    if len({results.environment for results in found} - {None}) > 1:
        found = [_named_by_environment(results) for results in found]
    for results in found:
        results.advice = FORMATS[results.format].repeat
        if results.host.hostname and (stand_in := os.environ.get("BENCHPROOF_HOST")):
            results.host = replace(results.host, hostname=stand_in)
    return found


def _named_by_environment(results: Results) -> Results:
    """Add the environment to each name, so that its slowdown is not pooled with the others."""
    ending = f" [{results.environment}]" if results.environment else ""
    return replace(
        results,
        figures=[
            replace(figure, benchmark=figure.benchmark + ending) for figure in results.figures
        ],
        failed={name + ending: why for name, why in results.failed.items()},
        skipped=[name + ending for name in results.skipped],
    )


def manifest_of(names: list[str], found: list[Results]) -> Manifest:
    label = names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
    formats = "+".join(dict.fromkeys(results.format for results in found))
    return Manifest(
        run_id=label,
        kind="import",
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        version=__version__,
        root="",
        host=found[0].host,
        optimize=found[0].optimize,
        sources={"candidate": Source(label=label, commit=found[0].commit)},
        seed=0,
        confidence_percent=95,
        design="serial",
        workloads=[WorkloadEntry(name=formats, commands={})],
    )
