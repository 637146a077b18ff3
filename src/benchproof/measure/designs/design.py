"""What every design provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from benchproof.measure.crowding import rounds_at_once
from benchproof.measure.probe_log import CpuTimes
from benchproof.measure.runner import Played, RoundStyle
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.measure.warmup import WarmUp
from benchproof.model.journal import Event, Note
from benchproof.stats.paired import Needs


@dataclass(kw_only=True)
class Pairing:
    suite: SuiteRunner
    threshold: float
    cpu_times: CpuTimes
    rounds_to_decide: Callable[[], int]
    warm: WarmUp
    needs: Callable[[], Needs | None]
    """This returns the rounds that an open verdict of the mixed design waits for."""
    jobs: int = 1
    """How many rounds can run at the same time."""
    one_cpu: bool = False
    """The workload has never been seen to use more than one CPU."""

    def find_jobs(self, watched: list[Played], started_ns: int) -> None:
        runner = self.suite.runner
        self.jobs = rounds_at_once(runner.job, watched, started_ns, len(runner.dispatcher.cores))


class Unfit(Exception):
    """The design has turned out wrong for the workload. The fields are those of a `Choice`."""

    def __init__(self, reason: str, probes: int = 0, blind: bool = True) -> None:
        self.reason, self.probes, self.blind = reason, probes, blind


class Design(ABC):
    """A way to run rounds. Its steps yield events, and raise `Failed` if the workload fails."""

    style: ClassVar[RoundStyle]
    reason = ""
    """Why it is chosen, if not for an objection to another."""
    sees_a_set_time = False
    """Its own probes show a program that does less when it gets less of a CPU."""
    cannot_settle = False
    """It was asked for and is blind here, so more rounds cannot settle `time`."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._suite, self._runner = pairing, pairing.suite, pairing.suite.runner
        self._job = self._runner.job
        self._forced = self._job.design == self.style.name

    def applies(self) -> bool:
        return True

    def objection(self) -> str | None:
        """Say why the design is unsafe, if the warm-up showed a reason."""
        return None

    def begin(self) -> Iterator[Event]:
        yield from ()

    @abstractmethod
    def measure(self, most: int) -> Iterator[Event]:
        """Run up to `most` rounds and the checks that are due. Raises `Unfit` to give way."""

    def finish(self) -> Iterator[Event]:
        """Settle a doubt that is still open when the rounds are over."""
        yield from ()

    @property
    def at_once(self) -> int:
        return 1

    def steps_for(self, rounds: int) -> float:
        """Return what so many rounds and their checks take, in multiples of one round's time."""
        return math.ceil(rounds / self.at_once)

    def _despite(self, collision: str | None) -> Iterator[Note]:
        if collision:
            message = f"in {self.style.name} although {collision}"
            yield Note(workload=self._job.name, kind="collision", message=message)
