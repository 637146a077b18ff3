"""`run`: measure the working tree alone, and store the run for later."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from benchproof.config.selection import StepFlags
from benchproof.config.settings import Settings
from benchproof.engine.contents import Files
from benchproof.engine.result import Result
from benchproof.engine.unpaired import measure_alone
from benchproof.engine.workloads import choose
from benchproof.errors import UsageError
from benchproof.model.manifest import Schedule
from benchproof.model.progress import Listener
from benchproof.store.catalogue import check_label

_ROUNDS = 10


def run(
    command: str | Sequence[str] | None = None,
    *,
    label: str | None = None,
    schedule: Literal["random", "blocked"] = "random",
    workloads: Sequence[str] = (),
    serve: str | None = None,
    requests: Sequence[str] = (),
    format: str | None = None,
    setup: str | None = None,
    prepare: str | None = None,
    input: str | os.PathLike[str] | None = None,
    include: Sequence[str] = (),
    rebuild: bool = False,
    config: str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Measure a command, or the configured workloads, and store the run for `compare`."""
    check_label(label)
    if schedule not in ("random", "blocked"):
        raise UsageError(f"schedule must be random or blocked, not {schedule!r}")
    here = Path(directory).resolve(strict=True)
    steps = StepFlags(setup, prepare, input, format, serve, requests)
    choice = choose(here, config, command, workloads, settings or Settings(), steps)
    plan = Schedule(
        method="blocked" if schedule == "blocked" else "random_interleaved",
        repeat_count=choice.settings.rounds or _ROUNDS,
    )
    files = Files.named(choice.project, here, include, (), rebuild)
    return measure_alone(here, choice, files, plan, label, on_progress)
