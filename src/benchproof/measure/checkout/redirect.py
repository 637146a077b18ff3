"""Pointing a command, its environment and its Python imports at a side's own checkout."""

import os
import py_compile
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from benchproof.bench import own_code
from benchproof.errors import UsageError
from benchproof.measure.checkout import cargo, installs
from benchproof.measure.checkout.git import LOCATION_VARIABLES
from benchproof.measure.checkout.workspace import Workspace
from benchproof.measure.command import Command, display
from benchproof.model.manifest import Side

_PATH_END = r"""[^\s:;'"|&<>()]*"""


class Redirect:
    def __init__(self, project: Path, workspace: Workspace, sides: Iterable[Side]) -> None:
        self._project = project
        self._roots = {side: workspace.checkouts[side].root for side in sides}
        self._checkouts = [checkout.root for checkout in workspace.checkouts.values()]
        self._site = workspace.folder / "site"
        # A shell remembers the way that it came, through symbolic links.
        logical = Path(os.environ.get("PWD", project))
        ways = [path for path in (logical, *logical.parents) if path.resolve() == project]
        self._spellings = sorted({str(path) for path in (project, *ways)})
        names = "|".join(map(re.escape, self._spellings))
        self._inside = re.compile(rf"(?<![\w./])(?:{names})(?![^/\s:;'\"|&<>()])({_PATH_END})")
        self._site.mkdir(exist_ok=True)
        hook = shutil.copyfile(own_code.__file__, self._site / "sitecustomize.py")
        py_compile.compile(str(hook), doraise=True)
        (self._site / "refusal").unlink(missing_ok=True)
        self._installs = installs.variables(project, list(self._roots.values()), self._site)
        self._claimed: set[Path] = set()
        self._targets: set[Path] = set()

    def folder(self, side: Side, folder: Path) -> Path:
        if not folder.is_relative_to(self._project):
            raise UsageError(f"{folder} is not inside the repository at {self._project}")
        own = self._own(side, folder)
        if folder.is_dir():  # git keeps no empty folder, and an older commit may lack it
            own.mkdir(parents=True, exist_ok=True)
        elif not own.is_dir():
            raise UsageError(f"a workload's `cwd` is {folder}, and the {side} has no such folder")
        return own

    def _own(self, side: Side, path: Path) -> Path:
        return self._roots[side] / path.relative_to(self._project)

    def environment(self, side: Side, extra: dict[str, str], cwd: Path) -> dict[str, str]:
        given = {k: v for k, v in {**os.environ, **extra}.items() if k not in LOCATION_VARIABLES}
        self._targets |= set(targets := cargo.shared_targets(cwd, self._project, given))
        env = {key: self._text(side, value, built=False) for key, value in given.items()}
        root = self._roots[side]
        others = [
            *self._spellings,
            *(str(other) for other in self._checkouts if other != root),
        ]
        return env | {
            **cargo.variables(root, bool(targets), env),
            **self._installs,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._site), env.get("PYTHONPATH")])),
            "BENCHPROOF_SITE": str(self._site),
            "BENCHPROOF_ROOT": str(root),
            "BENCHPROOF_OTHER_ROOTS": "\n".join(others),
        }

    def claim(self, setup: Command) -> list[Path]:
        """The ignored paths of the working tree that a build names. From now on they are moved.

        It may write to any of them, and it would then change the user's files.
        """
        words = [setup] if isinstance(setup, str) else setup
        inner = (found[1].lstrip("/") for word in words for found in self._inside.finditer(word))
        paths = [
            path
            for path in (Path(os.path.normpath(self._project / name)) for name in inner)
            if self._project in path.parents and not _in_environment(path, self._project)
        ]
        self._claimed.update(paths)
        return paths

    def command(self, side: Side, command: Command, cwd: Path, building: bool = False) -> Command:
        """`cwd` is the folder of the working tree that it was written for. Ask for its
        `environment` first.
        """
        if building and re.search(r"(?<![./])\b(venv|virtualenv|uv sync)(\s|$)", display(command)):
            cwd = self.folder(side, cwd)  # it makes the side's own environment, so never lend ours
        if isinstance(command, str):
            script = re.sub(r"(?<![\w$])PYTHONPATH=", r"\g<0>${BENCHPROOF_SITE}:", command)
            return re.sub(
                r"(?<![^\s;|&(])(?:\.\./[\w./-]+|[\w.][\w./-]*/bin/[\w.-]+)",
                lambda found: shlex.quote(self._shared_program(found[0], cwd)),
                self._text(side, script, built=True),
            )
        words = (self._shared_program(self._text(side, word, built=True), cwd) for word in command)
        return tuple(
            re.sub("^PYTHONPATH=", lambda found: f"{found[0]}{self._site}:", w) for w in words
        )

    def _text(self, side: Side, text: str, built: bool) -> str:
        """Move paths into the side; with `built`, also programs that `setup` ought to make."""

        def move(found: re.Match[str]) -> str:
            inner = found[1].lstrip("/")
            original = self._project / inner
            if _in_environment(original, self._project):
                return found[0]
            ours = any(os.path.lexists(root / inner) for root in self._roots.values())
            program = built and original.is_file() and os.access(original, os.X_OK)
            claimed = any(map(original.is_relative_to, self._claimed))
            moves = ours or program or claimed or not os.path.lexists(original)
            return f"{self._roots[side]}{found[1]}" if moves else found[0]

        for target in self._targets if built else ():
            own = f"{self._roots[side]}/target"
            text = re.sub(
                rf"(?<![\w./]){re.escape(str(target))}(?![^/\s])", own.replace("\\", r"\\"), text
            )
        return self._inside.sub(move, text)

    def _shared_program(self, word: str, cwd: Path) -> str:
        """`.venv/bin/python` is a tool, not the project: lend it unless the sides have
        their own.
        """
        original = Path(os.path.normpath(cwd / word))
        if word.startswith("../") and not original.is_relative_to(self._project):
            return str(original) if os.path.lexists(original) else word
        if "/bin/" not in word or not original.is_relative_to(self._project):
            return word
        copies = (self._own(side, original) for side in self._roots)
        if _in_environment(original, self._project) and not all(map(os.path.lexists, copies)):
            return str(original)
        return word


def _in_environment(path: Path, project: Path) -> bool:
    folders = (folder for folder in (path, *path.parents) if project in folder.parents)
    return any((f / "pyvenv.cfg").exists() or (f / "conda-meta").exists() for f in folders)
