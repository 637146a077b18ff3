"""Which few tests show each edited function best."""

from collections.abc import Mapping
from statistics import median

from benchproof.agent.repeating import FAILS
from benchproof.model.tested import BROKEN_BY_THE_CHANGE, Observation

Seen = Mapping[str, Observation]

_LONGEST_NS, _PATIENT_NS = 30e6, 2e9
_SUSPICIOUS, _LIKELY, _MOST_QUERYING = 1.25, 40, 200


def why_not(old: Observation | None, new: Observation | None) -> str | None:
    """A test that waits only on the candidate may show just what is wrong with that."""
    if new and new.problem == FAILS and not (old and old.problem == FAILS):
        return BROKEN_BY_THE_CHANGE
    if old is None or new is None:
        return "run on one side only"
    if old.problem == FAILS:
        return "fail on both sides" if new.problem == FAILS else "fail on the baseline"
    if problem := old.problem or new.problem:
        return problem
    if old.waits:
        return "mostly wait"
    return "take too long" if min(median(old.times), median(new.times)) > _PATIENT_NS else None


def likeliest(new: Seen) -> list[str]:
    """Those worth running on the baseline. What has grown much is much of the candidate's time."""
    found: dict[str, None] = {}
    for timer in {timer for one in new.values() for timer in one.calls}:
        tests = [test for test, one in new.items() if timer in one.calls]
        timed = any(has_time(timer, new[test]) for test in tests)
        found |= dict.fromkeys(best(timer if timed else None, tests, new, new, _LIKELY))
    return list(found)


def querying(new: Seen, anywhere: bool) -> list[str]:
    """Those that send most queries, and run edited code; after an edit to a model, any may."""
    tests = [test for test, one in new.items() if one.queries and (one.calls or anywhere)]
    return sorted(tests, key=lambda test: -queries_sent(new[test]))[:_MOST_QUERYING]


def queries_sent(one: Observation) -> float:
    return median(one.queries.counts) if one.queries else 0


def has_time(timer: int | None, one: Observation) -> bool:
    return timer is not None and any(one.functions.get(timer, ()))


def looks_slower(timer: int | None, tests: list[str], old: Seen, new: Seen) -> bool:
    return any(_own(timer, new[t]) > _own(timer, old[t]) * _SUSPICIOUS for t in tests)


def _own(timer: int | None, one: Observation) -> float:
    return median(one.times if timer is None else one.functions.get(timer, [0]))


def best(timer: int | None, tests: list[str], old: Seen, new: Seen, count: int) -> list[str]:
    """In turn: where it has grown most, where it is most of the test, and where it takes longest.

    This sees other runs than the verdict does, so a lucky growth spends no error rate.
    """

    def whole(seen: Seen, test: str) -> float:
        return median(seen[test].times or [0]) or 1

    def own(seen: Seen, test: str) -> float:
        return _own(timer, seen[test])

    quick = [test for test in tests if whole(old, test) <= _LONGEST_NS]
    tests = quick or sorted(tests, key=lambda test: whole(old, test))[:1]
    orders = [
        sorted(tests, key=score, reverse=True)
        for score in (
            lambda test: (own(new, test) - own(old, test)) / whole(old, test),
            lambda test: own(new, test) / whole(new, test),
            lambda test: own(new, test),
        )
    ]
    in_turn = (test for row in zip(*orders, strict=True) for test in row)
    return list(dict.fromkeys(in_turn))[:count]
