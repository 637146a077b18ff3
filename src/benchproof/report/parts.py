"""Which part of a threaded program's time has moved, and how well each is known."""

from benchproof.model.analysis import Comparison, Parts
from benchproof.units import format_count, format_percent

_OTHER_CPUS = 0.15


def parts_of(row: Comparison, parts: Parts) -> str:
    work = "the same work"
    if abs(parts.work_percent) >= row.threshold_percent / 2:
        more = "more" if parts.work_percent > 0 else "less"
        work = f"{format_percent(abs(parts.work_percent)).lstrip('+')}% {more} work"
    cpus = f"uses {parts.candidate_cpus:.1f} CPUs, "
    same = abs(parts.candidate_cpus - parts.baseline_cpus) < _OTHER_CPUS
    cpus += "as before" if same else f"was {parts.baseline_cpus:.1f}"
    return f"{work}; {cpus}. {_contention(parts)}"


def _contention(parts: Parts) -> str:
    if parts.solo_percent is None:
        return "It has had no round on all CPUs, so contention was not looked at."
    opening = f"On all CPUs, where contention shows, it is {format_percent(parts.solo_percent, 0)}%"
    if parts.solo_low_percent is None or parts.solo_high_percent is None:
        return f"{opening} in {format_count(parts.solo_rounds, 'round')}, which is only a hint."
    low, high = (
        format_percent(end, 0) for end in (parts.solo_low_percent, parts.solo_high_percent)
    )
    return f"{opening}, known to between {low}% and {high}%."
