"""What the timers in edited functions call. `runtimes/python/tests.py` puts them there."""

from __future__ import annotations

from time import perf_counter_ns as tick


class _Totals:
    __slots__ = ("depth", "entries", "spent")

    def __init__(self) -> None:
        self.depth = self.entries = self.spent = 0


totals = _Totals()
"""Of all timers together. `spent` is by those directly inside the one that runs, if any."""


class Stopwatch:
    __slots__ = ("before", "began", "calls", "depth", "outermost", "own", "spent")

    def __init__(self) -> None:
        self.before = self.began = self.calls = self.depth = self.own = self.spent = 0
        self.outermost = False

    def mark(self) -> None:
        self.calls += 1
        self.outermost |= not totals.depth

    def __enter__(self) -> None:
        self.calls += 1
        self.depth += 1
        totals.entries += 1
        if self.depth == 1:
            totals.depth += 1
            self.before, totals.spent = totals.spent, 0
            self.began = tick()

    def __exit__(self, _kind: object, _error: object, _trace: object) -> None:
        spent = tick() - self.began
        self.depth -= 1
        if not self.depth:
            self.spent += spent
            self.own += spent - totals.spent
            totals.depth -= 1
            totals.spent = self.before + spent


class _Timers(dict):  # type: ignore[type-arg]
    def __missing__(self, number: int) -> Stopwatch:
        return self.setdefault(number, Stopwatch())  # type: ignore[no-any-return]


timers: dict[int, Stopwatch] = _Timers()


def reset() -> None:
    totals.entries = totals.spent = 0
    for timer in timers.values():
        timer.calls, timer.spent, timer.own, timer.outermost = 0, 0, 0, False


def cost_ns() -> float:
    """What one use of a timer adds to the code around it."""
    timer, times = Stopwatch(), []
    for _ in range(9):
        began = tick()
        for _ in range(20):
            with timer:
                pass
        times.append((tick() - began) / 20)
    return sorted(times)[4]
