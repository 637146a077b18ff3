"""The clock of ordinary tests. It runs while a process works or waits for anything but a CPU."""

from __future__ import annotations

import gc
import os
import resource
import time
from _thread import get_native_id
from functools import partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A process that loses its CPU is away for longer than this, so only such gaps are shortened.
# The system gives only the total of all waits. That is read as often, while the clock is in use,
# or brief waits would add up and be taken from the next slow call.
_GAP_NS = 200_000


def _uncounted(*functions: Any) -> list[Any]:
    """A profiler sees no call of a partial, so the clock adds nothing to a test's count of work."""
    return [partial(function) for function in functions]


_min, _max, _sum, _split = _uncounted(min, max, sum, bytes.split)


class ProcessClock:
    """It also stands still while the cycle collector runs unasked, which may hit any test."""

    def __init__(self) -> None:
        # Tests replace such functions, also in every module that has imported them.
        self._tick, self._thread_cpu = _uncounted(time.perf_counter_ns, time.thread_time_ns)
        self._cpu, self._usage = _uncounted(time.process_time_ns, resource.getrusage)
        self._open, self._read, self._close = _uncounted(os.open, os.read, os.close)
        self.restart()
        gc.callbacks.append(self._on_collection)

    def restart(self) -> None:
        self._threads = {get_native_id()}
        self._of_ended_threads = self._collection = self.lost = 0
        self._busy = False
        self._before = self._cpu(), self.children_ns(), self._waits_ns()
        self._last = self._settled = self._due = self._tick()

    def now(self) -> int:
        wall: int = self._tick()
        if wall > self._due and not self._busy:
            wall = self._settle(wall)
        self._last = wall
        return wall - self.lost

    def thread_begins(self) -> None:
        self._threads.add(get_native_id())

    def thread_ends(self) -> None:
        self._of_ended_threads += self._queue_ns(get_native_id())
        self._threads.discard(get_native_id())

    def children_ns(self) -> int:
        children = self._usage(resource.RUSAGE_CHILDREN)
        return int((children.ru_utime + children.ru_stime) * 1e9)

    def touched_bytes(self) -> int:
        """Return how much memory the process and its ended children have touched anew so far."""
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return int(sum(self._usage(one).ru_minflt for one in whose)) * resource.getpagesize()

    def _settle(self, wall: int) -> int:
        """Take out what the latest gap lost, and the cost of finding that out."""
        self._busy, gap, passed = True, wall - self._last, wall - self._settled
        # Asking for CPU time lets another process in. That wait must count towards the next gap.
        waits = self._waits_ns()
        cost, began = _min(self._tick() - wall, _GAP_NS), self._thread_cpu()
        totals = self._cpu(), self.children_ns(), waits
        cpu, children, queue = (totals[at] - self._before[at] for at in range(3))
        # A child's waits for a CPU are lost with it. They are taken to be as long as its work.
        own = _max(cpu + children, passed - queue - children)
        cost += self._thread_cpu() - began
        self.lost += _min(_max(passed - own, 0), gap if gap > _GAP_NS else 0) + cost
        self._before, self._settled, self._due = totals, wall, wall + cost + _GAP_NS
        self._busy = False
        return int(wall + cost)

    def _waits_ns(self) -> int:
        return int(_sum(map(self._queue_ns, list(self._threads)), self._of_ended_threads))

    def _queue_ns(self, thread: int) -> int:
        try:
            file = self._open(f"/proc/self/task/{thread}/schedstat", os.O_RDONLY)
            try:
                return int(_split(self._read(file, 80))[1])
            finally:
                self._close(file)
        except (OSError, IndexError):
            return 0

    def _on_collection(self, phase: str, _info: object) -> None:
        if phase == "start":
            unasked = gc.isenabled() and gc.get_count()[0] >= gc.get_threshold()[0]
            self._collection = self.now() if unasked else 0
        elif self._collection:
            spent = self.now() - self._collection
            self.lost += spent


clock = ProcessClock()
