"""Which larger inputs cost the candidate more than the baseline, from the curves of both.

As with all suspects, rounds then decide about a time. They see other runs than these.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple

from benchproof.evidence.cases import Pair, SeenCase
from benchproof.model.tested import STEEPER, Grown, Observation, OneRun, is_a_test

_MOST_TESTS, _MOST_PLACES, _QUICK_NS, _MOST_NS = 60, 3, 30e6, 300e6
_SUSPECT_TIMES, _MOST_SUSPECTS = 2.5, 4
_IF_STEEPER, _PLAINLY, _IF_ALIKE = 3, 8, 10  # times the baseline's cost
_SHOWS_TIMES, _A_PART_OF_IT = 1.5, 0.1


class _Cost(NamedTuple):
    metric: str
    of: Callable[[OneRun], float]
    """It gives 0 for a run in which this was not measured."""
    suspect: float
    """So much more deserves a closer look."""
    least: float
    times: float
    """A finding costs at least so much, and so many times what the baseline does."""

    def curve(self, one: Observation) -> list[float]:
        return list(takewhile(bool, map(self.of, one.runs)))


_COSTS = (
    _Cost("queries", lambda run: run.queries.counts[0] if run.queries else 0, 10, 50, _IF_STEEPER),
    _Cost("time", attrgetter("untimed"), 1e6, 10e6, _IF_STEEPER),
    # Lists grow in steps, which can make one side's curve look steeper.
    _Cost("peak_memory", attrgetter("peak"), 50e3, 1e6, _IF_ALIKE),
)


class Divergence(NamedTuple):
    """The place on a pair of curves at which the candidate is to be proved worse."""

    metric: str
    at: int
    costs: tuple[list[float], list[float]]
    powers: tuple[float, float]
    """Each side's cost grows with this power of the size."""
    timer: int
    """That of the likeliest edited function."""
    is_its_cause: bool
    """Otherwise the cost may well lie in code that has no clock, such as a new function."""


def sources(cases: Sequence[SeenCase]) -> list[SeenCase]:
    """Return quick tests of every edited function, from few files, the likeliest first.

    A test that fails, or was edited, has values too. It is often the very test of the edit.
    """
    by_name = {case.name: case for case in reversed(cases) if is_a_test(case.name)}.values()
    ran = (c for c in reversed(by_name) if all(one.runs for one in (*c.plain, *c.followed)))
    usable = [c for c in ran if not (c.disturbed or c.has_effects) and _ns(c) < _MOST_NS]
    timers = sorted({timer for case in usable for timer in case.timers})
    ranks: dict[SeenCase, int] = {}
    for timer in timers:
        own = [case for case in usable if timer in case.timers]
        own = [case for case in own if _ns(case) < _QUICK_NS] or [min(own, key=_ns)]
        own.sort(key=partial(_share, timer), reverse=True)
        # Where the work has changed most unlike the rest, the edit takes a path of its own.
        own = [*dict.fromkeys([own[0], min(own, key=_more_work), max(own, key=_more_work), *own])]
        places = [*dict.fromkeys(case.place[1] for case in own)][:_MOST_PLACES]
        for rank, case in enumerate(case for case in own if case.place[1] in places):
            ranks[case] = min(rank, ranks.get(case, rank))
    found, spent = [], 0.0
    for case in sorted(ranks, key=ranks.__getitem__)[:_MOST_TESTS]:
        if not ranks[case] or spent + _ns(case) <= _MOST_NS:
            found.append(case)
            spent += _ns(case)
    return found


def _share(timer: int, case: SeenCase) -> float:
    """A test that works a function hard probably has the values that it is for."""
    runs = (run for one in case.followed for run in one.runs if timer in run.functions)
    return min((run.functions[timer].own + 1) / run.untimed for run in runs)


def _more_work(case: SeenCase) -> float:
    old, new = (max(one.work, 1) for one in case.followed)
    return new / old


def _ns(case: SeenCase) -> float:
    return max(run.time for one in case.plain for run in one.runs)


