"""Chaining paired changes into levels, by weighted least squares.

A change links two places, which need not be neighbours. A link to an old anchor then corrects the
error that a long chain of small links has gathered, and spreads the correction over all of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Neighbours are taken to be level where nothing links them, but with no weight to speak of.
_UNLINKED_ERROR = 30.0
_LEAST_ERROR = 3e-4


class Link(NamedTuple):
    start: int
    end: int
    change: float
    """The change is `ln(end / start)`."""
    error: float


class Chain:
    def __init__(self, places: int, links: Sequence[Link]) -> None:
        loose = [Link(at, at + 1, 0, _UNLINKED_ERROR) for at in range(places - 1)]
        weights, pulls = np.zeros((places, places)), np.zeros(places)
        for start, end, change, error in (*links, *loose):
            weight = max(error, _LEAST_ERROR) ** -2
            weights[start, start] += weight
            weights[end, end] += weight
            weights[start, end] -= weight
            weights[end, start] -= weight
            pulls[start] -= weight * change
            pulls[end] += weight * change
        self._covariance = np.zeros((places, places))
        self._covariance[1:, 1:] = np.linalg.inv(weights[1:, 1:])
        self.levels: list[float] = (self._covariance @ pulls).tolist()
        """The first level is 0."""

    def change(self, start: int, end: int) -> float:
        return self.levels[end] - self.levels[start]

    def error(self, start: int, end: int) -> float:
        covariance = self._covariance
        variance = covariance[start, start] + covariance[end, end] - 2 * covariance[start, end]
        return float(max(variance, 0) ** 0.5)

    def linked(self, start: int, end: int) -> bool:
        return self.error(start, end) < _UNLINKED_ERROR / 30


def levels_so_far(places: int, links: Sequence[Link]) -> list[float]:
    """Return each place's level from the links that end by then. So a later link moves no earlier
    place, unless nothing had linked that to the first."""
    levels, variances = [0.0] * places, [0.0] * places
    linked = [[at] for at in range(places)]
    age = dict[int, int]()
    forward = (
        Link(end, start, -change, error) if end < start else Link(start, end, change, error)
        for start, end, change, error in links
    )
    for start, end, change, error in sorted(forward, key=lambda link: (link.end, -link.start)):
        miss, own = levels[start] + change - levels[end], max(error, _LEAST_ERROR) ** 2
        for at in (start, end):
            age.setdefault(at, len(age))
        if linked[start] is linked[end]:
            along = abs(variances[end] - variances[start])
            levels[end] += miss * along / (along + own)
            variances[end] -= along * along / (along + own)
            continue
        kept, moved = sorted((linked[start], linked[end]), key=lambda some: age[some[0]])
        way, spread = 1 if moved is linked[end] else -1, variances[start] + own - variances[end]
        for at in moved:
            levels[at], variances[at] = levels[at] + way * miss, variances[at] + way * spread
            linked[at] = kept
        kept += moved
    # What nothing links goes on from the place before it.
    for at in range(1, places):
        if at == min(linked[at]) and age.get(linked[at][0]):
            shift = levels[at - 1] - levels[at]
            for other in linked[at]:
                levels[other] += shift
    return levels
