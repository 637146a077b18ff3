"""A program that runs for a set time, whatever it prints. Held back, it just does less."""

from collections.abc import Iterator, Sequence

from benchproof.measure.dispatcher import Failed
from benchproof.measure.runner import ALONE, Runner, Slot
from benchproof.model.journal import Event

_LESS, _LEAST_CPU_NS = 0.7, 20_000_000
_PROBLEM = (
    "runs for a set time however slow the code is: held back for two thirds of the time, it did "
    "{:.0%} less work. Give it a fixed amount of work, or have it print its figures and name their "
    "--format. --format none times it as a whole"
)


def refuse_a_set_time(runner: Runner, cpu_times: Sequence[float]) -> Iterator[Event]:
    """Raise `Failed` if throttling cuts the candidate's usual `cpu_times`. A sleep cuts none."""
    if (usual := min(cpu_times, default=0)) < _LEAST_CPU_NS:
        return
    held = 0
    # The rounds may have met a slower CPU, or cost more beside the other side. So a free run
    # stands between the two that are held back.
    for throttled in (True, False, True):
        [played] = runner.play_all(
            "discarded", ALONE, [Slot(only="candidate", throttled=throttled)]
        )
        yield played.round
        [usage] = played.usages
        if throttled:
            held = max(held, usage.cpu_ns)
        else:
            usual = min(usual, usage.cpu_ns)
        if played.failures or held > usual * _LESS:
            return
    raise Failed(runner.job.failure("candidate", _PROBLEM.format(1 - held / usual)))
