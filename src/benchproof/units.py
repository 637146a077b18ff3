"""Quantities as people read and type them."""

import math

from benchproof.errors import UsageError

_SCALES: dict[str, tuple[tuple[float, str], ...]] = {
    "ns": ((1e9, "s"), (1e6, "ms"), (1e3, "us"), (1, "ns")),
    "bytes": ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
    "kib": ((2**20, "GiB"), (2**10, "MiB"), (1, "KiB")),
    "bytes/s": ((2**30, "GiB/s"), (2**20, "MiB/s"), (2**10, "KiB/s"), (1, "B/s")),
    "count": ((1, ""),),
}
_MULTIPLES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))


def format_quantity(value: float, unit: str) -> str:
    """Write three or more significant digits, in the largest unit that keeps a leading digit."""
    scales = _SCALES.get(unit) or (
        *((scale, f"{prefix} {unit}") for scale, prefix in _MULTIPLES if unit.endswith("/s")),
        (1, unit),
    )
    scale, suffix = next((s for s in scales if abs(value) >= s[0]), scales[-1])
    scaled = value / scale
    whole = abs(scaled) >= 99.95 or (scale == 1 and math.isclose(scaled, round(scaled)))
    decimals = 0 if whole else 1 if abs(scaled) >= 9.995 else 2
    if 0 < abs(scaled) < 1:
        return f"{scaled:#.3g} {suffix}".rstrip()
    return f"{scaled:.{decimals}f} {suffix}".rstrip()


def format_percent(percent: float, decimals: int = 1) -> str:
    """Write a signed percentage without the % sign. Zero has no sign."""
    text = f"{percent:+.{decimals}f}"
    return text[1:] if float(text) == 0 else text


def format_seconds(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}{'es' if noun[-1] == 's' else 's'}"


def format_place(file: str, line: int | None, function: str) -> str:
    return f"{file}{f':{line}' if line else ''} {function}".strip()


def parse_percent(text: str) -> float:
    """Read `5`, `0.5` or `5%`. The number is always a percentage, never a fraction."""
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not math.isfinite(percent):
        raise UsageError(f"{text!r} is not a percentage; write it as 2, 0.5 or 5%")
    return percent


def worse_by(percent: float | None, higher_is_better: bool) -> float:
    """Return a logarithm that rises as things get worse. A rise from zero counts as double."""
    change = math.log(2) if percent is None else math.log1p(max(percent / 100, -0.999999))
    return -change if higher_is_better else change
