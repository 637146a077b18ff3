"""Which cases deserve a closer look: those that grew, and those that show a function best.

All of this sees other runs than the verdict does, so a lucky growth spends no error rate.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from benchproof.evidence.cases import SKIPPED, Pair, SeenCase, why_not
from benchproof.model.tested import Observation, OneRun, is_a_test

Figures = tuple[float, float]


class Rise(NamedTuple):
    """A figure has grown if it has done so by both of these."""

    times: float
    more: float

    def holds(self, figures: Figures) -> bool:
        old, new = figures
        return new >= old * self.times and new - old >= self.more


# One run is noisy, so these let much through. A try then costs a few milliseconds.
_TIME, _CLEAR, _IMPORT = Rise(1.4, 250e3), Rise(1.3, 700e3), Rise(1.15, 15e6)
_WORK, _SOME_WORK, _TOUCHED = Rise(1.4, 50), Rise(1.1, 20), Rise(1.5, 1 << 20)
_OTHER_WORK = Rise(1.02, 20)  # a test that polls makes a few calls more or fewer
# These are for a try, and lie below the thresholds of the verdict.
_LATER, _FIRST, _OWN = Rise(1.15, 10e3), Rise(1.3, 700e3), Rise(1.1, 1e3)
_WEIGHTS = {"peak_memory": Rise(1.15, 48 << 10), "kept_memory": Rise(1.15, 1 << 10)}
_BEYOND_DOUBT, _MUCH, _DOUBLED = Rise(1.7, 1e6), Rise(1.3, 1e3), Rise(2, 1e3)
_NEIGHBOURS = 8
_LONG_NS, _DEAR_NS = 100e6, 2e9
_MOSTLY = 0.7


def times(pair: Pair, first: bool = True, timer: int | None = None) -> Figures:
    """Return both sides' times, of the whole case less the timers' cost, or of one function."""

    def of(run: OneRun) -> float:
        if timer is None:
            return run.untimed
        return run.functions[timer].time if timer in run.functions else 0

    old, new = (median(map(of, one.chosen_runs(first))) if one.runs else 0 for one in pair)
    return old, new


def grown(cases: Sequence[SeenCase]) -> list[SeenCase]:
    """Return the cases that may have regressed, the likeliest first. They come as they ran."""
    plain = _beside_neighbours([times(case.plain) for case in cases])
    followed = _beside_neighbours([times(case.followed) for case in cases])
    found = (
        case
        for case, first, second in zip(cases, plain, followed, strict=True)
        if _has_grown_otherwise(case)
        or (
            is_a_test(case.name) and (_CLEAR.holds(first) or any(map(_TIME.holds, (first, second))))
        )
    )
    return sorted(found, key=_suspicion, reverse=True)


def likeliest(cases: Iterable[SeenCase], count: int, by_time: bool) -> list[SeenCase]:
    """Return those that have grown most, if only a little. Only work shows that for sure."""
    tests = (case for case in cases if is_a_test(case.name) and not case.has_effects)
    chosen = (case for case in tests if by_time or is_busier(case))
    return sorted(chosen, key=_suspicion, reverse=True)[:count]


def best(
    timer: int, own_time: bool, seen: dict[SeenCase, Pair], first: bool, count: int
) -> list[SeenCase]:
    """Take in turn where a function has grown most, and where it is the most of a test.

    Each is measured by counts too, since a busy machine spoils the times of a single run.
    """
    whole = {case: times(pair, first) for case, pair in seen.items()}
    own = {c: times(p, first, timer) for c, p in seen.items()} if own_time else whole
    # A long test, or one with effects, is dear. It is worth that only if it shows something new.
    cheap = [c for c in seen if not (c.has_effects or is_long(c))]
    if not cheap or median(_ratio(own[c], 5e3) for c in cheap) < math.log(_TIME.times):
        cheap = list(dict.fromkeys([*cheap, *(c for c in seen if _LATER.holds(own[c]))]))
    cheap = cheap or sorted((c for c in seen if not c.has_effects), key=whole.__getitem__)[:1]
    scores: list[Callable[[SeenCase], float]] = [
        lambda case: (own[case][1] - own[case][0]) / whole[case][0],
        lambda case: min(own[case]) / max(whole[case]),
        lambda case: _ratio(own[case], 5e3),
        _more_work,
        lambda case: _calls(case.followed, timer) / (_work(case.followed)[0] or whole[case][0]),
    ]
    orders = (sorted(cheap, key=score, reverse=True) for score in scores)
    in_turn = (case for row in zip(*orders, strict=True) for case in row)
    # No time of a run or two can speak against a count, so the busiest is sure of its place.
    busiest = sorted(filter(is_busier, cheap), key=_more_work, reverse=True)[:1]
    return list(dict.fromkeys([*busiest, *in_turn]))[:count]


def has_grown_in(case: SeenCase, tried: Pair, timer: int, first: bool) -> bool:
    return is_busier(case) or _OWN.holds(times(tried, first, timer))


def is_busier(case: SeenCase) -> bool:
    return _SOME_WORK.holds(_work(case.followed))


def does_the_same_work(case: SeenCase) -> bool:
    old, new = _work(case.followed)
    return old > 0 and not _OTHER_WORK.holds((old, new))


def is_long(case: SeenCase) -> bool:
    """Either run may have added to it: the counting, or a fixture that it shares."""
    return min(max(times(case.plain)), max(times(case.followed)) or math.inf) > _LONG_NS


def for_a_plain_run(cases: Sequence[SeenCase], unplaced: bool) -> list[SeenCase]:
    """Return those that a second run, without timers, could show to have changed.

    Any test may feel an edit that is `unplaced`, or that runs outside the tests.
    """
    passed = [case for case in cases if not case.why_not]
    everything, suspects = unplaced or runs_outside_tests(cases), set(grown(passed))
    # One run times a long test well enough, and such tests often take most of a suite's time.
    long = {case: times(case.plain) for case in passed if is_long(case) and case not in suspects}
    steady = {c for c, (old, new) in long.items() if new < old * _SOME_WORK.times}
    steady = {case for case in steady if not feels_the_timers(case)}
    steady = steady if sum(long[case][0] for case in steady) > _DEAR_NS else set()

    def may_have_changed(case: SeenCase) -> bool:
        if case.why_not:
            return case.why_not != SKIPPED or case.does_not_load
        is_reached = everything or case.timers or case.followed[1].starts_a_process
        return case in suspects or (bool(is_reached) and case not in steady)

    return list(filter(may_have_changed, cases))


def has_a_larger_input(own: Pair, crossed: Observation) -> bool:
    """Whether a test's growth in the edited functions comes mostly from its own data or fixtures.

    Each side has run its `own` version of it. `crossed` is the candidate's version on the old code.
    """
    old, new, both = (sum(run.edited for run in one.runs[:1]) for one in (*own, crossed))
    return _MUCH.holds((old, new)) and _MUCH.holds((old, both)) and both - old >= (new - old) / 2


def loads_more_slowly(pair: Pair) -> bool:
    return _IMPORT.holds(times(pair))


def runs_outside_tests(cases: Iterable[SeenCase]) -> bool:
    return any(case.timers for case in cases if not is_a_test(case.name))


def dear_and_sure(suspects: Sequence[SeenCase]) -> list[SeenCase]:
    """Return those that both runs show to be far slower, if together they take long."""
    sure = [case for case in suspects if is_doubted(case, tried=True)]
    return cheapest(sure) if sum(times(case.plain)[1] for case in sure) > _DEAR_NS / 2 else []


def cheapest(suspects: Sequence[SeenCase]) -> list[SeenCase]:
    """Leave out the long ones, if a short one does much more work and so will probably do."""
    short = [case for case in suspects if not is_long(case)]
    return short if any(_WORK.holds(_work(case.followed)) for case in short) else [*suspects]


def feels_the_timers(case: SeenCase) -> bool:
    cost = max((run.timers_ns for one in case.followed for run in one.runs), default=0)
    return case.disturbed or cost > min(times(case.plain)) / 10


def is_distorted(tried: Pair, first: bool) -> bool:
    """Whether the timers are much of a growth, as where a small function calls itself."""
    costs = [median(run.timers_ns for run in one.chosen_runs(first)) for one in tried]
    old, new = times(tried, first)
    return costs[1] - costs[0] > (new - old) / 10


def needs_weighing(case: SeenCase) -> bool:
    old, new = (one.touched for one in case.plain)
    return _TOUCHED.holds((old, new))


def more_queries(pair: Pair) -> float:
    old, new = (median(one.queries.counts) if one.queries else 0 for one in pair)
    return new - old


def looks_slower(case: SeenCase, tried: Pair) -> list[bool]:
    """Say in which runs a try shows a growth: True for the first, and False for the later ones."""
    first, later = times(tried), times(tried, first=False)
    if not is_a_test(case.name):
        return [True] * _IMPORT.holds(first)
    if not all(one.runs[1:] for one in tried):
        return [True] * Rise(_LATER.times, _FIRST.more).holds(first)
    # A first run is noisy, so a plain run must have shown that growth too.
    of_its_own = _is_far_more(first, later) or not _LATER.holds(later)
    seen_before = any(_TIME.holds(times(pair)) for pair in (case.plain, case.followed))
    return [False] * _LATER.holds(later) + [True] * (
        _FIRST.holds(first) and of_its_own and seen_before
    )


def shows_in_later_runs(tried: Pair, timer: int) -> bool:
    """Whether those must judge a function, although its test looks slower only in its first run.

    That may be the test's noise, and a first run's coarse threshold would pass the function.
    """
    first, later = times(tried, True, timer), times(tried, False, timer)
    return _DOUBLED.holds(later) or (_OWN.holds(later) and not _is_far_more(first, later))


def _is_far_more(first: Figures, later: Figures) -> bool:
    return first[1] - first[0] > 2 * (later[1] - later[0])


def looks_heavier(tried: Pair) -> bool:
    old, new = (one.memory for one in tried)
    known = (name for name in _WEIGHTS if name in old and name in new)
    return any(_WEIGHTS[name].holds((max(old[name], 0), new[name])) for name in known)


def is_much_slower(tried: Pair, timer: int | None) -> bool:
    return _MUCH.holds(times(tried, False, timer))


def is_slower(plain: Pair) -> bool:
    """A test that cannot be compared may be."""
    return bool(why_not(plain)) or _TIME.holds(times(plain))


def is_doubted(case: SeenCase, tried: bool) -> bool:
    """Whether both plain runs say so clearly that it has grown, that no try can clear it."""
    (old, new), growth = times(case.followed), _BEYOND_DOUBT if tried else _TIME
    agrees = case.disturbed or Rise(_LATER.times, growth.more).holds((old, new))
    return is_a_test(case.name) and agrees and growth.holds(times(case.plain))


def has_moved(case: SeenCase, cases: Iterable[SeenCase]) -> bool:
    """Whether another case has lost the work that it has gained, as when a cache fills later."""
    old, new = _work(case.followed)
    gained, lost = new - old, (old - new for old, new in (_work(c.followed) for c in cases))
    return gained >= _WORK.more and any(gained * _MOSTLY <= one <= gained / _MOSTLY for one in lost)


def shares(pair: Pair, first: bool) -> dict[int, float]:
    """Return each timer's share, without the timers inside it, of the growth of a case."""
    old, new = times(pair, first)
    runs = [one.chosen_runs(first) for one in pair]

    def own(timer: int, runs: Sequence[OneRun]) -> float:
        return median([r.functions[timer].own if timer in r.functions else 0 for r in runs] or [0])

    timers = {timer for side in runs for run in side for timer in run.functions}
    return {t: (own(t, runs[1]) - own(t, runs[0])) / (new - old) for t in timers if new > old}


