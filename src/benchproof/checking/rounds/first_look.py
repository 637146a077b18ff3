"""What goes first, since it may prove a regression soon. Benchmarks go before tests. In a large
suite, the tests that are named after the edited files go first. Where very many functions are
edited, or trying all suspects would be dear, a few that have grown most do.

If they prove a regression, the other tests need not run. They never make a check pass.
"""

from dataclasses import replace
from itertools import islice
from pathlib import PurePath

from benchproof.checking.choose import Shortlist
from benchproof.checking.observe import plain_run
from benchproof.checking.prepare.suite import Testing
from benchproof.checking.rounds.effort import Effort, IsOpen
from benchproof.checking.rounds.of_tests import OfTests
from benchproof.evidence import suspects
from benchproof.evidence.cases import Observed
from benchproof.model.journal import Tested
from benchproof.model.tested import is_a_test

LARGE_BYTES, _SHARE = 1 << 20, 0.1
_MANY_FUNCTIONS, _SUSPECTS = 40, 3
_OTHERS = {"the other tests": "the likeliest ones came first"}
_NOT_RUN = (
    "no benchmark times {}, and the tests are left out once one has regressed. --strict runs them"
)
_OUTSIDE = "its edits outside functions"
_STEPS_OF_A_GLANCE = 2


def fails_at_a_glance(effort: Effort, least_steps: int = _STEPS_OF_A_GLANCE) -> bool:
    """Play a few rounds, and go on while a row looks worse. The later rounds add to these."""
    steps = 0
    while effort.judge() and (effort.looks_worse or steps < least_steps):
        effort.step()
        steps += 1
    return effort.check_has_failed


def leave_unrun(suite: Testing) -> None:
    left = {
        unit.label: _NOT_RUN.format(_OUTSIDE if unit.kind == "statement" else "it")
        for unit in suite.units
    }
    suite.session.record(Tested(workload=suite.job.name, tests=0, reaching=0, unmeasured=left))


def finds_a_regression(suite: Testing, is_open: IsOpen) -> bool:
    if not (files := _likeliest(suite)):
        return False
    return _proves(suite, plain_run.observe_some(suite, files), is_open)


def suspects_prove_one(suite: Testing, evidence: Observed, is_open: IsOpen) -> bool:
    usable = [case for case in evidence.cases if not case.why_not]
    grown = suspects.grown(usable)
    if len(suite.timed) < _MANY_FUNCTIONS:
        grown = suspects.dear_and_sure(grown)
    # Only all the cases together show that work has moved from one to another.
    grown = [*islice((case for case in grown if not suspects.has_moved(case, usable)), _SUSPECTS)]
    return bool(grown) and _proves(suite, replace(evidence, cases=grown), is_open)


def _proves(suite: Testing, evidence: Observed, is_open: IsOpen) -> bool:
    tests = [case for case in evidence.cases if is_a_test(case.name)]
    reaching = sum(bool(case.timers) for case in tests)
    left = suite.overdue | _OTHERS
    found = Tested(workload=suite.job.name, tests=len(tests), reaching=reaching, unmeasured=left)
    effort = OfTests(Shortlist(suite, evidence), found, is_open, is_a_first_look=True)
    return fails_at_a_glance(effort, least_steps=1)


def _likeliest(suite: Testing) -> list[str]:
    if suite.unreached or not suite.test_runner.runs_by_file:
        return []
    paths = {file: suite.roots[0] / file for file in suite.files_of_tests}
    sizes = {file: path.stat().st_size for file, path in paths.items() if path.is_file()}
    if (total := sum(sizes.values())) < LARGE_BYTES:
        return []
    stems = {PurePath(unit.file).stem for unit in suite.units}
    named = (file for file in sizes if any(stem in PurePath(file).stem for stem in stems))
    found = sorted(named, key=sizes.__getitem__)
    while found[1:] and sum(map(sizes.__getitem__, found)) > total * _SHARE:
        found.pop()
    return found
