"""Searching for an input, larger than the tests' own, on which the candidate is far worse."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from benchproof.agent.policy import NOT_REPLAYED
from benchproof.analysis.matching import listed
from benchproof.checking.prepare.suite import Testing, Way, pair_of
from benchproof.evidence import larger
from benchproof.evidence.cases import Pair, SeenCase
from benchproof.measure.kinds.tests import Subject
from benchproof.model.counts import ExactFigure, queries_figure
from benchproof.model.journal import Counted, Note
from benchproof.model.progress import Progress
from benchproof.model.tested import WITH_A_LARGER, Larger, LargerInput, Orders, series_key

_SECONDS, _OF_A_BUDGET = 1.8, 0.25


class SlowInput(NamedTuple):
    subject: Subject
    case: SeenCase
    way: Way
    n: int
    told: LargerInput


def search(suite: Testing, cases: Sequence[SeenCase]) -> Iterator[SlowInput]:
    """Yield at most one input for each edited function."""
    settings, growing = suite.session.settings, suite.test_runner.growing
    if settings.larger_inputs is False or not growing:
        return
    sources = larger.sources(cases)
    unsafe = {timer for case in cases if case.has_effects for timer in case.timers}
    if left := unsafe.difference(*(case.timers for case in sources)):
        names = listed([suite.timed[timer].label for timer in sorted(left)])
        _say(suite, f"the tests of {names} write outside the checkout, or use a server")
    if not sources:
        return
    suite.session.tell(Progress(f"trying larger inputs: {suite.job.name}"))
    way = Way(min(case.version for case in sources), timed=True, larger=True)
    tests = {case.name: case for case in sources}
    seconds = max(_SECONDS, ((settings.budget or 0) - suite.session.elapsed) * _OF_A_BUDGET)
    _play(suite, way, orders(suite, sources, {}, seconds))
    pairs = larger.suspects(pair_of(suite.seen, key) for key, o in suite.seen[1].items() if o.grown)
    if not (wanted := {new.test: tests[new.grown.test] for _, new in pairs if new.grown}):
        return
    _play(suite, way, orders(suite, wanted.values(), dict.fromkeys(wanted, 0)))
    pairs = [pair_of(suite.seen, key) for key in wanted]
    looks = [(pair, pair[1].grown) for pair in pairs if pair[1].grown]
    timers, keys = set[int](), set[str]()
    for pair, grown in sorted(looks, key=lambda look: look[1].is_inner):
        if not (gap := larger.gap(pair)) or gap.timer in timers:
            continue
        unit, case, n = suite.timed[gap.timer], tests[grown.test], grown.n[gap.at]
        subject = Subject(pair[1].test, f"{case.label}{WITH_A_LARGER}{grown.name}", first=True)
        if gap.is_its_cause:
            subject = subject._replace(function=unit.key, label=unit.label)
        if (key := series_key(subject.function, subject.case)) in keys:
            continue
        timers.add(gap.timer)
        keys.add(key)
        if gap.metric != "time":
            figures = [_counted(key, subject.label or subject.case, pair, gap)]
            suite.session.record(Counted(workload=suite.job.name, figures=figures))
        told = _told(subject, case, pair, gap, growing.program(grown, n))
        yield SlowInput(subject, case, way, n, told)


def orders(
    suite: Testing, cases: Collection[SeenCase], wanted: dict[str, int], seconds: float = 0
) -> Orders:
    return Orders(
        tests=[*dict.fromkeys(case.name for case in cases)],
        larger=Larger(wanted, seconds, sorted(suite.files_of_tests)),
        counts_queries=any(one.queries for case in cases for one in case.followed),
    )


def _play(suite: Testing, way: Way, orders: Orders) -> None:
    [played] = suite.play(way, orders)
    reasons = [f"`{one.command}` {one.problem}" for one in played.failures]
    reasons += [side[NOT_REPLAYED].error for side in suite.seen if NOT_REPLAYED in side]
    for reason in reasons[:1]:
        _say(suite, reason)


def _say(suite: Testing, reason: str) -> None:
    message = f"larger inputs were not tried, since {reason}"
    suite.session.record(Note(workload=suite.job.name, kind="not_larger", message=message))


def _counted(key: str, name: str, pair: Pair, gap: larger.Divergence) -> ExactFigure:
    old, new = (one.runs[gap.at] for one in pair)
    if gap.metric == "queries":
        return queries_figure(key, name, old.queries, new.queries)
    return ExactFigure(
        benchmark=name, key=key, metric=gap.metric, baseline=[old.peak], candidate=[new.peak]
    )


def _told(
    subject: Subject, case: SeenCase, pair: Pair, gap: larger.Divergence, program: str
) -> LargerInput:
    old, new = pair
    assert old.grown and new.grown
    grown, place = new.grown, f"`{new.grown.name}`".replace(" and ", "` and `")
    return LargerInput(
        function=subject.function,
        case=subject.case,
        test=case.label,
        value=place if grown.is_whole else f"a part of {place}",
        size=grown.sizes[gap.at],
        unit=grown.unit,
        stopped=grown.answers[gap.at] is None,
        powers=(round(gap.powers[0], 2), round(gap.powers[1], 2)),
        sizes=max(old.grown.sizes, grown.sizes, key=len),
        times=gap.costs,
        program=program,
        metric=gap.metric,
    )
