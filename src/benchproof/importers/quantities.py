"""What a unit says of a metric: its name, our unit for it, and which way is better."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from benchproof.model.metric import METRICS, SMALLEST, Metric

Number = float | str | None
"""A number as tools write it. Anything but a finite number counts as missing."""

_NANOSECONDS = {"ps": 1e-3, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "min": 6e10, "hr": 3.6e12}
_NANOSECONDS |= {
    f"{word}{plural}": _NANOSECONDS[short]
    for short, words in {
        "ns": "nsec nanosecond nano",
        "us": "usec microsecond micro",
        "ms": "msec millisecond milli",
        "s": "sec second",
        "min": "min minute",
    }.items()
    for word in words.split()
    for plural in ("", "s")
}
_BYTES = {"b": 1, "byte": 1, "bytes": 1} | {
    name: base**power
    for power, (letter, word) in enumerate(
        zip("kmgt", ("kilo", "mega", "giga", "tera"), strict=True), 1
    )
    for name, base in ((f"{letter}b", 1000), (f"{word}bytes", 1000), (f"{letter}ib", 1024))
}
_CALLS = (
    "op",
    "ops",
    "operation",
    "operations",
    "iter",
    "iters",
    "iteration",
    "iterations",
    "call",
)
_RATES = ("ops", "hz", "fps", "rps", "qps", "tps", "iops")
_COUNTS = ("count", "calls", "instructions", "cycles")
_LARGEST = 1e100  # beyond it, sums and squares could overflow
_LONGEST = 400  # of a unit or a numeral


class Quantity(NamedTuple):
    metric: str
    traits: Metric
    scale: float = 1
    directed: bool = True
    """False if nothing says which way is better. It is then taken to be down, and does not gate."""

    def named(self, metric: str, gates: bool = False) -> "Quantity":
        traits = self.traits._replace(gates=gates and self.directed)
        return self._replace(metric=metric, traits=traits)

    def pointing(self, higher_is_better: bool) -> "Quantity":
        traits = self.traits._replace(higher_is_better=higher_is_better, gates=True)
        return self._replace(traits=traits, directed=True)


REQUESTS = Quantity("requests", Metric("count", gates=False, higher_is_better=True))
"""The number of requests that a load tool has made."""


def standard(metric: str, scale: float = 1) -> Quantity:
    return Quantity(metric, METRICS[metric], scale)


@lru_cache(maxsize=1024)
def quantity(unit: str) -> Quantity:
    text = unicodedata.normalize("NFKC", unit[:_LONGEST]).lower().strip(" .")
    text = text.replace("\N{GREEK SMALL LETTER MU}", "u")
    top, *under = re.split(r"\s*/\s*|[ _]per[ _]", text, maxsplit=1)
    per = under[0] if under else None
    if per is None or per in _CALLS:
        if top in _NANOSECONDS:
            return standard("time", _NANOSECONDS[top])
        if top in _BYTES:
            return standard("allocated_bytes" if per else "memory", _BYTES[top])
        if top in ("allocs", "allocations"):
            return standard("allocations")
        if top in _RATES and per is None:
            return standard("throughput")
        if top in _COUNTS:
            return Quantity(text, Metric("count", gates=True))
    elif per in _NANOSECONDS:
        name = "bytes" if top in _BYTES else "ops" if top in (*_CALLS, "1", "") else top
        traits = METRICS["throughput"]._replace(unit=f"{name}/s")
        return Quantity("throughput", traits, _BYTES.get(top, 1) * 1e9 / _NANOSECONDS[per])
    elif top in _NANOSECONDS:
        return Quantity(text, METRICS["time"], _NANOSECONDS[top])
    return Quantity(text or "value", Metric(text, gates=False), directed=False)


def scale_of(unit: str) -> float:
    """Return a unit's scale, for a tool that prints `m` for minutes and `h` for hours."""
    return quantity({"m": "min", "h": "hr"}.get(unit, unit)).scale


def number(value: object) -> float | None:
    if isinstance(value, str) and len(value) > _LONGEST:
        return None
    try:
        found = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return found if SMALLEST <= abs(found) < _LARGEST or found == 0 else None
