"""What every design provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from benchproof.measure.record import CpuTimes
from benchproof.measure.runner import Manner
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.measure.warmup import WarmUp
from benchproof.model.journal import Event, Note


@dataclass(kw_only=True)
class Trial:
    """A workload, and what is known of it."""

    suite: SuiteRunner
    threshold: float
    cpu_times: CpuTimes
    rounds_to_decide: Callable[[], int]
    warm: WarmUp
    one_cpu: bool = False
    """It has never been seen to use more."""


class Unfit(Exception):
    """The design has turned out wrong for the workload. The fields are those of a `Choice`."""

    def __init__(self, reason: str, probes: int = 0, blind: bool = True) -> None:
        self.reason, self.probes, self.blind = reason, probes, blind


class Design(ABC):
    """Its steps yield events as they happen, and raise `Failed` if the workload fails."""

    manner: ClassVar[Manner]
    reason = ""
    """Why it is chosen, if not for an objection to another."""
    condemned = False
    """It was asked for and is blind here, so more rounds cannot settle `time`."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._suite, self._runner = trial, trial.suite, trial.suite.runner
        self._job = self._runner.job
        self._forced = self._job.design == self.manner.name

    def applies(self) -> bool:
        return True

    def objection(self) -> str | None:
        """Why it is not safe, from what the warm-up showed."""
        return None

    def begin(self) -> Iterator[Event]:
        yield from ()

    @abstractmethod
    def measure(self) -> Iterator[Event]:
        """One more round, and whatever checks are due. Raises `Unfit` to give way."""

    def finish(self) -> Iterator[Event]:
        """Settle a doubt that is still open when the rounds are over."""
        yield from ()

    def rounds_with_checks(self, rounds: int) -> int:
        return rounds

    def _despite(self, collision: str | None) -> Iterator[Note]:
        if collision:
            message = f"in {self.manner.name} although {collision}"
            yield Note(workload=self._job.name, kind="collision", message=message)
