"""`explain`: run what has changed again, under instruments."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from benchproof.analysis.explained import explained
from benchproof.analysis.subjects import subjects_of
from benchproof.analysis.summary import analyse
from benchproof.checking.checker import Checker
from benchproof.checking.contenders import run_race
from benchproof.config.secrets import Secrets, restored
from benchproof.config.selection import as_list
from benchproof.config.settings import Settings
from benchproof.errors import RunFolderError, UsageError
from benchproof.explaining.examine import INSTRUMENTS, Examination
from benchproof.importers.document import Document
from benchproof.instruments.coz_profile import curves
from benchproof.instruments.tracy import parse_zones
from benchproof.locks import held
from benchproof.measure.checkout.git import Repository
from benchproof.measure.job import Job
from benchproof.model.analysis import Analysis, Comparison, NoteRow
from benchproof.model.evidence import Evidence
from benchproof.model.manifest import Manifest, Race
from benchproof.model.outcome import INTERRUPTED, outcome_of
from benchproof.model.progress import Listener
from benchproof.runs.instructions import SUFFIX
from benchproof.runs.options import Place
from benchproof.runs.replay import all_rounds
from benchproof.runs.result import Result
from benchproof.runs.session import Session
from benchproof.runs.signals import uninterrupted
from benchproof.runs.verification import open_run
from benchproof.store import layout
from benchproof.store.analysis_file import read_analysis
from benchproof.store.catalogue import latest_comparison
from benchproof.store.evidence import add_evidence
from benchproof.store.reader import made_here
from benchproof.store.writer import claim_folder


def explain(
    run: Place | None = None,
    *,
    workloads: Sequence[str] = (),
    instruments: Sequence[str] = (),
    coz_profile: Place | None = None,
    tracy_exports: tuple[Place, Place] | None = None,
    trust: bool = False,
    directory: Place = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Add evidence of the causes to a stored `check` or `race`, by default the last one."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    if unknown := set(instruments) - set(INSTRUMENTS):
        raise UsageError(
            f"there is no instrument {min(unknown)!r}; choose from {', '.join(INSTRUMENTS)}"
        )
    stored, verified = open_run(_to_explain(run, here), here)
    manifest, folder = stored.manifest, verified.folder
    _check_explainable(manifest, folder, trust)
    analysis = analyse(stored.run_state)
    subjects = subjects_of(analysis, as_list(workloads))
    coz = _text(here / coz_profile) if coz_profile else None
    tracy = [_text(here / path) for path in tracy_exports or ()]
    if (coz or tracy) and len({row.workload for row in subjects}) != 1:
        raise UsageError("name with --workload the one workload that the files are of")
    if coz:  # bad files are refused before anything runs
        curves(*coz, "")
    for export in tracy:
        parse_zones(*export)
    if settings.out:
        folder = Path(
            shutil.copytree(folder, claim_folder(settings.out, here, "", ""), dirs_exist_ok=True)
        )
    if not subjects:
        message = (
            "no change was proved, and none looks large; --workload examines one anyway"
            if analysis.comparisons
            else "nothing was compared, so there is nothing to explain"
        )
        if any(row.tests and row.verdict == "regressed" for row in analysis.comparisons):
            message = "a finding from tests names its function already"
        if not any(row.pieces and row.verdict == "regressed" for row in analysis.comparisons):
            analysis.notes.append(NoteRow(kind="nothing_to_explain", message=message))
        return Result(analysis, folder, _status(analysis, settings))
    with tempfile.TemporaryDirectory(prefix="benchproof-") as scratch:
        examination = Examination(
            analysis=analysis,
            rounds=all_rounds(folder, manifest),
            scratch=Path(scratch),
            asked=list(instruments),
            coz=coz,
            tracy=tracy,
            evidence=Evidence(),
            secrets=Secrets(),
        )
        again = Settings(out=Path(scratch, "run"), budget=settings.budget, timeout=settings.timeout)
        stopped = _examine(manifest, here, subjects, examination, again, on_progress)
        evidence = examination.secrets.record(examination.evidence)
        analysis = explained(analysis, evidence, manifest.workloads)
        with held(folder, lambda: None), uninterrupted(deliver=False):
            add_evidence(folder, Path(scratch), evidence, analysis)
    status = INTERRUPTED if stopped == "interrupted" else _status(analysis, settings)
    return Result(analysis, folder, status)


def _to_explain(run: Place | None, here: Path) -> Place:
    """Of a bisection, it is the comparison of the first bad commit with its parent."""
    if not run:
        return latest_comparison(here)
    folder = here / run
    analysis = None if (folder / layout.MANIFEST).exists() else read_analysis(folder)
    if not (found := analysis and analysis.bisection):
        return run
    step = next(iter([*found.culprits, *found.ranges, *found.steps]), None)
    if step is None:
        raise UsageError(f"{folder} has found no regression, so there is nothing to explain")
    return folder / step.folder


def _status(analysis: Analysis, settings: Settings) -> int:
    """Return the exit status, ignoring an earlier interruption, which is no news here."""
    outcome = outcome_of(analysis)
    gaps = [gap for gap in outcome.gaps if gap.kind != "finished"]
    return outcome._replace(gaps=gaps).exit_status(bool(settings.strict))


def _check_explainable(manifest: Manifest, folder: Path, trust: bool) -> None:
    if manifest.invocation is None:
        raise UsageError(
            f"{folder} does not record how to run it again; use `benchproof check --explain`"
        )
    if not (trust or made_here(folder, manifest)):
        raise RunFolderError(
            f"{folder} was made elsewhere, and explaining it runs the commands in its "
            f"{layout.MANIFEST}; if you trust them, add --trust"
        )


def _text(path: Path) -> tuple[str, str]:
    return Document(path).text, str(path)


def _examine(
    manifest: Manifest,
    here: Path,
    subjects: list[Comparison],
    examination: Examination,
    settings: Settings,
    listener: Listener | None,
) -> str:
    """Examine the subjects in a session whose folder is thrown away, and return how it ended."""
    remarks = examination.evidence.remarks

    def measure(session: Session, jobs: list[Job]) -> None:
        now, then = (m.sources["candidate"].identity for m in (session.manifest, manifest))
        if now != then:
            remarks.append(
                "the working tree has changed since the comparison, and was profiled as it is now"
            )
        examination.secrets = session.secrets  # with those of the configuration
        session.start_clock()
        by_name = {job.name + SUFFIX: replace(job, name=job.name + SUFFIX) for job in jobs}
        by_name |= {job.name: job for job in jobs}
        for row in subjects:
            if row.workload in by_name:
                examination.examine(session, by_name[row.workload], row)
            else:
                remarks.append(f"{row.workload} could not be set up again")

    names = list(dict.fromkeys(row.workload.removesuffix(SUFFIX) for row in subjects))
    assert manifest.invocation
    asked = restored(manifest.invocation)
    if isinstance(asked, Race):
        result = run_race(asked, settings, measure, listener)
    else:
        selection = [] if asked.command or asked.serve else names
        asked = structs.replace(asked, selection=selection, sizes=[])
        checker = Checker.of(Repository.around(here), asked, replace(settings, metrics=("time",)))
        plan = checker.plan(manifest.sources["baseline"], manifest.sources["candidate"])
        result = checker.measure(replace(plan, suite_files=manifest.suite_files), listener, measure)
    remarks += [f"`{failure.command}` {failure.problem}" for failure in result.analysis.failures]
    if result.analysis.stopped == "interrupted":
        remarks.append("`explain` was interrupted, so its evidence is incomplete")
    if result.analysis.stopped == "budget":
        begun = {(one.workload, one.benchmark) for one in examination.evidence.explanations}
        left = [
            r.benchmark or r.workload for r in subjects if (r.workload, r.benchmark) not in begun
        ]
        remarks += [f"the budget ran out before {name} was looked at" for name in left]
    return result.analysis.stopped
