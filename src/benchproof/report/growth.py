"""One line on how a family of benchmarks grows with its size."""

from collections.abc import Iterator

from benchproof.model.analysis import Analysis
from benchproof.model.growth import growths

_WORDS = ("constant", "linear", "quadratic", "cubic")
_NEAR, _CHANGED, _MOST = 0.3, 0.4, 3


def sentences(analysis: Analysis, verbose: bool) -> Iterator[str]:
    """What has changed comes first. A family that was not timed says nothing new."""
    rows = [row for row in analysis.comparisons if row.gates]
    timed = {row.workload for row in rows if not row.rests_on}
    found = sorted(
        growths(row for row in rows if row.workload in timed),
        key=lambda one: -abs(one.powers[1] - one.powers[0]),
    )
    for one in found if verbose else found[:_MOST]:
        (old, new), (small, large) = one.powers, one.sizes
        how = f"is {_word(new)} on both sides"
        if abs(new - old) >= _CHANGED:
            how = f"was {_word(old)}, is now {_word(new)}"
        elif _word(old) != _word(new):
            how = f"grows about as N^{(old + new) / 2:.1f} on both sides"
        yield f"{one.name} {how}, from N = {small:,.0f} to {large:,.0f}."


def _word(power: float) -> str:
    whole = round(power)
    return (
        _WORDS[whole]
        if 0 <= whole < len(_WORDS) and abs(power - whole) <= _NEAR
        else f"N^{power:.1f}"
    )
