"""A process that failed while others ran beside it. The round is dropped, but never in silence."""

import signal
from collections.abc import Iterable, Iterator

from benchproof.measure.dispatcher import Failed
from benchproof.model.journal import Failure, Note

_CRASHES = (signal.SIGSEGV, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_MOST_OUTPUT = 200


def excuse(failures: Iterable[Failure]) -> Iterator[Note]:
    """Note failures in company. Raises `Failed` for a crash, which no neighbour can explain."""
    for failure in failures:
        if any(failure.exit_code in (-number, 128 + number) for number in _CRASHES):
            raise Failed(failure)
        last_words = failure.error_output.strip().rpartition("\n")[2][-_MOST_OUTPUT:]
        message = (
            f"a round was dropped, since the {failure.side}'s {failure.benchmark or 'command'} "
            f"failed while others ran beside it: {failure.problem}"
        )
        message += f" ({last_words})" if last_words else ""
        yield Note(workload=failure.workload, kind="failed_once", message=message)
