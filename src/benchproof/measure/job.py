"""A workload that is ready to be measured."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchproof.errors import UsageError
from benchproof.measure.command import Command, display
from benchproof.measure.launcher.messages import Launch, Output
from benchproof.measure.origins import Origins
from benchproof.model import service
from benchproof.model.journal import Failure
from benchproof.model.manifest import DesignChoice, Side


@dataclass(frozen=True, kw_only=True)
class Program:
    """How one side is run."""

    command: Command
    cwd: Path
    env: dict[str, str]
    stdin: Path | None = None
    prepare: Command | None = None
    conclude: Command | None = None
    tracy: Command | None = None
    """Makes a trace, and prints its zones."""
    load: Command | None = None
    """Makes requests, if the command is a server."""
    typed: Command | None = None
    """The user's own command, if one of ours runs in its place."""
    for_suites: dict[str, str] = field(default_factory=dict)
    """Variables that slow a start, and so are left out once it is known to run no benchmark."""

    @property
    def shown(self) -> Command:
        return self.typed or self.command


Programs = dict[Side, Program]


class Harness(NamedTuple):
    """Another tool's, whose results are read."""

    format: str
    direct: Callable[
        [Command, Mapping[str, str], Path, list[str] | None, list[str]],
        tuple[Command, dict[str, str]],
    ]
    """From a command, its environment, a place for results, and the wanted and dropped benchmarks,
    to the command for one process and the variables to add.
    """
    reports_cpu_time: bool
    filters: bool
    shortened: Callable[[Programs], Programs] = lambda programs: programs
    """With the harness's flags for short repetitions, since rounds supply the repeating."""
    profiled: Callable[[Programs], Programs] = lambda programs: programs
    """With its flags for a run under a profiler."""
    takes_turns: bool = False
    """It is run by a program of ours, which talks to the launcher."""
    excuses: Callable[[Path], bool] = lambda _results: False
    """Whether an exit status is due to benchmarks that its results name as failed."""


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    programs: Programs
    timeout: float
    design: DesignChoice = "auto"
    warmup: int | None = None
    output: Output = "null"
    ignore_failure: bool = False
    same_output_expected: bool = True
    whole: bool = False
    """It is to be timed as a whole, whatever it prints."""
    harness: Harness | None = None
    wrap: Callable[[Launch, Side], Launch] | None = None
    """Puts each process under an instrument."""
    changed: tuple[str, ...] = ()
    """The files in which the sides differ, from their roots."""
    off_limits: tuple[Path, ...] = ()
    """The working tree's copies of the files in which the sides differ."""

    origins: Origins | None = None
    """For a check whose sides differ."""
    jobs: int | None = None
    """The rounds to run at the same time, if not as many as are safe."""

    def failure(self, side: Side, problem: str) -> Failure:
        """One that no exit status has shown."""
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
    def takes_direction(self) -> bool:
        return self.harness is None or self.harness.takes_turns

    @property
    def serves(self) -> bool:
        return self.harness is not None and self.harness.format == service.FORMAT

    @property
    def has_steps(self) -> bool:
        return any(program.prepare or program.conclude for program in self.programs.values())

    @property
    def shares_folder(self) -> bool:
        return len({program.cwd for program in self.programs.values()}) == 1


def input_file(folder: Path, name: str | os.PathLike[str] | None) -> Path | None:
    if name is None or name == "null":
        return None
    path = folder / name
    if not path.exists() or path.is_dir() or path.is_fifo():
        raise UsageError(
            f"the input {path} is not a file that can be opened again for every process"
        )
    return path.resolve()  # /dev/stdin would mean something else in the launcher