def is_due_to(case: SeenCase, timers: Collection[int]) -> bool:
    return sum(share for t, share in shares(case.followed, True).items() if t in timers) >= _MOSTLY


def _beside_neighbours(figures: list[Figures]) -> Iterator[Figures]:
    """A CPU is slow for many tests in a row, so only what outgrows its neighbours stands out."""
    ratios = [new / old if old and new else 1 for old, new in figures]
    for at, (old, new) in enumerate(figures):
        around = ratios[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
        yield old, new / max(median(around), 1) if len(around) > _NEIGHBOURS else new


def _has_grown_otherwise(case: SeenCase) -> bool:
    """Whether it has done so in both runs, like its neighbours or not, or in more than its time."""
    plain, followed = times(case.plain), times(case.plain if case.disturbed else case.followed)
    if not is_a_test(case.name):  # the very first import also compiles
        return _IMPORT.holds(plain)
    both = (plain, followed)
    slower = all(map(_LATER.holds, both)) and any(map(_TIME.holds, both))
    busier = _WORK.holds(_work(case.plain if case.disturbed else case.followed))
    return slower or busier or needs_weighing(case) or more_queries(case.followed) > 0


def _suspicion(case: SeenCase) -> float:
    by_time = min(_ratio(times(pair), 50e3) for pair in (case.plain, case.followed))
    return by_time + 2 * _more_work(case) + more_queries(case.followed)


def _more_work(case: SeenCase) -> float:
    return _ratio(_work(case.followed), 100)


def _calls(pair: Pair, timer: int) -> int:
    return sum(run.functions[timer].calls for run in pair[0].runs if timer in run.functions)


def _work(pair: Sequence[Observation]) -> Figures:
    return (0, 0) if min(one.work for one in pair) < 0 else (pair[0].work, pair[1].work)


def _ratio(figures: Figures, slack: float) -> float:
    """Return the logarithm of the growth. The slack keeps tiny figures from coming first."""
    return math.log((max(figures[1], 0) + slack) / (max(figures[0], 0) + slack))
