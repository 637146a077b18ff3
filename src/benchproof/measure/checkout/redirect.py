"""Pointing a command and its environment at a side's own checkout."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchproof.errors import UsageError
from benchproof.measure.checkout.git import LOCATION_VARIABLES
from benchproof.measure.command import Command
from benchproof.measure.conventions import Conventions
from benchproof.measure.program import ROOT
from benchproof.model.manifest import Side

_PATH_END = r"""[^\s:;'"|&<>()]*"""
_WHOLE = r"""(?![^/\s:;'"|&<>()])"""


@dataclass
class Arrangement:
    """What the runtimes need for a side to run its own code."""

    variables: dict[str, str] = field(default_factory=dict)
    first: dict[str, str] = field(default_factory=dict)
    """Each folder here stays at the head of its search path, even if the command sets that."""
    moved: dict[str, str] = field(default_factory=dict)
    """Folders that both sides would share, each with the side's own."""
    rests_on: list[Path] = field(default_factory=list)
    """The side is made anew when one of these changes."""

    def add(self, other: "Arrangement") -> None:
        self.variables |= other.variables
        self.first |= other.first
        self.moved |= other.moved
        self.rests_on += other.rests_on

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        own = {name: self.text(value) for name, value in {**env, **self.variables}.items()}
        for name, folder in self.first.items():
            own[name] = os.pathsep.join(filter(None, [folder, own.get(name)]))
            own[f"BENCHPROOF_FIRST_{name}"] = folder
        return own

    def text(self, text: str) -> str:
        for shared, own in self.moved.items():
            text = re.sub(
                rf"(?<![\w./]){re.escape(shared)}{_WHOLE}", own.replace("\\", r"\\"), text
            )
        return text

    def command(self, command: Command) -> Command:
        if isinstance(command, str):
            for name in self.first:
                command = re.sub(
                    rf"(?<![\w$]){name}=", rf"\g<0>${{BENCHPROOF_FIRST_{name}}}:", command
                )
            return self.text(command)
        split = (self.text(word).partition("=") for word in command)
        return tuple(
            f"{name}={self.first[name]}:{rest}"
            if equals and name in self.first
            else name + equals + rest
            for name, equals, rest in split
        )


class Redirect:
    def __init__(self, project: Path, roots: dict[Side, Path], conventions: Conventions) -> None:
        self._project, self._roots, self._known = project, roots, conventions
        # A shell remembers the way that it came, through symbolic links.
        logical = Path(os.environ.get("PWD", project))
        ways = [path for path in (logical, *logical.parents) if path.resolve() == project]
        self.spellings = sorted({str(path) for path in (project, *ways)})
        names = "|".join(map(re.escape, self.spellings))
        self._inside = re.compile(rf"(?<![\w./])(?:{names}){_WHOLE}({_PATH_END})")
        self._claimed: set[Path] = set()

    def folder(self, side: Side, folder: Path) -> Path:
        if not folder.is_relative_to(self._project):
            raise UsageError(f"{folder} is not inside the repository at {self._project}")
        own = self._roots[side] / folder.relative_to(self._project)
        if folder.is_dir():  # git keeps no empty folder, and an older commit may lack it
            own.mkdir(parents=True, exist_ok=True)
        elif not own.is_dir():
            raise UsageError(f"a workload's `cwd` is {folder}, and the {side} has no such folder")
        return own

    def environment(self, side: Side, extra: dict[str, str]) -> dict[str, str]:
        given = {k: v for k, v in {**os.environ, **extra}.items() if k not in LOCATION_VARIABLES}
        env = {key: self._text(side, value, built=False) for key, value in given.items()}
        return env | {ROOT: str(self._roots[side])}

    def claim(self, setup: Sequence[str]) -> list[Path]:
        """Return the ignored paths that a build names, and move them from now on: it may write to
        them, and would then change the user's files."""
        inner = (found[1].lstrip("/") for word in setup for found in self._inside.finditer(word))
        paths = [
            path
            for path in (Path(os.path.normpath(self._project / name)) for name in inner)
            if self._project in path.parents
            and not self._known.environment_around(path, self._project)
        ]
        self._claimed.update(paths)
        return paths

    def command(self, side: Side, command: Command, cwd: Path) -> Command:
        """Rewrite for the side a command that was written for `cwd` in the working tree."""
        if isinstance(command, str):
            # Once a script has changed its folder, nobody knows where a relative path starts.
            here, *later = re.split(r"(?=\b(?:cd|pushd) )", self._text(side, command, built=True))
            upwards = r"(?<![^\s;|&(])\.\./[\w./-]+"
            here = re.sub(upwards, lambda found: shlex.quote(self._beside(found[0], cwd)), here)
            return "".join([here, *later])
        return tuple(self._beside(self._text(side, word, built=True), cwd) for word in command)

    def _text(self, side: Side, text: str, built: bool) -> str:
        """Move paths into the side; with `built`, also programs that `setup` ought to make."""

        def move(found: re.Match[str]) -> str:
            inner = found[1].lstrip("/")
            original = self._project / inner
            if self._known.environment_around(original, self._project):
                return str(original)  # its runtime says what becomes of it
            ours = any(os.path.lexists(root / inner) for root in self._roots.values())
            program = built and original.is_file() and os.access(original, os.X_OK)
            claimed = any(map(original.is_relative_to, self._claimed))
            moves = ours or program or claimed or not os.path.lexists(original)
            return f"{self._roots[side]}{found[1]}" if moves else found[0]

        return self._inside.sub(move, text)

    def _beside(self, word: str, cwd: Path) -> str:
        """Make a path that leaves the project absolute, so that it is the same for both sides."""
        original = Path(os.path.normpath(cwd / word))
        leaves = word.startswith("../") and not original.is_relative_to(self._project)
        return str(original) if leaves and os.path.lexists(original) else word
