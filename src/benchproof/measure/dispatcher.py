"""Starting commands within the budget, and wording their failures."""

import math
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchproof import host
from benchproof.measure.command import Command, display
from benchproof.measure.launcher.client import Executor
from benchproof.measure.launcher.messages import Ended, Launch, LaunchGroup
from benchproof.model.journal import Failure, Round, Step
from benchproof.model.manifest import Side


class Task(NamedTuple):
    """A command that is not measured. A failure is put down to its workload, side and step."""

    workload: str
    side: Side
    command: Command
    cwd: Path
    env: dict[str, str]
    step: Step = "setup"
    typed: Command | None = None
    """The user's own command, if this is a part of it."""


class OutOfTime(Exception):
    """The budget is spent. The round that it cut short is dropped whole."""


class Failed(Exception):
    """A command or one of its steps failed, on one side or both; in `round` if a process ran."""

    def __init__(self, *failures: Failure, round: Round | None = None) -> None:
        self.failures, self.round = failures, round


@dataclass
class Dispatcher:
    """What all jobs of an invocation share."""

    executor: Executor
    cpus: list[int]
    deadline: float = math.inf
    cores: list[int] = field(default_factory=list)
    """A CPU for each round that may run at the same time."""
    allowed_cpus: int = field(default_factory=host.allowed_cpus)
    waiting: Callable[[], None] = lambda: None

    def run(self, requests: list[LaunchGroup]) -> list[list[Ended]]:
        """Run the requests at the same time, all with the timeout of the first."""
        left, timeout = self.deadline - time.monotonic(), requests[0].timeout or math.inf
        if left <= 0:
            raise OutOfTime
        limit = None if min(timeout, left) == math.inf else min(timeout, left)
        answers = self.executor.run_all([replace(r, timeout=limit) for r in requests], self.waiting)
        if left < timeout and any(outcome.timed_out for answer in answers for outcome in answer):
            raise OutOfTime
        return answers

    def carry_out(self, *tasks: Task, timeout: float = math.inf) -> None:
        """Run the tasks at the same time. Raises `Failed` if any fails."""
        launches = [
            Launch(command=t.command, cwd=str(t.cwd), env=t.env, output="log") for t in tasks
        ]
        [ends] = self.run([LaunchGroup(launches=launches, timeout=timeout, keep_children=True)])
        if failures := [
            failure_of(
                task.workload, task.side, task.step, task.typed or task.command, end, timeout
            )
            for task, end in zip(tasks, ends, strict=True)
            if end.exit_code
        ]:
            raise Failed(*failures)


def failure_of(
    workload: str, side: Side, step: Step, command: Command, outcome: Ended, timeout: float
) -> Failure:
    if outcome.timed_out:
        problem = f"was stopped after {timeout:g} s (--timeout allows more)"
    elif outcome.exit_code < 0:
        problem = (
            f"was ended by signal {-outcome.exit_code} ({signal.strsignal(-outcome.exit_code)})"
        )
    else:
        problem = f"exited with status {outcome.exit_code}"
    return Failure(
        workload=workload,
        side=side,
        step=step,
        command=display(command),
        exit_code=None if outcome.timed_out else outcome.exit_code,
        problem=problem,
        error_output=outcome.error_tail,
    )
