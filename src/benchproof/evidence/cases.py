"""One test, import or start-up, as both sides ran it once each."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from benchproof.agent.policy import FAILED, UNLOADED
from benchproof.change.units import Unit
from benchproof.model.tested import BROKEN_BY_THE_CHANGE, Observation

Pair = tuple[Observation, Observation]
"""The baseline's and the candidate's. One that a side has not reported has no runs."""
SKIPPED, EDITED, ALWAYS_FAIL = "are skipped", "were edited", "fail on both sides"
LOADS_MORE = "load more than on the baseline"


@dataclass(frozen=True, eq=False)
class SeenCase:
    label: str
    name: str
    """What its runner calls it. Two versions of a test share that, and differ in their labels."""
    version: int
    plain: Pair
    """A run without timers, if it has needed one, or else the same as `followed`."""
    followed: Pair
    """The first run, which had timers and counted the work."""
    edited: bool = False
    """Each side ran another text of it, or the candidate's has a larger input."""
    loads_more: bool = False
    """It is an import or a start-up, and has grown beside tests that only the candidate passes."""

    @cached_property
    def why_not(self) -> str | None:
        """Why its sides cannot be compared, in words that follow `tests that`."""
        unlike = EDITED if self.edited else LOADS_MORE if self.loads_more else None
        return why_not(self.plain) or unlike

    @property
    def does_not_load(self) -> bool:
        return any(one.problem == UNLOADED for one in self.plain)

    @property
    def disturbed(self) -> bool:
        """It passes only without the timers."""
        return not self.why_not and bool(why_not(self.followed))

    @cached_property
    def timers(self) -> set[int]:
        """Those that either side has entered."""
        return {timer for one in self.followed for run in one.runs for timer in run.functions}

    @cached_property
    def place(self) -> tuple[int, str]:
        """Its version, and its file if its name begins with that."""
        return self.version, "".join(re.split(" > |::", self.name)[:-1][:1])

    @property
    def has_effects(self) -> bool:
        return any(one.has_effects for one in self.followed)


@dataclass(frozen=True)
class Observed:
    """All that the plain runs of one workload have shown."""

    timers: Mapping[str, int] = field(default_factory=dict)
    """The numbers of the timers, by the keys of their functions."""
    cases: Sequence[SeenCase] = ()
    opened: Collection[str] | None = ()
    """The edited files that were opened or built. None if that is not known."""
    unloaded: Mapping[str, str] = field(default_factory=dict)
    """The candidate's files of tests that do not load, each with its error."""
    unbuilt: Collection[str] = ()
    """The edited sources that must be built, and that nothing builds."""
    foreign: Collection[str] = ()
    """The edited files that are for other workloads to cover."""
    overlooked: Mapping[str, str] = field(default_factory=dict)
    """The edited files that other tests may run, each with the reason why those are left out."""
    users: Collection[int] = ()
    """The timers of the functions that are not edited, but use an edited value."""
    broken: Sequence[SeenCase] = ()
    """The tests that pass on the baseline, and fail on the candidate as it stands."""

    def running(self, unit: Unit) -> list[SeenCase]:
        """A test that fails, and of which the timers could tell nothing, may run any function."""
        if (timer := self.timers.get(unit.key)) is None:
            return []
        unknown = [c for c in self.cases if c.why_not and not any(one.runs for one in c.followed)]
        return [case for case in self.cases if timer in case.timers] + unknown


def why_not(pair: Pair) -> str | None:
    old, new = (one.problem == FAILED for one in pair)
    if old or new:
        both = ALWAYS_FAIL if new else "fail on the baseline"
        return both if old else BROKEN_BY_THE_CHANGE
    ran = [bool(one.runs) and not one.problem for one in pair]
    return None if all(ran) else "run on one side only" if any(ran) else SKIPPED
