"""Telling a harness where its results go, and which benchmarks are still wanted."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from benchproof.importers.format import Format

Command = tuple[str, ...] | str
# Beyond this, a filter would not fit in an argument; running everything is always right.
_LONGEST_FILTER = 30_000


def direct(
    harness: Format,
    cpus: int,
    command: Command,
    env: Mapping[str, str],
    results: Path,
    wanted: list[str] | None,
    dropped: list[str],
) -> tuple[Command, dict[str, str]]:
    """The command for one process, and the variables to add."""
    if wanted and sum(map(len, (*wanted, *dropped))) > _LONGEST_FILTER:
        wanted = None
    pattern = harness.pattern(wanted) if wanted and harness.pattern else "."
    values = {"results": str(results), "filter": pattern}

    def filled(text: str) -> str:
        return re.sub(r"\{(results|filter)\}", lambda found: values[found[1]], text)

    variables = {
        name: str(cpus) if text == "{cpus}" else filled(text)
        for name, text in harness.variables.items()
        if name not in env or text == "{results}" or (text == "{filter}" and wanted)
    }
    if isinstance(command, str):
        quoted = r"""(['"]?)\{(results|filter)\}\1"""
        return re.sub(quoted, lambda found: shlex.quote(values[found[2]]), command), variables
    line = " ".join(command)
    if "{results}" not in line:
        command = harness.adding(harness.without_outputs(command), harness.arguments)
    words = tuple(map(filled, command))
    if wanted and harness.narrowed and "{filter}" not in line:
        words = harness.narrowed(words, wanted, dropped)
    return words, variables
