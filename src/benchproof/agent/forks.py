"""Playing further rounds of tests in forks, so that they are imported and collected only once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .process_clock import clock


@contextmanager
def also_in_forks(count: int, after_each: Callable[[], None]) -> Iterator[None]:
    """Run the body in so many forks, one after the other, and then in this process."""
    is_a_fork = False
    for _ in range(count if count and _is_safe() else 0):
        if is_a_fork := not (child := os.fork()):
            clock.restart()
            break
        os.waitpid(child, 0)
        after_each()
    try:
        yield
    finally:
        if is_a_fork:
            os._exit(0)  # what the process has set up is its own to clean up


def _is_safe() -> bool:
    """A fork lacks the other threads, and would spoil any connection but that to the launcher."""
    with suppress(OSError):
        links = (os.path.realpath(f"/proc/self/fd/{one}") for one in os.listdir("/proc/self/fd"))
        return sum("socket:" in link for link in links) <= 1 == len(os.listdir("/proc/self/task"))
    return False
