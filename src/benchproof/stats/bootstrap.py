"""The seeded percentile bootstrap.

Resamples are indices into the sorted values. They depend only on the seed and the counts, so they
are drawn once for all the series of a run.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist, fmean
from typing import TYPE_CHECKING, TypeVar

from benchproof.stats.samples import percentile_index
from benchproof.stats.xoshiro import Xoshiro

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

INSIDE_A_PROCESS = 0x54494E5942454E43
ACROSS_PROCESSES = 0x545950524F434D45
# With more values, resampling is slow, and its limit, the normal distribution, is as good.
_MOST_RESAMPLED = 100
_T = TypeVar("_T", int, float)


@dataclass(frozen=True)
class Bootstrap:
    seed: int
    iterations: int = 1000
    per_mille: int = 950

    def resamples(self, count: int) -> Iterator[list[int]]:
        generator = Xoshiro(self.seed)
        return (generator.below(count, count) for _ in range(self.iterations))

    def ranks(self) -> tuple[int, int]:
        """Return the ranks of the interval's ends among the sorted replicates."""
        tail = (1000 - self.per_mille) // 2
        low, high = (-(-(self.iterations - 1) * share // 1000) for share in (tail, 1000 - tail))
        return low, high

    def ends(self, replicates: Sequence[_T]) -> tuple[_T, _T]:
        ordered, (low, high) = sorted(replicates), self.ranks()
        return ordered[low], ordered[high]

    def percentile_interval(self, ordered: Sequence[_T], percent: int) -> tuple[_T, _T]:
        low, high = _percentile_ranks(self, len(ordered), percent)
        return ordered[low], ordered[high]

    def means(self, values: Sequence[float]) -> "NDArray[np.float64]":
        import numpy as np

        totals = np.sort(np.asarray(values, dtype=np.float64))[_matrix(self, len(values))].sum(
            axis=1
        )
        return np.asarray(totals / len(values))


def change_interval(baseline: Sequence[float], candidate: Sequence[float]) -> tuple[float, float]:
    """Bound the percent change of the means, resampling each side apart. Zero counts as a half."""
    plan = Bootstrap(ACROSS_PROCESSES)
    before, after = plan.means(baseline), Bootstrap(ACROSS_PROCESSES + 1).means(candidate)
    empty = before == 0
    before[empty], after[empty & (after == 0)] = 0.5, 0.5
    changes: list[float] = (100 * (after / before - 1)).tolist()
    return plan.ends(changes)


def quick_change_interval(
    baseline: Sequence[float], candidate: Sequence[float]
) -> tuple[float, float]:
    """`change_interval`, fast enough for a hundred thousand series or values."""
    before, after = (
        _replicates(baseline, ACROSS_PROCESSES),
        _replicates(candidate, ACROSS_PROCESSES + 1),
    )
    if not min(baseline):
        empty = before == 0
        before[empty], after[empty & (after == 0)] = 0.5, 0.5
    ratios = after / before
    ratios.sort()
    low, high = Bootstrap(ACROSS_PROCESSES).ranks()
    return 100 * (ratios.item(low) - 1), 100 * (ratios.item(high) - 1)


def median_interval(ordered: Sequence[float]) -> tuple[float, float]:
    """Return an interval for the median of the samples inside one process."""
    count = len(ordered)
    if count <= _MOST_RESAMPLED:
        return Bootstrap(INSIDE_A_PROCESS).percentile_interval(ordered, 50)
    middle, reach = percentile_index(count, 50), round(0.98 * math.sqrt(count))
    return ordered[middle - reach], ordered[middle + reach]


def _replicates(values: Sequence[float], seed: int) -> "NDArray[np.float64]":
    count = len(values)
    if count <= _MOST_RESAMPLED:
        return _weights(seed, count).dot(sorted(values)) / count  # type: ignore[no-any-return]
    mean = fmean(values)
    error = math.dist(values, [mean] * count) / count
    return (mean + error * _normal_draws(seed)).clip(min(values), max(values))


@lru_cache(maxsize=2 * _MOST_RESAMPLED)
def _weights(seed: int, count: int) -> "NDArray[np.float64]":
    """Count how often each resample holds each value."""
    import numpy as np

    rows = [np.bincount(row, minlength=count) for row in Bootstrap(seed).resamples(count)]
    return np.array(rows, dtype=np.float64)


@lru_cache(maxsize=2)
def _normal_draws(seed: int) -> "NDArray[np.float64]":
    import numpy as np

    count = Bootstrap(seed).iterations
    quantiles = [NormalDist().inv_cdf((at + 0.5) / count) for at in range(count)]
    return np.array(Xoshiro(seed).shuffled(quantiles))


@lru_cache(maxsize=256)
def _percentile_ranks(plan: Bootstrap, count: int, percent: int) -> tuple[int, int]:
    """A percentile of a resample is the value at that percentile of its indices."""
    at = percentile_index(count, percent)
    return plan.ends([sorted(indices)[at] for indices in plan.resamples(count)])


@lru_cache(maxsize=8)
def _matrix(plan: Bootstrap, count: int) -> "NDArray[np.int32]":
    import numpy as np

    return np.stack([np.array(indices, dtype=np.int32) for indices in plan.resamples(count)])
