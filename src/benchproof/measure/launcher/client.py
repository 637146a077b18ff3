"""Our end of the launcher."""

import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Protocol, Self

from benchproof.errors import UsageError
from benchproof.measure.launcher.messages import Outcome, Request

_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from benchproof.measure.launcher.server import Server; Server().serve()"
)


class Executor(Protocol):
    """What rounds need of the launcher; tests replay recorded outcomes through it."""

    def run(self, request: Request) -> list[Outcome]: ...


class Launcher:
    """Leaving the `with` block ends every process that was started through it."""

    def __enter__(self) -> Self:
        if sys.platform not in ("linux", "darwin"):
            raise UsageError("benchproof measures on Linux and macOS; on Windows, use WSL 2")
        # A session of its own keeps Ctrl-C from the commands: it must not look like their failure.
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _BOOT, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._busy = False
        return self

    def run(self, request: Request) -> list[Outcome]:
        if self._busy:  # interrupted in the middle of the last request
            self.__exit__()
            self.__enter__()
        assert self._process.stdin and self._process.stdout
        self._busy = True
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer: list[Outcome] | OSError = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            raise UsageError("the process that starts the commands was killed") from None
        self._busy = False
        if isinstance(answer, OSError):
            raise UsageError(f"cannot start the command: {answer}")
        return answer

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError, KeyboardInterrupt):
            self._process.communicate()
