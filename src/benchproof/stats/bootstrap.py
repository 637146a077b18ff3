"""The seeded percentile bootstrap.

Resamples are indices into the sorted values. They depend only on the seed and the counts, so they
are drawn once for all the series of a run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from benchproof.stats.samples import percentile_index
from benchproof.stats.xoshiro import Xoshiro

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

INSIDE_A_PROCESS = 0x54494E5942454E43
ACROSS_PROCESSES = 0x545950524F434D45
_T = TypeVar("_T", int, float)


@dataclass(frozen=True)
class Bootstrap:
    seed: int
    iterations: int = 1000
    per_mille: int = 950

    def resamples(self, count: int) -> Iterator[list[int]]:
        generator = Xoshiro(self.seed)
        return (generator.below(count, count) for _ in range(self.iterations))

    def ends(self, replicates: Sequence[_T]) -> tuple[_T, _T]:
        ordered, tail = sorted(replicates), (1000 - self.per_mille) // 2
        low, high = (-(-(len(ordered) - 1) * share // 1000) for share in (tail, 1000 - tail))
        return ordered[low], ordered[high]

    def percentile_interval(self, ordered: Sequence[int], percent: int) -> tuple[int, int]:
        low, high = _percentile_ranks(self, len(ordered), percent)
        return ordered[low], ordered[high]

    def means(self, values: Sequence[float]) -> "NDArray[np.float64]":
        import numpy as np

        totals = np.sort(np.asarray(values, dtype=np.float64))[_matrix(self, len(values))].sum(
            axis=1
        )
        return np.asarray(totals / len(values))


def change_interval(baseline: Sequence[float], candidate: Sequence[float]) -> tuple[float, float]:
    """The percent change of the means, each side resampled on its own. Zero counts as a half."""
    plan = Bootstrap(ACROSS_PROCESSES)
    before, after = plan.means(baseline), Bootstrap(ACROSS_PROCESSES + 1).means(candidate)
    empty = before == 0
    before[empty], after[empty & (after == 0)] = 0.5, 0.5
    changes: list[float] = (100 * (after / before - 1)).tolist()
    return plan.ends(changes)


@lru_cache(maxsize=256)
def _percentile_ranks(plan: Bootstrap, count: int, percent: int) -> tuple[int, int]:
    """A percentile of a resample is the value at that percentile of its indices."""
    at = percentile_index(count, percent)
    return plan.ends([sorted(indices)[at] for indices in plan.resamples(count)])


@lru_cache(maxsize=8)
def _matrix(plan: Bootstrap, count: int) -> "NDArray[np.int32]":
    import numpy as np

    return np.stack([np.array(indices, dtype=np.int32) for indices in plan.resamples(count)])
