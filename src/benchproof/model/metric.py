"""What can be measured, and one figure of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from benchproof.stats.methods import CURRENT
from benchproof.stats.paired import Method

SMALLEST = 1e-100
"""The least figure above 0. A ratio to a smaller one could overflow."""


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
    """Whether the unit is that of a time or a rate."""
    return unit == "ns" or unit.endswith("/s")


_UNITS = {
    "ns": "time cpu_time first_call p99 ready",
    "bytes": "peak_memory total_memory device_memory response_size allocated_bytes memory size",
    "count": "allocations instructions queries",
    "ops/s": "throughput",
}


def metrics_of(method: Method) -> dict[str, Metric]:
    """Our own metrics. The figures of other tools carry their traits with them."""
    return {
        name: Metric(unit, higher_is_better=unit.endswith("/s"), **method.limits[name]._asdict())
        for unit, names in _UNITS.items()
        for name in names.split()
    }


METRICS = metrics_of(CURRENT)
CUSTOM = "custom:"
"""This prefixes a test's own figures and, in rules, also another tool's metrics."""
ALLOCATION_METRICS = ("allocations", "allocated_bytes")
_RATE = re.compile(r"(?i)(/|per[_ ])s(ec(ond)?)?$|throughput|(^|[_ ])([qrtf]ps|score|accuracy)$")


def own_figure(name: str) -> tuple[str, Metric]:
    """The metric of a number that a test has recorded. Only its name says which way is better."""
    rate = bool(_RATE.search(name))
    return CUSTOM + name, Metric("", gates=False, higher_is_better=rate)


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
    """Only another tool's readings have traits. Ours are in `METRICS`."""
    at_once: bool = False
    """Each of the turns ran at the same time as the other side's."""

    @property
    def source(self) -> str:
        """Return the name of what must run to give this reading."""
        return self.pipeline or self.benchmark
