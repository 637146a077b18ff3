"""One measuring invocation: its folder, its launcher, and its record of what happens."""

import dataclasses
import math
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

import benchproof
from benchproof import host
from benchproof.analysis.ledger import Ledger
from benchproof.analysis.status import exit_status
from benchproof.analysis.summary import analyse
from benchproof.config.schema import Config
from benchproof.config.settings import DEFAULT_CONFIDENCE, Settings
from benchproof.measure.command import Command, display
from benchproof.measure.job import Job
from benchproof.measure.launcher.client import Executor
from benchproof.measure.roster import Roster
from benchproof.measure.runner import Bench, Blame, Failed, OutOfTime, Runner
from benchproof.measure.shims import without_shim
from benchproof.model.analysis import Analysis
from benchproof.model.journal import End, Ending, Event, Failure, Note, Round, Step
from benchproof.model.manifest import (
    Check,
    Kind,
    Manifest,
    Race,
    Schedule,
    Side,
    Source,
    WorkloadEntry,
)
from benchproof.model.progress import Listener, Progress
from benchproof.store import layout
from benchproof.store.writer import RunWriter, claim_folder, new_id
from benchproof.workflows import instructions
from benchproof.workflows.intake import take_in
from benchproof.workflows.signals import uninterrupted


@dataclass(frozen=True)
class Result:
    """What an invocation found, where it is kept, and what the command would exit with."""

    analysis: Analysis
    folder: Path
    exit_status: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Kind
    home: Path
    """The folder whose store takes the run, unless the settings name another place."""
    settings: Settings
    config: Config
    sources: dict[Side, Source]
    workloads: list[WorkloadEntry]
    schedule: Schedule | None = None
    label: str | None = None
    invocation: Check | Race | None = None


@dataclass(frozen=True)
class Setup:
    workload: str
    side: Side
    command: Command
    cwd: Path
    env: dict[str, str]


class Session:
    def __init__(self, plan: Plan, executor: Executor, listener: Listener | None) -> None:
        settings = self.settings = plan.settings
        run_id = new_id()
        folder = claim_folder(settings.out, plan.home, layout.RUNS, run_id)
        manifest = self.manifest = Manifest(
            run_id=run_id,
            label=plan.label,
            root=str(folder),
            schedule=plan.schedule,
            invocation=plan.invocation,
            kind=plan.kind,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            version=benchproof.__version__,
            host=host.describe(plan.config.host),
            optimize=plan.config.optimize,
            sources=plan.sources,
            seed=secrets.randbits(32) if settings.seed is None else settings.seed,
            confidence_percent=settings.confidence or DEFAULT_CONFIDENCE,
            design=settings.design or "auto",
            workloads=plan.workloads,
        )
        self._writer = RunWriter(folder, manifest)
        self.ledger = Ledger(manifest)
        self.bench = Bench(executor, host.usable_cpus())
        self._listener = listener
        self._started: float | None = None
        self._ending: Ending = "finished"

    def tell(self, progress: Progress) -> None:
        if self._listener:
            self._listener(progress)

    def roster(self, job: Job) -> Roster:
        direct = {side: without_shim(program) for side, program in job.programs.items()}
        if direct != job.programs:
            message = "a version manager's shim was passed over, and the program itself is measured"
            self.record(Note(workload=job.name, kind="shim_bypassed", message=message))
        job = dataclasses.replace(job, programs=direct)
        results, account = self._writer.results, self.ledger.accounts[job.name]
        if not account.entry.domain.direct:
            job = instructions.under_valgrind(job, results.counts)

        def outputs(round: int, side: Side) -> tuple[Path, Path]:
            output = results.output(job.name, round, side)
            return output, layout.printed_file(output)

        runner = Runner(
            job, self.bench, self.manifest.seed, partial(results.paths, job.name), outputs
        )
        return Roster(runner, account.sources, account.counts_allocations)

    def record(self, event: Event) -> None:
        with uninterrupted():
            readings = self._writer.results.read(event) if isinstance(event, Round) else None
            self._writer.append(event)
            self.ledger.add(event, readings)

    def follow(self, events: Iterable[Event]) -> None:
        """Record what a workload does, up to its failure if it fails."""
        try:
            for event in events:
                if isinstance(event, Round) and event.purpose != "discarded":
                    entry = self.ledger.accounts[event.workload].entry
                    event = take_in(event, entry, self._writer.results)
                self.record(event)
        except Failed as failed:
            if failed.round:
                self.record(failed.round)
            for failure in failed.failures:
                self.record(failure)

    def set_up(self, setups: Iterable[Setup], step: Step = "setup") -> bool:
        """Run each distinct setup once. A failure counts against all that need it."""
        failures: dict[object, Failure | None] = {}
        for setup in setups:
            key = (setup.command, setup.cwd, tuple(setup.env.items()))
            if key not in failures:
                if step == "setup":
                    self.tell(Progress(f"setting up the {setup.side}: {display(setup.command)}"))
                failures[key] = None
                try:
                    blame: Blame = (setup.workload, setup.side, step)
                    self.bench.step(setup.command, setup.cwd, setup.env, blame)
                except Failed as failed:
                    failures[key] = failed.failures[0]
            if failure := failures[key]:
                self.record(replace(failure, workload=setup.workload, side=setup.side))
        return not any(failures.values())

    def clean_up(self, command: Command, cwd: Path, env: dict[str, str]) -> None:
        """After the measuring, however it ended. A failure spoils no figure, and is only noted."""
        self.bench.deadline = math.inf
        with self.keeping_results():
            try:
                self.bench.step(command, cwd, env, ("", "candidate", "conclude"))
            except Failed as failed:
                message = f"the cleanup `{display(command)}` {failed.failures[0].problem}"
                self.record(Note(workload=None, kind="cleanup_failed", message=message))

    @contextmanager
    def keeping_results(self) -> Iterator[None]:
        """Ctrl-C and the end of the budget stop the work, and lose none of it."""
        try:
            yield
        except OutOfTime:
            self._ending = "budget"
        except KeyboardInterrupt:
            self._ending = "interrupted"

    def start_clock(self) -> None:
        self._started = time.monotonic()
        if self.settings.budget:
            self.bench.deadline = self._started + self.settings.budget

    @property
    def elapsed(self) -> float:
        return 0 if self._started is None else time.monotonic() - self._started

    def finish(self) -> Result:
        with uninterrupted(deliver=False):
            self.record(End(reason=self._ending, elapsed_ns=round(self.elapsed * 1e9)))
            analysis = analyse(self.ledger)
            self._writer.close(analysis)
        return Result(
            analysis, self._writer.folder, exit_status(analysis, bool(self.settings.strict))
        )
