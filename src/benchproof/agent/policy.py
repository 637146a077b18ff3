"""When code is warm, how long a sample is, and when there are enough. Every driver follows this.

A driver that cannot import it is sent its pace and its quota by the launcher.
"""

from __future__ import annotations

import math
from time import get_clock_info

MORE, ENOUGH, PLENTY = range(3)
"""What a side says before a sample: it needs more, could stop, or must."""
MOST_SAMPLES = 10_000
PADDING = "BENCHPROOF_PADDING"
"""A variable whose length is drawn for each round, and is one for both sides. It moves the stack,
and is the seed of what a driver draws.
"""
ONLY_BENCHMARKS = "BENCHPROOF_ONLY_BENCHMARKS"
"""A variable that has a driver leave out ordinary tests."""
OWN_WAY = "BENCHPROOF_OWN_WAY"
"""A variable that has a driver leave the timing to the harness. It holds an `OwnLoop`, as JSON."""
ORDERS, OBSERVATIONS = "BENCHPROOF_ORDERS", "BENCHPROOF_OBSERVATIONS"
"""These variables name the files of what ordinary tests are told, and of what they report."""
COUNT = ".count"
"""The file with this ending after that one's name may say how many tests are to come."""
FAILED, SKIPPED, UNLOADED = "failed", "skipped", "unloaded"
"""What can be wrong with a test, and with a file of tests."""
NATIVE_TIMERS = "BENCHPROOF_NATIVE_TIMERS"
IMPORT, START_UP, FINISHED = "import ", "start-up of the tests", ""
"""These stand for tests: the import of the package that follows, all else that is outside the
tests, and the end of a process that has come through them all.
"""
LARGER, NOT_REPLAYED = "larger input ", "not replayed"
"""The first begins the name of a test's larger input. The second says why none can be run."""
NEXT_ROUND = "next round"
"""This stands between the rounds of a process that plays several."""
STOP_AFTER_SECONDS, STOP_AFTER_TIMES = 3, 20
"""A test of the candidate is stopped once it has passed both, the second of the baseline's time."""
QUERIES, IN_MEMORY = "BENCHPROOF_QUERIES", "-"
"""A variable that has Python's statements counted; and its value, unless that is a log's path."""
LEFT_OUT = "BENCHPROOF_LEFT_OUT"
"""A variable with the keys of the benchmarks that have hung or crashed, as JSON."""
AWAITED, COLD, WAITS, ANSWER_BYTES = "awaited", "cold", "waits", "answer_bytes"
"""Facts: it gives a coroutine; the warm-up's figure is of code that was not warm yet; it waits for
something; and the size of a server's answer.
"""
FRESH_LAYOUT = "fresh_layout"
"""A fact that asks a driver to link its program anew, with the code at other addresses."""

_MOST_EVALS = 1_000_000
_FEWEST = ((5, 0), (3, 10e6), (1, 1e9))  # samples, with so many nanoseconds
_PATIENCE = 20  # times the measuring time, for what a slow step between samples may add


class Pace:
    """What differs from one sort of code to another. All times are in nanoseconds."""

    def __init__(
        self, sample: float, samples: int, measuring: float, most: int, warm_up: float = 0
    ) -> None:
        """A process takes so many `samples` of this length, or fewer if they fill the `measuring`
        time: there will be many processes, and past that they differ more than their samples do.
        If time is to spare, it takes the `most`.
        """
        self.sample, self.samples, self.measuring = sample, samples, measuring
        self.most, self.warm_up = most, warm_up

    def quota(self, call_ns: float, spare_ns: float = 0, at_once: bool = False) -> Quota:
        """Both sides must give the same arguments."""
        least = min(self.measuring, self.samples * max(call_ns, self.sample))
        spare = max(spare_ns, self.measuring if at_once else 0)
        return Quota(max(least, spare), max(least * _PATIENCE, spare * 2), self.most, at_once)

    def planned(self, sample_ns: float) -> int:
        """The samples for a harness that must be told their number beforehand."""
        return min(math.ceil(self.measuring / sample_ns), self.samples)


class Quota:
    def __init__(
        self, least: float, longest: float = 0, most: int = MOST_SAMPLES, at_once: bool = False
    ) -> None:
        """The time to measure, the most time to spend on that, and the samples that will do."""
        self.least, self.longest, self.most = least, longest or least * _PATIENCE, most
        self.fewest = ((1, 0),) if at_once else _FEWEST

    def state(self, count: int, measured: float, spent: float) -> int:
        if not any(count >= samples and measured >= ns for samples, ns in self.fewest):
            return MORE
        if count >= MOST_SAMPLES or spent >= self.longest:
            return PLENTY
        return ENOUGH if measured >= self.least or count >= self.most else MORE


def is_in_part(group: str, part: int, parts: int) -> bool:
    return sum(group.encode(errors="replace")) % parts == part


def more_evals(evals: int, spent: float, length: float) -> int:
    """The calls for the next try at a sample of this length. The same once it is long enough."""
    growth = 1 if spent >= length else min(max(math.ceil(length / (spent or 1)), 2), 10)
    return min(evals * growth, _MOST_EVALS)


# Short, since a shared CPU changes speed within a millisecond and neighbours must feel the same.
_SHORTEST = min(max(50e3, 1e12 * get_clock_info("perf_counter").resolution), 10e6)

INTERPRETED = Pace(_SHORTEST, samples=24, measuring=20e6, most=200)
ON_A_DEVICE = Pace(2e6, samples=24, measuring=20e6, most=200)
"""Waiting for it has a cost of its own."""
JUST_IN_TIME = Pace(500e3, samples=80, measuring=40e6, most=80, warm_up=150e6)
"""What the compiler has made of the code in one process matters far more than further samples."""
JVM = Pace(5e6, samples=30, measuring=150e6, most=30, warm_up=300e6)
"""A sample is one of JMH's iterations, which costs about a millisecond to begin."""
COMPILED = Pace(250e3, samples=60, measuring=70e6, most=60)
WHOLE_PROCESSES = Pace(0, samples=6, measuring=200e6, most=6)
"""A sample is one process of a harness."""
TESTS = Pace(0, samples=6, measuring=15e6, most=20)
BRIEF_TESTS = Pace(0, samples=3, measuring=5e6, most=8)
"""A sample is one run of a test."""
SERVER = Pace(700e3, samples=210, measuring=1.2e9, most=MOST_SAMPLES, warm_up=500e6)
