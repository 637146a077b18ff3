"""The two sides of one series that was measured in rounds."""

import math
from collections.abc import Sequence
from statistics import median

from benchproof.analysis.findings import directed
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Comparison, Parts
from benchproof.model.manifest import SIDES
from benchproof.model.series import Series
from benchproof.stats.paired import Bound, Facts, Judgement


def compare(
    series: Series,
    state: WorkloadState,
    alpha: float,
    facts: Facts,
    own_percent: float | None = None,
) -> Comparison:
    """`own_percent` takes the place of the threshold that the rules give."""
    assert state.choice
    percent, gates = series.threshold(state.entry.rules)
    percent = own_percent or percent
    before, after = series.values["baseline"], series.values["candidate"]
    method = state.method
    baseline, candidate = (method.typical(values, facts.counted) for values in (before, after))
    if series.solo:
        baseline = median(old for old, _ in series.solo)
    changes = method.changes(before, after)
    floor = series.floor(state.entry.rules, method.floors) or 0
    own_floor = series.traits.floor if series.floor(state.entry.rules, ()) is None else 0
    threshold = method.threshold(percent, max(floor, own_floor), baseline)
    judgement = method.judge(changes, threshold, alpha, facts)
    asked = own_percent or series.asked(state.entry.rules)[0]
    if method.proves_finer and series.metric == "time" and asked < percent:
        # The same interval must exclude 0, so this spends no more of the error rate.
        fine = method.judge(changes, method.threshold(asked, floor, baseline), alpha, facts)
        if fine.verdict == "regressed" and judgement.verdict != "regressed" and not fine.tail:
            judgement, percent = fine, asked
    verdict, interval = judgement.verdict, judgement.interval
    more_rounds = (
        method.more_rounds(changes, threshold, alpha, facts) if verdict == "inconclusive" else None
    )
    if verdict != "inconclusive" and method.is_within_floor(baseline, candidate, floor):
        verdict = "unchanged"
    if state.doubt and series.metric == "time":
        verdict, interval, more_rounds = "inconclusive", None, None
    bound = Bound(None, close_enough=True)
    coarsely = facts.solo is not None or asked < percent
    if verdict == "inconclusive" or (verdict == "unchanged" and coarsely):
        trusted = [] if state.doubt and series.metric == "time" else changes
        finer = math.log1p(asked / 100) if series.metric == "time" and asked < percent else None
        bound = method.at_most(trusted, threshold, facts := facts._replace(asked=finer))
        if series.as_built and not bound.close_enough:  # what it does as built is a bound too
            as_built = method.at_most(series.as_built, threshold, facts._replace(means=()))
            bound = as_built if as_built.close_enough else bound
        if series.obeys and bound.change is not None:  # a pass asks no more than it can show
            fair = bound.change < math.log1p(series.traits.least_percent / 100)
            bound = bound._replace(close_enough=bound.close_enough or fair)
    from_zero = baseline == 0 and candidate > 0
    if baseline and candidate:
        # Two separate medians would bring back the noise that pairing removed, and contradict the
        # change.
        candidate = baseline * math.exp(judgement.median)

    def shown(change: float) -> float | None:
        if from_zero:
            return None
        return -100.0 if baseline and not candidate else 100 * math.expm1(change)

    return Comparison(
        workload=series.workload,
        benchmark=series.benchmark,
        key=series.key,
        metric=series.metric,
        unit=series.unit,
        baseline=baseline,
        candidate=round(candidate, 3),
        percent_change=shown(judgement.median),
        low_percent=shown(interval[0]) if interval else None,
        high_percent=shown(interval[1]) if interval else None,
        verdict=directed(verdict, series.traits),
        higher_is_better=series.traits.higher_is_better,
        rounds=len(changes) + len(series.solo or ()),
        design="serial" if series.own_way else state.choice.design,
        threshold_percent=percent,
        gates=gates,
        mean_percent_change=shown(judgement.mean),
        tail=judgement.tail and verdict != "inconclusive",
        more_rounds=more_rounds,
        at_most_percent=None if bound.change is None else 100 * math.expm1(bound.change),
        wide_open=verdict == "inconclusive" and not bound.close_enough,
        group=series.group,
        parts=None if facts.solo is None else _parts(state, facts.solo, judgement),
    )


def _parts(state: WorkloadState, solo: Sequence[float], judgement: Judgement) -> Parts:
    times, work = (state.series[None, metric].values for metric in ("time", "cpu_time"))
    old, new = (
        median(cpu / (time or 1) for cpu, time in zip(work[side], times[side], strict=True))
        for side in SIDES
    )
    ends = [100 * math.expm1(end) for end in judgement.solo_interval or ()]
    return Parts(
        work_percent=100 * math.expm1(median(state.method.changes(*map(work.__getitem__, SIDES)))),
        baseline_cpus=old,
        candidate_cpus=new,
        solo_rounds=len(solo),
        solo_percent=100 * math.expm1(median(solo)) if solo else None,
        solo_low_percent=min(ends, default=None),
        solo_high_percent=max(ends, default=None),
        needs=judgement.needs,
    )
