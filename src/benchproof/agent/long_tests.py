"""Acting on a test while it runs, and stopping one that takes many times the baseline's time."""

from __future__ import annotations

import json
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .policy import STOP_AFTER_SECONDS, STOP_AFTER_TIMES


@contextmanager
def each_second(action: Callable[[int], None] | None) -> Iterator[None]:
    """Call the action with the seconds of CPU time that the body has used."""
    if not action or threading.current_thread() is not threading.main_thread():
        yield
        return
    seconds = iter(range(1, 1 << 30))
    signal.signal(signal.SIGVTALRM, lambda *_: action(next(seconds)))
    signal.setitimer(signal.ITIMER_VIRTUAL, 1, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_overdue(test: str, seconds: int, yardstick: str) -> bool:
    """The yardstick is a file of the baseline's observations, which may still be growing."""
    start = json.dumps({"test": test}).encode()[:-1] + b","
    with suppress(OSError, ValueError, LookupError), open(yardstick, "rb") as file:
        seen = json.loads(next((line for line in file if line.startswith(start)), b""))
        usual = seen["runs"][0]["time"] / 1e9
        return not seen["problem"] and seconds >= max(STOP_AFTER_SECONDS, usual * STOP_AFTER_TIMES)
    return False
