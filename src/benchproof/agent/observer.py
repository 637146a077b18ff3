"""Running an ordinary test once, or again and again in turns with the other side, and reporting."""

from __future__ import annotations

import gc
import json
import os
import random
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from time import perf_counter_ns

from .case import Case
from .clock import pinned
from .coverage import CoverageLog
from .forks import also_in_forks
from .harness import Harness
from .ledger import Charges, ledger
from .long_tests import each_second, is_overdue
from .policy import (
    BRIEF_TESTS,
    COUNT,
    ENOUGH,
    FAILED,
    FINISHED,
    IMPORT,
    MORE,
    NEXT_ROUND,
    OBSERVATIONS,
    ORDERS,
    PLENTY,
    START_UP,
    TESTS,
    UNLOADED,
    Pace,
    is_in_part,
)
from .queries import QueryCount
from .turns import VARIABLE
from .work import Undisturbed, on_a_roomy_stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Once = Callable[[], "str | None"]
    """Runs a test with fresh fixtures. Returns what is wrong with it, if anything."""


class Observer:
    def __init__(self) -> None:
        self._harness, self._orders = Harness(), ledger.orders
        self._file = os.open(os.environ[OBSERVATIONS], os.O_WRONLY | os.O_APPEND)
        self._write, self._pid = os.write, os.getpid()
        self._names: Counter[str] = Counter()
        self._files = {os.path.join(ledger.root, file) for file in self._orders["files"]}
        spared = self._orders["spared"]
        self._spared = {*spared, *(os.path.join(ledger.root, file) for file in spared)}
        self.repeats: bool = self._orders["repeats"]
        self.places: dict[str, int] = {t: at for at, t in enumerate(self._orders["tests"] or ())}
        self.charges = self._blank()
        """That of the test which is running, or of the next one."""
        self.queries = QueryCount()
        self._coverage = CoverageLog() if self._orders["coverage"] else None
        self._larger = None
        if self._orders["larger"]:
            from .larger_inputs import LargerInputs

            self._larger = LargerInputs()

    def name(self, given: str) -> str:
        """Return a name that is on one line, is alike on both sides, and is no other test's."""
        name = given.replace(ledger.root + os.sep, "").strip()
        if not name.isprintable():
            name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} #{self._names[name]}"

    def wants(self, test: str, file: str) -> bool:
        is_ordered = self._orders["tests"] is None or test in self.places or file in self._files
        is_ours = is_in_part(file.replace(ledger.root, ""), *self._orders["part"])
        return is_ordered and is_ours and self._spared.isdisjoint((test, file))

    def needs_file(self, name: str, file: str) -> bool:
        """Whether a file must be loaded, given the beginning of its tests' names."""
        is_ordered = self._orders["tests"] is None or file in self._files
        return is_ordered or any(test.startswith(name) for test in self.places)

    @contextmanager
    def rounds(self, count: int) -> Iterator[None]:
        """Go around all the tests, of which there are so many."""
        with open(os.environ[OBSERVATIONS] + COUNT, "w") as file:
            file.write(str(count))
        with also_in_forks(self._orders["rounds"] - 1, lambda: self._report({"test": NEXT_ROUND})):
            self._pid = os.getpid()
            yield

    def share(self) -> None:
        """Note that the tests of any file may depend on what this one has run so far."""
        if self._coverage:
            codes = [entry.code for entry in self.charges.profiler.getstats()]
            self._coverage.add("", codes + self.charges.codes, self.charges)

    @contextmanager
    def once(
        self, test: str, file: str = "", recorded: Sequence[tuple[str, object]] = ()
    ) -> Iterator[Any]:
        """Go around a test, which sets the `problem` of what is yielded and adds to `recorded`."""
        # A test that runs a test runner must not have that report here too.
        for variable in (ORDERS, OBSERVATIONS, VARIABLE, "BENCH_SELECT"):
            os.environ.pop(variable, None)
        found: dict[str, Any] = {"test": test, "runs": []}
        self.queries = QueryCount()
        random.seed(test)
        is_watched = self._orders["follows"] or test in self._orders["overdue"]
        listening = self._larger.listening(test) if self._larger else nullcontext()
        with each_second(partial(self._on_a_long_test, found) if is_watched else None), listening:
            yield found
        found.update({"problem": None} if "stopped" in found else {})
        if not found["runs"]:
            charges = self.charges
            self._take(found)
            if self._coverage:
                self._coverage.add(file, charges.codes, charges, found["problem"] == FAILED)
        found.update(queries=self.queries.told(), figures=self._harness.numbers(recorded))
        self._report(found)

    def repeat(self, test: str, once: Once, recorded: Sequence[tuple[str, object]] = ()) -> None:
        if ledger.current is ledger.beside[START_UP]:
            # What follows between the tests is mostly the other side's turn.
            ledger.switch(Charges())
        turns = self._harness.turns
        with self.once(test, recorded=recorded) as found:
            turns.announce(Case.named(test))
            with pinned(turns.begin(1, 0, False)[2]):
                self._take_turns(test, once, found)
            turns.running(None)

    def unloaded(self, name: str, error: str) -> None:
        lines = [line for line in error.splitlines() if line.strip()] or [""]
        named = [line for line in lines if "Error" in line.partition(":")[0]] or lines
        places = [line for line in lines if "File " in line and "SyntaxError" in named[-1]]
        told = (line[line[:2] == "E " :].strip() for line in (named[-1], *places[-1:]))
        error = "; ".join(told).replace(ledger.root + os.sep, "")
        self._report({"test": name, "problem": UNLOADED, "error": error})

    def finish(self, ran_tests: bool, is_the_last: bool) -> None:
        """A process that only hands out tests to workers reports nothing of its own."""
        for case, modules in self._orders["modules"].items():
            for module in modules:  # in the plain run, a test that has not run here imported it
                with ledger.importing(case[len(IMPORT) :], module), suppress(Exception):
                    import_module(module)
        ledger.switch(Charges())
        for case, charges in ledger.beside.items() if ran_tests else ():
            self._report({"test": case, "runs": [charges.run()], **charges.facts()})
        for found in self._larger.found() if self._larger and ran_tests else ():
            self._report(found)
        if self._coverage and ran_tests:
            self._coverage.write(self._orders["coverage"])
        if is_the_last:
            self._report({"test": FINISHED})
        self._harness.turns.close()

    def _on_a_long_test(self, found: dict[str, Any], seconds: float) -> None:
        orders, test = self._orders, found["test"]
        if orders["follows"]:  # its time says enough, and counting could treble that
            self.charges.give_up_counting()
        if orders["yardstick"] and is_overdue(test, seconds, orders["yardstick"]):
            found["stopped"] = True
        if "stopped" in found or (orders["follows"] and orders["briefly"] and seconds >= 1):
            sys.exit("it takes too long")

    def _blank(self) -> Charges:
        return Charges(counts_work=self._orders["follows"])

    def _take(self, found: dict[str, Any]) -> None:
        charges, self.charges = self.charges, self._blank()
        found.update({} if found["runs"] else charges.facts())
        found["runs"].append(charges.run())

    @on_a_roomy_stack
    def _take_turns(self, test: str, once: Once, found: dict[str, Any]) -> None:
        turns, runs, state, began = self._harness.turns, found["runs"], MORE, 0
        while turns.take(state):
            random.seed(f"{test}{len(runs)}")
            with Undisturbed(collect=True), warnings.catch_warnings(record=True):
                problem = once()
            self._take(found)
            if problem:
                del self.queries.samples[-1:]
                runs[1:] = []  # it cannot be repeated, unless this was its first run
                found["problem"] = None if began else problem
                return
            began = began or perf_counter_ns()
            pace = BRIEF_TESTS if self._orders["briefly"] else TESTS
            state = _state(pace, len(runs) - 1, perf_counter_ns() - began)
            state = PLENTY if test in self._orders["once"] else state
        if test in self._orders["weighed"]:
            found["memory"], self.charges = _weigh(once, test), self._blank()

    def _report(self, found: dict[str, Any]) -> None:
        if os.getpid() == self._pid:  # a test may fork, and return in both processes
            self._write(self._file, json.dumps(found).encode() + b"\n")


def _weigh(once: Once, seed: str) -> dict[str, int]:
    """Run it twice, since the first traced run may replace what an untraced one has left."""
    import tracemalloc

    def traced() -> tuple[str | None, int, int, int]:
        random.seed(seed)
        with warnings.catch_warnings(record=True):
            problem = once()
        left, peak = tracemalloc.get_traced_memory()
        gc.collect()
        return problem, peak, left, tracemalloc.get_traced_memory()[0]

    if tracemalloc.is_tracing():
        return {}
    gc.freeze()  # so that a collection looks only at what is new
    with Undisturbed(collect=False):
        tracemalloc.start()
        try:
            (first, peak, _, before), (second, _, left, kept) = traced(), traced()
        finally:
            tracemalloc.stop()
            gc.unfreeze()
    sizes = {"peak_memory": peak, "kept_memory": kept - before, "garbage": left - kept}
    return {} if first or second else sizes


def _state(pace: Pace, count: int, spent_ns: int) -> int:
    """`spent_ns` holds the other side's turns too."""
    if count >= pace.most or (count >= 2 and spent_ns > 6 * pace.measuring):
        return PLENTY
    return ENOUGH if count >= pace.samples and spent_ns >= pace.measuring else MORE
