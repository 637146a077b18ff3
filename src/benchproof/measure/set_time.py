"""A program that runs for a set time, whatever it prints. Held back, it just does less."""

from collections.abc import Iterator, Sequence

from benchproof.measure.dispatcher import Failed
from benchproof.measure.runner import ALONE, Runner, Slot
from benchproof.model.journal import Event

_LESS, _TRIES, _LEAST_CPU_NS = 0.7, 2, 20_000_000
_PROBLEM = (
    "runs for a set time however slow the code is: held back for two thirds of the time, it did "
    "{:.0%} less work. Give it a fixed amount of work, or have it print its figures and name their "
    "--format. --format none times it as a whole"
)


def refuse_a_set_time(runner: Runner, cpu_times: Sequence[float]) -> Iterator[Event]:
    """Raise `Failed` if throttling cuts the candidate's usual `cpu_times`. A sleep cuts none."""
    usual = min(cpu_times, default=0)
    for attempt in range(1, _TRIES + 1 if usual >= _LEAST_CPU_NS else 0):
        slot = Slot(only="candidate", throttled=True)
        [played] = runner.play_all("discarded", ALONE, [slot])
        yield played.round
        [usage] = played.usages
        if played.failures or usage.cpu_ns > usual * _LESS:
            return
        if attempt == _TRIES:
            raise Failed(runner.job.failure("candidate", _PROBLEM.format(1 - usage.cpu_ns / usual)))
