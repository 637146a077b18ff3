"""`profile`: where a command's time goes now."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchproof.checking.contenders import run_race
from benchproof.config.settings import Settings
from benchproof.errors import UsageError
from benchproof.explaining.examine import PROFILERS
from benchproof.instruments import stack_files
from benchproof.instruments.rerun import Missing, Rerun
from benchproof.instruments.where_now import where_now
from benchproof.measure.command import display, from_arguments
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.model.analysis import Comparison
from benchproof.model.evidence import Evidence, Explanation
from benchproof.model.manifest import Race
from benchproof.model.stacks import Profile, Share, shares
from benchproof.report.html.profile import render_profile
from benchproof.runs.options import Place
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.store import layout
from benchproof.store.files import write_file
from benchproof.store.writer import claim_folder, new_id


@dataclass(frozen=True)
class Profiled:
    profiler: str
    functions: list[Share]
    page: Path
    """Beside it lie the folded stacks, and a file for speedscope."""


def profile(
    command: str | Sequence[str], *, directory: Place = ".", settings: Settings | None = None
) -> Profiled:
    """Run a command under a profiler, in the working tree, and write its flame graph."""
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    line, found = display(from_arguments(command)), list[tuple[str, str, Profile]]()
    asked = Race(
        directory=str(here),
        contenders=[(line, line, {})] * 2,
        format="none",
        input=None,
        output="pipe",
        shell=None,
        ignore_failure=False,
    )
    with tempfile.TemporaryDirectory(prefix="benchproof-") as scratch:
        own = Settings(out=Path(scratch, "run"), timeout=settings.timeout)
        run_race(asked, own, lambda session, jobs: found.append(_taken(session, *jobs)), None)
    if not found:
        raise KeyboardInterrupt  # the session has caught it
    [(name, profiler, stacks)] = found
    folder = claim_folder(settings.out, layout.store_home(here), layout.PROFILES, new_id())
    (folder / "stacks.folded").write_bytes(folded := stack_files.folded(stacks))
    (folder / "speedscope.json").write_bytes(stack_files.speedscope(name, {"candidate": stacks}))
    write_file(
        page := folder / "profile.html", render_profile(name, profiler, shares(stacks), folded)
    )
    return Profiled(profiler, shares(stacks), page)


def _taken(session: Session, job: Job) -> tuple[str, str, Profile]:
    rerun = Rerun(
        job=job,
        dispatcher=session.dispatcher,
        row=Comparison(workload=job.name, metric="time", verdict="inconclusive"),
        edits={},
        syntaxes=table.SYNTAXES,
        profilers=PROFILERS,
        secrets=session.secrets,
        run=session.scratch,
        shelf=layout.CAPTURES,
        scratch=session.scratch,
        seconds=0,
        found=Explanation(workload=job.name),
        evidence=Evidence(),
    )
    try:
        profiler, stacks = where_now(rerun)
    except Missing as missing:
        raise UsageError(
            missing.reason + (f"; try: {missing.remedy}" if missing.remedy else "")
        ) from None
    except Failed as failed:
        failure = session.secrets.record(failed.failures[0])
        raise UsageError(f"`{failure.command}` {failure.problem}\n{failure.error_output}") from None
    if not stacks:
        raise UsageError("it ended before the profiler had taken a sample; give it more work")
    return job.name, profiler, stacks
