"""How one side of a workload is run."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchproof import host
from benchproof.errors import UsageError
from benchproof.measure.command import Command, plain_words
from benchproof.model.manifest import Side

ROOT, REFUSAL = "BENCHPROOF_ROOT", "BENCHPROOF_REFUSAL"
"""These variables name a side's checkout, and the file for a guard's reason to end a process."""


@dataclass(frozen=True, kw_only=True)
class Program:
    command: Command
    cwd: Path
    env: dict[str, str]
    stdin: Path | None = None
    prepare: Command | None = None
    conclude: Command | None = None
    tracy: Command | None = None
    """A command that makes a trace, and prints its zones."""
    load: Command | None = None
    """A command that makes requests, if the program is a server."""
    typed: Command | None = None
    """The user's own command, if one of ours runs in its place."""
    lent: dict[str, str] = field(default_factory=dict)
    """Variables for the measured process, and not for its steps."""
    as_on_all_cpus: dict[str, str] = field(default_factory=dict)
    """Variables with which it starts on one CPU as it would on all."""
    for_suites: dict[str, str] = field(default_factory=dict)
    """Variables that slow a start, and so are left out once it is known to run no benchmark."""

    @property
    def shown(self) -> Command:
        return self.typed or self.command

    def driven_by(self, *command: str) -> "Program":
        """Return it with a command of ours in place of the user's, whose variables it keeps."""
        env = self.env | plain_words(self.command)[0]
        return replace(self, command=command, env=env, for_suites={}, typed=self.shown)

    def sized_by(self, *variables: str) -> "Program":
        """Set these variables to all CPUs, or a runtime sizes its pools by those it starts on."""
        own = {name: self.env.get(name, str(host.allowed_cpus())) for name in variables}
        return replace(self, as_on_all_cpus=self.as_on_all_cpus | own)

    @property
    def root(self) -> Path:
        """Return its side's checkout, or else its working folder."""
        return Path(self.env.get(ROOT, self.cwd))


Programs = dict[Side, Program]


def input_file(folder: Path, name: str | os.PathLike[str] | None) -> Path | None:
    if name is None or name == "null":
        return None
    path = folder / name
    if not path.exists() or path.is_dir() or path.is_fifo():
        raise UsageError(
            f"the input {path} is not a file that can be opened again for every process"
        )
    return path.resolve()  # /dev/stdin would mean something else in the launcher
