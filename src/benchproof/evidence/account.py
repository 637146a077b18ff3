"""The state of each unit of a change. A pass needs each to be measured, or shown not to run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from benchproof.change.change import is_on_the_sidelines
from benchproof.change.units import Unit
from benchproof.evidence.cases import LOADS_MORE, SKIPPED, Observed, SeenCase
from benchproof.model.manifest import SIDES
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
    def best(unit: Unit) -> Standing:
        standings = (_standing(unit, one) for one in evidence)
        return min(standings, key=lambda one: get_args(State).index(one.state))

    found = {unit: best(unit) for unit in units}
    # A function of one side alone has nothing to be compared with, unless it replaces another.
    lost = [unit for unit in units if unit.only_on and found[unit].state == "unmeasured"]
    old, new = ({unit.text for unit in lost if unit.only_on == side} for side in SIDES)
    unbuilt = {file for one in evidence for file in one.unbuilt}
    for unit in (unit for unit in units if unit.only_on and found[unit].state != "measured"):
        replaces = unit.only_on == "candidate" and unit.text in new - old and old - new
        if not (replaces or unit.file in unbuilt):
            found[unit] = Standing("no effect")
    return found


def untimed(
    units: Sequence[Unit], standings: Mapping[Unit, Standing], evidence: Observed
) -> Iterator[Unit]:
    """Yield the units that may slow a test down and have no row, the most telling first."""
    hides = any(case.disturbed or case.followed[1].starts_a_process for case in evidence.cases)
    for unit in sorted(units, key=lambda unit: unit.kind == "statement"):
        has_no_timer = unit.kind != "function" or unit.key not in evidence.timers
        has_no_row = has_no_timer or unit.only_on == "candidate"
        state = standings[unit].state
        if (state == "measured" and has_no_row) or (state == "not run" and hides):
            yield unit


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


def loaded_more(cases: Iterable[SeenCase]) -> Iterator[tuple[str, str]]:
    """Yield each import that has grown for an unknown reason, with why it is unmeasured."""
    reason = "it takes longer, but also loads code for tests that do not pass on the baseline"
    for case in (case for case in cases if case.why_not == LOADS_MORE):
        yield case.label, f"{reason}. If that is why, name it with --accept"


def _standing(unit: Unit, evidence: Observed) -> Standing:
    if unit.file in evidence.foreign:
        return Standing("no effect")
    if unit.file in evidence.unbuilt:
        return Standing("unmeasured", "it is not built. Give the command for that as --setup")
    cases = evidence.running(unit)
    is_placed = unit.kind == "function" and unit.key in evidence.timers
    opened = evidence.opened is None or unit.file in evidence.opened
    if not is_placed and (opened or unit.kind in ("dependency", "setting")):
        cases = _standing_for(unit, evidence)
    if any(not case.why_not for case in cases):
        return Standing("measured")
    lost = [case for case in cases if case.why_not != SKIPPED]
    is_new = unit.only_on and not lost
    if evidence.unloaded and not (is_new or is_on_the_sidelines(unit.file)):
        file, error = next(iter(evidence.unloaded.items()))
        return Standing("unmeasured", f"{file} may run it, but does not load ({error}). Mend that")
    if lost:
        verb = "run" if is_placed else "are known to run"
        reason = f"only tests that {lost[-1].why_not} {verb} it, such as {lost[-1].label}"
        return Standing("unmeasured", f"{reason}. Give it a test that passes on both sides")
    if is_placed and unit.file in evidence.overlooked and not is_on_the_sidelines(unit.file):
        return Standing("unmeasured", evidence.overlooked[unit.file])
    return Standing("no effect" if unit.kind == "file" else "not run")


def _standing_for(unit: Unit, evidence: Observed) -> list[SeenCase]:
    """Any test may run an edit that has no timer, unless those that are seen to run it all fail.

    A test that the change breaks is seen to run some edit, and perhaps no other test runs that one.
    """
    users = evidence.users if unit.kind == "value" else ()
    using = [case for case in evidence.cases if not case.timers.isdisjoint(users)]
    if using and all(case.why_not for case in using):
        return using
    if evidence.broken and not using:
        return list(evidence.broken)
    return [case for case in evidence.cases if is_a_test(case.name)]
