"""Pointing a command, its environment and its Python imports at a side's own checkout."""

import os
import py_compile
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from benchproof.bench import own_code
from benchproof.errors import UsageError
from benchproof.measure.checkout.git import LOCATION_VARIABLES
from benchproof.measure.checkout.workspace import Workspace
from benchproof.measure.command import Command, display
from benchproof.model.manifest import Side

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_PACKAGE_FOLDERS = ("", "src", "lib", "python")
_PATH_END = r"""[^\s:;'"|&<>()]*"""
_LIST_IMPORT_PATHS = (
    "import sys; print(*sys.path, *(p for m in list(sys.modules.values()) "
    "for p in getattr(m, 'MAPPING', {}).values()), sep='\\n')"
)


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

    def folder(self, side: Side, folder: Path) -> Path:
        if not folder.is_relative_to(self._project):
            raise UsageError(f"{folder} is not inside the repository at {self._project}")
        own = self._own(side, folder)
        if folder.is_dir():  # git keeps no empty folder, and an older commit may lack it
            own.mkdir(parents=True, exist_ok=True)
        return own

    def _own(self, side: Side, path: Path) -> Path:
        return self._roots[side] / path.relative_to(self._project)

    def environment(self, side: Side, extra: dict[str, str]) -> dict[str, str]:
        env = {k: v for k, v in {**os.environ, **extra}.items() if k not in LOCATION_VARIABLES}
        env = {key: self._text(side, value, built=False) for key, value in env.items()}
        root = self._roots[side]
        if "CARGO_TARGET_DIR" in env:  # or the second build would replace the first
            env["CARGO_TARGET_DIR"] = str(root / "target")
        others = [
            *self._spellings,
            *(str(other) for other in self._checkouts if other != root),
        ]
        return env | {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._site), env.get("PYTHONPATH")])),
            "BENCHPROOF_ROOT": str(root),
            "BENCHPROOF_OTHER_ROOTS": "\n".join(others),
            "BENCHPROOF_PACKAGES": "\n".join(self._packages()),
        }

    def command(self, side: Side, command: Command, cwd: Path, building: bool = False) -> Command:
        """`cwd` is the folder of the working tree that the command was written for."""
        if building and re.search(r"(?<![./])\b(venv|virtualenv|uv sync)(\s|$)", display(command)):
            cwd = self.folder(side, cwd)  # it makes the side's own environment, so never lend ours
        if isinstance(command, str):
            return re.sub(
                r"""(?<![^\s;|&(])[\w.][\w./-]*/bin/[\w.-]+""",
                lambda found: shlex.quote(self._shared_program(found[0], cwd)),
                self._text(side, command, built=True),
            )
        program, *arguments = (self._text(side, word, built=True) for word in command)
        return (self._shared_program(program, cwd), *arguments)

    def refuse_shared_code(self, command: Command, cwd: Path, env: dict[str, str]) -> None:
        """Python's -I and -E ignore PYTHONPATH, and so the correction of editable installs."""
        if isinstance(command, str) or not re.fullmatch(
            r"(python|pypy)[\d.]*", Path(command[0]).name
        ):
            return
        flags = re.match(r"(?: -[A-Za-z]+)*", " ".join(("", *command[1:])))
        if not flags or not re.search("[IE]", flags[0]) or "S" in flags[0]:
            return
        try:
            asked = [command[0], "-I", "-c", _LIST_IMPORT_PATHS]
            paths = subprocess.run(asked, cwd=cwd, env=env, capture_output=True, check=False).stdout
        except OSError:
            return  # the first run will say that it cannot start
        for path in map(Path, os.fsdecode(paths).splitlines()):
            if path.is_relative_to(self._project) and not _in_environment(path, self._project):
                raise UsageError(
                    f"with -I or -E, both sides would import the same code from {path}; drop "
                    "that flag"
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
            moves = ours or program or not os.path.lexists(original)
            return f"{self._roots[side]}{found[1]}" if moves else found[0]

        return self._inside.sub(move, text)

    def _shared_program(self, word: str, cwd: Path) -> str:
        """`.venv/bin/python` is a tool, not the project: lend it unless the sides have
        their own.
        """
        original = Path(os.path.normpath(cwd / word))
        if "/" not in word or not original.is_relative_to(self._project):
            return word
        copies = (self._own(side, original) for side in self._roots)
        if _in_environment(original, self._project) and not all(map(os.path.lexists, copies)):
            return str(original)
        return word

    def _packages(self) -> list[str]:
        """The project's own top-level packages, of which an installed copy must not be used."""
        return sorted(
            {
                str(marker.parent.relative_to(root))
                for root in self._roots.values()
                if any((root / name).exists() for name in _PROJECT_FILES)
                for folder in _PACKAGE_FOLDERS
                for marker in (root / folder).glob("*/__init__.py")
            }
        )


def _in_environment(path: Path, project: Path) -> bool:
    folders = (folder for folder in (path, *path.parents) if project in folder.parents)
    return any((f / "pyvenv.cfg").exists() or (f / "conda-meta").exists() for f in folders)
