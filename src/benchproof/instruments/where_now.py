"""One profile of a command as it is now, with nothing to compare it to."""

from functools import reduce

from benchproof.instruments import perf_record
from benchproof.instruments.rerun import Missing, Rerun
from benchproof.measure.runner import ALONE
from benchproof.model.stacks import Profile

_ENOUGH = 0.25  # of the command's time, for a runtime's own profiler to have seen its work


def where_now(rerun: Rerun) -> tuple[str, Profile]:
    """Return a profiler's name and stacks. A program that no runtime's profiler sees runs twice."""
    profilers = [one for one in rerun.profilers if not one.claims]
    wraps = [one.probed(rerun) for one in profilers]
    folder = rerun.play(
        lambda launch, own: reduce(lambda one, wrap: wrap(one, own), wraps, launch),
        ALONE,
        only="candidate",
    )["candidate"]
    assert rerun.latest
    usage = rerun.latest.usage("candidate")  # on a busy machine, most of it is a wait for a CPU
    least_ns = (usage.wall_ns - (usage.main_queue_ns or 0)) * _ENOUGH
    found = [(one.name, one.read(rerun, {"candidate": folder})["candidate"]) for one in profilers]
    name, stacks = max(found, key=lambda pair: sum(pair[1].values()))
    if sum(stacks.values()) >= least_ns:
        return name, stacks
    try:
        perf_record.check_perf()
    except Missing:
        if stacks:
            return name, stacks
        raise
    folder = rerun.play(perf_record.recorded(1, waits=True), ALONE, only="candidate")["candidate"]
    text = perf_record.script(rerun, {"candidate": folder})["candidate"]
    return "perf", perf_record.without_waits_for_children(
        perf_record.read_script(text, rerun.root("candidate"), 1)
    )
