"""`order`: does a workload's result depend on what ran before it?"""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis.order import is_fixed, order_effects
from benchproof.analysis.stored import opening
from benchproof.checking.prepare.contents import Files
from benchproof.checking.prepare.workloads import choose
from benchproof.checking.unpaired import measure_alone
from benchproof.config.rules import flag_rules
from benchproof.config.settings import Settings
from benchproof.errors import UsageError
from benchproof.model.analysis import NoteRow
from benchproof.model.manifest import Schedule
from benchproof.model.progress import Listener
from benchproof.runs.options import Place, asked_for
from benchproof.runs.result import Result, keep
from benchproof.runs.verification import open_run

_PASSES = 50


def order(
    runs: Sequence[Place] = (),
    *,
    reset: str | None = None,
    workloads: Sequence[str] = (),
    allow_mismatch: bool = False,
    config: Place | None = None,
    directory: Place = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Compare a stored blocked run with a stored random one; or, with no runs, measure both
    orders.
    """
    here, settings = Path(directory).resolve(strict=True), settings or Settings()
    if runs:
        if len(runs) != 2 or reset or workloads:
            raise UsageError("give either two stored runs, one blocked and one random, or --reset")
        return _from_stored(runs, here, allow_mismatch, settings)
    asked = asked_for(
        None, {"directory": here, "workloads": workloads, "config": config and here / config}, here
    )
    choice = choose(here, asked, settings)
    reset = reset or choice.project.config.reset
    if not reset:
        raise UsageError(
            "give --reset a command that undoes whatever the workloads leave behind, or name "
            "two stored runs"
        )
    if len(choice.workloads) < 2:
        raise UsageError("an order needs two or more workloads")
    passes = choice.settings.rounds or _PASSES
    schedule = Schedule(method="fixed_and_random_passes", repeat_count=passes, reset=reset)
    files = Files.named(choice.project, here, asked, rebuild=False)
    return measure_alone(here, choice, files, schedule, None, on_progress)


def _from_stored(
    names: Sequence[Place], here: Path, allow_mismatch: bool, settings: Settings
) -> Result:
    first, second = (open_run(name, here)[0] for name in names)
    if not (first.manifest.schedule and second.manifest.schedule) or is_fixed(first) == is_fixed(
        second
    ):
        raise UsageError(
            "one run must come from `run --schedule blocked`, and the other from a plain `run`"
        )
    analysis = opening("order", first, second, allow_mismatch)
    assert analysis.comparison_support
    if len({run.manifest.sources[run.side] for run in (first, second)}) > 1:
        message = (
            "the runs are of different code, so a change of code can look like an effect of order"
        )
        analysis.notes.append(NoteRow(kind="code_differs", message=message))
    effects = order_effects(first, second, analysis.comparison_support, flag_rules(settings))
    return keep(replace(analysis, order_effects=effects), here, settings)
