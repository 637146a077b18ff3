"""From rounds of one unchanged program to what a machine can resolve, and what would help."""

import math
import re
from collections.abc import Iterator
from statistics import median

from benchproof.model.diagnosis import Diagnosis, Noise
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES
from benchproof.model.wire.host import Host
from benchproof.stats.methods import CURRENT
from benchproof.stats.paired import spread

_SECONDS = 10
_ALPHA = CURRENT.alpha(0.01, 2, restarted=False)  # as in a default check of one workload
_BUSY_PERCENT = 5


def diagnose(
    host: Host, rounds: dict[str, list[Round]], seconds: dict[str, float], in_ci: bool
) -> Diagnosis:
    designs = [_noise(design, played, seconds[design]) for design, played in rounds.items()]
    solo = [process.usage for round in rounds["serial"] for process in round.processes]
    waits = [usage.main_queue_ns for usage in solo if usage.main_queue_ns is not None]
    queue = 100 * sum(waits) / sum(usage.wall_ns for usage in solo) if waits else None
    return Diagnosis(
        host=host,
        workload_ns=round(median(usage.wall_ns for usage in solo)),
        queue_percent=queue,
        designs=designs,
        advice=list(_advice(host, {noise.design: noise for noise in designs}, queue, in_ci)),
    )


def _noise(design: str, rounds: list[Round], seconds: float) -> Noise:
    pairs = [
        [CURRENT.figures(round.usage(side), round.time_clock)["time"] for side in SIDES]
        for round in rounds
    ]
    deviation = spread([math.log(after / before) for before, after in pairs])
    possible = int(_SECONDS * len(rounds) / seconds)
    # Twice the interval's reach, so that such a change is proved nearly every time, not half of it.
    smallest = 2 * CURRENT.half_width(deviation, possible, _ALPHA)
    return Noise(
        design=design,
        rounds=len(rounds),
        noise_percent=100 * math.expm1(deviation),
        rounds_in_10_s=possible,
        smallest_change_percent=100 * math.expm1(smallest) if math.isfinite(smallest) else None,
    )


def _advice(
    host: Host, designs: dict[str, Noise], queue: float | None, in_ci: bool
) -> Iterator[str]:
    if queue is not None and queue > _BUSY_PERCENT:
        yield (
            f"Other programs held the CPU for {queue:.0f}% of the time. "
            "Stopping them helps the serial design most."
        )
    if "lockstep" not in designs:
        yield (
            "Lockstep needs Linux with scheduler statistics. On such a machine, verdicts "
            "come sooner."
        )
    serial = designs["serial"].smallest_change_percent
    if serial is None or serial > CURRENT.percent:
        yield (
            "A workload that must run serially (threads, a port, a shared file) needs a larger "
            "--budget or --threshold here."
        )
    policy = host.cpu_frequency_policy or ""
    if set(re.findall(r"governor=(\w+)", policy)) - {"performance"}:
        yield (
            "The CPU changes speed with load. Try: sudo cpupower frequency-set --governor "
            "performance"
        )
    if "boost=1" in policy or "no_turbo=0" in policy:
        yield (
            "Turbo boost makes speed depend on temperature. Switching it off steadies stored runs."
        )
    if in_ci:
        yield (
            "CI runners change their names. Set BENCHPROOF_HOST, or stored runs will not be "
            "comparable."
        )
