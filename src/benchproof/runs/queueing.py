"""One invocation at a time measures in a repository, whichever of its worktrees it is in."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchproof.locks import held
from benchproof.measure.checkout.git import Git
from benchproof.model.progress import Listener, Progress

_HOLDER = "BENCHPROOF_MEASURING"


def waiting(listener: Listener | None) -> Callable[[], None]:
    def tell() -> None:
        if listener:
            listener(Progress("waiting for another invocation in this repository to end"))

    return tell


@contextmanager
def our_turn(here: Path, listener: Listener | None) -> Iterator[dict[str, str]]:
    """Lock the repository, and yield the variable that lets a nested benchproof skip the lock."""
    found = Git(here).maybe("rev-parse", "--git-common-dir")
    repository = found and (here / found).resolve()
    if not repository or os.environ.get(_HOLDER) == str(repository):
        yield {}
        return
    with held(repository, waiting(listener)):
        yield {_HOLDER: str(repository)}
