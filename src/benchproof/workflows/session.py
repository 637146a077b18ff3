"""One measuring invocation: its folder, its launcher, and its record of what happens."""

import math
import secrets
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

import benchproof
from benchproof import host
from benchproof.analysis.ledger import Ledger
from benchproof.analysis.status import exit_status
from benchproof.analysis.summary import analyse
from benchproof.config.schema import Config
from benchproof.config.settings import DEFAULT_CONFIDENCE, Settings
from benchproof.measure.command import Command, display
from benchproof.measure.launcher.client import Executor
from benchproof.measure.runner import Bench, Blame, Failed, OutOfTime
from benchproof.model.analysis import Analysis
from benchproof.model.journal import End, Ending, Event, Failure, Note
from benchproof.model.manifest import Manifest, Side, Source, WorkloadEntry
from benchproof.model.progress import Listener, Progress
from benchproof.store.writer import RunWriter, claim_folder, new_run_id, write_analysis


@dataclass(frozen=True)
class Result:
    """What an invocation found, where it is kept, and what the command would exit with."""

    analysis: Analysis
    folder: Path
    exit_status: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Literal["check", "race", "run"]
    home: Path
    """The folder whose store takes the run, unless the settings name another place."""
    settings: Settings
    config: Config
    sources: dict[Side, Source]
    workloads: list[WorkloadEntry]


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
        manifest = self.manifest = Manifest(
            run_id=new_run_id(),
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
        out = None if settings.out is None else Path(settings.out).absolute()
        self._writer = RunWriter(claim_folder(out, plan.home, manifest.run_id), manifest)
        self.ledger = Ledger(manifest)
        self.bench = Bench(executor, host.usable_cpus())
        self._listener = listener
        self._started: float | None = None
        self._ending: Ending = "finished"

    def tell(self, progress: Progress) -> None:
        if self._listener:
            self._listener(progress)

    def record(self, event: Event) -> None:
        with _uninterrupted():
            self._writer.append(event)
            self.ledger.add(event)

    def follow(self, events: Iterable[Event]) -> None:
        """Record what a workload does, up to its failure if it fails."""
        try:
            for event in events:
                self.record(event)
        except Failed as failed:
            if failed.round:
                self.record(failed.round)
            self.record(failed.failure)

    def set_up(self, setups: Iterable[Setup]) -> bool:
        """Run each distinct setup once. A failure counts against every workload that needs it."""
        failures: dict[object, Failure | None] = {}
        for setup in setups:
            key = (setup.command, setup.cwd, tuple(setup.env.items()))
            if key not in failures:
                self.tell(Progress(f"setting up the {setup.side}: {display(setup.command)}"))
                failures[key] = None
                try:
                    blame: Blame = (setup.workload, setup.side, "setup")
                    self.bench.step(setup.command, setup.cwd, setup.env, blame)
                except Failed as failed:
                    failures[key] = failed.failure
            if failure := failures[key]:
                self.record(replace(failure, workload=setup.workload, side=setup.side))
        return not any(failures.values())

    def clean_up(self, command: Command, cwd: Path, env: dict[str, str]) -> None:
        """After the measuring, however it ended. A failure spoils no figure, so it is only noted."""
        self.bench.deadline = math.inf
        with self.keeping_results():
            try:
                self.bench.step(command, cwd, env, ("", "candidate", "conclude"))
            except Failed as failed:
                message = f"the cleanup `{failed.failure.command}` {failed.failure.problem}"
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
        with _uninterrupted(deliver=False):
            self.record(End(reason=self._ending, elapsed_ns=round(self.elapsed * 1e9)))
            analysis = analyse(self.ledger)
            write_analysis(self._writer.folder, analysis)
        return Result(
            analysis, self._writer.folder, exit_status(analysis, bool(self.settings.strict))
        )


@contextmanager
def _uninterrupted(deliver: bool = True) -> Iterator[None]:
    """Hold Ctrl-C back, so that the folder and the analysis never disagree."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, lambda n, _: held.append(n)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held and deliver:
        signal.raise_signal(held[0])
