"""Running an ordinary test again and again, in turns with the other side, under the timers."""

from __future__ import annotations

import gc
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter_ns, process_time_ns

from . import records, timers
from .case import Case
from .clock import Clock, pinned
from .harness import Harness
from .policy import ENOUGH, MORE, OBSERVATIONS, PLENTY, SURVEY, TESTS
from .queries import QueryCount
from .work import Undisturbed, on_a_roomy_stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Once = Callable[[], "str | None"]
    """Runs a test with fresh fixtures. Returns what is wrong with it, if anything."""

FAILS, SKIPPED = "fail on a side", "are skipped"
_UNREPEATABLE = "cannot be repeated"
_IMPORT = "import "
_LONG_NS = 20_000_000
_IMPORTS = """import sys, time, benchproof.agent.timers
began = time.process_time_ns()
__import__(sys.argv[1])
print("\\n", time.process_time_ns() - began)
"""


class Repeater:
    def __init__(self) -> None:
        self.harness = Harness()
        self._turns, self._cost_ns = self.harness.turns, timers.cost_ns()
        self.repeats = self.harness.selection is not None and SURVEY not in os.environ
        self._spent = self._depth = 0
        self._outside: set[int] = set()
        self.queries = QueryCount()
        """Of the test that is running. Its driver leaves out the fixtures, if it can."""

    def is_selected(self, test: str) -> bool:
        return self.harness.place(Case.named(test)) is not None

    @contextmanager
    def on_the_clock(self) -> Iterator[None]:
        """Around the test's own code, and that of its fixtures."""
        self._depth += 1
        began = perf_counter_ns()
        try:
            yield
        finally:
            self._depth -= 1
            self._spent += 0 if self._depth else perf_counter_ns() - began

    def observe(self, test: str, once: Once, recorded: Sequence[tuple[str, object]] = ()) -> None:
        """`recorded` gets the test's own figures as it runs."""
        found: dict[str, Any] = _blank(test)
        self.queries = QueryCount()
        if self.repeats:
            on_a_roomy_stack(lambda: self._repeat(test, once, found))
        else:
            self._outside.update(number for number, t in timers.timers.items() if t.calls)
            found["problem"] = self._sample(once, found)
            timers.reset()
        if found["problem"]:
            del self.queries.samples[-1:]
        found.update(queries=self.queries.told(), figures=self.harness.numbers(recorded))
        records.append(os.environ[OBSERVATIONS], [found])

    def finish(self) -> None:
        path = os.environ[OBSERVATIONS]
        records.append(path, [{"test": "", "calls": dict.fromkeys(self._outside, 1)}])
        for test in self.harness.selection or ():
            if test.startswith(_IMPORT) and self.repeats:
                records.append(path, [self._import(test)])
        self._turns.close()

    def _repeat(self, test: str, once: Once, found: dict[str, Any]) -> None:
        """The first run meets cold caches and lazy imports, and is dropped."""
        turns = self._turns
        turns.announce(Case.named(test))
        gc.freeze()  # so that a collection looks only at what is new
        with pinned(turns.begin(1, 0, False)[2]):
            turns.take(MORE)
            problem = self._sample(once, _blank(test))
            began = perf_counter_ns()
            while not problem and turns.take(
                _state(len(found["times"]), perf_counter_ns() - began)
            ):
                problem = self._sample(once, found) and _UNREPEATABLE
            if not problem and found["times"] and min(found["times"]) < _LONG_NS:
                problem = self._weigh(once, found)
        turns.running(None)
        found["problem"] = problem

    def _sample(self, once: Once, found: dict[str, Any]) -> str | None:
        clock, self._spent = Clock(), 0
        timers.reset()
        if self.repeats:
            random.seed(0)
            gc.collect(0)
        with Undisturbed(collect=not self.repeats):
            clock.open()
            began, cpu = perf_counter_ns(), process_time_ns()
            problem = once()
            ended, cpu = perf_counter_ns(), process_time_ns() - cpu
            own = clock.close(began, ended)
        # Others' turns on the CPU are spread over all of it.
        share, count = own / (ended - began), len(found["times"])
        ran = {number: timer for number, timer in timers.timers.items() if timer.calls}
        for number in {*ran, *found["functions"]}:
            timer = timers.timers[number]
            for field, spent in (("functions", timer.spent), ("own", timer.own)):
                found[field].setdefault(number, [0] * count).append(round(spent * share))
        found["times"].append(round(self._spent * share))
        found["edited"].append(round(timers.totals.spent * share))
        found["calls"] = {number: timer.calls for number, timer in ran.items()}
        found["outermost"] = [number for number, timer in ran.items() if timer.outermost]
        found["timers_ns"] = round(timers.totals.entries * self._cost_ns)
        found["waits"] = found.get("waits", True) and cpu < own / 2
        return problem

    def _weigh(self, once: Once, found: dict[str, Any]) -> str | None:
        """Twice, since the first traced run may replace what an untraced one has left."""
        import tracemalloc

        if tracemalloc.is_tracing():
            return None
        with Undisturbed(collect=False):
            tracemalloc.start()
            try:
                problem = once()
                peak = tracemalloc.get_traced_memory()[1]
                gc.collect()
                before = tracemalloc.get_traced_memory()[0]
                problem = problem or once()
                left = tracemalloc.get_traced_memory()[0]
                gc.collect()
                kept = tracemalloc.get_traced_memory()[0]
            finally:
                tracemalloc.stop()
        found["memory"] = {
            "peak_memory": peak,
            "kept_memory": kept - before,
            "garbage": left - kept,
        }
        return problem and _UNREPEATABLE

    def _import(self, test: str) -> dict[str, object]:
        env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        self._turns.announce(Case.named(test))
        with self._turns.own_turn():
            words = [sys.executable, "-c", _IMPORTS, test[len(_IMPORT) :]]
            done = subprocess.run(words, env=env, capture_output=True)
        if done.returncode:
            return {"test": test, "problem": FAILS}
        return {"test": test, "times": [int(done.stdout.split()[-1])]}


def _blank(test: str) -> dict[str, Any]:
    return {"test": test, "times": [], "edited": [], "functions": {}, "own": {}}


def _state(count: int, spent_ns: int) -> int:
    """`spent_ns` holds the other side's turns too."""
    if count >= TESTS.most or (count >= 2 and spent_ns > 20 * TESTS.measuring):
        return PLENTY
    return ENOUGH if count >= TESTS.samples and spent_ns >= TESTS.measuring else MORE
