"""A workload's first runs, each side alone, and what they show."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from benchproof.agent.policy import IN_MEMORY, QUERIES
from benchproof.measure import collisions
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.measure.program import REFUSAL
from benchproof.measure.provenance.own_code import OwnCodeGuard
from benchproof.measure.runner import ALONE, Played
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.journal import Event, Note, Process
from benchproof.model.manifest import SIDES, Side

_WARMUPS = 2
_NEXT_TO_NOTHING_NS = 5_000_000
_IN_THE_BACKGROUND = (
    "ends at once, and leaves its work running in the background. Have it `wait`; in a script for "
    "sh, write `>FILE 2>&1` in place of `&>FILE`"
)
_MORE_MEMORY, _MORE_MEMORY_KIB = 1.1, 4096

Watched = dict[Side, dict[str, str]]
"""The variables by which each side's first process records what it runs."""


@dataclass
class WarmUp:
    seen: list[Played] = field(default_factory=list)
    last: list[Played] = field(default_factory=list)
    """The parts of the last round. The first one meets cold caches, so it tells little."""
    files: list[collisions.FileStates] = field(default_factory=list)
    seconds_a_round: float = 0
    last_started_ns: int = 0
    guard: OwnCodeGuard | None = None

    @property
    def spreads_memory(self) -> bool:
        """A side's processes need clearly more together than the largest of them does."""
        rounds = [
            played for played in self.seen if not any(map(_is_runner, played.round.processes))
        ]
        return any(
            (usage.total_rss_kib or 0) > usage.max_rss_kib * _MORE_MEMORY + _MORE_MEMORY_KIB
            for played in rounds
            for usage in played.usages
        )


def _is_runner(process: Process) -> bool:
    return process.in_runner or "results" in process.wrote


def warm_up(suite: SuiteRunner, watched: Watched) -> Generator[Event, None, WarmUp]:
    job = suite.runner.job
    warm = WarmUp(guard=(guard := OwnCodeGuard(job)))
    serial = job.design == "serial"
    count = job.warmup if serial and job.warmup is not None else max(job.warmup or 0, _WARMUPS)
    apart = serial or job.has_steps or job.shares_folder or job.jobs == 1
    staggered = not apart and job.kind.asks_for_turns and len(suite.runner.dispatcher.cores) > 1
    warm.files = [] if serial else [collisions.likely_files(job)]
    with guard.openings.counting(), refusals(job):
        for index in range(count):
            # The same hash seed throughout, so that output can be compared from run to run.
            output = "pipe" if index < (_WARMUPS if job.same_output_expected else 1) else job.output
            started, warm.last_started_ns = time.monotonic(), time.time_ns()
            warm.last = yield from suite.play(
                "warmup",
                ALONE,
                survey=True,
                watch=True,
                lists_code=bool(job.origins),
                output=output,
                hash_seed=1,
                staggered=staggered and not index,
                variables=None if index else counting_queries(watched),
            )
            warm.seconds_a_round = time.monotonic() - started
            warm.seen += warm.last
            refuse_a_harness(job, warm.last)
            guard.note(warm.last)
            warm.files = [] if serial else [warm.files[-1], collisions.likely_files(job)]
            if suite.takes_turns:
                costs = [min(usage.own_time_ns for usage in part.usages) for part in warm.last]
                suite.process_ns, warm.seconds_a_round = max(costs), 2 * sum(costs) / 1e9
                # Benchmarks warm up in their own process. Only a suspicion needs a second look.
                if index + 1 >= (job.warmup or 1) and not guard.suspicious:
                    break
    yield from guard.conclude()
    _refuse_a_background_job(job, warm.seen)
    if job.same_output_expected and warm.seen and not (suite.uses_library or job.kind.format):
        yield from _output_remark(job.name, warm.seen)
    if job.dilution and not suite.names:
        yield Note(workload=job.name, kind="diluted", message=job.dilution)
    yield from _remarks(job, warm.seen)
    return warm


def counting_queries(watched: Watched) -> Watched:
    return {side: watched.get(side, {}) | {QUERIES: IN_MEMORY} for side in SIDES}


@contextmanager
def refusals(job: Job) -> Iterator[None]:
    """A guard leaves its reason in a file when it ends a process."""
    try:
        yield
    except Failed as failed:
        file = Path(job.programs["candidate"].env.get(REFUSAL, os.devnull))
        if file.is_file():
            problem = f"was ended: {file.read_text()}"
            file.unlink()
            failed.failures = tuple(replace(one, problem=problem) for one in failed.failures)
        raise


def refuse_a_harness(job: Job, parts: list[Played]) -> None:
    """Raise `Failed` if the output comes from a harness whose results are not being read."""
    if any(played.times_itself for played in parts):
        return
    outcomes = [one for played in parts for one in sorted(played.outcomes.items())]
    problems = {side: job.kind.refusal(outcome.output) for side, outcome in outcomes}
    if failures := [job.failure(side, problem) for side, problem in problems.items() if problem]:
        raise Failed(*failures)


def _refuse_a_background_job(job: Job, seen: list[Played]) -> None:
    """A command that does next to nothing itself would pass, whatever its program does."""
    idle = [
        side
        for side in SIDES
        if seen
        and all(
            one.left_children and one.usage.own_time_ns < _NEXT_TO_NOTHING_NS
            for one in (played.outcomes[side] for played in seen)
        )
    ]
    if idle:
        raise Failed(*(job.failure(side, _IN_THE_BACKGROUND) for side in idle))


def _output_remark(name: str, seen: list[Played]) -> Iterator[Note]:
    baseline, candidate = (
        {played.outcomes[side].output_digest for played in seen[:_WARMUPS]} for side in SIDES
    )
    if baseline.isdisjoint(candidate):
        kind, message = "output_differs", "the two sides print different output"
        if len(baseline) > 1 and len(candidate) > 1:
            kind, message = "output_varies", "its output varies from run to run"
        yield Note(workload=name, kind=kind, message=message)


def _remarks(job: Job, seen: list[Played]) -> Iterator[Note]:
    name = job.name
    outcomes = [outcome for played in seen for outcome in played.outcomes.values()]
    if any(outcome.left_children for outcome in outcomes):
        message = (
            "the command left processes running; they were ended, and their work is not counted"
        )
        yield Note(workload=name, kind="left_children", message=message)
    codes = {outcome.exit_code for outcome in outcomes}
    if codes - {0} and job.ignore_failure:
        message = f"exit statuses were ignored: {', '.join(map(str, sorted(codes)))}"
        yield Note(workload=name, kind="failure_ignored", message=message)
