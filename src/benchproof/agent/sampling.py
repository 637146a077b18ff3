"""Warm-up, calibration, and the timed samples."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random
from time import perf_counter_ns, thread_time_ns

from . import devices
from .clock import Clock, cpu_of_others, pinned
from .policy import (
    AWAITED,
    COLD,
    INTERPRETED,
    MORE,
    MOST_SAMPLES,
    ON_A_DEVICE,
    PADDING,
    PLENTY,
    WAITS,
    Quota,
    more_evals,
)
from .reach import Trace
from .turns import Turns
from .work import on_a_roomy_stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ALONE_NS = 5_000_000
# Turns cancel little of the noise when a call is this long, so both sides make it at once.
_AT_ONCE_NS = 2_000_000
_STEADY = 1.15
_SLOW_CALL_NS = 20_000_000
# A first call that is so many times as long as the others, and no mere cold cache, gets a row.
_DEARER, _LEAST_FIRST_NS = 10, 100_000
# The other side's turn has displaced our data from the caches. A call shorter than this would
# feel that, so it is made once more before each sample, off the clock.
_REWARM_NS = 1_000_000
# A warm-up that follows a benchmark makes about as many calls as a round would: so many and for at
# least so long, unless that takes longer than the most.
_FOLLOWED_CALLS, _LEAST_FOLLOWED_NS, _MOST_FOLLOWED_NS = 2000, 10_000_000, 100_000_000
_OTHER_PATH = 5
_LOOK_NS, _STRETCH_NS = 5_000_000, 10_000_000
# Where nothing that differs has been loaded, a call of this length is made only once.
_ONCE_NS = 100_000_000
_UNREAD = Clock(wall_only=True)


def level_the_collector() -> None:
    """Collect what earlier code has left, or a full collection is due at another call on each side.

    It would then fall into the samples of only one of them, in every round, and look like a change.
    """
    if gc.isenabled() and gc.get_count()[-1]:
        gc.collect()


class Sampler:
    """`take(evals, clock)` makes one sample, and returns its nanoseconds."""

    def __init__(
        self,
        take: Callable[[int, Clock], int],
        turns: Turns,
        trace: Trace | None = None,
        awaited: Callable[[], bool] = bool,
    ) -> None:
        self._trace, self._awaited = trace, awaited
        self._take, self._turns, self._advice = take, turns, turns.advice
        if not self._advice.get("survey"):
            level_the_collector()
        self.clock = Clock()
        self._others, self._started = cpu_of_others(), perf_counter_ns()
        self.evals, self.first_ns = 1, 0
        self.totals: list[int] = []
        self.facts: dict[str, int] = {}
        """Later processes get the greatest value that either side has given for each fact."""

    @on_a_roomy_stack
    def measure(self, warmup: float, least_ns: int | None, repeatable: bool) -> None:
        """If calls are not `repeatable`, each sample has one.

        What shapes the samples comes from the advice or from the agreement, so is one for both.
        """
        survey, facts = self._advice.get("survey"), self._advice.get("facts", {})
        # A survey takes no samples, so every one must make its own calls.
        known = facts.get("twice") and not survey
        known_ns, first_ns, trace = self._advice.get("call_ns", 0) if known else 0, 0, self._trace
        once = False
        needs_a_first_call = warmup or survey or facts.get("first_call")
        if self._advice.get("steady") and not needs_a_first_call:  # which only costs time
            evals, call_ns = 1, known_ns
        else:
            cpu = thread_time_ns()
            spent = first_ns = self._take(1, self.clock)
            self.facts[WAITS] = int(thread_time_ns() - cpu < first_ns * 0.8)
            while perf_counter_ns() - self._started < warmup * 1e9:
                spent = self._take(1, self.clock)
            # Only a second call can tell that the first was not just slow for being the first.
            once = bool(trace and not trace.follows and spent >= _ONCE_NS)
            self.facts["twice"] = int(not once)
            if trace:
                trace.rests = first_ns >= _MOST_FOLLOWED_NS / 2 and not trace.has_run_an_edit
            if known_ns <= _REWARM_NS and not once:
                cpu, spent = thread_time_ns(), self._take(1, self.clock)
                self.facts[WAITS] = int(thread_time_ns() - cpu < spent * 0.8)
            if trace:  # a second call that is far shorter has taken another path
                trace.rests &= spent * _OTHER_PATH > first_ns
            evals, call_ns = self._calibrate(spent) if repeatable else (1, spent)
            self.facts["first_call"] = int(first_ns > max(call_ns * _DEARER, _LEAST_FIRST_NS))
            self.facts.update({AWAITED: int(self._awaited()), COLD: int(call_ns > _LOOK_NS)})
        self.first_ns = first_ns if facts.get("first_call") else 0
        long = known_ns >= _AT_ONCE_NS and not (facts.get(WAITS) or devices.waiter())
        told: dict[str, Any] = {}
        usual_ns = call_ns
        if trace:
            told, evals, call_ns = self._look(trace, evals, call_ns, repeatable)
        with self._agreed(evals, call_ns, at_once=long, **told) as self.evals:
            if survey:
                self.totals.append(call_ns * self.evals)
            else:
                ours_ns = self._turns.call_ns
                self._sample(self._quota(least_ns), repeatable and ours_ns < _REWARM_NS)
                usual_ns = sorted(self.totals)[len(self.totals) // 2]
        if _SLOW_CALL_NS < first_ns < usual_ns * _STEADY and not once:
            self._turns.tell_steady()

    @on_a_roomy_stack
    def at_length(self, warmup: float, length_ns: float, repeatable: bool) -> None:
        """Take one long sample, as a harness would take it."""
        spent = self._take(1, _UNREAD)
        while perf_counter_ns() - self._started < warmup * 1e9:
            spent = self._take(1, _UNREAD)
        evals, self.evals, total = 1, 0, 0
        with self._turns.own_turn() as self.clock.wall_only:
            started = perf_counter_ns()
            while not self.evals or perf_counter_ns() - started < length_ns:
                evals = more_evals(evals, spent, _STRETCH_NS) if repeatable and self.evals else 1
                spent = self._take(evals, self.clock)
                self.evals, total = self.evals + evals, total + spent
        self.totals = [total]

    def _look(
        self, trace: Trace, evals: int, call_ns: int, repeatable: bool
    ) -> tuple[dict[str, object], int, int]:
        """Follow the later calls. Then time some without the profiler, for a first comparison."""
        started, calls = perf_counter_ns() - call_ns * evals, evals
        follows = trace.follows and not trace.rests
        while follows and (spent := perf_counter_ns() - started) < _MOST_FOLLOWED_NS:
            if calls >= _FOLLOWED_CALLS and spent >= _LEAST_FOLLOWED_NS:
                break
            self._take(batch := min(calls, evals * 16) if repeatable else 1, self.clock)
            calls += batch
        told = trace.stop()
        if follows and trace.added_ns * 10 > call_ns:
            spent = self._take(1, self.clock)
            evals, call_ns = self._calibrate(spent) if repeatable else (1, spent)
        started, times = perf_counter_ns() - call_ns * evals, [call_ns]
        while perf_counter_ns() - started < _LOOK_NS:
            times.append(self._take(evals, self.clock) // evals)
        if trace.has_collected and not (times[1:] or gc.get_freeze_count()):
            # On one side alone that looks like a change. A larger heap shows in the peak memory.
            gc.freeze()
            times.append(self._take(evals, self.clock) // evals)
            gc.unfreeze()
        return told, evals, sorted(times)[(len(times) - 1) // 2]

    def _quota(self, least_ns: int | None) -> Quota:
        if least_ns is not None or not self._turns.connected:
            return Quota(_ALONE_NS if least_ns is None else least_ns)
        spare_ns = self._advice.get("spare_ns", 0)
        return INTERPRETED.quota(self._turns.call_ns, spare_ns, self._turns.at_once)

    def _sample(self, quota: Quota, rewarm: bool) -> None:
        measured = busy = 0
        draws = Random(len(os.environ.get(PADDING, "")))
        while self._turns.take(quota.state(len(self.totals), measured, busy)):
            started = perf_counter_ns()
            # Now and then twice, as drawn for this round. With one pattern for all rounds, slow
            # calls that come regularly would always miss more samples on one of the sides.
            for _ in range((2 if draws.random() < 0.25 else 1) if rewarm else 0):
                self._take(1, _UNREAD)
            self.totals.append(self._take(self.evals, self.clock))
            measured += self.totals[-1]
            busy += perf_counter_ns() - started

    @on_a_roomy_stack
    def measure_exactly(self, samples: int, evals: int, warmups: int) -> None:
        """Make only the calls asked for, so nothing is known of threads until it is too late."""
        for _ in range(warmups):
            self._take(evals, self.clock)
        self.evals = evals
        if self._trace:  # its fingerprint is due before the agreement, and nothing is compared yet
            self.totals = [self._take(evals, self.clock) for _ in range(samples)][:MOST_SAMPLES]
            with self._agreed(evals, 0, unknown=not warmups, **self._trace.stop()):
                return
        with self._agreed(evals, 0, unknown=not warmups):
            for _ in range(samples):
                self._turns.take(MORE)
                self.totals.append(self._take(evals, self.clock))
            self._turns.take(PLENTY)
        del self.totals[MOST_SAMPLES:]

    def _calibrate(self, spent: int) -> tuple[int, int]:
        evals, pace = 1, ON_A_DEVICE if devices.waiter() else INTERPRETED
        while (more := more_evals(evals, spent, pace.sample)) > evals:
            evals, spent = more, self._take(more, self.clock)
        return evals, spent // evals

    @contextmanager
    def _agreed(
        self, evals: int, call_ns: int, unknown: bool = False, **more: Any
    ) -> Iterator[int]:
        others, elapsed = cpu_of_others() - self._others, perf_counter_ns() - self._started
        seen = others > max(elapsed / 50, 20_000)
        parallel = (
            unknown
            or seen
            or bool(devices.waiter())
            or bool(self._advice.get("steady") and self._advice["parallel"])
        )
        evals, self.clock.wall_only, cpu = self._turns.begin(
            evals, call_ns, parallel, facts=self.facts, **more
        )
        with pinned(cpu):
            yield evals
