"""What can be measured, and one figure of it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

SMALLEST = 1e-100
"""Of the figures above 0. A ratio to a smaller one could overflow."""


class Metric(NamedTuple):
    unit: str
    gates: bool
    """Whether it decides the exit status unless configured otherwise."""
    floor: float = 0
    """A smaller absolute change is no change."""
    higher_is_better: bool = False
    least_percent: float = 0
    """It is measured too coarsely for a lower threshold, unless a rule names its benchmark."""

    @property
    def is_speed(self) -> bool:
        return is_speed(self.unit)


def is_speed(unit: str) -> bool:
    """A time, or a rate."""
    return unit == "ns" or unit.endswith("/s")


METRICS = {
    "time": Metric("ns", gates=True),
    "cpu_time": Metric("ns", gates=False),
    "peak_memory": Metric("bytes", gates=True, floor=2**20),
    "total_memory": Metric("bytes", gates=True, floor=4 * 2**20, least_percent=10),
    "device_memory": Metric("bytes", gates=True, floor=2**20),
    "first_call": Metric("ns", gates=True, floor=50_000, least_percent=25),
    "p99": Metric("ns", gates=False),
    "ready": Metric("ns", gates=False),
    "response_size": Metric("bytes", gates=False),
    "allocations": Metric("count", gates=True),
    "allocated_bytes": Metric("bytes", gates=True),
    "memory": Metric("bytes", gates=True),
    "instructions": Metric("count", gates=False),
    "throughput": Metric("ops/s", gates=True, higher_is_better=True),
}
CUSTOM = "custom:"
"""In flags and configuration, before the name of a metric that only another tool knows."""
ALLOCATION_METRICS = ("allocations", "allocated_bytes")


class Reading(Struct, frozen=True, gc=False):
    """One figure that a process reported of one of its benchmarks."""

    key: str
    benchmark: str
    metric: str
    value: float
    method: str
    """How it was taken. Readings that were taken differently are not compared."""
    samples: Sequence[float] = ()
    """The samples inside the process, kept only where there is no other process."""
    span: tuple[float, float] | None = None
    """A summary's least and greatest sample, or another tool's own interval."""
    pipeline: str | None = None
    """The benchmark that a summary record is one stage of."""
    turns: Sequence[float] = ()
    """The samples in their order, unrounded, where they were taken in turn with another side."""
    group: str | None = None
    traits: Metric | None = None
    """From another tool. Ours are in `METRICS`."""
    at_once: bool = False
    """Each of the turns ran at the same time as the other side's."""

    @property
    def source(self) -> str:
        """The name of what must run to give this reading."""
        return self.pipeline or self.benchmark
