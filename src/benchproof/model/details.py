"""What a run folder can show beyond its analysis. A bare `analysis.json` has none of it."""

from msgspec import Struct

SeriesName = tuple[str, str | None, str]
Values = dict[SeriesName, tuple[list[float], list[float]]]


class Details(Struct, frozen=True, kw_only=True):
    values: Values = {}
    """The baseline's and the candidate's values, in the order of the rounds."""
    samples: dict[tuple[str, str | None, str], list[float]] = {}
    """The samples of a one-sided run, by a measurement's `workload`, `benchmark` and `metric`."""
    latencies: dict[SeriesName, tuple[list[float], list[float]]] = {}
    """A service's percentiles on each side, as the medians over its rounds."""
    stacks: dict[int, tuple[bytes, bytes]] = {}
    """Both sides' folded stacks, by the index of their explanation."""
    command: str | None = None
    """A shell command that measures the same again."""
    run: str = ""
    """How a command names the run."""
