"""`init`: write a first configuration."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchproof.config.load import FILE_NAME, find_project
from benchproof.errors import UsageError
from benchproof.measure.command import display, from_arguments
from benchproof.runtimes.table import RUNTIMES, discover, discover_tests
from benchproof.runtimes.tree import Suggestion
from benchproof.store.files import write_file

_HEAD = """\
# Measure with `benchproof check`.
threshold = 2  # the smallest change that matters, in percent

# include = ["data", ".env"]   # ignored files that both sides need
# candidate_files = ["bench"]  # taken from the candidate for both sides
"""


def init(
    folder: Path, command: Sequence[str] | None, setup: str | None
) -> tuple[Path, list[Suggestion]]:
    """The file, and its workloads: the command, or else the benchmarks that it finds."""
    path, project = folder / FILE_NAME, find_project(folder)
    if project.file and project.folder == folder:
        raise UsageError(
            f"{project.file} already holds a configuration; edit it, or delete it first"
        )
    found = (
        [Suggestion("main", display(from_arguments(command)))]
        if command
        else discover(folder) or discover_tests(folder)
    )
    builds = (pair for one in RUNTIMES for pair in one.environment.usual_builds.items())
    guess = next((build for file, build in builds if (folder / file).exists()), "make")
    # A build that no benchmark is known to need stays a comment.
    text = _HEAD + ("" if setup else "# ")
    text += f"setup = {_quoted(setup or guess)}  # builds each side once\n"
    taken: Counter[str] = Counter()
    for one in found:
        taken[name := re.sub(r"\W", "_", one.name)] += 1
        name += f"_{taken[name]}" if taken[name] > 1 else ""
        keys = {"command": one.command, "setup": not setup and one.setup, "format": one.format}
        keys["cwd"] = one.cwd != "." and one.cwd
        text += f"\n[workloads.{name if name.isascii() else _quoted(name)}]\n"
        text += "".join(f"{key} = {_quoted(value)}\n" for key, value in keys.items() if value)
    write_file(path, text if found else text + '\n# [workloads.main]\n# command = "./bench"\n')
    return path, found


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too."""
    return json.dumps(text, ensure_ascii=False)
