"""Another tool's results in our own terms. This, and not the tool's file, is what a run
rests on.
"""

from statistics import median

from msgspec import Struct, field
from msgspec.structs import replace

from benchproof.model.metric import Metric, Reading
from benchproof.model.wire.host import Host

# What an importer accepts, in any unit, lies within these; no ratio of two such values overflows.
_LEAST, _MOST = 1e-130, 1e130


class Figure(Struct, frozen=True, omit_defaults=True, gc=False):
    """One metric of one benchmark in one process, or in what the tool calls a repetition."""

    benchmark: str
    metric: str
    traits: Metric
    value: float
    samples: tuple[float, ...] = ()
    """From inside that process, sorted."""
    span: tuple[float, float] | None = None
    """The tool's own interval around the value."""
    method: str = ""
    """Figures that differ in this are not compared."""
    key: str | None = None
    """If the name alone does not tell it apart."""
    group: str | None = None

    def reading(self) -> Reading:
        return Reading(
            self.key or self.benchmark,
            self.benchmark,
            self.metric,
            self.value,
            self.method or self.traits.unit,
            self.samples,
            self.span,
            group=self.group,
            traits=self.traits,
        )


class Results(Struct, kw_only=True, omit_defaults=True):
    """Of one file, or of a folder that a tool writes as a whole."""

    format: str = ""
    source: str = ""
    host: Host = field(default_factory=Host)
    optimize: str | None = None
    commit: str | None = None
    figures: list[Figure] = []
    failed: dict[str, str] = {}
    """What went wrong, by benchmark."""
    skipped: list[str] = []
    warnings: list[str] = []
    advice: str = ""
    """How to get more values from this tool."""

    def __post_init__(self) -> None:
        """Also when a stored file is decoded, which then fails."""
        for figure in self.figures:
            if figure.value and not _LEAST < figure.value < _MOST:
                raise ValueError(f"{figure.benchmark} cannot have the value {figure.value}")

    def as_one_process(self, by_cpu_time: bool) -> list[Reading]:
        """Repetitions count once, by their median. In lockstep, only CPU time is a side's own."""
        alike: dict[tuple[str, str], list[Figure]] = {}
        for figure in self.figures:
            alike.setdefault((figure.key or figure.benchmark, figure.metric), []).append(figure)
        readings = []
        for (key, metric), figures in alike.items():
            counted = (
                alike.get((key, "cpu_time"), []) if by_cpu_time and metric == "time" else figures
            )
            if counted:
                value = median(figure.value for figure in counted)
                readings.append(replace(figures[-1].reading(), value=value))
        return readings
