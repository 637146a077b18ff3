"""`python -m unittest`, with each test observed."""

from __future__ import annotations

import copy
import sys
import unittest
from collections.abc import Iterator
from functools import partial

from .ledger import Charges, ledger
from .observer import Observer
from .policy import FAILED, SKIPPED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ObservingRunner(unittest.TextTestRunner):
    def run(self, test: unittest.TestSuite | unittest.TestCase) -> unittest.TextTestResult:
        """The suite still sets up modules and classes, for which their first test is charged."""
        observer, cases = Observer(), {}
        for case in _cases(test):
            if error := getattr(case, "_exception", None):  # the loader's stand-in for a module
                observer.unloaded(case._testMethodName.replace(".", "/") + ".py", str(error))
            elif observer.wants(name := observer.name(case.id()), _file(case)):
                cases[name] = case
                vars(case)["run"] = partial(_observe, observer, name, case, copy.copy(case))
        names = sorted(cases, key=observer.places.__getitem__) if observer.repeats else cases
        self.failfast = False
        with observer.rounds(len(cases)):
            ledger.switch(observer.charges)
            result = super().run(unittest.TestSuite(cases.pop(name) for name in list(names)))
        for holder, text in result.errors:
            if holder.id().startswith("setUp"):
                observer.unloaded(holder.id(), text)
        observer.finish(ran_tests=True, is_the_last=True)
        return result


def _cases(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for one in test:
            yield from _cases(one)
    else:
        yield test


def _file(case: unittest.TestCase) -> str:
    return getattr(sys.modules.get(type(case).__module__), "__file__", None) or ""


def _observe(observer: Observer, name: str, case: Any, pristine: Any, result: Any) -> None:
    def run(action: Any, result: unittest.TestResult) -> str | None:
        before = _counts(result)
        with observer.queries.during(), ledger.charging(observer.charges):
            action(result)
        failed, skipped = (now > before[at] for at, now in enumerate(_counts(result)))
        return FAILED if failed else SKIPPED if skipped else None

    ledger.switch(Charges())
    if observer.repeats:  # Django's cases begin their transaction as they are called
        observer.repeat(name, lambda: run(copy.copy(pristine), unittest.TestResult()))
    else:
        with observer.once(name, _file(case)) as found:
            found["problem"] = run(partial(type(case).run, case), result)
    ledger.switch(observer.charges)


def _counts(result: unittest.TestResult) -> tuple[int, int]:
    failed = len(result.errors) + len(result.failures) + len(result.unexpectedSuccesses)
    return failed, len(result.skipped) + len(result.expectedFailures)


if __name__ == "__main__":
    unittest.main(module=None, testRunner=ObservingRunner, exit=False)
