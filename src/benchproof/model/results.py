"""Another tool's results in our own terms. This, and not the tool's file, is what a run
rests on.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from benchproof.model import tested
from benchproof.model.metric import Metric, Reading
from benchproof.model.wire.host import Host

# What an importer accepts, in any unit, lies within these; no ratio of two such values overflows.
_LEAST, _MOST = 1e-130, 1e130
NO_TIME = "its time is 0, so it has no usable figure"


class Figure(Struct, frozen=True, omit_defaults=True, gc=False):
    """One metric of one benchmark in one process, or in what the tool calls a repetition."""

    benchmark: str
    metric: str
    traits: Metric
    value: float
    samples: tuple[float, ...] = ()
    """The sorted samples from inside that process."""
    span: tuple[float, float] | None = None
    """The tool's own interval around the value."""
    method: str = ""
    """Figures that differ in this are not compared."""
    key: str | None = None
    """A key is set only if the name alone does not tell the benchmark apart."""
    group: str | None = None
    turns: tuple[float, ...] = ()
    """The repetitions in their order, if they were taken in turn with another side's."""

    def reading(self) -> Reading:
        return Reading(
            self.key or self.benchmark,
            self.benchmark,
            self.metric,
            self.value,
            self.method or self.traits.unit,
            self.samples,
            self.span,
            turns=self.turns,
            group=self.group,
            traits=self.traits,
        )


class Reported(NamedTuple):
    """What one process gave, in whatever format."""

    readings: list[Reading]
    failed: dict[str, str]
    warnings: list[str]
    skipped: Sequence[str] = ()


class Results(Struct, kw_only=True, omit_defaults=True):
    """The results in one file, or in a folder that a tool writes as a whole."""

    format: str = ""
    source: str = ""
    host: Host = field(default_factory=Host)
    optimize: str | None = None
    commit: str | None = None
    figures: list[Figure] = []
    failed: dict[str, str] = {}
    skipped: list[str] = []
    warnings: list[str] = []
    environment: str | None = None
    """This is set where the tool runs each benchmark in several environments."""
    advice: str = ""
    """How to get more values from this tool."""

    def __post_init__(self) -> None:
        """Refuse absurd values, also when a stored file is decoded."""
        for figure in self.figures:
            if figure.value and not _LEAST < figure.value < _MOST:
                raise ValueError(f"{figure.benchmark} cannot have the value {figure.value}")

    def condensed(self, keep_turns: bool = False) -> dict[tuple[str, str], Figure]:
        """Repetitions count once, by their median."""
        alike: dict[tuple[str, str], list[Figure]] = {}
        for figure in self.figures:
            alike.setdefault((figure.key or figure.benchmark, figure.metric), []).append(figure)
        found = {}
        for name, (*others, last) in alike.items():
            values = (*(figure.value for figure in others), last.value)
            turns = last.turns or (values if keep_turns and last.traits.is_speed else ())
            found[name] = replace(last, value=median(values), turns=turns)
        return found

    def of_a_process(self, by_cpu_time: bool) -> Reported:
        """If the sides ran at once and took no turns, only CPU time is a side's own."""
        figures, readings = self.condensed(), []
        by_cpu_time &= self.format != tested.FORMAT  # tests have a clock of their own
        for (key, metric), figure in figures.items():
            counted = figures.get((key, "cpu_time")) if by_cpu_time and metric == "time" else figure
            if counted:
                readings.append(replace(figure.reading(), value=counted.value))
        return Reported(readings, self.failed, self.warnings, self.skipped)
