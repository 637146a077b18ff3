"""The time that a stretch of code had to itself."""

from __future__ import annotations

import os
import sys
from _thread import get_native_id
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from time import perf_counter_ns, process_time_ns, thread_time_ns

from .system import LINUX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Meter(Protocol):
        """`tick` is read right around the code, and `open` and `close` around that."""

        def open(self) -> None: ...
        def tick(self) -> int: ...
        def close(self, began: int, ended: int) -> int: ...


class Clock:
    """Wall time, less the time for which other programs kept this thread from its CPU."""

    tick = staticmethod(perf_counter_ns)

    def __init__(self, wall_only: bool = False) -> None:
        self.wall_only = wall_only
        """This suits code with threads or children, whose own turns would count as waiting."""
        self._waited = self._cpu = 0

    def twin(self) -> Clock:
        """Return a second clock, for a stretch that may lie inside another."""
        return Clock(self.wall_only)

    def open(self) -> None:
        if not self.wall_only:
            self._waited, self._cpu = _queue_ns(), thread_time_ns()

    def close(self, began: int, ended: int) -> int:
        wall = ended - began
        if self.wall_only:
            return wall
        cpu = thread_time_ns() - self._cpu
        # The wait may have fallen just outside the ticks, so the CPU time is a floor.
        return max(wall - (_queue_ns() - self._waited), min(cpu, wall))

    def own_share(self, began: int) -> float:
        """Close the stretch, and return the share of it that this thread had to itself."""
        return self.close(began, ended := self.tick()) / (ended - began)


def _queue_ns() -> int:
    descriptor = _schedule(get_native_id())
    return 0 if descriptor is None else int(os.pread(descriptor, 80, 0).split()[1])


@lru_cache(maxsize=None)
def _schedule(thread: int) -> int | None:
    try:
        return os.open("/proc/thread-self/schedstat", os.O_RDONLY) if LINUX else None
    except OSError:
        return None


def cpu_of_others() -> int:
    """Return the CPU time so far of this process's other threads and its ended children."""
    others = process_time_ns() - thread_time_ns()
    if sys.platform != "win32":
        import resource

        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        others += round((children.ru_utime + children.ru_stime) * 1e9)
    return others


@contextmanager
def pinned(cpu: int | None) -> Iterator[None]:
    if cpu is None or not LINUX:
        yield
        return
    allowed = os.sched_getaffinity(0)
    with suppress(OSError):
        os.sched_setaffinity(0, {cpu} & allowed)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