def suspects(pairs: Iterable[Pair]) -> list[Pair]:
    """Return the pairs of a search that deserve a closer look: each function's likeliest, and
    then a few more. Or else one function's would crowd out another's.
    """
    curves = filter(_are_curves, pairs)
    excess = ((max(_excess(*pair, cost) for cost in _COSTS), pair) for pair in curves)
    ranked = [p for times, p in sorted(excess, key=lambda one: -one[0]) if times >= _SUSPECT_TIMES]
    causes = [_likeliest(*_ended(pair, len(pair[1].runs)))[0] for pair in ranked]
    order = sorted(range(len(ranked)), key=lambda at: causes[at] in causes[:at])
    return [ranked[at] for at in order[: max(len({*causes}), _MOST_SUSPECTS)]]


def _are_curves(pair: Pair) -> bool:
    shared = pair[1].runs[: len(pair[0].runs)]
    return all(one.runs[1:] for one in pair) and any(run.functions for run in shared)


def _excess(old: Observation, new: Observation, cost: _Cost) -> float:
    """A side stops early only if its time grows no faster than the size."""
    assert new.grown
    before, after = cost.curve(old), cost.curve(new)
    if (at := min(len(before), len(after)) - 1) < 1:
        return 0
    expected = before[at] * new.grown.n[len(after) - 1] / new.grown.n[at]
    return after[-1] / expected if after[-1] - expected >= cost.suspect else 0


def gap(pair: Pair) -> Divergence | None:
    """Judge a closer look."""
    gaps = (_gap(pair, cost) for cost in _COSTS if _are_curves(pair))
    return next(filter(None, gaps), None)


def _gap(pair: Pair, cost: _Cost) -> Divergence | None:
    """A candidate that answers otherwise may well do more work for it."""
    (old, new), (before, after) = (one.grown for one in pair), map(cost.curve, pair)
    ratios = [b / a for a, b in zip(before, after, strict=False)]
    long = [at for at in range(1, len(ratios)) if after[at] >= cost.least]
    if not (long and old and new):
        return None
    at = next((at for at in long if ratios[at] >= max(_PLAINLY, cost.times)), long[-1])
    powers, answers = (_power(old, before), _power(new, after)), (old.answers[at], new.answers[at])
    was_stopped = answers[1] is None
    is_steeper = powers[1] - powers[0] >= STEEPER or was_stopped
    is_alike = answers[0] == answers[1]
    ends = [(answer or "returns").partition(" ")[0] for answer in answers]
    if new.is_inner:
        holds = is_steeper and ends[0] == "returns" and (is_alike or was_stopped)
    elif is_steeper:
        holds = is_alike or was_stopped or ends == ["returns", "returns"]
    else:
        holds = is_alike and ratios[-1] >= max(_IF_ALIKE, ratios[0] * _IF_STEEPER)
    if not holds or ratios[at] < cost.times:
        return None
    runs = _ended(pair, at)
    timer, is_its_cause = _likeliest(*runs)[0], _has_a_cause(*runs, cost.metric)
    return Divergence(cost.metric, at, (before, after), powers, timer, is_its_cause)


def _power(grown: Grown, costs: list[float]) -> float:
    """Small sizes show fixed costs, and one step of a flat curve shows noise."""
    last = len(costs) - 1
    first = last - 2 if last > 2 and costs[last] < costs[last - 1] * _PLAINLY else last - 1
    return math.log(costs[last] / costs[first], grown.sizes[last] / grown.sizes[first])


def _ended(pair: Pair, at: int) -> tuple[OneRun, OneRun]:
    """Return the runs at this size or, if the candidate was stopped there, at the nearest."""
    both = list(zip(pair[0].runs, pair[1].runs, strict=False))
    return next(one for one in (*both[at::-1], *both[at:]) if one[1].functions)


def _likeliest(old: OneRun, new: OneRun) -> tuple[int, float]:
    """Return the timer whose own time has grown most, and by how much."""
    before = {timer: spent.own for timer, spent in old.functions.items()}
    growths = {timer: spent.own - before.get(timer, 0) for timer, spent in new.functions.items()}
    return max(growths.items(), key=itemgetter(1))


def _has_a_cause(old: OneRun, new: OneRun, metric: str) -> bool:
    """Only a growth in time tells functions apart. Without one, just one of them must have run."""
    has_clocks = any(spent.time for spent in new.functions.values())
    if metric == "time" and has_clocks and new.untimed >= old.untimed * _SHOWS_TIMES:
        return _likeliest(old, new)[1] >= (new.untimed - old.untimed) * _A_PART_OF_IT
    return len(new.functions) == 1
