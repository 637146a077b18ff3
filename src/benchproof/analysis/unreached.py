"""The rows of what the change does not reach, or hardly. A short timing guards that."""

import math
from statistics import median

from msgspec.structs import replace

from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Comparison
from benchproof.model.manifest import SIDES
from benchproof.model.metric import CUSTOM, is_speed
from benchproof.model.series import Series


def by_evidence(series: Series, state: WorkloadState) -> Comparison | None:
    """Judge an unreached series. Return None if it is reached, or differs too much for that."""
    basis, method, rules = state.basis(series), state.method, state.entry.rules
    looks = {side: [value] for side, value in series.looks.items()}
    before, after = map((series.values if series.values["candidate"] else looks).get, SIDES)
    if not (basis and before and after and series.on_both_sides):
        return None
    percent, gates = series.threshold(rules)
    baseline, change = median(before), median(method.changes(before, after))
    floor = max(series.floor(rules, method.floors) or 0, series.traits.floor)
    limit = method.threshold(percent, floor, baseline)
    own = series.metric.startswith(CUSTOM)  # which may come from code outside the benchmark
    # A process's memory is steady, so it is held to its threshold.
    if basis == "small_edit" and series.benchmark and not series.traits.least_percent:
        rounds, coarse = method.small_edit
        if len(series.values["candidate"]) < rounds:
            return None
        limit = max(limit, coarse) if is_speed(series.unit) else limit
    elif (series.benchmark is not None and not own) or is_speed(series.unit):
        noisy = basis == "moved_code" or series.traits.least_percent
        limit = max(limit, method.gross[bool(noisy or not series.values["candidate"])])
    row = Comparison(
        workload=series.workload,
        benchmark=series.benchmark,
        key=series.key,
        metric=series.metric,
        unit=series.unit,
        baseline=baseline,
        candidate=baseline,
        percent_change=0,
        mean_percent_change=0,
        verdict="unchanged",
        higher_is_better=series.traits.higher_is_better,
        rounds=len(series.values["candidate"]),
        design=state.choice.design if state.choice else "",
        threshold_percent=percent,
        gates=gates,
        rests_on=basis,
        look_percent=100 * math.expm1(change),
        group=series.group,
    )
    if abs(change) < limit:
        return row
    if own and not (gates or series.values["candidate"]):  # it will get no rounds
        seen = {"candidate": after[0], "percent_change": row.look_percent if baseline else None}
        return replace(row, verdict="inconclusive", rests_on=None, look_percent=None, **seen)
    return None
