"""The one shape in which every measurement reaches a comparison."""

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
}


@dataclass(frozen=True, kw_only=True)
class Series:
    """One value a process. In a paired run, the two sides' values of one round share an index."""

    workload: str
    benchmark: str | None
    metric: str
    unit: str
    gates: bool
    floor: float = 0
    values: dict[Side, list[float]] = field(
        default_factory=lambda: {"baseline": [], "candidate": []}
    )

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
