"""Warm-up, calibration, and the timed samples."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import get_clock_info, perf_counter_ns

from .clock import Clock, cpu_of_others
from .turns import ENOUGH, MORE, PLENTY, Turns

MOST_SAMPLES = 10_000
_MOST_EVALS = 1_000_000
# Short, since a shared CPU changes speed within a millisecond and neighbours must feel the same.
_SAMPLE_NS = min(max(50_000, 1e12 * get_clock_info("perf_counter").resolution), 10_000_000)
_LEAST_NS = 5_000_000
# There will be many processes, and past this they differ more than their samples do.
_LEAST_IN_ROUNDS_NS, _SAMPLES_IN_ROUNDS = 3_000_000, 30
_ENOUGH = ((5, 0), (3, 10_000_000), (1, 1_000_000_000))  # samples, with so many nanoseconds
_SLOW_CALL_NS = 20_000_000  # a first call this long is not repeated just to calibrate
# The other side's turn has displaced our data from the caches. A call shorter than this would
# feel that, so it is made once more before each sample, off the clock.
_REWARM_NS = 1_000_000
_PATIENCE = 20  # times the least measuring time, for what a slow `prepare` step may add
_UNREAD = Clock(wall_only=True)


class Sampler:
    """`take(evals, clock)` makes one sample, and returns its nanoseconds."""

    def __init__(self, take: Callable[[int, Clock], int], turns: Turns) -> None:
        self._take, self._turns = take, turns
        self.clock = Clock()
        self._others, self._started = cpu_of_others(), perf_counter_ns()
        self.evals = 1
        self.totals: list[int] = []

    def measure(self, first_ns: int, warmup: float, least_ns: int | None, repeatable: bool) -> None:
        """After a first call. If calls are not `repeatable`, each sample has one."""
        spent = first_ns
        while perf_counter_ns() - self._started < warmup * 1e9:
            spent = self._take(1, self.clock)
        evals, call_ns = self._calibrate(spent) if repeatable else (1, spent)
        with self._agreed(evals, call_ns) as self.evals:
            measured = busy = 0
            if least_ns is None:
                least_ns = _LEAST_NS
                if self._turns.connected:
                    least_ns = min(
                        _LEAST_IN_ROUNDS_NS, int(_SAMPLES_IN_ROUNDS * max(call_ns, _SAMPLE_NS))
                    )
            while self._turns.take(_state(len(self.totals), measured, busy, least_ns)):
                started = perf_counter_ns()
                if repeatable and call_ns < _REWARM_NS:
                    self._take(1, _UNREAD)
                self.totals.append(self._take(self.evals, self.clock))
                measured += self.totals[-1]
                busy += perf_counter_ns() - started

    def measure_exactly(self, samples: int, evals: int, warmups: int) -> None:
        """No call but those asked for, so nothing is known of threads until it is too late."""
        for _ in range(warmups):
            self._take(evals, self.clock)
        self.evals = evals
        with self._agreed(evals, 0, unknown=not warmups):
            for _ in range(samples):
                self._turns.take(MORE)
                self.totals.append(self._take(evals, self.clock))
            self._turns.take(PLENTY)
        del self.totals[MOST_SAMPLES:]

    def _calibrate(self, first_ns: int) -> tuple[int, int]:
        # The first call may have been slow only because it was the first.
        slow = first_ns > _SLOW_CALL_NS or min(first_ns, self._turns.known_call_ns) > _REWARM_NS
        spent = first_ns if slow else self._take(1, self.clock)
        evals = 1
        while spent < _SAMPLE_NS and evals < _MOST_EVALS:
            growth = min(max(math.ceil(_SAMPLE_NS / (spent or 1)), 2), 10)
            evals = min(evals * growth, _MOST_EVALS)
            spent = self._take(evals, self.clock)
        return evals, spent // evals

    @contextmanager
    def _agreed(self, evals: int, call_ns: int, unknown: bool = False) -> Iterator[int]:
        others, elapsed = cpu_of_others() - self._others, perf_counter_ns() - self._started
        parallel = unknown or others > max(elapsed / 50, 20_000)
        evals, self.clock.wall_only, cpu = self._turns.begin(evals, call_ns, parallel)
        if cpu is None or sys.platform != "linux":
            yield evals
            return
        allowed = os.sched_getaffinity(0)
        with suppress(OSError):
            os.sched_setaffinity(0, {cpu} & allowed)
        try:
            yield evals
        finally:
            os.sched_setaffinity(0, allowed)


def _state(count: int, measured: int, busy: int, least_ns: int) -> int:
    if not any(count >= samples and measured >= ns for samples, ns in _ENOUGH):
        return MORE
    if count >= MOST_SAMPLES or busy >= least_ns * _PATIENCE:
        return PLENTY
    return ENOUGH if measured >= least_ns else MORE
