"""`python -m unittest`, with each test repeated under the timers."""

from __future__ import annotations

import copy
import sys
import unittest
from collections.abc import Callable, Iterator
from functools import partial

from .repeating import FAILS, SKIPPED, Repeater


class RepeatingRunner(unittest.TextTestRunner):
    def run(self, test: unittest.TestSuite | unittest.TestCase) -> unittest.TextTestResult:
        """The suite still sets up modules and classes."""
        repeater = Repeater()
        cases = [case for case in _cases(test) if repeater.is_selected(case.id())]
        if (order := repeater.harness.selection) and repeater.repeats:
            cases.sort(key=lambda case: order[case.id()])
        for case in cases:
            once = partial(_once, copy.copy(case), repeater)
            vars(case)["run"] = partial(_observe, repeater, case.id(), once)
        try:
            return super().run(unittest.TestSuite(cases))
        finally:
            repeater.finish()


def _cases(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for one in test:
            yield from _cases(one)
    else:
        yield test


def _observe(repeater: Repeater, name: str, once: Callable[[], str | None], _: object) -> None:
    repeater.observe(name, once)


def _once(pristine: unittest.TestCase, repeater: Repeater) -> str | None:
    case, result = copy.copy(pristine), unittest.TestResult()
    with repeater.queries.during(), repeater.on_the_clock():
        case(result)  # Django's cases begin their transaction there
    if not (result.wasSuccessful() or repeater.repeats):
        print(*(text for _, text in (*result.errors, *result.failures)), file=sys.stderr)
    return SKIPPED if result.skipped else None if result.wasSuccessful() else FAILS


if __name__ == "__main__":
    unittest.main(module=None, testRunner=RepeatingRunner, exit=False)
