"""A confined process that makes a test's calls again when it is asked, in any language."""

from __future__ import annotations

import json
import os
import select
import signal
from contextlib import suppress
from time import clock_gettime, monotonic
from typing import Any

_LOOK_MS, _SLOW_WALL = 10, 10


class Copy:
    """A request and its reply are each a line of JSON."""

    def __init__(self, pid: int, requests: int, replies: int, is_a_child: bool) -> None:
        self._pid, self._is_a_child, self.is_alive = pid, is_a_child, True
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        self._poll = select.poll()
        self._poll.register(replies, select.POLLIN)

    def ask(self, request: object, cap_seconds: float) -> Any:
        """Return None if it has died, or waits. Raises `TimeoutError` if it has worked too long."""
        clock, spent = ~self._pid << 3 | 2, 0.0  # Linux's number for that process's CPU time
        with suppress(OSError, ValueError):
            began, deadline = clock_gettime(clock), monotonic() + cap_seconds * _SLOW_WALL
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()
            while spent < cap_seconds and monotonic() < deadline:
                if self._poll.poll(_LOOK_MS):
                    return json.loads(self._replies.readline())
                spent = clock_gettime(clock) - began
        self.end()
        if spent >= cap_seconds:
            raise TimeoutError
        return None

    def queue_seconds(self) -> float:
        """Return how long it has waited for a CPU so far, or 0 if that is not known."""
        with suppress(OSError, IndexError), open(f"/proc/{self._pid}/schedstat", "rb") as times:
            return int(times.read().split()[1]) / 1e9
        return 0

    def end(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            if self._is_a_child:
                os.waitpid(self._pid, 0)
        for file in (self._requests, self._replies):
            with suppress(OSError):
                file.close()
