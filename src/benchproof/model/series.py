"""The one shape in which every measurement reaches a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from benchproof.model.manifest import Rule, Side

DEFAULT_THRESHOLD = 2.0


class Metric(NamedTuple):
    unit: str
    gates: bool
    """Whether it decides the exit status unless configured otherwise."""
    floor: float = 0
    """A smaller absolute change is no change."""


METRICS = {
    "time": Metric("ns", gates=True),
    "cpu_time": Metric("ns", gates=False),
    "peak_memory": Metric("bytes", gates=True, floor=2**20),
    "allocations": Metric("count", gates=True),
    "allocated_bytes": Metric("bytes", gates=True),
    "memory": Metric("bytes", gates=True),
}


class Reading(NamedTuple):
    """One figure that a process reported of one of its benchmarks."""

    key: str
    benchmark: str
    metric: str
    value: float
    method: str
    """How it was taken. Readings that were taken differently are not compared."""
    samples: Sequence[int] = ()
    """The samples inside the process, kept only where there is no other process."""
    span: tuple[float, float] | None = None
    """A summary's least and greatest sample."""


@dataclass(kw_only=True)
class Series:
    """One value a process. In a paired run, the two sides' values of one round share an index."""

    workload: str
    benchmark: str | None
    key: str | None = None
    """Tells benchmarks apart even where their names read alike."""
    metric: str
    unit: str
    gates: bool
    floor: float = 0
    values: dict[Side, list[float]] = field(
        default_factory=lambda: {"baseline": [], "candidate": []}
    )
    latest: dict[Side, Reading] = field(default_factory=dict)

    @property
    def on_both_sides(self) -> bool:
        methods = [reading.method for reading in self.latest.values()]
        return self.key is None or (len(methods) == 2 and methods[0] == methods[1])

    def threshold(self, rules: list[Rule]) -> tuple[float, bool]:
        """The threshold in percent, and whether it gates."""
        percent, gates = DEFAULT_THRESHOLD, self.gates
        for rule in rules:
            if rule.metric in (None, self.metric) and self._named(rule.benchmark):
                percent = percent if rule.percent is None else rule.percent
                gates = gates if rule.gates is None else rule.gates
        return percent, gates

    def _named(self, pattern: str | None) -> bool:
        if pattern is None or pattern == self.benchmark:
            return True
        return self.benchmark is not None and fnmatchcase(self.benchmark, pattern)
