"""`race`: compare commands, each with the first."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from benchproof.checking.contenders import run_race
from benchproof.checking.pipeline import measure_in_rounds
from benchproof.config.contenders import StepTexts, expand
from benchproof.config.settings import Settings
from benchproof.errors import UsageError
from benchproof.model.manifest import Race
from benchproof.model.progress import Listener
from benchproof.runs.options import Place
from benchproof.runs.result import Result


def race(
    commands: Sequence[str | Sequence[str]],
    *,
    names: Sequence[str] = (),
    parameters: Mapping[str, Sequence[object]] | None = None,
    format: str | None = None,
    setup: StepTexts = None,
    prepare: StepTexts = None,
    conclude: StepTexts = None,
    cleanup: StepTexts = None,
    input: Place | None = None,
    output: Literal["null", "pipe", "inherit"] = "pipe",
    shell: str | None = None,
    ignore_failure: bool = False,
    directory: Place = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Measure each command line against the first, in paired rounds, and store the run."""
    if isinstance(commands, str):
        raise UsageError("commands must be a list of command lines")
    if output not in ("null", "pipe", "inherit"):
        raise UsageError(f"output must be null, pipe or inherit, not {output!r}")
    steps = {"setup": setup, "prepare": prepare, "conclude": conclude, "cleanup": cleanup}
    lines = [line if isinstance(line, str) else shlex.join(line) for line in commands]
    contenders = expand(lines, names, parameters or {}, steps)
    asked = Race(
        directory=str(Path(directory).resolve(strict=True)),
        contenders=[(one.name, one.command, dict(one.steps)) for one in contenders],
        format=format,
        input=None if input is None else os.fspath(input),
        output=output,
        shell=shell,
        ignore_failure=ignore_failure,
    )
    return run_race(asked, settings or Settings(), measure_in_rounds, on_progress)
