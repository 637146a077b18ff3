"""Acting on a test while it runs, and stopping one that takes many times the baseline's time."""

from __future__ import annotations

import json
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from time import process_time

from .policy import STOP_AFTER_SECONDS, STOP_AFTER_TIMES

_LONG_SUITE_SECONDS, _EARLY_SECONDS = 10, 0.06


@contextmanager
def each_second(action: Callable[[float], None] | None) -> Iterator[None]:
    """Call the action with the CPU time of the body. In a long suite it begins early."""
    if not action or threading.current_thread() is not threading.main_thread():
        yield
        return
    first = _EARLY_SECONDS if process_time() > _LONG_SUITE_SECONDS else 1
    seconds = count(first)
    signal.signal(signal.SIGVTALRM, lambda *_: action(next(seconds)))
    signal.setitimer(signal.ITIMER_VIRTUAL, first, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_overdue(test: str, seconds: float, yardstick: str) -> bool:
    """The yardstick is a file of the baseline's observations, which may still be growing."""
    start = json.dumps({"test": test}).encode()[:-1] + b","
    with suppress(OSError, ValueError, LookupError), open(yardstick, "rb") as file:
        seen = json.loads(next((line for line in file if line.startswith(start)), b""))
        usual = seen["runs"][0]["time"] / 1e9
        return not seen["problem"] and seconds >= max(STOP_AFTER_SECONDS, usual * STOP_AFTER_TIMES)
    return False
