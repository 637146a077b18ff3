"""Figures of unsigned integer samples, which receipts need to be reproducible bit for bit."""

from collections.abc import Sequence
from typing import NamedTuple

LARGEST = 2**64 - 1


class Figures(NamedTuple):
    min_ns: int
    max_ns: int
    median_ns: int
    p75_ns: int
    p95_ns: int
    p99_ns: int
    total_ns: int


def percentile_index(count: int, percent: int) -> int:
    """There is no interpolation: the median of two values is the larger."""
    return ((count - 1) * percent + 99) // 100


def figures(ordered: Sequence[int]) -> Figures:
    count = len(ordered)
    return Figures(
        ordered[0],
        ordered[-1],
        ordered[percentile_index(count, 50)],
        ordered[percentile_index(count, 75)],
        ordered[percentile_index(count, 95)],
        ordered[percentile_index(count, 99)],
        min(sum(ordered), LARGEST),
    )
