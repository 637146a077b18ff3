"""A sign test that may be looked at after every round.

If `delta` is the true median, a round falls on either side of it like a fair coin, so a bet on one
side cannot expect to gain. By Ville's inequality its capital ever reaches `1 / a` with a chance of
at most `a`, whatever the shape of the noise.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import count

Stakes = tuple[float, ...]
"""The capital is divided evenly among bettors who each stake one of these shares of theirs."""


def log_mean_exp(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs) / len(logs))


def log_evidence(wins: int, losses: int, stakes: Stakes) -> float:
    """Return the logarithm of the bettor's capital, which overflows after a thousand wins."""
    return log_mean_exp([wins * math.log1p(s) + losses * math.log1p(-s) for s in stakes])


@lru_cache(maxsize=4096)
def interval_rank(rounds: int, alpha: float, stakes: Stakes) -> int:
    """The interval runs from the k-th smallest value to the k-th largest; 0 means unbounded."""
    needed = math.log(2 / alpha)
    return bisect_left(
        range(rounds + 1), True, key=lambda k: log_evidence(rounds - k, k, stakes) < needed
    )


def median_interval(
    ordered: Sequence[float], alpha: float, stakes: Stakes
) -> tuple[float, float] | None:
    """Bound the medians that the sorted values do not reject, or return None if too few."""
    rank = interval_rank(len(ordered), alpha, stakes)
    return (ordered[rank - 1], ordered[-rank]) if rank else None


@lru_cache(maxsize=64)
def fewest_rounds(alpha: float, stakes: Stakes) -> int:
    """Return the first round count at which the interval is bounded."""
    return next(rounds for rounds in count(1) if interval_rank(rounds, alpha, stakes))
