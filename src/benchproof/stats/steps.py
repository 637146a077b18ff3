"""Where a series moves to another level, by the change point search of `ruptures`."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from benchproof.stats.paired import MAD_TO_SD

_PENALTY = 4
_LEAST_NOISE = 1e-4
_DRIFT_LAG = 5
# A step must stand this many times as high as the noise.
_CLEAR = 3


def change_points(levels: Sequence[float], shortest: int) -> list[int]:
    """Return where each later stretch begins. These are leads, with no error rate."""
    from ruptures import KernelCPD

    if len(levels) < 2 * shortest + 1:
        return []
    signal = np.array(levels) / _noise(levels, 1)
    search = KernelCPD(kernel="linear", min_size=shortest).fit(signal - signal.mean())
    return [int(at) for at in search.predict(pen=_PENALTY * math.log(len(levels)))[:-1]]


def steps(levels: Sequence[float], least: float) -> list[tuple[int, float]]:
    """Find each step and its size in values measured one by one, with outliers and drift."""
    if len(levels) < 6:
        return []
    # One slow run must not make two steps.
    padded = [levels[2], *levels, levels[-3]]
    steady = [median(padded[at : at + 3]) for at in range(len(levels))]
    noise = _noise(levels, _DRIFT_LAG if len(levels) > 4 * _DRIFT_LAG else 1)
    cuts = [0, *change_points(steady, 2), len(levels)]
    while len(cuts) > 2:  # join the two stretches that are most alike, until all stand apart
        sizes = [b - a for a, b in pairwise(median(levels[i:j]) for i, j in pairwise(cuts))]
        smallest = min(sizes, key=abs)
        if abs(smallest) >= max(least, _CLEAR * noise):
            return list(zip(cuts[1:-1], sizes, strict=True))
        del cuts[sizes.index(smallest) + 1]
    return []


def _noise(levels: Sequence[float], lag: int) -> float:
    gaps = [abs(b - a) for a, b in zip(levels, levels[lag:], strict=False)]
    return max(MAD_TO_SD * median(gaps) / math.sqrt(2), _LEAST_NOISE)
