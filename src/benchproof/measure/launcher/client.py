"""Our end of the launcher."""

import pickle
import select
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Protocol, Self

from benchproof.errors import UsageError
from benchproof.measure.command import ours
from benchproof.measure.launcher.messages import Ended, LaunchGroup

_WAITING_SECONDS = 1


class Executor(Protocol):
    """What rounds need of the launchers; tests replay recorded outcomes through it."""

    def run_all(
        self, requests: list[LaunchGroup], waiting: Callable[[], None]
    ) -> list[list[Ended]]:
        """Run the requests at once, calling `waiting` about once a second until they end."""


class Launcher:
    """Leaving the `with` block ends every process that was started through it."""

    def __enter__(self) -> Self:
        if sys.platform not in ("linux", "darwin"):
            raise UsageError("benchproof measures on Linux and macOS; on Windows, use WSL 2")
        # A session of its own keeps Ctrl-C from the commands: it must not look like their failure.
        self._process = subprocess.Popen(
            ours("benchproof.measure.launcher.server"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._busy = False
        return self

    def send(self, request: LaunchGroup) -> None:
        if self._busy:  # interrupted in the middle of the last request
            self.__exit__()
            self.__enter__()
        assert self._process.stdin
        self._busy = True
        with suppress(BrokenPipeError):  # `receive` will say so
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, waiting: Callable[[], None]) -> list[Ended]:
        assert self._process.stdout
        while not select.select([self._process.stdout], [], [], _WAITING_SECONDS)[0]:
            waiting()
        try:
            answer: list[Ended] | OSError = pickle.load(self._process.stdout)
        except EOFError:
            raise UsageError("the process that starts the commands was killed") from None
        self._busy = False
        if isinstance(answer, OSError):
            raise UsageError(f"cannot start the command: {answer}")
        return answer

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError, KeyboardInterrupt):
            self._process.communicate()


class Launchers(ExitStack):
    """A pool with one launcher for each request that runs at the same time."""

    def __init__(self, ready: int) -> None:
        """Start `ready` launchers now, while there is other work to do."""
        super().__init__()
        self._launchers = [self.enter_context(Launcher()) for _ in range(ready)]

    def run_all(
        self, requests: list[LaunchGroup], waiting: Callable[[], None]
    ) -> list[list[Ended]]:
        while len(self._launchers) < len(requests):
            self._launchers.append(self.enter_context(Launcher()))
        busy = self._launchers[: len(requests)]
        for launcher, request in zip(busy, requests, strict=True):
            launcher.send(request)
        return [launcher.receive(waiting) for launcher in busy]
