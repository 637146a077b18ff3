"""`report`: draw a stored run, or any producer's analysis, without measuring."""

import os
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis.run_state import RunState
from benchproof.analysis.summary import analyse
from benchproof.config.settings import Settings
from benchproof.measure.checkout.git import Git
from benchproof.model.analysis import Analysis, NoteRow
from benchproof.model.details import Details
from benchproof.model.manifest import Manifest
from benchproof.report.command import command_of
from benchproof.runs.options import Place
from benchproof.runs.replay import replay, shard_manifests
from benchproof.runs.result import Result, result
from benchproof.runs.verification import verified
from benchproof.store import layout
from benchproof.store.analysis_file import required_analysis
from benchproof.store.catalogue import find_run
from benchproof.store.files import write_file
from benchproof.store.reader import is_sealed, read_manifest, refuse_links_out
from benchproof.store.values import read_values

_UNFINISHED = "this run was never finished; the same command goes on with --resume"


def write_report(
    run: Place = "latest",
    *,
    html: Place | None = None,
    markdown: Place | None = None,
    junit: Place | None = None,
    directory: Place = ".",
    settings: Settings | None = None,
) -> Result:
    """Read a run, a comparison's folder or an `analysis.json`, and write the reports asked for.

    The result's exit status is the one that the analysis earns.
    """
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    path, run_state = here / run, None
    if not os.fspath(run) or not _is_bare(path):
        path, _ = find_run(os.fspath(run), here, Git(here).commit_of)
    if _is_bare(path):
        analysis = _read_bare(path)
    else:
        run_state, analysis = _read_run(path, read_manifest(path))
    done = result(analysis, path if path.is_dir() else path.parent, settings)
    asked = {"html": html, "markdown": markdown, "junit": junit}
    paths = {kind: here / place for kind, place in asked.items() if place}
    _write(done, paths, bool(settings.strict), run_state)
    return done


def write_outputs(done: Result, paths: dict[str, Path], strict: bool) -> None:
    """Of an invocation that has just ended."""
    run_state = None
    if ("html" in paths or "markdown" in paths) and not _is_bare(done.folder):
        manifest = read_manifest(done.folder)
        run_state = _replayed(done.folder, manifest) if "html" in paths else RunState(manifest)
    _write(done, paths, strict, run_state)


def _write(done: Result, paths: dict[str, Path], strict: bool, run_state: RunState | None) -> None:
    analysis, command = done.analysis, command_of(run_state.manifest) if run_state else None
    if "markdown" in paths:
        from benchproof.report import markdown

        write_file(paths["markdown"], markdown.render(analysis, command, done.name))
    if "junit" in paths:
        from benchproof.report import junit

        write_file(paths["junit"], junit.render(analysis, strict))
    if "html" in paths:
        from benchproof.report.html.page import render_page
        from benchproof.runs.details import details_of

        details = Details(values=read_values(done.folder) if analysis.kind == "compare" else {})
        if run_state:
            details = details_of(run_state, done.folder, analysis)
        write_file(
            paths["html"], render_page(analysis, replace(details, command=command, run=done.name))
        )


def _is_bare(path: Path) -> bool:
    if path.is_dir():
        return (path / layout.ANALYSIS).exists() and not (path / layout.MANIFEST).exists()
    return path.is_file() and path.name not in (layout.MANIFEST, layout.JOURNAL, layout.DIGESTS)


def _read_bare(path: Path) -> Analysis:
    if path.is_dir() and (path / layout.ANALYSIS).is_symlink():
        refuse_links_out(path)
    return required_analysis(path / layout.ANALYSIS if path.is_dir() else path)


def _read_run(folder: Path, manifest: Manifest) -> tuple[RunState, Analysis]:
    if is_sealed(folder):
        done = verified(folder, manifest)
        return done.run_state, done.analysis
    refuse_links_out(folder)
    run_state = _replayed(folder, manifest)
    analysis = analyse(run_state)
    analysis.notes.append(NoteRow(kind="unfinished", message=_UNFINISHED))
    return run_state, analysis


def _replayed(folder: Path, manifest: Manifest) -> RunState:
    run_state = replay(folder, manifest).run_state
    if manifest.shards:
        run_state.join(
            [replay(*shard).run_state for shard in shard_manifests(folder, manifest).items()]
        )
    return run_state
