"""Energy from RAPL, through powercap or perf. It is the whole package's, not the program's
alone.
"""

import os
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchproof.instruments.perf_record import check_perf
from benchproof.instruments.perf_stat import counting, parse_stat
from benchproof.instruments.rerun import Missing, Rerun, read_output
from benchproof.measure.dispatcher import Failed
from benchproof.measure.runner import ALONE
from benchproof.model.manifest import SIDES, Side
from benchproof.model.wire.findings import EnergyShift

SYSTEM = Path("/sys")
_EVENT = "power/energy-pkg/"
_RUNS = 5
_THRESHOLD = 10.0


class Draw(NamedTuple):
    joules: float
    seconds: float


def energy(rerun: Rerun) -> None:
    rerun.whole_process_only()
    zones = packages(SYSTEM)
    readable = bool(zones) and all(os.access(zone / "energy_uj", os.R_OK) for zone in zones)
    if not readable and not (SYSTEM / "bus/event_source/devices/power/events/energy-pkg").exists():
        remedy = "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj" if zones else None
        raise Missing("RAPL may not be read" if zones else "this machine has no RAPL", remedy)
    rerun.affordable(2 * _RUNS, "energy")
    if not readable:
        check_perf()
    draws: dict[Side, list[Draw]] = {side: [] for side in SIDES}
    for number in range(_RUNS):
        for side in SIDES[:: 1 if number % 2 else -1]:
            draws[side].append(
                _by_powercap(rerun, side, zones) if readable else _by_perf(rerun, side)
            )
    lines = (f"{side},{d.joules},{d.seconds}\n" for side in SIDES for d in draws[side])
    rerun.keep("rapl", [("energy.csv", "".join(["side,joules,seconds\n", *lines]).encode())])
    event = "powercap/package" if readable else _EVENT
    if found := shift(rerun.job.name, event, draws["baseline"], draws["candidate"]):
        rerun.evidence.energy_shifts.append(found)


def packages(system: Path) -> list[Path]:
    """List the CPU packages' zones, without sub-zones, the platform or duplicates through MMIO."""
    zones = sorted((system / "class/powercap").glob("intel-rapl:*"))
    return [
        z
        for z in zones
        if z.name.count(":") == 1 and (z / "name").read_text().startswith("package")
    ]


def used(before: int, after: int, highest: int) -> int:
    """The counter starts again at 0 after `highest`, which takes minutes at the least."""
    return after - before if after >= before else after + highest + 1 - before


def shift(workload: str, event: str, old: list[Draw], new: list[Draw]) -> EnergyShift | None:
    joules = [[draw.joules for draw in side] for side in (old, new)]
    watts = [[draw.joules / draw.seconds for draw in side] for side in (old, new)]
    if not all(map(fmean, joules)):
        return None

    def change(sides: list[list[float]]) -> float:
        return 100 * (fmean(sides[1]) / fmean(sides[0]) - 1)

    def spread(values: list[float]) -> float:
        return 100 * (max(values) - min(values)) / fmean(values)

    if abs(change(joules)) < _THRESHOLD:
        return None
    return EnergyShift(
        workload=workload,
        event=event,
        baseline_joules=fmean(joules[0]),
        candidate_joules=fmean(joules[1]),
        energy_percent_change=change(joules),
        status="energy_shift_caveated",
        baseline_watts=fmean(watts[0]),
        candidate_watts=fmean(watts[1]),
        power_percent_change=change(watts),
        baseline_energy_range_percent=spread(joules[0]),
        candidate_energy_range_percent=spread(joules[1]),
        baseline_power_range_percent=spread(watts[0]),
        candidate_power_range_percent=spread(watts[1]),
        threshold_percent=_THRESHOLD,
    )


def _by_powercap(rerun: Rerun, side: Side, zones: list[Path]) -> Draw:
    def read(name: str) -> list[int]:
        return [int((zone / name).read_text()) for zone in zones]

    started, before = time.monotonic(), read("energy_uj")
    rerun.play(lambda launch, _: launch, ALONE, only=side)
    after, seconds = read("energy_uj"), time.monotonic() - started
    return Draw(sum(map(used, before, after, read("max_energy_range_uj"))) / 1e6, seconds)


def _by_perf(rerun: Rerun, side: Side) -> Draw:
    wrap = counting("-a", "-e", f"{_EVENT},duration_time")
    try:
        path = rerun.play(wrap, ALONE, only=side)[side] / "stat"
        counts = parse_stat(read_output(path).decode(errors="replace"))
    except Failed:
        counts = {}
    joules = [count.value for event, count in counts.items() if event.startswith(_EVENT)]
    duration = counts.get("duration_time")
    if not (joules and duration and duration.value):
        raise Missing("perf may not read RAPL", "sudo sysctl kernel.perf_event_paranoid=0")
    return Draw(joules[0], duration.value / 1e9)
