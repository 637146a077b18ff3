"""Searching for an input, larger than the tests' own, on which the candidate is far slower."""

from collections.abc import Iterator
from typing import NamedTuple

from benchproof.agent.policy import UNCONFINED
from benchproof.checking.prepare.suite import Testing, Way, pair_of
from benchproof.evidence import larger
from benchproof.evidence.cases import Pair, SeenCase
from benchproof.measure.kinds.tests import Subject
from benchproof.model.journal import Note
from benchproof.model.progress import Progress
from benchproof.model.tested import WITH_A_LARGER, Grown, Larger, LargerInput, Orders

_SECONDS, _OF_A_BUDGET = 1.8, 0.25
_UNSAFE = "this system cannot cut them off from its files"


class SlowInput(NamedTuple):
    subject: Subject
    case: SeenCase
    way: Way
    n: int
    told: LargerInput


def search(suite: Testing, cases: list[SeenCase]) -> Iterator[SlowInput]:
    """Yield at most one input for each edited function."""
    settings = suite.session.settings
    is_wanted = settings.larger_inputs is not False and suite.test_runner.grows_inputs
    if not (is_wanted and (sources := larger.sources(cases))):
        return
    suite.session.tell(Progress(f"trying larger inputs: {suite.job.name}"))
    way, tests = Way(sources[0].version, timed=True, larger=True), {c.name: c for c in sources}
    seconds = max(_SECONDS, ((settings.budget or 0) - suite.session.elapsed) * _OF_A_BUDGET)
    _play(suite, way, orders(suite, list(tests), {}, seconds))
    pairs = larger.suspects(pair_of(suite.seen, key) for key, o in suite.seen[1].items() if o.grown)
    if not (wanted := {new.test: new.grown.test for _, new in pairs if new.grown}):
        return
    _play(suite, way, orders(suite, list(wanted.values()), dict.fromkeys(wanted, 0)))
    pairs = [pair_of(suite.seen, key) for key in wanted]
    looks = [(pair, pair[1].grown) for pair in pairs if pair[1].grown]
    named = set[int]()
    for pair, grown in sorted(looks, key=lambda look: look[1].is_inner):
        if (gap := larger.gap(pair)) and gap.timer not in named:
            named.add(gap.timer)
            unit, case = suite.timed[gap.timer], tests[grown.test]
            label = f"{case.label}{WITH_A_LARGER}{grown.name}"
            subject = Subject(pair[1].test, label, True, unit.key, unit.label)
            yield SlowInput(subject, case, way, grown.n[gap.at], _told(subject, case, pair, gap))


def orders(suite: Testing, tests: list[str], wanted: dict[str, int], seconds: float = 0) -> Orders:
    return Orders(tests=tests, larger=Larger(wanted, seconds, sorted(suite.files_of_tests)))


def _play(suite: Testing, way: Way, orders: Orders) -> None:
    [played] = suite.play(way, orders)
    reasons = [f"`{one.command}` {one.problem}" for one in played.failures]
    reasons += [_UNSAFE] * (UNCONFINED in suite.seen[1])
    for reason in reasons[:1]:
        message = f"larger inputs were not tried, since {reason}"
        suite.session.record(Note(workload=suite.job.name, kind="not_larger", message=message))


def _told(subject: Subject, case: SeenCase, pair: Pair, gap: larger.Divergence) -> LargerInput:
    old, new = pair
    assert old.grown and new.grown
    grown, place = new.grown, f"`{new.grown.name}`"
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
        times=([run.untimed for run in old.runs], [run.untimed for run in new.runs]),
        program=_program(grown, grown.n[gap.at]),
    )


def _program(grown: Grown, n: int) -> str:
    lines = [f"import {module}" for module in dict.fromkeys(["time", *grown.modules])]
    lines += ["", *(f"{name} = ...  # Make this as the test does." for name in grown.given)]
    lines.append(f"for n in ({max(n // 4, 1)}, {max(n // 2, 1)}, {n}):")
    timed = [*grown.lines, 'answer = list(answer) if hasattr(answer, "__next__") else answer']
    end = 'print(f"n = {n}: {time.perf_counter() - began:.4f} s")'
    lines += [f"    {line}" for line in ("began = time.perf_counter()", *timed, end)]
    return "\n".join(lines) + "\n"
