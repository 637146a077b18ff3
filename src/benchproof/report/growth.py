"""Benchmarks whose names differ only in a number, and whose time now grows otherwise with it."""

import math
import re
from collections.abc import Iterator

from benchproof.model.analysis import Analysis, Comparison

_NUMBER = re.compile(r"(?<![\d.])(\d[\d_]{0,17})(?:e(\d)|([kKM])(?![a-z]))?(?![\d.])")
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, None: 1}
_LEAST_RANGE, _LEAST_SIZE = 4, 20
_WORDS = ("constant", "linear", "quadratic", "cubic")
_NEAR, _CHANGED, _MOST = 0.3, 0.4, 3


def sentences(analysis: Analysis, verbose: bool) -> list[str]:
    return list(_changes(analysis))[: None if verbose else _MOST]


def _changes(analysis: Analysis) -> Iterator[str]:
    """Fit the largest size and the nearest well below it, since small ones show fixed costs."""
    for name, by_size in _families(analysis):
        large = max(by_size)
        small = max((size for size in by_size if 0 < size * _LEAST_RANGE <= large), default=None)
        if small and large >= _LEAST_SIZE:
            a, b, span = by_size[small], by_size[large], large / small
            old = math.log(b.baseline / a.baseline, span)
            new = math.log(b.candidate / a.candidate, span)
            # A number with which neither side's time grows is no size.
            is_proved = b.verdict in ("regressed", "improved")
            if is_proved and abs(new - old) >= _CHANGED and max(old, new) >= 1 - _NEAR:
                sizes = f"from N = {small:,.0f} to {large:,.0f}"
                yield f"{name} was {word(old)}, is now {word(new)}, {sizes}."


def _families(analysis: Analysis) -> Iterator[tuple[str, dict[float, Comparison]]]:
    """Yield each name, with N for a number in it, and its rows by that number."""
    families: dict[tuple[str, str], dict[float, Comparison]] = {}
    rows = (r for r in analysis.comparisons if r.gates and r.metric == "time" and not r.tests)
    for row in (row for row in rows if row.baseline and row.candidate):
        for found in _NUMBER.finditer(whole := row.benchmark or ""):
            size = int(found[1].replace("_", "")) * 10 ** int(found[2] or 0) * _SCALES[found[3]]
            name = f"{whole[: found.start()]}N{whole[found.end() :]}"
            families.setdefault((row.workload, name), {})[size] = row
    return ((name, by_size) for (_, name), by_size in families.items())


def word(power: float) -> str:
    is_near = (whole := round(power)) in range(len(_WORDS)) and abs(power - whole) <= _NEAR
    return _WORDS[whole] if is_near else f"N^{power:.1f}"
