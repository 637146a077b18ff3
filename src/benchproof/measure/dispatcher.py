"""Starting commands within the budget, and wording their failures."""

import math
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from benchproof import host
from benchproof.measure.command import Command, display
from benchproof.measure.launcher.client import Executor
from benchproof.measure.launcher.messages import Launch, Outcome, Request
from benchproof.model.journal import Failure, Round, Step
from benchproof.model.manifest import Side

Blame = tuple[str, Side, Step]
"""The workload, the side and the step that a failure is put down to."""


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

    def run(self, requests: list[Request]) -> list[list[Outcome]]:
        """At the same time. They all have one timeout."""
        left, timeout = self.deadline - time.monotonic(), requests[0].timeout or math.inf
        if left <= 0:
            raise OutOfTime
        limit = None if min(timeout, left) == math.inf else min(timeout, left)
        answers = self.executor.run_all([replace(r, timeout=limit) for r in requests], self.waiting)
        if left < timeout and any(outcome.timed_out for answer in answers for outcome in answer):
            raise OutOfTime
        return answers

    def step(
        self,
        command: Command,
        cwd: Path,
        env: dict[str, str],
        blame: Blame,
        timeout: float = math.inf,
    ) -> None:
        """Run a command that is not measured, and raise `Failed` with `blame` if it fails."""
        launch = Launch(command=command, cwd=str(cwd), env=env, output="log")
        [[outcome]] = self.run([Request(launches=[launch], timeout=timeout, keep_children=True)])
        if outcome.exit_code:
            raise Failed(failure_of(*blame, command, outcome, timeout))


def failure_of(
    workload: str, side: Side, step: Step, command: Command, outcome: Outcome, timeout: float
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
