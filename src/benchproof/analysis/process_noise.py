"""How much a change differs from one pair of processes to the next, as far as a run shows."""

from benchproof.model.details import SeriesName
from benchproof.model.series import Series
from benchproof.stats.paired import Method

# No method looks at later rounds.
_MOST_ROUNDS = 16


class ProcessNoise:
    """The lists only grow, so that no later round can take back what an earlier one has proved."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._jumps: dict[object, list[float]] = {}
        self._seen: dict[tuple[SeriesName, int], int] = {}

    def add(self, measured: list[Series]) -> None:
        """Note the jumps of the series that one round has just added to."""
        early = [s for s in measured if 1 < len(s.values["baseline"]) <= _MOST_ROUNDS]
        for series in early:
            before, after = (values[-2:] for values in series.values.values())
            earlier, latest = self._method.changes(before, after)
            self._of(series).append(abs(latest - earlier))
        for series in early:
            self._seen[_name(series), len(series.values["baseline"])] = len(self._of(series))

    def jumps(self, series: Series, rounds: int) -> list[float]:
        return self._of(series)[: self._seen.get((_name(series), rounds), 0)]

    def _of(self, series: Series) -> list[float]:
        """A harness's own process says nothing of its benchmarks, nor one metric of another."""
        return self._jumps.setdefault(
            (series.metric, series.key is None, series.traits.least_percent), []
        )


def _name(series: Series) -> SeriesName:
    return series.workload, series.key, series.metric
