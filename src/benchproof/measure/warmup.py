"""A workload's first runs, each side alone, and what they show."""

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchproof.bench import reach
from benchproof.measure import collisions
from benchproof.measure.command import display
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.measure.open_counter import OpenCounter, shared_file
from benchproof.measure.runner import ALONE, Played
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.journal import Event, Failure, Note
from benchproof.model.manifest import SIDES, Side

_WARMUPS = 2


@dataclass
class WarmUp:
    seen: list[Played] = field(default_factory=list)
    last: list[Played] = field(default_factory=list)
    """The parts of the last round. The first one meets cold caches, so it tells little."""
    files: list[collisions.FileStates] = field(default_factory=list)
    seconds_a_round: float = 0
    last_started_ns: int = 0


def warm_up(suite: SuiteRunner, edits: str | None) -> Generator[Event, None, WarmUp]:
    """`edits` are the functions to watch the candidate for, as `bench.reach` takes them."""
    job, warm, opened = suite.runner.job, WarmUp(), []
    serial = job.design == "serial"
    count = job.warmup if serial and job.warmup is not None else max(job.warmup or 0, _WARMUPS)
    apart = serial or job.has_steps or job.shares_folder or job.jobs == 1
    staggered = not apart and job.takes_direction and len(suite.runner.dispatcher.cores) > 1
    watched: dict[Side, dict[str, str]] = {
        "candidate": {} if edits is None else {reach.VARIABLE: edits}
    }
    warm.files = [] if serial else [collisions.likely_files(job)]
    with OpenCounter(job.off_limits) as opens:
        for index in range(count):
            # The same hash seed throughout, so that output can be compared from run to run.
            output = "pipe" if job.same_output_expected and index < _WARMUPS else job.output
            started, warm.last_started_ns = time.monotonic(), time.time_ns()
            warm.last = yield from suite.play(
                "warmup",
                ALONE,
                survey=True,
                watch=True,
                output=output,
                hash_seed=1,
                staggered=staggered and not index,
                variables=None if index else watched,
            )
            warm.seconds_a_round = time.monotonic() - started
            warm.seen += warm.last
            opened.append(opens.opened())
            warm.files = [] if serial else [warm.files[-1], collisions.likely_files(job)]
            if suite.takes_turns:
                costs = [min(usage.own_time_ns for usage in part.usages) for part in warm.last]
                suite.process_ns, warm.seconds_a_round = max(costs), 2 * sum(costs) / 1e9
                # Benchmarks warm up in their own process. Only a suspicion needs a second look.
                if index + 1 >= (job.warmup or 1) and not opened[0]:
                    break
    if file := shared_file(opened):
        raise Failed(*(_strayed(job, side, file) for side in SIDES))
    if job.same_output_expected and warm.seen and not (suite.uses_library or job.harness):
        yield from _output_remark(job.name, warm.seen)
    yield from _remarks(job.name, warm.seen)
    return warm


def _output_remark(name: str, seen: list[Played]) -> Iterator[Note]:
    baseline, candidate = (
        {played.outcomes[side].output_digest for played in seen[:_WARMUPS]} for side in SIDES
    )
    if baseline.isdisjoint(candidate):
        kind, message = "output_differs", "the two sides print different output"
        if len(baseline) > 1 and len(candidate) > 1:
            kind, message = "output_varies", "its output varies from run to run"
        yield Note(workload=name, kind=kind, message=message)


def _remarks(name: str, seen: list[Played]) -> Iterator[Note]:
    outcomes = [outcome for played in seen for outcome in played.outcomes.values()]
    if any(outcome.left_children for outcome in outcomes):
        message = "it left processes running; they were ended, and their work is not counted"
        yield Note(workload=name, kind="left_children", message=message)
    codes = {outcome.exit_code for outcome in outcomes}
    if codes - {0}:
        message = f"exit statuses were ignored: {', '.join(map(str, sorted(codes)))}"
        yield Note(workload=name, kind="failure_ignored", message=message)


def _strayed(job: Job, side: Side, file: Path) -> Failure:
    return Failure(
        workload=job.name,
        side=side,
        step="command",
        command=display(job.programs[side].shown),
        exit_code=0,
        problem=(
            f"read {file} in the working tree and not its own copy, so the sides would run the "
            "same code. In Python, add to PYTHONPATH instead of replacing it, and drop -I and -E."
        ),
        error_output="",
    )
