"""One measuring invocation: its steps, and its record of what happens."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from benchproof import host
from benchproof.analysis.summary import analyse, obstacles_to_a_pass
from benchproof.measure.checkout.workspace import cache_folder
from benchproof.measure.command import Command, display
from benchproof.measure.dispatcher import Dispatcher, Failed, OutOfTime, Task
from benchproof.measure.job import Job
from benchproof.measure.launcher.client import Executor
from benchproof.measure.runner import ALONE, Runner
from benchproof.measure.shims import without_shim
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.analysis import FIXED_ROUNDS
from benchproof.model.journal import (
    Audited,
    Choice,
    Counted,
    End,
    Ending,
    Event,
    Failure,
    Note,
    OwnWay,
    Reach,
    Relayout,
    Round,
    SetAside,
    Tested,
)
from benchproof.model.manifest import Check, SuiteFiles
from benchproof.model.progress import Listener, Progress
from benchproof.runs import instructions
from benchproof.runs.intake import take_in
from benchproof.runs.plan import Plan
from benchproof.runs.replay import Replay
from benchproof.runs.result import Result, result
from benchproof.runs.signals import uninterrupted
from benchproof.store.files import check_room
from benchproof.store.writer import RunWriter

_NAMING = (Reach, Relayout, Audited, OwnWay, SetAside, Tested, Counted)
"""These events hold the names of benchmarks, and a name may hold a secret."""


class OtherFiles(Exception):
    """The check must begin again, with these."""

    def __init__(self, files: SuiteFiles | None) -> None:
        self.files = files


class CannotRun(Exception):
    """The check must begin again, without the workloads of these failures."""

    def __init__(self, failures: list[Failure]) -> None:
        self.failures = failures


class Session:
    def __init__(
        self,
        plan: Plan,
        writer: RunWriter,
        past: Replay,
        executor: Executor,
        listener: Listener | None,
        scratch: Path,
    ) -> None:
        self.scratch, self.can_begin_again = scratch, plan.can_begin_again
        self.unasked = plan.unasked
        self.settings, self.manifest, self.run_state = (
            plan.settings,
            writer.manifest,
            past.run_state,
        )
        self.dispatcher = Dispatcher(
            executor, host.usable_cpus(), cores=host.free_cores(), waiting=self._repeat
        )
        self._told = Progress("starting")
        self.share_done: Callable[[], float | None] = lambda: None
        """It is asked while processes run."""
        self.secrets = plan.secrets
        self._writer, self._listener = writer, listener
        self._started: float | None = None
        self._ending: Ending = "finished"
        self._runners: dict[str, Runner] = {}
        # What a resumed run has behind it.
        self._played = {round.workload: round.number for round in past.rounds}
        self._said = {*self.run_state.notes, *(e for e in past.events if isinstance(e, Failure))}
        self._designs = {
            n: a.choice.design for n, a in self.run_state.workloads.items() if a.choice
        }
        self._earlier_ns = sum(
            (max if round.own_clock else sum)(p.usage.wall_ns for p in round.processes)
            for round in past.rounds
        )

    @property
    def may_end_early(self) -> bool:
        """Whether a regression is answer enough. A history and a bisection need every figure."""
        asked, settings = self.manifest.invocation, self.settings
        is_a_check = isinstance(asked, Check) and not asked.files_from_working_tree
        return is_a_check and not (settings.strict or settings.rounds)

    def tell(self, progress: Progress) -> None:
        self._told = progress
        if self._listener:
            activity = self.secrets.text(progress.activity)
            self._listener(dataclasses.replace(progress, activity=activity))

    def _repeat(self) -> None:
        """While processes run, so that a long one is no silence."""
        told = dataclasses.replace(self._told, comparisons=(), elapsed_seconds=self.elapsed)
        self.tell(dataclasses.replace(told, share_done=self.share_done()))

    def start(self, job: Job) -> SuiteRunner:
        """Until `stop`. If it cannot be started, its failure is recorded."""
        direct = {side: without_shim(program) for side, program in job.programs.items()}
        if direct != job.programs:
            message = "a version manager's shim was passed over, and the program itself is measured"
            self.record(Note(workload=job.name, kind="shim_bypassed", message=message))
        job = dataclasses.replace(job, programs=direct)
        if self._designs.get(job.name) == ALONE.name:  # no error rate is left for a third start
            job = dataclasses.replace(job, design="serial")
        state = self.run_state.workloads[job.name]
        if not state.entry.domain.direct:
            job = instructions.under_valgrind(job)
        scratch, played = (
            self.scratch / f"rounds{len(self._runners)}",
            self._played.get(job.name, 0),
        )
        runner = Runner(job, self.dispatcher, self.manifest.seed, scratch, played)
        self._runners[job.name] = runner
        if not job.kind.builds_in_checkout:
            self.tell(Progress(f"building {job.name}"))
        with self.recording_failures():
            job.kind.start(job.name, job.programs, self.dispatcher)
        return SuiteRunner(runner, state.sources, state.counts_allocations)

    def stop(self) -> None:
        while self._runners:
            self._runners.popitem()[1].job.kind.stop()

    def record(self, event: Event) -> None:
        if isinstance(event, Failure):
            self._check_room()
            event = replace(event, error_output=self.secrets.output(event.error_output))
        if isinstance(event, _NAMING):
            event = replace(self.secrets.record(event), workload=event.workload)
        if isinstance(event, Note | Failure | Choice):
            event = replace(self.secrets.record(event), workload=event.workload)
            if event in self._said:
                return
        if isinstance(event, Choice) and self._designs.pop(event.workload, None) == event.design:
            return  # as before the resume, so the earlier rounds still count
        with uninterrupted():
            readings = self._writer.results.read(event) if isinstance(event, Round) else None
            self._writer.append(event)
            self.run_state.add(event, readings)

    def follow(self, events: Iterable[Event]) -> None:
        """Record what a workload does, up to its failure if it fails."""
        with self.recording_failures():
            for event in events:
                self.record(self.take_in(event) if isinstance(event, Round) else event)

    @contextmanager
    def recording_failures(self) -> Iterator[None]:
        try:
            yield
        except Failed as failed:
            if failed.round:
                self.record(self.take_in(failed.round))
            for failure in failed.failures:
                self.record(failure)

    def take_in(self, round: Round) -> Round:
        if round.purpose == "discarded":
            self._check_room()
        return take_in(round, self._runners[round.workload], self._writer.results, self.secrets)

    def _check_room(self) -> None:
        """Raises on a full disk, which would otherwise pass for a workload's own failure."""
        for folder in filter(Path.exists, (self._writer.folder, self.scratch, cache_folder())):
            check_room(folder)

    def set_up(self, tasks: Iterable[Task]) -> bool:
        """Run each distinct task once. A failure counts against all that need it."""
        failures: dict[object, Failure | None] = {}
        for task in tasks:
            if (key := (task.command, task.cwd, tuple(task.env.items()))) not in failures:
                if task.step == "setup":
                    self.tell(Progress(f"setting up the {task.side}: {display(task.command)}"))
                failures[key] = None
                try:
                    self.dispatcher.carry_out(task)
                except Failed as failed:
                    failures[key] = failed.failures[0]
            if failure := failures[key]:
                self.record(replace(failure, workload=task.workload, side=task.side))
        return not any(failures.values())

    def clean_up(self, command: Command, cwd: Path, env: dict[str, str]) -> None:
        """After the measuring, however it ended. A failure spoils no figure, and is only noted."""
        self.dispatcher.deadline = math.inf
        with self.keeping_results():
            try:
                self.dispatcher.carry_out(Task("", "candidate", command, cwd, env, "conclude"))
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
        finally:
            self.stop()

    def start_clock(self) -> None:
        self._started = time.monotonic()
        if self.settings.budget:
            self.dispatcher.deadline = self._started + self.settings.budget

    @property
    def elapsed(self) -> float:
        return 0 if self._started is None else time.monotonic() - self._started

    def finish(self) -> Result:
        with uninterrupted(deliver=False):
            if self._ending == "budget" and self.settings.rounds and not self.manifest.schedule:
                message = f"the budget ran out before round {self.settings.rounds}"
                self.record(Note(workload=None, kind=FIXED_ROUNDS, message=message))
            if self.manifest.kind == "check":
                self.follow(obstacles_to_a_pass(self.run_state, not self.settings.rounds))
            elapsed_ns = self._earlier_ns + round(self.elapsed * 1e9)
            self.record(End(reason=self._ending, elapsed_ns=elapsed_ns))
            analysis = analyse(self.run_state)
            self._writer.close(analysis)
        return result(analysis, self._writer.folder, self.settings)
