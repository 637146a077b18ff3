"""The order in which workloads take their turns when they are not paired."""

from typing import NamedTuple

from benchproof.model.manifest import SIDES, Schedule, Side
from benchproof.stats.xoshiro import Xoshiro


class ScheduledTurn(NamedTuple):
    workload: str
    side: Side = "candidate"
    starts_pass: bool = False


def turns(schedule: Schedule, workloads: list[str], seed: int) -> list[ScheduledTurn]:
    blocks = [ScheduledTurn(name) for name in workloads for _ in range(schedule.repeat_count)]
    if schedule.method == "blocked":
        return blocks
    generator = Xoshiro(seed)
    if schedule.method == "random_interleaved":
        return generator.shuffled(blocks)
    # The baseline's passes keep the configured order. They alternate with the shuffled ones by a
    # coin, so that drift cannot pass for an effect of order.
    passes = [
        side for _ in range(schedule.repeat_count) for side in generator.shuffled(list(SIDES))
    ]
    return [
        ScheduledTurn(name, side, starts_pass=place == 0)
        for side in passes
        for place, name in enumerate(
            workloads if side == "baseline" else generator.shuffled(workloads)
        )
    ]
