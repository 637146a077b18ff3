"""How far a trend is today from its best earlier level, and which steps still account for that.

Only changes that were found count, since the points wander by themselves. A change for the better
undoes the steps whose lines it takes back. Where git shows none, it is taken to undo those that are
as large together, or else a part of one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, dropwhile

from msgspec.structs import replace

from benchproof.model.history import Change, Trend

_MOST_TOGETHER, _NEWEST = 3, 12
_LEAST_TOLERANCE = 0.01
REVERTED = 0.9  # of a commit's edited lines

Undone = Callable[[Change, Change], float]
"""Gives the share of a step's edited lines that a later change has taken back."""


@dataclass(eq=False)
class _Debt:
    at: int
    size: float
    """The size is a logarithm."""
    amount: float
    """The amount is in the trend's unit."""
    doubt: float
    """Its size may be off by so much."""
    undone: float = 0
    """The share of its lines that the latest change for the better has taken back."""


def standing(trend: Trend, undone: Undone = lambda *_: 0) -> Trend:
    least = max(math.log1p(trend.threshold_percent / 100), _LEAST_TOLERANCE)
    values = {point.commit: point.value for point in trend.points}
    changes, debts, best = list(trend.changes), list[_Debt](), None
    for at, change in enumerate(trend.changes):
        old, new = (values.get(commit) for commit in (change.since, change.commit))
        amount = abs(new - old) if old and new else math.nan
        step = _Debt(at, _size(change, old, new), amount, _doubt(change))
        if change.worse:
            best = best if debts else change.since
            debts.append(step)
            continue
        for debt in debts:
            debt.undone = undone(trend.changes[debt.at], change)
        before, debts = debts, _after(debts, step, least, new or 0)
        for debt in (debt for debt in before if debt not in debts):
            changes[debt.at] = replace(changes[debt.at], fixed_by=change.commit)
    sign = -1 if trend.higher_is_better else 1
    if debts and best:
        _follow_the_points(debts, trend, best, sign)
    for debt in debts:
        change, left = changes[debt.at], _percent(sign * debt.size)
        whole = change.percent_change
        if whole is not None and abs(_size(change, None, None) - debt.size) >= least:
            changes[debt.at] = replace(change, left_percent=left)
    if not debts:
        return replace(trend, changes=changes)
    from_zero = any(changes[debt.at].percent_change is None for debt in debts)
    total = None if from_zero else _percent(sign * sum(debt.size for debt in debts))
    return replace(trend, changes=changes, best_commit=best, since_best_percent=total)


def _follow_the_points(debts: list[_Debt], trend: Trend, best: str, sign: int) -> None:
    """A large step is proved in few rounds, so an anchor may know its size better."""
    old = next((point.value for point in trend.points if point.commit == best), 0)
    new = trend.points[-1].value
    since = dropwhile(lambda change: change.since != best, trend.changes)
    doubt = sum(map(_doubt, since))
    total, seen = sum(debt.size for debt in debts), sign * math.log(new / old) if old and new else 0
    if total > 0 and seen > 0 and abs(seen - total) < doubt:
        _scaled(debts, seen)


def _after(debts: list[_Debt], gain: _Debt, least: float, level: float) -> list[_Debt]:
    """Return the debts left after a gain. They add up to the distance from the best level."""
    if reverted := [debt for debt in debts if debt.undone >= REVERTED]:
        return _after_a_revert(debts, reverted, gain, least, level)
    total = sum(debt.size for debt in debts) - gain.size
    if total < least:
        return []
    newest = debts[::-1][:_NEWEST]
    groups = (some for n in range(_MOST_TOGETHER) for some in combinations(newest, n + 1))
    # A revert takes back a share of the time, or an amount of it.
    misses = {
        some: min(
            abs(sum(debt.size for debt in some) - gain.size)
            / max(least, math.hypot(*(debt.doubt for debt in (*some, gain)))),
            abs(sum(debt.amount for debt in some) - gain.amount) / (least * level or math.nan),
        )
        for some in groups
        if len(some) < len(debts)
    }
    if fitting := [some for some, miss in misses.items() if miss < 1]:
        undone = min(fitting, key=lambda some: (len(some), misses[some]))
        left = [debt for debt in debts if debt not in undone]
    else:
        left = _partly_undone(debts, gain.size, least)
    return _scaled(left, total)


def _after_a_revert(
    debts: list[_Debt], reverted: list[_Debt], gain: _Debt, least: float, level: float
) -> list[_Debt]:
    """Lines that were rewritten are gone too, so the gain must also be as large as the steps."""
    left = [debt for debt in debts if debt not in reverted]
    doubt = sum(debt.doubt for debt in (*reverted, gain))
    short = sum(debt.size for debt in reverted) - gain.size
    owed = sum(debt.amount for debt in reverted) - gain.amount
    if short > doubt + least and not (left and owed <= (doubt + least) * (level + gain.amount)):
        kept = _partly_undone(reverted, gain.size, least)
        return [debt for debt in debts if debt in left or debt in kept]
    for debt in left:
        debt.doubt += doubt
    if abs(short) <= doubt + least:
        return left
    total = short + sum(debt.size for debt in left)
    return _scaled(left, total) if total >= least else []


def _scaled(debts: list[_Debt], total: float) -> list[_Debt]:
    scale = total / (sum(debt.size for debt in debts) or 1)
    for debt in debts:
        debt.size *= scale
    return debts


def _partly_undone(debts: list[_Debt], gain: float, least: float) -> list[_Debt]:
    """Take the gain from the smallest step that is large enough, or else from the largest ones."""
    enough = sorted((debt for debt in debts if debt.size >= gain), key=lambda debt: debt.size)
    for debt in enough or sorted(debts, key=lambda debt: -debt.size):
        taken = min(debt.size, gain)
        debt.amount *= 1 - taken / (debt.size or 1)
        debt.size, gain = debt.size - taken, gain - taken
    return [debt for debt in debts if debt.size >= least] or [max(debts, key=lambda d: d.size)]


def _doubt(change: Change) -> float:
    low, high = change.low_percent, change.high_percent
    return math.log((100 + high) / (100 + low)) / 2 if low and high and low > -100 else 0


def _size(change: Change, old: float | None, new: float | None) -> float:
    """Counts may be zero. As in a verdict, that is taken as a half."""
    if change.percent_change is not None and change.percent_change > -100:
        return abs(math.log1p(change.percent_change / 100))
    return abs(math.log(new or 0.5) - math.log(old or 0.5))


def _percent(size: float) -> float:
    return 100 * math.expm1(min(size, 300))
