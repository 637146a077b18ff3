"""Holding our figures against those of the harness itself.

That is one run of each side, on a machine that may be noisy, so only a gross difference shows.
"""

import math
from collections.abc import Mapping
from statistics import median
from typing import Literal

from benchproof.analysis.unreached import by_evidence
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.manifest import SIDES, Side
from benchproof.model.metric import CUSTOM, is_speed
from benchproof.model.series import Series
from benchproof.stats.paired import spread

# Factors. Our samples start with colder caches and share a core with other rounds, which can
# double both sides' times and hide nothing.
_ABOVE, _BELOW, _APART = 1.4, 2.5, 1.2
_SHARE_OF_A_CHANGE, _SPREADS = 0.25, 2
_SLACK = {"count": 1, "bytes": 64}

Discrepancy = tuple[Literal["level", "change"], Literal["above", "below"]]
"""What differs from ours, both sides' figures or their change, and which way its cost lies."""


def auditable(series: Series) -> bool:
    """Whether it is a time of calls, or a figure that a harness prints beside one."""
    readings = series.latest.values()
    return not series.metric.startswith(CUSTOM) and any(
        r.traits or (r.metric == "time" and not r.pipeline) for r in readings
    )


def unaudited(state: WorkloadState) -> list[str]:
    """List the benchmarks that have had rounds but no audit, in the suite's order.

    One that runs the same code on both sides, and looks so, does not rest on our samples.
    """
    if state.audited is None or state.failures:
        return []
    timed = (s for s in state.deciding() if s.values["candidate"] and auditable(s))
    names = (s.origin for s in timed if s.origin not in state.audited and not by_evidence(s, state))
    return list(dict.fromkeys(names))


def discrepancies(
    series: Series, theirs: Mapping[Side, float], unseen_ns: float, leeway: float = 1
) -> set[Discrepancy]:
    """`unseen_ns` is the most that a long run may add to a call, and yet hide nothing."""
    rate = series.traits.higher_is_better and is_speed(series.unit)
    slack = unseen_ns if series.unit == "ns" else _SLACK.get(series.unit, 0)
    least = 1e-9 if is_speed(series.unit) else slack or 1e-9

    def cost(value: float) -> float:
        return 1 / max(value, least) if rate else max(value, least)

    ours = {side: sorted(map(cost, series.values[side])) for side in SIDES}
    found: set[Discrepancy] = set()
    if all(cost(theirs[side]) > (ours[side][-1] + slack) * _ABOVE * leeway for side in SIDES):
        found.add(("level", "above"))
    elif all(cost(theirs[side]) + least < ours[side][0] / _BELOW / leeway for side in SIDES):
        found.add(("level", "below"))
    pairs = [*zip(*(map(cost, series.values[side]) for side in SIDES), strict=True)]
    low, high = sorted(median(math.log((b + n) / (a + n)) for a, b in pairs) for n in (0, slack))
    change = math.log(cost(theirs["candidate"]) / cost(theirs["baseline"]))
    room = math.log(_APART * leeway) + _SHARE_OF_A_CHANGE * max(-low, high)
    room += _SPREADS * spread([math.log(b / a) for a, b in pairs])  # its one run is as noisy
    if not low - room <= change <= high + room:
        found.add(("change", "above" if change > high else "below"))
    elif min(low, change) > math.log(_APART):
        return set()  # both show the slowdown, whatever else they show
    return found
