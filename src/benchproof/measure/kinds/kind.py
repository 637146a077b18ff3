"""What every kind of workload provides. The defaults are those of a process for each round."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchproof.measure.dispatcher import Dispatcher
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import Program, Programs
from benchproof.model.journal import Round
from benchproof.model.results import Results


class Subset(NamedTuple):
    """The names of the benchmarks that a round must run, and of those that it need not."""

    wanted: list[str]
    dropped: Sequence[str] = ()


class Kind(ABC):
    """A kind of workload. Each process returns its results through its own scratch folder."""

    format: str | None = None
    """The format of its results, or None if they are in our protocol."""
    asks_for_turns = True
    """Its benchmarks may talk to the launcher."""
    reports_cpu_time = False
    runs_any_subset = True
    failures_recur = True
    """A benchmark that failed beside the other side can be tried alone before it is blamed."""
    private_resources: frozenset[str] = frozenset()
    """What both sides may be seen to hold, and yet do not share."""
    builds_in_checkout = True
    loop_ns = 250
    """The most that its harness's own loop adds to the time of a call."""
    collector_ns = 0.0
    """The most that a collector, which short samples do not meet, adds for each allocated byte."""
    may_run_for_a_set_time = True
    """Running for a set time is harmless here, or the user has said to time it anyway."""
    relinks = False
    """Its driver follows the fact `FRESH_LAYOUT`."""
    can_be_traced = True
    """An instrument around its process would see little but the measured code."""
    is_its_process = True
    """The measured code runs in the process that a round starts, and not in a server beside it."""

    def for_rounds(self, programs: Programs) -> Programs:
        """Return the programs as they are run in paired rounds."""
        return programs

    def start(self, workload: str, programs: Programs, dispatcher: Dispatcher) -> None:
        """Start what the rounds need, which may live until `stop`. Raises `Failed`."""
        return None

    def equip_watch(self, workload: str, programs: Programs, dispatcher: Dispatcher) -> None:
        """Prepare a watched warm-up, whose variables the programs have. Raises `Failed`."""
        return None

    @abstractmethod
    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        """Return one side's launch for a round, told where its results go."""

    def stop(self) -> None:
        """Clean up after the last round, however the rounds ended."""
        return None

    @abstractmethod
    def raw_files(self, folder: Path) -> dict[str, Path]:
        """Return the files that a run keeps of a process, by the ending of their names there."""

    def read(self, folder: Path, program: Program) -> Results | None:
        """Read a process's figures, or return None if its raw files are in our protocol."""
        return None

    def excuses(self, folder: Path, program: Program) -> bool:
        """Whether an exit status is due to benchmarks that its results name as failed."""
        return False

    def refusal(self, output: str) -> str | None:
        """Say why a process that printed this and wrote no results must not be timed, if so."""
        return None

    def needed(self, wanted: set[str], everything: set[str]) -> set[str]:
        """Return the benchmarks that must run for the wanted ones to mean what they did."""
        return wanted

    def for_profiles(self, programs: Programs) -> Programs:
        return programs

    def examined(self, launch: Launch, folder: Path, key: str | None) -> Launch:
        """Adapt the launch for an instrument that writes to the folder and sees one benchmark."""
        return launch

    def examined_at_once(self, round: Round) -> bool:
        """Whether both sides run at once under an instrument, given a round of the verdict."""
        return round.own_clock
