"""The state of each unit of a change. A pass needs each to be measured, or shown not to run."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from benchproof.change.change import is_on_the_sidelines
from benchproof.change.units import Unit
from benchproof.evidence.cases import SKIPPED, Observed
from benchproof.model.tested import BROKEN_BY_THE_CHANGE, is_a_test

State = Literal["measured", "unmeasured", "not run", "no effect"]
"""If workloads differ on a unit, the first of these holds."""

# A failure takes time of its own, for its message. Much more than that is more likely a timeout.
_TIMES, _MORE_NS = 2, 250e6


class Standing(NamedTuple):
    state: State
    reason: str = ""
    """Why it is unmeasured, and the remedy."""


def account(units: Sequence[Unit], evidence: Sequence[Observed]) -> dict[Unit, Standing]:
    order = get_args(State)
    return {
        unit: min((_standing(unit, one) for one in evidence), key=lambda s: order.index(s.state))
        for unit in units
    }


def failed_slowly(evidence: Observed) -> Iterator[tuple[str, str]]:
    """Yield each test that a slowdown may have broken, with the reason why it is unmeasured."""
    mended = {case.name for case in evidence.cases if not case.why_not}
    for case in evidence.cases:
        old, new = (one.runs[0].time if one.runs else 0 for one in case.plain)
        slower = old and new >= max(old * _TIMES, old + _MORE_NS)
        if slower and case.why_not == BROKEN_BY_THE_CHANGE and case.name not in mended:
            yield (
                case.label,
                f"it takes {new / old:.0f} times as long, and then fails. Make it pass",
            )


def _standing(unit: Unit, evidence: Observed) -> Standing:
    if unit.file in evidence.unbuilt:
        return Standing("unmeasured", "it is not built. Give the command for that as --setup")
    cases = evidence.running(unit)
    is_placed = unit.kind == "function" and unit.key in evidence.timers
    opened = evidence.opened is None or unit.file in evidence.opened
    if not is_placed and (opened or unit.kind in ("dependency", "setting")):
        cases = [case for case in evidence.cases if is_a_test(case.name)]  # any of them may run it
    if any(not case.why_not for case in cases):
        return Standing("measured")
    if not unit.on_both_sides:  # it has nothing to be compared with, and its callers stand for it
        return Standing("no effect")
    if lost := next((case for case in cases if case.why_not != SKIPPED), None):
        reason = f"only tests that {lost.why_not} run it, such as {lost.label}"
        return Standing("unmeasured", f"{reason}. Give it a test that passes on both sides")
    if evidence.unloaded and not is_on_the_sidelines(unit.file):
        file, error = next(iter(evidence.unloaded.items()))
        return Standing("unmeasured", f"{file} may run it, but does not load ({error}). Mend that")
    return Standing("no effect" if unit.kind == "file" else "not run")
