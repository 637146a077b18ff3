"""`run`: measure the working tree alone, and store the run for later."""

from collections.abc import Sequence
from typing import Literal, Unpack

from benchproof.checking.prepare.contents import Files
from benchproof.checking.prepare.workloads import choose
from benchproof.checking.unpaired import measure_alone
from benchproof.errors import UsageError
from benchproof.model.manifest import Schedule
from benchproof.runs.options import RunOptions, asked_for, folder_of, spelled_out
from benchproof.runs.result import Result
from benchproof.store.catalogue import check_label

_ROUNDS = 10


@spelled_out
def run(
    command: str | Sequence[str] | None = None,
    *,
    label: str | None = None,
    schedule: Literal["random", "blocked"] = "random",
    rebuild: bool = False,
    **options: Unpack[RunOptions],
) -> Result:
    """Measure a command, or the configured workloads, and store the run for `compare`."""
    check_label(label)
    if schedule not in ("random", "blocked"):
        raise UsageError(f"schedule must be random or blocked, not {schedule!r}")
    here = folder_of(options)
    options["config"] = (config := options.get("config")) and here / config
    choice = choose(
        here, asked := asked_for(command, options, here), options.get("settings"), paired=False
    )
    plan = Schedule(
        method="blocked" if schedule == "blocked" else "random_interleaved",
        repeat_count=choice.settings.rounds or _ROUNDS,
    )
    files = Files.named(choice.project, here, asked, rebuild)
    return measure_alone(here, choice, files, plan, label, options.get("on_progress"))
