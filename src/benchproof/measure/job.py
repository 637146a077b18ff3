"""A workload that is ready to be measured."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from benchproof.measure.command import display
from benchproof.measure.conventions import Conventions
from benchproof.measure.kinds.command import PlainCommand
from benchproof.measure.kinds.kind import Kind
from benchproof.measure.launcher.messages import Launch, Output
from benchproof.measure.origins import Origins
from benchproof.measure.program import Programs
from benchproof.model.journal import Failure
from benchproof.model.manifest import DesignChoice, Side


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    programs: Programs
    timeout: float
    kind: Kind = field(default_factory=PlainCommand)
    conventions: Conventions = field(default_factory=Conventions)
    design: DesignChoice = "auto"
    warmup: int | None = None
    output: Output = "drain"
    ignore_failure: bool = False
    same_output_expected: bool = True
    wrap: Callable[[Launch, Side, Path], Launch] | None = None
    """This puts each process under an instrument, given its side and its scratch folder."""
    foreign: Collection[str] = ()
    """The changed files that are for other workloads to cover."""
    overlooked: dict[str, str] = field(default_factory=dict)
    """The changed files that other tests may run, each with the reason why those are left out."""
    changed: tuple[str, ...] = ()
    """The files in which the sides differ, from their roots."""
    off_limits: tuple[Path, ...] = ()
    """The working tree's copies of the files in which the sides differ."""

    origins: Origins | None = None
    """This is set only for a check whose sides differ."""
    dilution: str | None = None
    """Why the command's duration is not only the program's, with the remedy."""
    jobs: int | None = None
    """How many rounds run at the same time. None means as many as are safe."""
    part: tuple[int, int] = (0, 1)
    """Of so many equal shares of its cases, it has this one, counted from 0."""
    sizes: tuple[str, ...] = ()
    """Patterns for the files whose size is compared."""

    def failure(self, side: Side, problem: str) -> Failure:
        """Describe a failure that no exit status has shown."""
        return Failure(
            workload=self.name,
            side=side,
            step="command",
            command=display(self.programs[side].shown),
            exit_code=None,
            problem=problem,
            error_output="",
        )

    @property
    def runs(self) -> bool:
        """Whether the job has a command to run, and not only sizes to compare."""
        return bool(self.programs["candidate"].command)

    @property
    def has_steps(self) -> bool:
        return any(program.prepare or program.conclude for program in self.programs.values())

    @property
    def shares_folder(self) -> bool:
        return len({program.cwd for program in self.programs.values()}) == 1
