"""Counts of events: from the verdict's own rounds, from `perf stat`, and from valgrind."""

from collections.abc import Sequence
from statistics import median

from benchproof.instruments import cachegrind
from benchproof.instruments.perf_record import check_perf
from benchproof.instruments.perf_stat import EventCount, counting, parse_stat
from benchproof.instruments.rerun import Missing, Rerun, read_output, require
from benchproof.measure.runner import ALONE
from benchproof.model.evidence import Counter
from benchproof.model.manifest import SIDES
from benchproof.model.wire.findings import CounterShift

_HARDWARE = ("instructions", "cycles", "branches", "branch-misses", "cache-misses")
# Involuntary switches are left out: they tell of the machine's load.
_USAGE = {
    "minor-faults": "minor_faults",
    "major-faults": "major_faults",
    "voluntary-switches": "voluntary_switches",
}
_RUNS = 4
_THRESHOLD, _INSTRUCTIONS_THRESHOLD = 10.0, 1.0


def usage(rerun: Rerun) -> None:
    rerun.whole_process_only()
    for event, field in _USAGE.items() if rerun.time else ():
        old, new = ([getattr(round.usage(side), field) for round in rerun.rounds] for side in SIDES)
        add_counter(rerun, event, "rusage", old, new)


def hardware(rerun: Rerun) -> None:
    rerun.whole_process_only()
    check_perf()
    rerun.affordable(2 * _RUNS, "counters")
    wrap = counting("-e", ",".join(_HARDWARE))
    runs: list[list[dict[str, EventCount]]] = []
    for number in range(1, _RUNS + 1):
        folders = rerun.play(wrap, ALONE)
        files = [(f"perf-stat.{side}.{number}.csv", folders[side] / "stat") for side in SIDES]
        rerun.keep("perf stat", files)
        runs.append([parse_stat(read_output(path).decode(errors="replace")) for _, path in files])
        if not runs[0][0]:
            raise Missing("this machine has no hardware counters, as is usual for a virtual one")
    for event in dict.fromkeys(event for baseline, _ in runs for event in baseline):
        counts = [[run[at][event] for run in runs if event in run[at]] for at in (0, 1)]
        old, new = ([count.value for count in side] for side in counts)
        if old and new:
            running = min(count.running_percent for side in counts for count in side)
            add_counter(rerun, event, "perf", old, new, running)


def instructions(rerun: Rerun) -> None:
    rerun.whole_process_only()
    if rerun.row.metric == "instructions":
        add_counter(rerun, "instructions", "valgrind", [rerun.row.baseline], [rerun.row.candidate])
        return
    if not rerun.asked and any(counter.event == "instructions" for counter in rerun.found.counters):
        return
    require("valgrind", cachegrind.REMEDY)
    rerun.affordable(100, "instructions")
    folders = rerun.play(cachegrind.counted, rerun.style)
    old, new = (cachegrind.total(folders[side]) for side in SIDES)
    if old is None or new is None:
        raise Missing("valgrind counted nothing")
    files = [
        (f"callgrind.{side}.{at}.out", path)
        for side in SIDES
        for at, path in enumerate(sorted(folders[side].glob("*.out*")), 1)
    ]
    rerun.keep("valgrind", files)
    add_counter(rerun, "instructions", "valgrind", [old], [new])


def add_counter(
    rerun: Rerun,
    event: str,
    source: str,
    old: Sequence[float],
    new: Sequence[float],
    running: float = 100,
) -> None:
    """A shift is a change past the threshold that also parts the middle halves of the two sides."""
    before, after = median(old), median(new)
    rerun.found.counters.append(
        Counter(
            event=event, source=source, baseline=before, candidate=after, running_percent=running
        )
    )
    threshold = _INSTRUCTIONS_THRESHOLD if event == "instructions" and running >= 99 else _THRESHOLD
    if rerun.row.metric == event:
        threshold = min(threshold, rerun.row.threshold_percent)
    lower, upper = (sorted(side) for side in ((old, new) if after > before else (new, old)))
    apart = lower[-1 - len(lower) // 5] < upper[len(upper) // 5]
    percent = 100 * (after - before) / (before or 1)
    if apart and abs(percent) >= threshold:
        rerun.evidence.counter_shifts.append(
            CounterShift(
                workload=rerun.job.name,
                event=event,
                baseline_value=before,
                candidate_value=after,
                percent_change=percent,
                threshold_percent=threshold,
                status="counter_shift",
            )
        )
