"""Order effects: does a workload's result depend on what ran before it?"""

import math
from statistics import fmean

from benchproof.analysis import unpaired
from benchproof.analysis.view import Run
from benchproof.model.manifest import Rule
from benchproof.model.series import Series
from benchproof.model.wire.findings import OrderEffects, OrderRow, Support
from benchproof.stats.bootstrap import change_interval

SENSITIVE, UNCLEAR = "order_sensitive_candidate", "inconclusive"
INSUFFICIENT, STEADY = "insufficient_repetitions", "no_order_effect_detected"
_GRAVITY = (SENSITIVE, UNCLEAR, INSUFFICIENT, STEADY)
_ALWAYS = "It does not show which workload leaves the state behind, and only time is looked at."
_STORED = (
    "The two runs were taken at different times, so drift of the machine can look like an "
    "effect of order.",
    "Nothing was reset between workloads. `benchproof order --reset COMMAND` runs the full test.",
)
_PASSES = (
    "State that the reset command leaves in place affects both orders alike, and is not seen.",
)


def order_effects(
    baseline: Run, candidate: Run, support: Support, flags: list[Rule]
) -> OrderEffects:
    """Compare a run in a fixed order with one in a random order, given either way round."""
    fixed_is_baseline = is_fixed(baseline)
    fixed, shuffled = (baseline, candidate) if fixed_is_baseline else (candidate, baseline)
    full = fixed.manifest.kind == "order" and fixed.manifest.run_id == shuffled.manifest.run_id
    timings = {
        name: _timings(fixed, shuffled, name)
        for name, state in fixed.workloads.items()
        if support.usable
        and name in shuffled.workloads
        and not state.failures + shuffled.workloads[name].failures
    }
    tests = sum(map(len, timings.values()))
    alpha = (1 - fixed.manifest.confidence_percent / 100) / (tests or 1) if full else None
    rows = [
        min(
            (_row(fixed, shuffled, pair, flags, alpha) for pair in pairs),
            key=lambda row: (
                _GRAVITY.index(row.classification),
                -abs(row.mean_percent_change or 0),
            ),
        )
        for pairs in timings.values()
    ]
    classes = [row.classification for row in rows]
    return OrderEffects(
        support=support,
        status=min(classes, key=_GRAVITY.index, default="unsupported"),
        fixed_run_id=fixed.summary().run_id,
        random_run_id=shuffled.summary().run_id,
        fixed_is_baseline=fixed_is_baseline,
        supports_ordersage_test=full and INSUFFICIENT not in classes and bool(rows),
        reset_policy="command_before_each_pass" if full else "none_recorded",
        effect_method=unpaired.METHOD,
        effect_confidence_per_mille=unpaired.PER_MILLE,
        order_sensitive_workloads=classes.count(SENSITIVE),
        limits=[*(_PASSES if full else _STORED), _ALWAYS],
        rows=rows,
    )


def is_fixed(run: Run) -> bool:
    return run.acquisition(next(iter(run.workloads))).method in ("blocked", "fixed_passes")


def _timings(fixed: Run, shuffled: Run, workload: str) -> list[tuple[Series, Series]]:
    ours, theirs = fixed.workloads[workload].series, shuffled.workloads[workload].series
    pairs = [
        (one, theirs[name]) for name, one in ours.items() if one.metric == "time" and name in theirs
    ]
    return [pair for pair in pairs if pair[0].traits.gates] or pairs


def _row(
    fixed: Run, shuffled: Run, pair: tuple[Series, Series], flags: list[Rule], alpha: float | None
) -> OrderRow:
    series, name = pair[0], pair[0].workload
    before, after = series.values[fixed.side], pair[1].values[shuffled.side]
    means = [fmean(values) if values else None for values in (before, after)]
    change = 100 * (means[1] / means[0] - 1) if means[0] and means[1] else None
    low = high = p_value = None
    classification = INSUFFICIENT
    if change is not None and min(len(before), len(after)) >= unpaired.FEWEST_VALUES:
        low, high = change_interval(before, after)
        rules = fixed.workloads[name].entry.rules
        threshold, _ = (
            series.threshold(rules) if alpha else unpaired.threshold_of(series, rules, flags)
        )
        large = abs(math.log1p(change / 100)) >= math.log1p(threshold / 100)
        if alpha is None:
            classification = (SENSITIVE if low > 0 or high < 0 else UNCLEAR) if large else STEADY
        else:
            p_value = _kruskal_wallis(before, after)
            # Even samples that do not overlap at all need a certain size to pass the test.
            least = _kruskal_wallis([*range(len(before))], [-1.0 - n for n in range(len(after))])
            if least < alpha:
                classification = SENSITIVE if large and p_value < alpha else STEADY
    return OrderRow(
        workload=name,
        benchmark=series.benchmark,
        fixed_acquisition=fixed.acquisition(name),
        random_acquisition=shuffled.acquisition(name),
        fixed_count=len(before),
        random_count=len(after),
        fixed_mean_ns=means[0],
        random_mean_ns=means[1],
        mean_percent_change=change,
        effect_low_percent=low,
        effect_high_percent=high,
        p_value=p_value,
        classification=classification,
    )


def _kruskal_wallis(one: list[float], other: list[float]) -> float:
    from scipy.stats import kruskal

    return 1.0 if len({*one, *other}) == 1 else float(kruskal(one, other).pvalue)
