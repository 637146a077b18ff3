"""`init`: write a first configuration."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from benchproof.config.load import FILE_NAME, find_project
from benchproof.errors import UsageError
from benchproof.measure.command import display, from_arguments

_BUILDS = {
    "Cargo.toml": "cargo build --release",
    "CMakeLists.txt": "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
    "Makefile": "make",
    "go.mod": "go build ./...",
    "package-lock.json": "npm ci",
}
_SCRIPTS = ("bench*.py", "bench*/bench*.py", "bench*/*_bench*.py")
_HEAD = """\
# Measure with `benchproof check`.
threshold = 2  # the smallest change that matters, in percent

# include = ["data", ".env"]   # ignored files that both sides need
# candidate_files = ["bench"]  # taken from the candidate for both sides
"""


def init(folder: Path, command: Sequence[str] | None, setup: str | None) -> tuple[Path, int]:
    """The file, and how many workloads it names: the command, or else the scripts that it finds."""
    path, project = folder / FILE_NAME, find_project(folder)
    if project.file and project.folder == folder:
        raise UsageError(
            f"{project.file} already holds a configuration; edit it, or delete it first"
        )
    if command:
        commands = {"main": display(from_arguments(command))}
    else:
        scripts = sorted({s.relative_to(folder) for glob in _SCRIPTS for s in folder.glob(glob)})
        commands = {re.sub(r"\W", "_", s.stem): display(("python3", str(s))) for s in scripts}
    guess = next((build for file, build in _BUILDS.items() if (folder / file).exists()), "make")
    # A guessed build stays a comment: nobody expects `init` to choose what gets run.
    build = f"{'' if setup else '# '}setup = {_quoted(setup or guess)}  # builds each side once\n"
    tables = [
        f"\n[workloads.{_quoted(n) if not n.isascii() else n}]\ncommand = {_quoted(c)}\n"
        for n, c in commands.items()
    ]
    example = '\n# [workloads.main]\n# command = "python3 bench.py"\n'
    path.write_text(_HEAD + build + ("".join(tables) or example), encoding="utf-8")
    return path, len(commands)


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too."""
    return json.dumps(text, ensure_ascii=False)
