"""How the time grows with a size, among benchmarks whose names differ only in a number."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchproof.model.analysis import Comparison

_NUMBER = re.compile(r"(?<![\d.])(\d[\d_]{0,17})(?:e(\d)|([kKM])(?![a-z]))?(?![\d.])")
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, None: 1}
_LEAST_RANGE, _LEAST_SIZE = 4, 20


class Growth(NamedTuple):
    name: str
    """The benchmarks' name, with N for the size."""
    sizes: tuple[float, float]
    powers: tuple[float, float]
    """The baseline's and the candidate's time grow as N to these, between the two sizes."""


def growths(rows: Iterable[Comparison]) -> Iterator[Growth]:
    """Fit the largest size and the nearest well below it, since small ones show fixed costs."""
    families: dict[tuple[str, str], dict[float, Comparison]] = {}
    for row in rows:
        if (
            row.metric == "time"
            and row.benchmark
            and not row.tests
            and row.baseline
            and row.candidate
        ):
            for found in _NUMBER.finditer(row.benchmark):
                size = int(found[1].replace("_", "")) * 10 ** int(found[2] or 0) * _SCALES[found[3]]
                name = f"{row.benchmark[: found.start()]}N{row.benchmark[found.end() :]}"
                families.setdefault((row.workload, name), {})[size] = row
    for (_, name), by_size in families.items():
        large = max(by_size)
        small = max((size for size in by_size if 0 < size * _LEAST_RANGE <= large), default=None)
        if small and large >= _LEAST_SIZE:
            a, b, span = by_size[small], by_size[large], math.log(large / small)
            old, new = math.log(b.baseline / a.baseline), math.log(b.candidate / a.candidate)
            yield Growth(name, (small, large), (old / span, new / span))
